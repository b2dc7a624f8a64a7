# Are far more of a subject's trials, `rows` of the fit's, taken as lapses than the rate allows?
lapse_findings <- function(fit, subject, name, draws, rows, level) {
  values <- spread_draws(draws, 8)$values
  rate <- max(colMeans(cell_values(fit$designs[[name]], "lapse", values)))
  if (rate == 0) {
    return(NULL)
  }
  chance <- lapse_chances(fit, subject, name, values, rate)
  count <- round(sum(chance))
  expected <- rate * length(rows)
  p <- stats::pbinom(count - 1, length(rows), rate, lower.tail = FALSE)
  if (p >= level || count < max(3 * expected, 0.01 * length(rows))) {
    return(NULL)
  }
  errors <- (fit$trials[["correct"]][rows] %in% FALSE) & !is.na(fit$trials$rt[rows])
  lapsed_errors <- round(sum(chance[errors]))
  c(
    lapses = sprintf(
      "About %s of %s trials are taken as lapses%s, where a rate of %s allows %s.",
      big(count),
      big(length(rows)),
      if (lapsed_errors > 0) {
        sprintf(" (%s of the %s errors)", big(lapsed_errors), big(sum(errors)))
      } else {
        ""
      },
      percent(rate),
      big(signif(expected, 2))
    )
  )
}

# Each trial's posterior chance of being a lapse: the share of its likelihood that goes when lapses
# are switched off. This holds whatever density the likelihood gives them.
lapse_chances <- function(fit, subject, name, values, rate) {
  pointwise <- function(fit) fitted_log_likelihood(fit, subject, name, values, TRUE, threads = 1)
  without <- fit
  without$models[[name]]$constants <- c(fit$models[[name]]$constants, lapse = 0)
  chances <- 1 - (1 - rate) * exp(pointwise(without) - pointwise(fit))
  colMeans(pmax(chances, 0, na.rm = TRUE))
}
