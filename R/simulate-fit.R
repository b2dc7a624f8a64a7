#' Posterior and prior predictions
#'
#' Repeats the experiment `nsim` times. Each repetition has the rows of the original trials, and
#' takes one draw of each subject's parameters. The result can be given to [summarise_cdf()] and
#' its relatives, which also take a fit directly and then need far less memory.
#'
#' The trials are those that the fit's likelihood describes: with its window, deadlines, clocks,
#' lapses and omissions. A fit made with `lik_pda(preset = "published")` is simulated by that
#' method's Euler steps, with no lapses. A trial that times out or never finishes has `NA` for `rt`
#' and `correct`. Models that explain ratings predict them, except on trials that lacked theirs.
#'
#' @inheritParams simulate_trials
#' @param object A fit, or a model for prior predictions.
#' @param nsim Number of repetitions. At most 100 million trials are returned.
#' @param model,subject Which models and subjects of a fit; by default all.
#' @param task For a fit of [model_joint()], which task. Summaries need one; here it may be all.
#' @param prior Draw the parameters from the prior? For a hierarchical fit, each repetition then
#'   draws a population, and its subjects from that.
#' @param trials Trials whose subjects, conditions, window, deadlines and clocks are repeated.
#'   Without them, one subject does `n` trials of each row of `design`.
#' @param n Trials per row of `design`.
#' @param confidence,dont_know,deadline,no_go With `design`, as in [simulate_trials()]. Under a
#'   deadline `omit` is drawn from its prior too, as a fit of timeouts would estimate it.
#' @param ... Not used.
#' @return Trials with three more columns: `.model`, `.draw` (the repetition), and `.reliable`,
#'   which is `FALSE` if the parameters came from an unreliable run.
#' @importFrom stats simulate
#' @export
#' @examples
#' model <- model_ddm(v ~ congruency, variant = "simple")
#' one <- subset(ulrich_flanker, subject == 1)
#' simulate(fit_subjects(model, one, seed = 1, threads = 2), nsim = 2, seed = 1, threads = 2)
#'
#' predicted <- simulate(model, nsim = 50, seed = 1, trials = one, threads = 2)
#' autoplot(summarise_quantiles(predicted))
simulate.tiderace_fit <- function(
  object,
  nsim = 1,
  seed = NULL,
  model = NULL,
  subject = NULL,
  prior = FALSE,
  threads = NULL,
  task = NULL,
  ...
) {
  rlang::check_dots_empty()
  call <- environment()
  seed <- resolve_seed(seed)
  predict <- function(task) {
    plan <- fit_predictors(object, nsim, seed, model, subject, prior, threads, task, call)
    collect_predictions(plan, call)
  }
  tasks <- if (is.null(task)) fit_tasks(object)
  if (length(tasks) == 0) {
    return(predict(task))
  }
  bind_tasks(lapply(rlang::set_names(tasks), predict), Find(is_joint, object$models)$by, call)
}

#' @rdname simulate.tiderace_fit
#' @export
simulate.tiderace_model <- function(
  object,
  nsim = 1,
  seed = NULL,
  trials = NULL,
  design = NULL,
  n = 100,
  threads = NULL,
  confidence = NULL,
  dont_know = NULL,
  deadline = NULL,
  no_go = NULL,
  ...
) {
  rlang::check_dots_empty()
  call <- environment()
  check_count(nsim, max = max_repetitions)
  if (is_joint(object)) {
    if (!is.null(c(confidence, dont_know))) {
      cli::cli_abort("A joint model takes its ratings and don't-know label from {.arg trials}.")
    }
    shared <- list(nsim = nsim, n = n, threads = threads, deadline = deadline)
    return(simulate_joint_prior(object, seed, trials, design, no_go, shared, call))
  }
  if (is.null(trials)) {
    conditions <- with_report(
      with_deadline(as_conditions(design, call), deadline, no_go, call),
      list(object),
      confidence,
      dont_know,
      call
    )
    check_count(n, max = floor(limits$simulated / nrow(conditions) / nsim))
    bound <- bind_design(object, conditions, if (may_time_out(conditions)) "omit")
    conditions$subject <- conditions[["subject"]] %||% rep(1L, nrow(conditions))
    trials <- structure(vctrs::vec_rep_each(conditions, n), rt_range = c(0, Inf))
  } else if (is.null(c(design, confidence, dont_know, deadline, no_go))) {
    trials <- usable_trials(trials)
    bound <- bind_design(object, trials)
  } else {
    cli::cli_abort(
      "Give {.arg trials} or a {.arg design} with its responses and deadline, not both."
    )
  }
  seed <- resolve_seed(seed)
  parameters <- function(subject) independent_prior(object, bound, subject, nsim, seed)
  recording <- trial_recording(trials)
  predictor <- new_predictor(
    object,
    bound,
    trials,
    recording,
    lik_exact(),
    parameters,
    seed,
    threads
  )
  collect_predictions(list(trials = trials, nsim = nsim, predictors = list(predictor)))
}

