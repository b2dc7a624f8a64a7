# Simulates each task of a joint model by itself, and binds the trials.

# As simulate_trials(), whose other arguments are `recorded`.
simulate_joint <- function(model, parameters, n, design, seed, threads, recorded, call) {
  sets <- as_parameter_sets(parameters, call)
  check_known(task_of(colnames(sets)), names(model$parts), "task", "`parameters`", call)
  seed <- resolve_seed(seed, call)
  designs <- task_conditions(model, design, call)
  withheld <- task_no_go(recorded$no_go, designs, call)
  tables <- Map(
    function(part, conditions, task) {
      own <- sets[, task_of(colnames(sets)) == task, drop = FALSE]
      colnames(own) <- without_task(colnames(own))
      recorded$no_go <- withheld[[task]]
      if (gives_ratings(model) && !gives_ratings(part)) {
        recorded[c("confidence", if (!part$dont_know) "dont_know")] <- NULL
      }
      rlang::inject(simulate_trials(
        part,
        own,
        n,
        conditions,
        task_seed(seed, task),
        threads,
        !!!recorded
      ))
    },
    task_models(model),
    designs,
    names(model$parts)
  )
  bind_tasks(stats::setNames(tables, names(model$parts)), model$by, call)
}

# As simulate() of a model. The arguments in `shared` are the same for every task.
simulate_joint_prior <- function(model, seed, trials, design, no_go, shared, call) {
  seed <- resolve_seed(seed, call)
  models <- task_models(model)
  designs <- if (!is.null(design) || is.null(trials)) task_conditions(model, design, call)
  if (is.data.frame(trials)) {
    trials <- task_tables(model, trials, call)
  }
  withheld <- task_no_go(no_go, designs, call)
  tables <- lapply(rlang::set_names(names(models)), function(task) {
    part <- replace(models[[task]], "name", model$name)
    rlang::inject(simulate(
      part,
      seed = task_seed(seed, task),
      trials = trials[[task]],
      design = designs[[task]],
      no_go = withheld[[task]],
      !!!shared
    ))
  })
  bind_tasks(tables, model$by, call)
}

# A design without the column of tasks serves for each of them.
task_conditions <- function(model, design, call) {
  if (is.data.frame(design) && model$by %in% names(design)) {
    task_tables(model, design, call)
  } else {
    lapply(model$parts, function(part) design)
  }
}

# The `no_go` label of those tasks whose conditions have that stimulus, by name.
task_no_go <- function(no_go, designs, call) {
  stimuli <- lapply(designs, function(x) as.character(x[["stimulus"]]))
  check_known(no_go, unlist(stimuli), "stimulus", "`no_go`", call)
  lapply(Filter(function(x) any(no_go %in% x), stimuli), function(x) no_go)
}

# Tasks must not share their random numbers.
task_seed <- function(seed, task) {
  if (is.null(task)) seed else strtoi(substr(stable_hash(stream_name(seed, task)), 1, 7), 16)
}
