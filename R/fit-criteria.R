#' Deviance information criterion
#'
#' The criterion that Reynolds and colleagues report: the mean posterior deviance, plus a penalty
#' `pd`, which is that mean less the deviance at the posterior mean. Lower is better. It tends to
#' favour complex models, and the posterior mean is a poor summary of a curved or multimodal
#' posterior, so prefer [bayes_factors()]. A negative `pd` is marked unreliable.
#'
#' @inheritParams log_evidence
#' @param by_subject Give each subject a row? Otherwise subjects are summed.
#' @return A tibble with `subject`, `model`, `dic`, the Monte Carlo error `se` of its mean deviance
#'   term, `pd` and `reliable`.
#' @export
#' @examples
#' one <- subset(ulrich_flanker, subject == 1)
#' dic(fit_subjects(model_ddm(variant = "simple"), one, seed = 1, threads = 2))
dic <- function(fit, by_subject = !is_hierarchical(fit)) {
  fit <- check_fit(fit)
  check_flag(by_subject)
  keys <- vctrs::vec_unique(fit$jobs[c("subject", "model")])
  rows <- Map(subject_dic, keys$subject, keys$model, MoreArgs = list(fit = fit))
  table <- tibble::tibble(keys, vctrs::vec_rbind(!!!unname(rows)))
  if (by_subject) {
    return(table)
  }
  totals <- lapply(split(table, factor(table$model, names(fit$models))), function(x) {
    tibble::tibble(
      subject = x$subject[NA_integer_],
      model = x$model[[1]],
      dic = sum(x$dic),
      se = sqrt(sum(x$se^2)),
      pd = sum(x$pd),
      reliable = all(x$reliable)
    )
  })
  vctrs::vec_rbind(!!!unname(totals))
}

subject_dic <- function(subject, model, fit) {
  draws <- subject_draws(fit, subject, model)
  if (is.null(draws)) {
    return(tibble::tibble(dic = NA_real_, se = NA_real_, pd = NA_real_, reliable = FALSE))
  }
  deviance <- -2 * draws$log_likelihood
  pd <- mean(deviance) + 2 * fitted_log_likelihood(fit, subject, model, colMeans(draws$values))
  ess <- drop(cpp_mixing(cbind(deviance), draws$chains)$ess)
  tibble::tibble(
    dic = mean(deviance) + pd,
    se = 2 * stats::sd(deviance) / sqrt(ess),
    pd = pd,
    reliable = draws$reliable && pd > 0
  )
}

# One subject's log_likelihood() exactly as the fit computed it.
fitted_log_likelihood <- function(fit, subject, model, values, pointwise = FALSE, threads = NULL) {
  design <- fit$designs[[model]]
  settings <- fit$settings[[model]]
  results <- fit$jobs$result[fit$jobs$model == model & fit$jobs$subject == subject]
  likelihood <- settings$likelihood
  likelihood$refinement <- likelihood$refinement + max(unlist(lapply(results, `[[`, "refinement")))
  compiled <- compile_design(fit$models[[model]], design)
  trials <- fitted_trials(fit, subject)
  scored <- !attr(trials, "recording")$anchor
  recording <- vctrs::vec_slice(attr(trials, "recording"), scored)
  bound <- bind_likelihood(
    fit$models[[model]],
    design,
    compiled,
    trials[scored, ],
    recording,
    likelihood
  )
  result <- cpp_log_likelihood(
    bound,
    t(rbind(values)),
    stream_name(settings$seed, model, subject, "again"),
    pointwise,
    resolve_threads(threads)
  )
  if (!pointwise) {
    return(result[, 1])
  }
  each <- matrix(0, nrow(result), length(scored))
  each[, scored] <- result
  each
}

# nolint start: object_name_linter.
#' Leave-one-trial-out cross-validation
#'
#' Pareto-smoothed importance sampling by the loo package, for one model. Compare results with
#' [loo::loo_compare()].
#'
#' @param x A fit.
#' @param model Which model; it may be left out if the fit has only one.
#' @param subject Which subjects; by default all.
#' @param draws Posterior draws to use for each subject.
#' @param ... Passed on to [loo::loo()].
#' @return A `psis_loo` object with one point a trial, subject after subject.
#' @exportS3Method loo::loo
#' @examplesIf requireNamespace("loo", quietly = TRUE)
#' one <- subset(ulrich_flanker, subject == 1)
#' loo::loo(fit_subjects(model_ddm(variant = "simple"), one, seed = 1, threads = 2))
loo.tiderace_fit <- function(x, model = NULL, subject = NULL, draws = 1000, ...) {
  call <- environment()
  x <- check_fit(x)
  check_count(draws, 100)
  model <- choose_one(model, names(x$models), "model")
  subjects <- choose_some(subject, fit_subject_ids(x), "subject")
  posteriors <- lapply(subjects, function(subject) chosen_draws(x, subject, model, call = call))
  draws <- min(draws, vapply(posteriors, function(x) nrow(x$values), 0))
  check_count(draws * sum(x$trials$subject %in% subjects), max = 5e8, arg = "draws x trials")
  if (!all(vapply(posteriors, `[[`, NA, "reliable"))) {
    cli::cli_warn("Some draws are from an unreliable run; see {.fn diagnostics}.")
  }
  pointwise <- Map(
    function(subject, posterior) {
      fitted_log_likelihood(x, subject, model, some_draws(posterior, draws), pointwise = TRUE)
    },
    subjects,
    posteriors
  )
  efficiency <- vapply(
    posteriors,
    function(x) {
      min(1, cpp_mixing(cbind(x$log_likelihood), x$chains)$ess / draws)
    },
    0
  )
  loo::loo(do.call(cbind, pointwise), r_eff = rep(efficiency, vapply(pointwise, ncol, 0)), ...)
}
# nolint end