max_repetitions <- 1e4

# The chosen subjects' `trials`, and a new_predictor() for each chosen model.
fit_predictors <- function(
  fit,
  nsim = 100,
  seed = NULL,
  model = NULL,
  subject = NULL,
  prior = FALSE,
  threads = NULL,
  task = NULL,
  call = rlang::caller_env()
) {
  fit <- task_fit(check_fit(fit, call = call), task, call)
  check_count(nsim, max = max_repetitions, call = call)
  check_flag(prior, call = call)
  seed <- resolve_seed(seed, call)
  own_seed <- task_seed(seed, fit[["task"]])
  chosen <- chosen_part(fit, model, subject, call)
  trials <- chosen$trials
  predictors <- lapply(names(chosen$models), function(name) {
    parameters <- function(subject) {
      if (!prior) {
        spread_draws(subject_draws(fit, subject, name), nsim)
      } else if (is_hierarchical(fit)) {
        population_prior(fit, name, subject, nsim, seed)
      } else {
        check_one_model(fit, name, call)
        independent_prior(fit$models[[name]], fit$designs[[name]], subject, nsim, own_seed)
      }
    }
    likelihood <- fit$settings[[name]]$likelihood
    new_predictor(
      fit$models[[name]],
      fit$designs[[name]],
      trials,
      chosen$recording,
      likelihood,
      parameters,
      own_seed,
      threads,
      call
    )
  })
  list(trials = trials, nsim = nsim, predictors = predictors, models = names(fit$models))
}

# Exactly n draws. Subjects of one hierarchical fit get the same iterations, which keeps their
# posterior correlation.
spread_draws <- function(draws, n) {
  if (!is.null(draws)) {
    rows <- 1 + floor(nrow(draws$values) * golden_steps(n))
    list(values = draws$values[rows, , drop = FALSE], reliable = draws$reliable)
  }
}

independent_prior <- function(model, design, subject, n, seed) {
  stream <- stream_name(seed, model$name, subject, "prior")
  list(values = coefficient_draws(design, n, stream), reliable = TRUE)
}

# The stream of the population is named by the group, so its subjects share each draw of it.
population_prior <- function(fit, name, subject, n, seed) {
  if (is_joint(fit[["whole"]]$models[[name]])) {
    whole <- population_prior(fit$whole, name, subject, n, seed)
    return(replace(
      whole,
      "values",
      list(task_draws(fit$whole$designs[[name]], fit$task, whole$values))
    ))
  }
  fit <- fit[["whole"]] %||% fit
  group <- fit$jobs$group[fit$jobs$subject == subject & fit$jobs$model == name]
  member <- match(subject, fit$jobs$subject[member_rows(fit$jobs, name, group)])
  stream <- function(...) stream_name(seed, name, group, ...)
  coordinates <- member_prior(fitted_population(fit, name, group)$layout, member, n, stream)
  list(values = to_coefficients(fit$designs[[name]], coordinates), reliable = TRUE)
}

collect_predictions <- function(plan, call = rlang::caller_env()) {
  total <- 1 * nrow(plan$trials) * plan$nsim * length(plan$predictors)
  check_count(total, 1, limits$simulated, "trials x nsim x models", call)
  subjects <- subject_rows(plan$trials)$loc
  columns <- setdiff(names(plan$trials), c("rt", "correct", "response", prediction_columns))
  conditions <- vctrs::new_data_frame(as.list(plan$trials)[columns])
  tables <- lapply(plan$predictors, function(predictor) {
    drawn <- Filter(Negate(is.null), lapply(subjects, predictor$predict))
    field <- function(name) unlist(lapply(drawn, `[[`, name), use.names = FALSE)
    sizes <- lengths(lapply(drawn, `[[`, "rt"))
    if (length(drawn) == 0) {
      return(NULL)
    }
    order <- order(field("draw"), field("row"))
    table <- vctrs::vec_slice(conditions, field("row")[order])
    table$.model <- rep(predictor$model$name, nrow(table))
    table$.draw <- field("draw")[order]
    table$.reliable <- rep(field("reliable"), sizes)[order]
    outcome <- list(rt = field("rt")[order], response = field("response")[order])
    with_simulated_responses(table, outcome, predictor$model, predictor$design, c(0, Inf))
  })
  tables <- Filter(Negate(is.null), tables)
  if (length(tables) == 0) {
    abort_no_draws(call)
  }
  dont_know <- unlist(lapply(tables, attr, "dont_know"))[1]
  table <- vctrs::vec_rbind(!!!lapply(tables, function(x) vctrs::new_data_frame(plain_columns(x))))
  recorded <- get_trial_attributes(plan$trials)[c("rt_range", "no_go", "resolution")]
  rlang::inject(new_trials(table, dont_know = dont_know, !!!recorded))
}

abort_no_draws <- function(call = rlang::caller_env()) {
  cli::cli_abort("Those jobs failed, so they have no draws; see {.fn diagnostics}.", call = call)
}

prediction_columns <- c(".model", ".draw", ".reliable")
