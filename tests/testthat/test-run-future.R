skip_on_cran()
skip_if_not_installed("future")

models <- list(null = simple_ddm(), effect = simple_ddm(v ~ congruency))
trials <- flanker_subjects(1:2)
run <- function(...) fit_subjects(models, trials, seed = 1, ...)$jobs
expected <- run(threads = 2)

run_for_ever <- function(checkpoint = NULL, with = models) {
  sampler <- sampler_tide(chains = 10, burn_in = 1e7)
  fit_subjects(with, trials, sampler = sampler, seed = 1, threads = 1, checkpoint = checkpoint)
}

after <- function(seconds) {
  due <- NULL
  function() {
    due <<- due %||% (elapsed() + seconds)
    elapsed() > due
  }
}

test_that("two workers give the sequential result, keep checkpoints, and can be interrupted", {
  local_plan(future::multisession, workers = 2)
  folder <- withr::local_tempdir()
  expect_identical(run(checkpoint = folder), expected)
  expect_length(list.files(folder, "result$"), 4)

  # Running jobs are saved when they are stopped, although no save is due.
  withr::local_options(tiderace.checkpoint_interval = 1000)
  expect_freed(run_for_ever(folder), after(0.5))
  expect_length(list.files(folder, "state$"), 2)

  folder <- withr::local_tempdir()
  expect_freed(run(checkpoint = folder), after(0))
  expect_identical(run(checkpoint = folder), expected)
})

test_that("forked workers do not hang after threads have run", {
  skip_if_not(parallelly::supportsMulticore())
  local_plan(future::multicore, workers = 2)
  expect_identical(run(threads = 2), expected)
})

test_that("an interrupt frees forked workers, even in the middle of a slow R model's step", {
  skip_if_not(parallelly::supportsMulticore())
  local_plan(future::multicore, workers = 2)
  caller <- Sys.getpid()
  slow <- model_custom(
    drift = function(t, parameters, cell) {
      if (Sys.getpid() != caller) {
        Sys.sleep(0.2)
      }
      parameters$v
    },
    priors = list(v = prior_normal(0.3, 0.3))
  )
  folder <- withr::local_tempdir()
  expect_freed(run_for_ever(folder, slow), after(0.3))
  expect_length(list.files(folder, "result$"), 0)
})

test_that("a cluster's workers are counted, and stop without any shared file", {
  skip_if_not(parallelly::supportsMulticore())
  nodes <- parallel::makeForkCluster(2)
  withr::defer(parallel::stopCluster(nodes))
  parallel::clusterEvalQ(nodes[2], Sys.setenv(SLURM_JOB_ID = "elsewhere"))
  local_plan(future::cluster, workers = nodes)
  context <- worker_context(NULL, 2)
  expect_null(context$places)
  context <- withr::with_options(list(tiderace.threads = NULL), worker_context(NULL, 2))
  expect_equal(context$places == context$home, c(TRUE, FALSE))

  parallel::clusterEvalQ(nodes, {
    hide_file <- quote(context$stop_file <- "")
    suppressMessages(trace("run_batch", hide_file, print = FALSE, where = asNamespace("tiderace")))
  })
  expect_freed(run_for_ever(), after(0.3))
  expect_identical(run(threads = 1), expected)
})

test_that("a node that dies fails its own batch and no other", {
  local_plan(future::multisession, workers = 2)
  caller <- Sys.getpid()
  died <- withr::local_tempfile()
  fatal <- model_custom(
    drift = function(t, parameters, cell) {
      if (Sys.getpid() != caller && dir.create(died, FALSE)) {
        tools::pskill(Sys.getpid())
      }
      parameters$v
    },
    priors = list(v = prior_normal(0.3, 0.3))
  )
  sampler <- sampler_tide(chains = 4, burn_in = 0, iterations = 20)
  fit <- suppressWarnings(fit_subjects(fatal, trials, sampler = sampler, runs = 2, seed = 1))
  expect_equal(sum(vapply(fit$jobs$result, has_failed, NA)), 1)
})

test_that("a worker that alone gets Ctrl-C stops the whole fit", {
  skip_if_not(parallelly::supportsMulticore())
  local_plan(future::multicore, workers = 2)
  caller <- Sys.getpid()
  signalled <- model_custom(
    drift = function(t, parameters, cell) {
      if (Sys.getpid() != caller) {
        tools::pskill(Sys.getpid(), tools::SIGINT)
      }
      parameters$v
    },
    priors = list(v = prior_normal(0.3, 0.3))
  )
  expect_true(interrupted_with_clock(run_for_ever(with = signalled), Sys.sleep))
  expect_equal(future::nbrOfFreeWorkers(), 2)
})

test_that("Ctrl-C waits for a future to start or report, unless it is pressed twice", {
  skip_on_os("windows")
  steps_before_stop <- function(presses) {
    steps <- 0
    press <- function() {
      tools::pskill(Sys.getpid(), tools::SIGINT)
      Sys.sleep(0.01)
      steps <<- steps + 1
    }
    tryCatch(
      defer_interrupt(
        for (i in seq_len(presses)) {
          press()
        }
      ),
      interrupt = function(x) steps
    )
  }
  expect_equal(steps_before_stop(1), 1)
  expect_equal(steps_before_stop(3), 1)
})

test_that("workers share the cores of their place, and at home only the caller's", {
  threads <- function(places, place, own, cores = 16, home = "home") {
    worker_threads(list(home = home, cores = cores, places = places), place, own)
  }
  expect_equal(threads(c("home", "home"), "home", own = 16), 8)
  expect_equal(threads(c("home", "home"), "home", own = 64, cores = 4), 2)
  expect_equal(threads(c("home", "far", "far", "farther"), "home", own = 16), 16)
  expect_equal(threads(c("home", "far", "far", "farther"), "far", own = 64), 32)
  expect_equal(threads(c("home", "home"), "unknown", own = 64), 64)
  expect_equal(threads(c("home", "home"), "home", own = 4, cores = 1, home = NULL), 4)

  withr::local_seed(1)
  for (i in 1:50) {
    places <- c("home", sample(c("home", "far"), sample(12, 1), replace = TRUE))
    cores <- sample(32, 1)
    home <- sum(places == "home")
    used <- home * threads(places, "home", own = 32, cores = cores)
    expect_true(used <= max(cores, home) && used > cores - home)
  }
})

test_that("a worker's cores are not future's mc.cores of 1", {
  withr::local_options(mc.cores = NULL)
  cores <- unname(parallelly::availableCores())
  expect_equal(withr::with_options(list(mc.cores = 1L), own_cores()), cores)
})

test_that("the batchtools backend works", {
  skip_if_not_installed("future.batchtools")
  withr::local_dir(withr::local_tempdir())
  local_plan(future.batchtools::batchtools_local)
  expect_identical(run(threads = 1), expected)
})
