local_plan <- function(..., frame = parent.frame()) {
  previous <- future::plan(...)
  withr::defer(future::plan(previous), frame)
}

# Runs `code` with another clock in the loop that waits for workers. TRUE if it was interrupted.
interrupted_with_clock <- function(code, sleep, now = elapsed) {
  package <- asNamespace("tiderace")
  original <- package$run_on_workers
  rlang::env_binding_unlock(package, "run_on_workers")
  withr::defer({
    package$run_on_workers <- original
    rlang::env_binding_lock(package, "run_on_workers")
  })
  package$run_on_workers <- function(...) original(..., now = now, sleep = sleep)
  tryCatch(
    {
      code
      FALSE
    },
    interrupt = function(condition) TRUE
  )
}

# Puts a mock Slurm on the PATH, and returns its folder. There, `calls` logs each command and
# `queue` has a script for each job. Jobs start only if `run` exists; squeue fails if `down` does.
local_slurm <- function(frame = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = frame)
  dir.create(file.path(folder, "queue"))
  commands <- list(
    sbatch = c(
      '[ "$1" = --version ] && echo "slurm 23.11.0" && exit',
      'cp "$1" queue/$$',
      "if [ -e run ]; then",
      "  (SLURM_JOB_ID=$$ bash queue/$$; rm -f queue/$$) > /dev/null 2>&1 &",
      "fi",
      'echo "Submitted batch job $$"'
    ),
    squeue = c("[ -e down ] && exit 1", 'case "$*" in *--states=R*) ls queue;; esac'),
    sacct = "true",
    scancel = 'for id in "$@"; do case $id in [0-9]*) rm queue/$id;; esac; done'
  )
  for (name in names(commands)) {
    start <- c("#!/bin/sh", paste("cd", shQuote(folder)), paste("echo", name, ">> calls"))
    writeLines(c(start, commands[[name]]), file.path(folder, name))
    Sys.chmod(file.path(folder, name))
  }
  withr::local_path(c(folder, R.home("bin")), .local_envir = frame)
  withr::local_dir(folder, .local_envir = frame)
  folder
}

# Interrupts `code` once `ready()`, and expects both workers back within 2 s.
expect_freed <- function(code, ready) {
  sent <- NULL
  sleep <- function(seconds) {
    Sys.sleep(seconds)
    if (ready()) {
      sent <<- elapsed()
      rlang::interrupt()
    }
  }
  testthat::expect_true(interrupted_with_clock(code, sleep))
  testthat::expect_lt(elapsed() - sent, 2)
  testthat::expect_equal(future::nbrOfFreeWorkers(), 2)
}

local_slurm_plan <- function(workers, frame = parent.frame()) {
  local_slurm(frame)
  # Before 0.20, future.batchtools warns of `scheduler.latency`, but uses it.
  suppressWarnings(local_plan(
    future.batchtools::batchtools_slurm,
    template = system.file("templates", "slurm.tmpl", package = "future.batchtools"),
    workers = workers,
    resources = list(nodes = 1, ntasks = 4),
    scheduler.latency = 0,
    frame = frame
  ))
}

# Runs `code` on a clock that ticks a second at each wait, and then calls `at(time)`.
interrupted_at_ticks <- function(code, at) {
  time <- 0
  tick <- function(seconds) {
    time <<- time + 1
    at(time)
  }
  interrupted_with_clock(code, tick, function() time)
}
