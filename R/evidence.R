#' Log evidence
#'
#' The log marginal likelihood of each model for each subject, in nats. Several runs are averaged.
#' A hierarchical fit has one row a model, for all subjects and groups together, with `subject`
#' `NA`.
#'
#' @section Errors:
#' `se` is the whole numerical error, `sqrt(se_monte_carlo^2 + se_systematic^2)`. Expect the true
#' value within two of it.
#'
#' | | `se_monte_carlo` | `se_systematic` |
#' |---|---|---|
#' | Comes from | random draws | missed mass, the solver, a simulated likelihood, TIDE's ladder |
#' | Over runs | falls as their square root | does not fall: it is their root mean square |
#' | Over subjects, groups and models | adds in quadrature | adds linearly |
#'
#' [samplers] says how each is measured. The Monte Carlo error of several runs is the larger of what
#' they report and what their spread shows.
#'
#' @param fit A fit from [fit_subjects()] or [fit_hierarchical()].
#' @param by_run Give each run its own row, with a `run` column?
#' @return A tibble with `subject`, `model`, `log_evidence`, its standard error `se`, the `method`,
#'   `reliable`, `se_monte_carlo` and `se_systematic`. `reliable` is `FALSE` if a run failed any
#'   check; [diagnostics()] says which.
#' @export
#' @examples
#' one <- subset(ulrich_flanker, subject == 1)
#' log_evidence(fit_subjects(model_ddm(variant = "simple"), one, seed = 1, threads = 2))
log_evidence <- function(fit, by_run = FALSE) {
  fit <- check_fit(fit)
  check_flag(by_run)
  runs <- run_table(fit)
  if (is_hierarchical(fit)) {
    runs <- combine_rows(runs, c("subject", "model", "run", "method"), sum_evidence)
  }
  if (!by_run) {
    runs <- combine_rows(runs, c("subject", "model", "method"), average_runs)
  }
  keys <- c("subject", "model", if (by_run) "run")
  runs[c(keys, "log_evidence", "se", "method", "reliable", error_parts)]
}

# One row for each job that estimates evidence. `bits` holds its problems.
run_table <- function(fit) {
  jobs <- if (is_hierarchical(fit)) {
    tibble::tibble(subject = fit$jobs$subject[NA_integer_], fit$populations, run = 1L)
  } else {
    fit$jobs
  }
  number <- function(name) result_numbers(jobs$result, name)
  methods <- vapply(fit$settings, function(x) attr(x$sampler, "method"), "")
  keys <- intersect(c("subject", "model", if (!is.null(fit$groups)) "group"), names(jobs))
  bits <- number("problems")
  repeats <- vctrs::vec_group_loc(jobs[keys])$loc
  for (rows in repeats[lengths(repeats) > 1]) {
    bits[rows] <- run_problems(jobs$result[rows])
  }
  error <- evidence_error(number("se"), number("systematic"))
  tibble::tibble(
    jobs[c(keys, "run")],
    log_evidence = number("log_evidence"),
    se = error$se,
    method = if (is_hierarchical(fit)) {
      ifelse(number("numerics") %in% 1, "is2", "bridge")
    } else {
      unname(methods[jobs$model])
    },
    reliable = bits %in% 0,
    stepping_stone = number("stepping_stone"),
    stepping_stone_se = number("stepping_stone_se"),
    pareto_k = number("pareto_k"),
    refinement = number("refinement"),
    evaluations = number("evaluations"),
    problem = as.character(Map(
      function(x, bits) x$error %||% describe_problems(bits),
      jobs$result,
      bits
    )),
    !!!error[error_parts],
    pareto_limit = number("pareto_limit"),
    importance = if (is_hierarchical(fit)) number("importance"),
    importance_se = if (is_hierarchical(fit)) number("importance_se"),
    bits = bits
  )
}

# combine(rows) for each set of rows that agree in `by`.
combine_rows <- function(table, by, combine) {
  groups <- vctrs::vec_group_loc(table[by])
  parts <- vctrs::vec_chop(table[c("log_evidence", "reliable", error_parts)], indices = groups$loc)
  rows <- lapply(parts, function(x) vctrs::new_data_frame(combine(x)))
  tibble::tibble(groups$key, vctrs::vec_rbind(!!!rows))
}

sum_evidence <- function(x) {
  c(list(log_evidence = sum(x$log_evidence), reliable = all(x$reliable)), error_of_sum(x))
}

# Runs that failed are left out, unless all did.
average_runs <- function(x) {
  failed <- is.na(x$log_evidence)
  kept <- vctrs::vec_slice(x, !failed | all(failed))
  c(list(log_evidence = mean(kept$log_evidence), reliable = all(x$reliable)), error_of_mean(kept))
}

# Each model's evidence for all subjects together.
total_evidence <- function(fit) combine_rows(log_evidence(fit), "model", sum_evidence)

#' Why a run is or is not reliable
#'
#' Any problem makes a run's evidence unreliable. Only some put its posterior draws in doubt, and
#' with them the estimates of [tidy()][tidy.tiderace_fit], the predictions and [dic()].
#'
#' | Problem | Draws in doubt? | What helps |
#' |---|---|---|
#' | Standard error above its target | no | more `rounds` |
#' | Heavy-tailed importance weights | no | more `rounds`, or fewer free parameters |
#' | Poor mixing | yes | fixing a parameter on a ridge, or a longer run |
#' | Stepping-stone estimate disagrees | yes | more `effort`, to find a mode |
#' | Other proposals gave other estimates | yes | more `effort` |
#' | Importance sampling disagrees with the bridge (hierarchies) | yes | more `effort` and `ess` |
#' | Runs disagree beyond their errors | yes | more `effort`, or for TIDE more `burn_in` |
#' | The solver has not converged | yes | priors that exclude extreme values |
#' | The simulated likelihood is biased | yes | [lik_exact()], or a larger `n` |
#' | The trapezoid rule is biased (TIDE) | no | more `chains` |
#' | The integral mixes poorly (TIDE) | no | more `iterations` |
#'
#' @inheritParams log_evidence
#' @return A tibble with one row a run, and the columns of [log_evidence()]. [samplers] gives the
#'   checks. It also has:
#'
#' * `stepping_stone` and `stepping_stone_se`, the estimate that checks the evidence; for a
#'   hierarchical fit that is `importance` and `importance_se`, and heavy tails are then no problem;
#' * `pareto_k`, of the importance weights, and the `pareto_limit` for their number;
#' * `refinement`, the solver's final one, and the number of likelihood `evaluations`, which for a
#'   hierarchy are those of its chains and its bridge;
#' * any `problem` in words, and `advice` on it;
#' * `draws_reliable`, which stays `TRUE` if only the evidence failed;
#' * `adequate`, whether the fit passed the [adequacy] checks (`NA` if they could not run), and
#'   `inadequacy`, what they found and what to do.
#' @export
#' @examples
#' one <- subset(ulrich_flanker, subject == 1)
#' diagnostics(fit_subjects(model_ddm(variant = "simple"), one, seed = 1, threads = 2))
diagnostics <- function(fit) {
  fit <- check_fit(fit)
  runs <- run_table(fit)
  runs$draws_reliable <- spares_draws(runs$bits)
  runs$advice <- vapply(Map(advise, runs$bits, runs$method), paste, "", collapse = " ")
  runs$bits <- NULL
  add_adequacy(runs, fit)
}
