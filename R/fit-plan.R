# From a request to the tasks that fit it.

# Checks a request, and binds each model to the trials.
plan_fit <- function(
  models,
  trials,
  likelihood,
  sampler,
  seed,
  threads,
  checkpoint,
  call = rlang::caller_env()
) {
  models <- as_model_list(models, call)
  check_class(sampler, "tiderace_sampler", "sampler_tempered", call = call)
  if (!is.null(threads)) {
    resolve_threads(threads, call)
  }
  chosen <- resolve_likelihood(likelihood, models, call)
  if (is.null(likelihood) && chosen$simulated && any(vapply(models, model_has, NA, "density"))) {
    cli::cli_inform(
      "Not every model has an exact likelihood, so all are simulated: mixing the two is biased."
    )
  }
  record <- function(trials) scored_recording(trials, chosen, cuts = TRUE, call)
  data <- recorded_trials(trials, models, record, call)
  designs <- lapply(models, function(model) {
    design <- bind_design(model, data$trials, call = call)
    check_fittable(model, design, limits$fitted, call)
    for_each_task(model, design, data$trials, function(model, design, trials) {
      check_identified(model, design, trials, subject_rows(trials), call)
      rehearse_model(model, design, trials, call)
    })
    design
  })
  check_same_ratings(unlist(Map(explained_count, models, designs, list(data$trials))), call)
  for (name in names(models)) {
    models[[name]]$formulas <- designs[[name]]$formulas
  }
  checkpoint <- prepare_checkpoint(checkpoint, call)
  list(
    models = models,
    designs = designs,
    trials = data$trials,
    recording = data$recording,
    subjects = subject_rows(data$trials),
    likelihood = chosen,
    sampler = sampler,
    seed = checkpoint_seed(seed, checkpoint, call),
    threads = threads,
    checkpoint = checkpoint
  )
}

# `key` and `loc`: each subject, in an order that does not depend on the rows', and its rows.
subject_rows <- function(trials) {
  subjects <- vctrs::vec_group_loc(trials$subject)
  vctrs::vec_slice(subjects, order(subjects$key, method = "radix"))
}

# `trials` is one table, or a list of them.
new_task <- function(plan, name, trials, sampler, stream, label) {
  if (!is.null(sampler$effort)) {
    sampler$effort <- sampler$effort * plan$models[[name]]$search
  }
  list(
    model = plan$models[[name]],
    design = plan$designs[[name]],
    trials = trials,
    likelihood = plan$likelihood,
    sampler = sampler,
    stream = stream,
    label = label
  )
}

# The trials with only the columns that the design reads, and their `.recording` as one more.
scored_trials <- function(design, trials, recording) {
  factors <- factor_columns(trials, design_factors(design))
  coded <- lapply(design_parts(design), function(x) outcome_columns(x$coding))
  outcome <- as.list(trials)[unique(c("rt", unlist(coded)))]
  columns <- c(outcome, factors[setdiff(names(factors), names(outcome))])
  covariates <- covariate_columns(design$formulas)
  columns[covariates] <- as.list(trials)[covariates]
  vctrs::new_data_frame(c(columns, list(.recording = recording)))
}

trials_by_subject <- function(plan, name) {
  scored <- scored_trials(plan$designs[[name]], plan$trials, plan$recording)
  vctrs::vec_chop(scored, indices = plan$subjects$loc)
}

# The samplers' time grows as about the cube of the parameters, and in a hierarchy faster still.
check_fittable <- function(model, design, limit, call) {
  count <- length(design$priors)
  if (count > limit) {
    cli::cli_abort(
      c(
        "Model {.val {model$name}} has {count} free parameters; the limit is {limit} in this kind
         of fit.",
        i = "Merge levels, or let a parameter follow a property of the items with {.fn slope}."
      ),
      call = call
    )
  }
}
