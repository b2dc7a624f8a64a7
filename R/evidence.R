#' Log evidence
#'
#' The log marginal likelihood of each model for each subject, in nats. Several runs are averaged.
#' Their standard error is then the larger of what they report and what their spread shows, and runs
#' that disagree beyond their errors are unreliable. A hierarchical fit has one row a model, for
#' all subjects and groups together, with `subject` `NA`.
#'
#' @param fit A fit from [fit_subjects()] or [fit_hierarchical()].
#' @param by_run Give each run its own row, with a `run` column?
#' @return A tibble with `subject`, `model`, `log_evidence`, its standard error `se`, the `method`,
#'   and `reliable`, which is `FALSE` if a run failed any check; [diagnostics()] says which.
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
  columns <- c("subject", "model", if (by_run) "run", "log_evidence", "se", "method", "reliable")
  if (by_run) {
    runs[columns]
  } else {
    combine_rows(runs, c("subject", "model", "method"), average_runs)[columns]
  }
}

# One row for each job that estimates evidence.
run_table <- function(fit) {
  jobs <- if (is_hierarchical(fit)) {
    tibble::tibble(subject = fit$jobs$subject[NA_integer_], fit$populations, run = 1L)
  } else {
    fit$jobs
  }
  number <- function(name) vapply(jobs$result, function(x) x[[name]] %||% NA_real_, 0)
  methods <- vapply(fit$settings, function(x) attr(x$sampler, "method"), "")
  tibble::tibble(
    jobs[intersect(c("subject", "model", if (!is.null(fit$groups)) "group", "run"), names(jobs))],
    log_evidence = number("log_evidence"),
    se = number("se"),
    method = if (is_hierarchical(fit)) "is2" else unname(methods[jobs$model]),
    reliable = number("problems") %in% 0,
    stepping_stone = number("stepping_stone"),
    stepping_stone_se = number("stepping_stone_se"),
    pareto_k = number("pareto_k"),
    refinement = number("refinement"),
    evaluations = number("evaluations"),
    problem = vapply(jobs$result, function(x) x$error %||% describe_problems(x$problems), "")
  )
}

# combine(log_evidence, se, reliable) over the rows that agree in `by`.
combine_rows <- function(table, by, combine) {
  groups <- vctrs::vec_group_loc(table[by])
  rows <- lapply(groups$loc, function(i) {
    combine(table$log_evidence[i], table$se[i], table$reliable[i])
  })
  tibble::tibble(groups$key, vctrs::vec_rbind(!!!lapply(rows, vctrs::new_data_frame)))
}

sum_evidence <- function(estimate, se, reliable) {
  list(log_evidence = sum(estimate), se = sqrt(sum(se^2)), reliable = all(reliable))
}

average_runs <- function(estimate, se, reliable) {
  reliable <- all(reliable)
  kept <- !is.na(estimate)
  if (sum(kept) < 2) {
    return(list(log_evidence = estimate[kept][1], se = se[kept][1], reliable = reliable))
  }
  count <- sum(kept)
  reported <- mean(se[kept]^2)
  observed <- stats::var(estimate[kept])
  agree <- observed <= reported * stats::qchisq(1e-4, count - 1, lower.tail = FALSE) / (count - 1)
  list(
    log_evidence = mean(estimate[kept]),
    se = sqrt(max(reported, observed) / count),
    reliable = reliable && isTRUE(agree)
  )
}

# Each model's evidence for all subjects together.
total_evidence <- function(fit) combine_rows(log_evidence(fit), "model", sum_evidence)

# For how many subjects each of `models` has the highest evidence. A failed job leaves no winner.
count_winners <- function(evidence, models) {
  winners <- lapply(vctrs::vec_group_loc(evidence$subject)$loc, function(rows) {
    if (!anyNA(evidence$log_evidence[rows])) {
      evidence$model[rows][which.max(evidence$log_evidence[rows])]
    }
  })
  tabulate(match(unlist(winners), models), length(models))
}

