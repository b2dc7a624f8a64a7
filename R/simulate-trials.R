#' Simulate trials from a model
#'
#' By default the simulator corrects for crossings inside a time step, so that it simulates the
#' continuous model. A trial that has not finished by `max_time` or its `deadline` stays in the
#' table with `NA` for `rt` and `correct`, and the attribute `"unfinished"` gives their number.
#'
#' @inheritParams log_likelihood
#' @param parameters A named vector. A matrix or data frame gives one subject a row.
#' @param n Trials per row of `design`, and at most 100 million in all.
#' @param design A data frame with one row per condition; by default congruent and incongruent. A
#'   `stimulus` column, holding the label of the correct response, gives a `response` column.
#' @param step The longest time step, in seconds. Steps shorten by themselves where the drift bends
#'   or the bounds are close, except under the published preset.
#' @param max_time The longest decision time, in seconds.
#' @param rt_range A window in seconds. If given, the trials are those that [log_likelihood()]
#'   describes: all inside the window. They are mixed with lapses only if it has an upper end, or
#'   they have a deadline.
#' @param preset `"published"` uses plain Euler steps, as Evans and Servant (2020) did.
#' @param deadline Seconds, or the name of a column of `design` that holds them. The parameter
#'   `omit` needs it.
#' @param no_go The label in `stimulus` whose correct response is to withhold. It needs `deadline`.
#' @param resolution The step of the clock, in seconds, to which RTs are rounded.
#' @param confidence For [model_mtr()] and [model_lnr()], the number of ratings, or their labels
#'   from least to most sure.
#' @param dont_know For those models, a label for "don't know", which they then also say.
#' @return Trials, as from [as_trials()].
#' @export
#' @examples
#' parameters <- c(a = 0.06, ter = 0.3, v_c = 0.4, zeta = 0.02, alpha = 2, tau = 0.05)
#' simulate_trials(model_dmc(variant = "simple"), parameters, n = 100, seed = 1)
simulate_trials <- function(
  model,
  parameters,
  n,
  design = NULL,
  seed = NULL,
  threads = NULL,
  step = 0.01,
  max_time = 20,
  rt_range = NULL,
  preset = c("default", "published"),
  deadline = NULL,
  no_go = NULL,
  resolution = NULL,
  confidence = NULL,
  dont_know = NULL
) {
  call <- environment()
  check_model(model)
  check_count(n, max = limits$simulated)
  if (is_joint(model)) {
    recorded <- mget(c(
      "step",
      "max_time",
      "rt_range",
      "preset",
      "deadline",
      "no_go",
      "resolution",
      "confidence",
      "dont_know"
    ))
    return(simulate_joint(model, parameters, n, design, seed, threads, recorded, call))
  }
  conditions <- with_deadline(as_conditions(design, call), deadline, no_go, call)
  conditions <- with_report(conditions, list(model), confidence, dont_know, call)
  recording <- planned_recording(conditions, rt_range, resolution, call)
  lapses <- any(is.finite(recording$guess_to))
  settings <- simulation_settings(
    step,
    max_time,
    lapses,
    rlang::arg_match(preset) == "published",
    call
  )
  sets <- as_parameter_sets(parameters, call)
  check_count(
    1 * n * nrow(conditions) * nrow(sets),
    1,
    limits$simulated,
    "n x conditions x subjects"
  )
  if (nrow(sets) > 1 && "subject" %in% names(conditions)) {
    cli::cli_abort("Give a {.field subject} column or several parameter sets, not both.")
  }
  design <- bind_design(model, conditions, colnames(sets))
  values <- parameter_reader(model, design, colnames(sets), call)(sets, call)
  omits <- c(model$fixed, apply(sets, 2, max))
  if (!any(is.finite(recording$deadline)) && any(omits[base_name(names(omits)) == "omit"] > 0)) {
    cli::cli_abort("Omitted trials never end, so {.val omit} needs a {.arg deadline}.")
  }
  compiled <- compile_design(model, design)
  recordings <- kernel_recordings(model, design, conditions, recording)
  drawn <- cpp_simulate(
    compiled$kernel,
    compiled$map,
    values,
    compiled$merged[cell_index(design, conditions)],
    rep(n, nrow(conditions)),
    t(regressor_values(design, conditions)),
    recordings$index,
    recordings$table,
    settings,
    stream_name(resolve_seed(seed)),
    resolve_threads(threads)
  )
  if (design$coding$sided) {
    conditions$stimulus <- factor(conditions$stimulus, design$coding$accumulators)
  }
  table <- vctrs::vec_rep(conditions, nrow(sets))
  table$subject <- table[["subject"]] %||% rep(seq_len(nrow(sets)), each = nrow(conditions))
  table <- vctrs::vec_rep_each(table, n)
  trials <- with_simulated_responses(table, drawn, model, design, rt_range %||% c(0, Inf))
  unfinished <- if (anyNA(drawn$rt)) sum(is.na(drawn$rt)) else 0L
  if (unfinished > 0 && is.null(conditions[[".deadline"]])) {
    cli::cli_inform("{big(unfinished)} of {big(nrow(trials))} trials did not finish in time.")
  }
  ends <- uncut_ends(trials)
  structure(
    trials,
    unfinished = unfinished,
    no_go = design$coding$no_go,
    resolution = resolution,
    uncut = ends,
    extreme = if (any(is_extreme(ends))) unique(drawn$rt[is_extreme(drawn$rt)])
  )
}

simulation_settings <- function(
  step = 0.01,
  max_time = 20,
  lapses = FALSE,
  euler = FALSE,
  call = rlang::caller_env()
) {
  check_number(step, 1e-5, 0.1, call = call)
  check_positive(max_time, max = 1e7 * step, call = call)
  list(step = step, max_time = max_time, euler = euler, lapses = lapses)
}

# Completes a table of conditions with the output of cpp_simulate().
with_simulated_responses <- function(table, drawn, model, design, window) {
  outcome <- decode_responses(model, design$coding, drawn$response, table[["stimulus"]])
  # The ratings of real trials say nothing of those that a model without ratings repeats.
  if (has_ratings(table) && !"confidence" %in% design_columns(design)) {
    table$confidence <- NULL
  }
  columns <- c(list(rt = drawn$rt), outcome)
  columns <- c(columns, as.list(table)[setdiff(names(table), names(columns))])
  columns <- columns[order(match(names(columns), trial_columns))]
  new_trials(tibble::new_tibble(columns, nrow = nrow(table)), window, design$coding$dont_know)
}
