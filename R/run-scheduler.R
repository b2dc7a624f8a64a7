# Futures that future.batchtools hands to a scheduler such as Slurm. Each has a batchtools registry
# of its own, with one job.

has_scheduler <- function() {
  plan <- future::plan()
  inherits(plan, c("batchtools_template", "batchtools_custom")) && !inherits(plan, "uniprocess")
}

# Seconds between polls of a job, when the fit is `age` seconds old. Under Slurm a poll is up to
# three commands, and so is a submission, so after a minute a job costs at most one every 5 s.
scheduler_interval <- function(age) min(30, max(2, age / 2))

job_registry <- function(future) future[["config"]][["reg"]]

is_queued_job <- function(future) {
  inherits(future, "BatchtoolsFuture") &&
    !inherits(future, "BatchtoolsUniprocessFuture") &&
    inherits(job_registry(future), "Registry")
}

# Reads the registry's files, and does not call the scheduler.
job_has_reported <- function(future) {
  registry <- job_registry(future)
  rlang::local_options(batchtools.verbose = FALSE)
  nrow(batchtools::findDone(reg = registry)) + nrow(batchtools::findErrors(reg = registry)) > 0
}

# A job that has left the queue without a report gets one more poll, since shared files can lag.
# Then an error replaces the batch's future, whose value() would poll without a pause.
job_has_ended <- function(batch) {
  # A scheduler that does not answer says nothing about the job.
  if (!tryCatch(future::resolved(batch$future), error = function(error) FALSE)) {
    batch$missing <- FALSE
    return(!dir.exists(job_registry(batch$future)$file.dir))
  }
  if (job_has_reported(batch$future)) {
    return(TRUE)
  }
  if (!isTRUE(batch$missing)) {
    batch$missing <- TRUE
    return(FALSE)
  }
  folder <- job_registry(batch$future)$file.dir
  logs <- list.files(file.path(folder, "logs"), full.names = TRUE)
  release_job(batch$future)
  batch$future <- simpleError(paste(
    c(
      paste0("The scheduler's job ended without a result. Its files are in ", folder, "."),
      utils::tail(unlist(lapply(logs, readLines, warn = FALSE)), 5)
    ),
    collapse = "\n"
  ))
  TRUE
}

# Takes an unfinished job off the scheduler, and returns whether it did. This is one command, where
# future::cancel() makes three and then sleeps for a second.
cancel_job <- function(future) {
  if (!has_scheduler() || !is_queued_job(future)) {
    return(FALSE)
  }
  registry <- job_registry(future)
  kill <- registry$cluster.functions$killJob
  if (is.null(kill) || !dir.exists(registry$file.dir) || job_has_reported(future)) {
    return(FALSE)
  }
  id <- registry$status$batch.id
  tryCatch(
    {
      kill(registry, id)
      unlink(registry$file.dir, recursive = TRUE)
    },
    error = function(error) {
      cli::cli_warn(c("Cannot cancel the scheduler's job {id}.", x = "{conditionMessage(error)}"))
    }
  )
  release_job(future)
  TRUE
}

# Gives a job's place in the plan back. future.batchtools before 0.20 does so only on success, and
# has no public way to. Without its registry, the future's finaliser leaves the scheduler alone.
release_job <- function(future) {
  # The generic's methods are visible only from inside that package.
  unregister <- quote(unregisterFuture(future))
  try(eval(unregister, list(future = future), asNamespace("future.batchtools")), silent = TRUE)
  future$config$reg <- NULL
}