#' Why a run is or is not reliable
#'
#' @inheritParams log_evidence
#' @return A tibble with one row a run: the columns of [log_evidence()], the `stepping_stone`
#'   estimate that checks it and its standard error, the `pareto_k` of the importance weights, the
#'   solver's final `refinement`, the number of likelihood `evaluations`, and any `problem` in
#'   words. [samplers] gives the checks.
#'   `adequate` says whether the fit passed the [adequacy] checks (`NA` if they could not run), and
#'   `inadequacy` what they found and what to do.
#' @export
#' @examples
#' one <- subset(ulrich_flanker, subject == 1)
#' diagnostics(fit_subjects(model_ddm(variant = "simple"), one, seed = 1, threads = 2))
diagnostics <- function(fit) {
  fit <- check_fit(fit)
  add_adequacy(run_table(fit), fit)
}

#' Bayes factors
#'
#' Compares every pair of models for each subject. `log_bf` is the log evidence of `model_1` minus
#' that of `model_2`, in the order in which the models were given, so it is positive when `model_1`
#' is the `winner`.
#'
#' `log_bf_conservative` follows Evans and Servant (2020): the winner's lowest run minus the loser's
#' highest. It is in the winner's favour, and negative if the runs overlap. With one run it is the
#' size of `log_bf`. `strength` labels it as they do: weak up to 1.16, moderate to 2.3, strong to
#' 4.61, and decisive beyond; below zero it is inconclusive.
#'
#' @inheritParams log_evidence
#' @param ... Further fits, of other models to the same data; see [c.tiderace_fit()].
#' @return A tibble with `subject`, `model_1`, `model_2`, `log_bf`, `se`, `log_bf_conservative`,
#'   `strength`, `reliable` and `winner`.
#' @export
#' @inherit fit_subjects examples
bayes_factors <- function(fit, ...) {
  fit <- if (missing(fit)) c(...) else c(check_fit(fit), ...)
  check_class(fit, "tiderace_fit", "fit_subjects")
  models <- names(fit$models)
  if (length(models) < 2) {
    cli::cli_abort("A Bayes factor needs two models, but this fit has only {.val {models}}.")
  }
  evidence <- log_evidence(fit)
  runs <- log_evidence(fit, by_run = TRUE)
  estimates <- split(runs$log_evidence, vctrs::vec_group_id(runs[c("subject", "model")]))
  evidence$lowest <- vapply(estimates, min, 0, USE.NAMES = FALSE)
  evidence$highest <- vapply(estimates, max, 0, USE.NAMES = FALSE)
  pairs <- utils::combn(models, 2)
  subject <- rep(unique(evidence$subject), each = ncol(pairs))
  side <- function(i) {
    key <- tibble::tibble(subject = subject, model = rep_len(pairs[i, ], length(subject)))
    evidence[vctrs::vec_match(key, evidence[names(key)]), ]
  }
  first <- side(1)
  second <- side(2)
  log_bf <- first$log_evidence - second$log_evidence
  conservative <- ifelse(
    log_bf >= 0,
    first$lowest - second$highest,
    second$lowest - first$highest
  )
  tibble::tibble(
    subject = subject,
    model_1 = first$model,
    model_2 = second$model,
    log_bf = log_bf,
    se = sqrt(first$se^2 + second$se^2),
    log_bf_conservative = as.double(conservative),
    strength = strength_label(conservative),
    reliable = first$reliable & second$reliable,
    winner = as.character(ifelse(log_bf >= 0, first$model, second$model))
  )
}

strength_label <- function(log_bf) {
  labels <- c("inconclusive", "weak", "moderate", "strong", "decisive")
  labels[1 + (log_bf >= 0) + findInterval(log_bf, c(1.16, 2.3, 4.61), left.open = TRUE)]
}
