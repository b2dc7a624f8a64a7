#' Parameter estimates
#'
#' @param x A fit.
#' @param level Coverage of the central posterior interval.
#' @param ... Not used.
#' @return A tibble with `subject` (`NA` at the group level; see [fit_hierarchical()]), `model`,
#'   `parameter`, the posterior `mean`, `sd`, `lower` and `upper`, the rank-normalised `rhat` and
#'   bulk `ess`, and `reliable`, which concerns the draws alone (see [diagnostics()]). A fit with
#'   groups also has `group`.
#' @export
#' @examples
#' one <- subset(ulrich_flanker, subject == 1)
#' tidy(fit_subjects(model_ddm(variant = "simple"), one, seed = 1, threads = 2))
tidy.tiderace_fit <- function(x, level = 0.95, ...) {
  rlang::check_dots_empty()
  check_number(level, 0, 1)
  summarise_posteriors(x, function(draws, model) summarise_values(draws$values, draws, level))
}

# Stacks summarise(draws, model) over every population and subject that has draws.
summarise_posteriors <- function(fit, summarise, models = names(fit$models)) {
  fit <- check_fit(fit, call = rlang::caller_env())
  keys <- vctrs::vec_unique(fit$jobs[intersect(c("subject", "model", "group"), names(fit$jobs))])
  keys <- vctrs::vec_rbind(fit$populations[c("model", "group")], keys, .ptype = keys[0, ])
  keys <- keys[keys$model %in% models, ]
  tables <- lapply(seq_len(nrow(keys)), function(i) {
    draws <- if (is.na(keys$subject[[i]])) {
      population_draws(fit, keys$model[[i]], keys$group[[i]], derived = TRUE)
    } else {
      subject_draws(fit, keys$subject[[i]], keys$model[[i]], derived = TRUE)
    }
    if (!is.null(draws)) summarise(draws, keys$model[[i]])
  })
  if (is.null(fit$groups)) {
    keys$group <- NULL
  }
  vctrs::vec_cbind(vctrs::vec_rep_each(keys, vapply(tables, NROW, 0L)), vctrs::vec_rbind(!!!tables))
}

# `values` are functions of `draws`, one a column.
summarise_values <- function(values, draws, level) {
  mixing <- cpp_mixing(values, draws$chains)
  bounds <- apply(values, 2, stats::quantile, c(1 - level, 1 + level) / 2, names = FALSE)
  rhat <- drop(mixing$rhat)
  tibble::new_tibble(
    list(
      parameter = colnames(values),
      mean = unname(colMeans(values)),
      sd = unname(apply(values, 2, stats::sd)),
      lower = unname(bounds[1, ]),
      upper = unname(bounds[2, ]),
      rhat = rhat,
      ess = drop(mixing$ess),
      reliable = draws$reliable & (is.na(rhat) | rhat < 1.05)
    ),
    nrow = ncol(values)
  )
}
