#' Contrasts between cells or groups
#'
#' The posterior of a difference, with the posterior p that Reynolds and colleagues report: the
#' probability that the difference has the opposite sign to its median.
#'
#' @inheritParams tidy.tiderace_fit
#' @param fit A fit.
#' @param first,second Parameter names as in [tidy()][tidy.tiderace_fit]. Several are averaged. The
#'   contrast is `first` minus `second`.
#' @param groups Two groups of a hierarchical fit, to contrast their populations: `first` in the
#'   one minus `second`, by default the same parameters, in the other.
#' @param model Which model; it may be left out if the fit has only one.
#' @return A tibble like that of [tidy()][tidy.tiderace_fit], with `contrast` and `p`. Between
#'   cells it has a row per subject, and one per population of a hierarchical fit.
#' @export
#' @examples
#' one <- subset(ulrich_flanker, subject == 1)
#' fit <- fit_subjects(model_ddm(v ~ congruency, variant = "simple"), one, seed = 1, threads = 2)
#' posterior_contrast(fit, "v[congruent]", "v[incongruent]")
posterior_contrast <- function(
  fit,
  first,
  second = first,
  groups = NULL,
  model = NULL,
  level = 0.95
) {
  fit <- check_fit(fit)
  check_number(level, 0, 1)
  call <- environment()
  model <- choose_one(model, names(fit$models), "model")
  average <- function(draws, names) {
    check_known(names, colnames(draws$values), "parameter", "the contrast", call)
    rowMeans(draws$values[, names, drop = FALSE])
  }
  labels <- c(toString(first), toString(second))
  if (is.null(groups)) {
    if (setequal(first, second)) {
      cli::cli_abort("Give {.arg second} or {.arg groups} to contrast {.arg first} with.")
    }
    return(summarise_posteriors(
      fit,
      function(draws, model) {
        # Only populations have quantities such as sd(a).
        if (
          is.null(draws$log_likelihood) ||
            !is_hierarchical(fit) ||
            !any(grepl("^\\w+\\(", c(first, second)))
        ) {
          summarise_contrast(average(draws, first) - average(draws, second), draws, labels, level)
        }
      },
      model
    ))
  }
  if (is.null(fit$groups) || length(unique(groups)) != 2) {
    cli::cli_abort(
      "{.arg groups} must name two groups of a fit from {.code fit_hierarchical(groups = )}."
    )
  }
  both <- lapply(groups, function(group) chosen_draws(fit, NULL, model, group, TRUE, call))
  # The populations are independent, so any pairing of their draws is a draw of the pair.
  paired <- seq_len(min(vapply(both, function(x) nrow(x$values), 0)))
  difference <- average(both[[1]], first)[paired] - average(both[[2]], second)[paired]
  both[[1]]$reliable <- both[[1]]$reliable && both[[2]]$reliable
  tibble::tibble(
    model = model,
    summarise_contrast(difference, both[[1]], paste(labels, "in", groups), level)
  )
}

summarise_contrast <- function(difference, draws, labels, level) {
  table <- summarise_values(cbind(contrast = difference), draws, level)
  p <- min(mean(difference <= 0), mean(difference >= 0))
  table <- tibble::add_column(table[-1], p = p, .after = "upper")
  tibble::add_column(table, contrast = paste(labels, collapse = " - "), .before = 1)
}
