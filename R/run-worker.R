# What runs on a future worker. `context` is from worker_context().

# The tasks' `results`, and whether the batch was `stopped`, which leaves unfinished ones NULL.
run_batch <- function(tasks, context) {
  rlang::local_options(!!!context$options)
  for (i in seq_along(tasks)) {
    if (!is.null(tasks[[i]]$file) && !dir.exists(dirname(tasks[[i]]$file))) tasks[[i]]$file <- NULL
  }
  if (is_forked()) {
    backend <- Sys.getenv("RCPP_PARALLEL_BACKEND", NA)
    Sys.setenv(RCPP_PARALLEL_BACKEND = "tinythread")
    on.exit(
      if (is.na(backend)) {
        Sys.unsetenv("RCPP_PARALLEL_BACKEND")
      } else {
        Sys.setenv(RCPP_PARALLEL_BACKEND = backend)
      }
    )
  }
  listener <- rlang::env(file = context$stop_file, socket = caller_socket(), due = 0, heard = Inf)
  rlang::local_bindings(listener = listener, .env = the)
  results <- resume_first_interrupt(
    run_here(tasks, context$threads %||% worker_threads(context)),
    function() listener$heard <- min(listener$heard, elapsed())
  )
  stopped <- is.finite(listener$heard)
  if (stopped) {
    results[vapply(results, function(result) !is.null(result$error), NA)] <- list(NULL)
  }
  list(results = results, stopped = stopped)
}

# Processes in one place draw on the same cores: they have the same host, and the same job and step
# of any scheduler. This is an expression so that a worker can answer without loading the package.
find_place <- quote(paste(
  c(
    Sys.info()[["nodename"]],
    Sys.getenv(c("SLURM_JOB_ID", "SLURM_STEP_ID", "PBS_JOBID", "JOB_ID", "LSB_JOBID", "PJM_JOBID"))
  ),
  collapse = "/"
))

worker_threads <- function(context, place = eval(find_place), own = own_cores()) {
  if (is.null(context$home)) {
    return(own)
  }
  shared <- if (place == context$home) context$cores else own
  max(1, min(own, shared %/% max(1, sum(context$places == place))))
}

# future sets mc.cores to 1 on its workers, whatever they were given.
own_cores <- function() {
  if (isTRUE(getOption("mc.cores") == 1)) {
    rlang::local_options(mc.cores = NULL)
  }
  unname(parallelly::availableCores())
}

is_socket_node <- function(node) inherits(node, c("SOCKnode", "SOCK0node"))

# A socket worker's connection to the caller, or NULL. The parallel package's worker loop holds it
# as `master`, which is also where future looks.
caller_socket <- function() {
  for (frame in sys.frames()) {
    if (environmentName(topenv(frame)) == "parallel" && is_socket_node(frame[["master"]])) {
      return(frame[["master"]]$con)
    }
  }
  NULL
}

# Did this worker hear, at least `ago` seconds back, that its fit has ended? The socket also
# becomes readable when the caller dies.
asked_to_stop <- function(ago = 0) {
  listener <- the$listener
  if (is.null(listener)) {
    return(FALSE)
  }
  now <- elapsed()
  if (now >= listener$due) {
    listener$due <- now + 0.05
    nudged <- !is.null(listener$socket) && socketSelect(list(listener$socket), timeout = 0)
    if (nudged || file.exists(listener$file)) listener$heard <- min(listener$heard, now)
  }
  now - listener$heard >= ago
}
