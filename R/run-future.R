# Spreads tasks over the workers of the user's future::plan(). A batch is the tasks of one future:
# an environment with their `indices`, the `future`, and when it is next `due` to be polled.

has_workers <- function() {
  planned <- isNamespaceLoaded("future") || nzchar(Sys.getenv("R_FUTURE_PLAN"))
  planned && rlang::is_installed("future") && !inherits(future::plan(), "sequential")
}

run_on_workers <- function(tasks, threads, progress, now = elapsed, sleep = Sys.sleep) {
  # Several batches a worker balance the load; dealing tasks in turn mixes slow and fast models.
  count <- min(length(tasks), 4 * future::nbrOfWorkers())
  workers <- min(count, future::nbrOfWorkers())
  waiting <- split(seq_along(tasks), (seq_along(tasks) - 1) %% count)
  context <- worker_context(threads, workers)
  interval <- if (has_scheduler()) scheduler_interval else function(age) 0
  started <- now()
  next_poll <- function() now() + interval(now() - started)
  results <- vector("list", length(tasks))
  running <- list()
  on.exit(stop_batches(running, tasks, context))
  while (length(waiting) + length(running) > 0) {
    if (length(waiting) > 0 && length(running) < workers) {
      defer_interrupt({
        future <- launch_batch(tasks[waiting[[1]]], context)
        batch <- rlang::env(indices = waiting[[1]], future = future, due = next_poll())
        running <- c(running, batch)
      })
      waiting <- waiting[-1]
      next
    }
    sleep(min(0.25, max(0.02, min(vapply(running, `[[`, 0, "due")) - now())))
    for (batch in Filter(function(batch) batch$due <= now(), running)) {
      outcome <- defer_interrupt(
        if (has_ended(batch)) {
          running <- Filter(function(other) !identical(other, batch), running)
          collect_batch(batch, tasks)
        }
      )
      batch$due <- next_poll()
      if (is.null(outcome)) {
        next
      }
      # Ctrl-C may reach only the worker, as when it runs in the foreground.
      if (outcome$stopped) {
        rlang::interrupt()
      }
      # Before future 1.40, a dead node keeps its place, and future() fails if it has to wait.
      if (isTRUE(outcome$lost) && inherits(batch$future, "ClusterFuture")) {
        workers <- max(1, min(workers, length(running) + future::nbrOfFreeWorkers()))
      }
      results[batch$indices] <- outcome$results
      progress(length(batch$indices))
    }
    progress(0)
  }
  results
}

# A worker that cannot start, or dies, fails its own batch and no other.
launch_batch <- function(tasks, context) {
  if (has_scheduler()) {
    # future() polls at this interval while the user's other futures fill the plan.
    rlang::local_options(future.wait.interval = scheduler_interval(Inf))
  }
  # Before future 1.40, a worker that lets an interrupt escape never answers.
  work <- quote(tryCatch(
    asNamespace("tiderace")$run_batch(tasks, context),
    interrupt = function(condition) list(results = vector("list", length(tasks)), stopped = TRUE)
  ))
  start_future(work, list(tasks = tasks, context = context))
}

# The future, or the error that kept it from starting.
start_future <- function(expression, globals) {
  tryCatch(
    future::future(expression, substitute = FALSE, globals = globals, seed = NULL),
    error = identity
  )
}

future_value <- function(future) {
  if (inherits(future, "error")) future else tryCatch(future::value(future), error = identity)
}

has_ended <- function(batch) {
  if (is_queued_job(batch$future)) {
    return(job_has_ended(batch))
  }
  inherits(batch$future, "error") ||
    tryCatch(future::resolved(batch$future), error = function(error) TRUE)
}

# As run_batch() returns, for a batch that has ended in any way. It is `lost` if its future failed.
collect_batch <- function(batch, tasks) {
  tasks <- tasks[batch$indices]
  outcome <- future_value(batch$future)
  if (inherits(outcome, "error")) {
    if (is_queued_job(batch$future)) {
      release_job(batch$future)
    }
    failure <- list(error = conditionMessage(outcome))
    results <- lapply(tasks, function(task) read_checkpoint(task$file, "result") %||% failure)
    return(list(results = results, stopped = FALSE, lost = TRUE))
  }
  for (i in seq_along(tasks)) {
    result <- outcome$results[[i]]
    file <- tasks[[i]]$file
    # The worker has already saved it, unless it cannot see the folder.
    if (!is.null(result) && is.null(result$error) && is.null(read_checkpoint(file, "result"))) {
      write_checkpoint(file, "result", result)
    }
  }
  outcome
}

# Frees the workers of a fit that ends early, and saves what they had finished. Asking comes first:
# future::cancel() is missing before future 1.49, does nothing on a cluster by default, and
# otherwise kills the worker with its unsaved work.
stop_batches <- function(batches, tasks, context) {
  if (length(batches) == 0) {
    return(invisible())
  }
  file.create(context$stop_file, showWarnings = FALSE)
  for (batch in batches) {
    nudge_node(batch$future)
  }
  batches <- Filter(function(batch) !cancel_job(batch$future), batches)
  batches <- collect_within(1.4, batches, tasks)
  if (length(batches) > 0 && "cancel" %in% getNamespaceExports("future")) {
    for (batch in batches) {
      try(getExportedValue("future", "cancel")(batch$future), silent = TRUE)
    }
    collect_within(0.2, batches, tasks)
  }
  invisible()
}

# Returns the batches that are still running after `seconds`.
collect_within <- function(seconds, batches, tasks) {
  deadline <- elapsed() + seconds
  repeat {
    ended <- vapply(batches, has_ended, NA)
    for (batch in batches[ended]) {
      # A backend's complaints about stopped workers are no news to the user who stopped them.
      withCallingHandlers(
        collect_batch(batch, tasks),
        FutureWarning = function(warning) invokeRestart("muffleWarning")
      )
    }
    batches <- batches[!ended]
    if (length(batches) == 0 || elapsed() > deadline) {
      return(batches)
    }
    Sys.sleep(0.02)
  }
}

# Writes to a busy socket worker, which may share no files with the caller. It stops when it sees
# input waiting, and the parallel package's worker loop then skips a message of unknown type.
nudge_node <- function(future) {
  if (inherits(future, "ClusterFuture")) {
    nodes <- future[["backend"]][["workers"]] %||% future[["workers"]]
    try(silent = TRUE, {
      node <- nodes[[future[["node"]]]]
      if (is_socket_node(node)) serialize(list(type = "STOP"), node$con)
    })
  }
}

# What every worker is told. `workers` is how many will be busy at once.
worker_context <- function(threads, workers) {
  threads <- threads %||% getOption("tiderace.threads")
  list(
    threads = threads,
    home = if (!inherits(future::plan(), "batchtools_template")) eval(find_place),
    cores = unname(parallelly::availableCores()),
    places = if (is.null(threads)) worker_places(workers),
    stop_file = tempfile("stop"),
    options = options()[startsWith(names(options()), "tiderace.")]
  )
}

# The place of each worker. Only a cluster's can be asked: futures that have not been collected
# take different nodes. Other workers are taken to be at home, unless they find that they are not.
worker_places <- function(workers) {
  if (!inherits(future::plan(), "cluster") || inherits(future::plan(), "multisession")) {
    return(rep(eval(find_place), workers))
  }
  places <- defer_interrupt({
    probes <- lapply(seq_len(workers), function(i) start_future(find_place, list()))
    lapply(probes, future_value)
  })
  unlist(Filter(is.character, places))
}
