trials <- flanker_subjects(1:2)
run <- function(trials, folder, model = simple_ddm(), seed = 1, ...) {
  fit_subjects(model, trials, seed = seed, threads = 2, checkpoint = folder, ...)$jobs
}
expected <- run(trials, NULL)
saved <- function(folder) list.files(folder, "^[0-9a-f]+\\.result$", full.names = TRUE)

test_that("the same call reads its results, and only new work is done", {
  folder <- withr::local_tempdir()
  run(flanker_subjects(1), folder)
  first <- saved(folder)
  Sys.setFileTime(first, "2020-01-01")
  expect_identical(run(trials, folder), expected)
  expect_identical(run(trials[rev(seq_len(nrow(trials))), ], folder), expected)
  expect_length(saved(folder), 2)
  expect_lt(file.mtime(first), as.POSIXct("2021-01-01"))
})

test_that("any change of data or settings gets a result of its own", {
  folder <- withr::local_tempdir()
  one <- flanker_subjects(1)
  run(one, folder)
  run(one[-1, ], folder)
  run(as_trials(one, rt_range = c(0.16, 1.5)), folder)
  run(one, folder, seed = 2)
  run(one, folder, simple_ddm(priors = list(v = prior_normal(0, 1))))
  run(one, folder, simple_ddm(fixed = c(lapse = 0.01)))
  run(one, folder, sampler = sampler_tempered(se = 0.2))
  run(one, folder, likelihood = lik_exact(1))
  expect_length(saved(folder), 8)
})

test_that("a call without a seed resumes too", {
  folder <- withr::local_tempdir()
  expect_identical(run(trials, folder, seed = NULL), run(trials, folder, seed = NULL))
})

test_that("a damaged file is named, and costs only its own job", {
  folder <- withr::local_tempdir()
  run(trials, folder)
  file <- saved(folder)[[1]]
  bytes <- readBin(file, "raw", file.size(file))
  for (damaged in list(bytes[1:500], raw(), replace(bytes, 5000, !bytes[[5000]]))) {
    writeBin(damaged, file)
    expect_warning(resumed <- run(trials, folder), "damaged")
    expect_identical(resumed, expected)
  }
  expect_length(list.files(folder, "damaged$"), 3)
  saveRDS(list(format_version = 99), file)
  expect_error(run(trials, folder), "newer")
})

test_that("a result that cannot be read stops the fit, and stays where it is", {
  folder <- withr::local_tempdir()
  run(trials, folder)
  file <- saved(folder)[[1]]
  # Permissions do not bind every user, but nobody can read a folder as a file.
  file.rename(file, paste0(file, ".kept"))
  dir.create(file)
  expect_error(run(trials, folder), "Cannot read the checkpoint")
  expect_true(dir.exists(file))
})

test_that("a result from other numerics is kept, and its job is run again", {
  folder <- withr::local_tempdir()
  run(flanker_subjects(1), folder)
  older <- sub("..(.{6}\\.result)$", "01\\1", saved(folder))
  file.rename(saved(folder), older)
  expect_message(run(flanker_subjects(1), folder), "other numerics", class = "tiderace_redone")
  expect_setequal(saved(folder), c(older, setdiff(saved(folder), older)[[1]]))
})

test_that("a custom model is run again when a helper that it does not hold has changed", {
  folder <- withr::local_tempdir()
  table <- withr::local_tempfile(lines = "1")
  model <- model_custom(
    drift = function(t, parameters, cell) parameters$v * as.double(readLines(table)),
    priors = list(v = prior_normal(0.3, 0.3))
  )
  quick <- function() {
    suppressWarnings(run(flanker_subjects(1), folder, model, sampler = sampler_tide(4, 0, 20)))
  }
  first <- quick()
  expect_silent(expect_identical(quick(), first))
  writeLines("2", table)
  expect_message(quick(), "helper of the model has changed")
  writeLines("1", table)
  expect_silent(expect_identical(quick(), first))
})

test_that("a C++ model depends on every file of the user's that it includes", {
  folder <- withr::local_tempdir()
  writeLines('#include "inner.h"', file.path(folder, "outer.h"))
  source <- sprintf('#include <tiderace.h>\n#include "%s/outer.h"', folder)
  digests <- lapply(1:2, function(gain) {
    writeLines(
      c('#include "outer.h"', paste("int gain =", gain, ";")),
      file.path(folder, "inner.h")
    )
    included_digests(source)
  })
  expect_identical(digests[[1]] == digests[[2]], c(TRUE, FALSE))
})

test_that("an unwritable folder is refused before any work, or warned of during it", {
  file <- withr::local_tempfile(lines = "not a folder")
  expect_error(run(trials, file.path(file, "below")), "Cannot write")
  expect_warning(write_checkpoint(file.path(file, "job"), "result", list()), "Cannot write")
})

test_that("a killed hierarchical fit resumes to the identical result", {
  skip_on_cran()
  skip_if_not_installed("callr")
  folder <- withr::local_tempdir()
  fit <- function(folder) {
    options(tiderace.checkpoint_interval = 0)
    trials <- tiderace::ulrich_flanker[tiderace::ulrich_flanker$subject <= 3, ]
    tiderace::fit_hierarchical(
      tiderace::model_ddm(),
      trials,
      seed = 1,
      threads = 1,
      checkpoint = folder
    )
  }
  environment(fit) <- globalenv()
  states <- function() tools::md5sum(list.files(folder, "\\.state$", full.names = TRUE))
  for (finished in c(0, 3, 3)) {
    before <- states()
    process <- callr::r_bg(fit, list(folder))
    while (process$is_alive() && (length(saved(folder)) < finished || all(states() %in% before))) {
      Sys.sleep(0.02)
    }
    process$kill()
  }
  expect_identical(callr::r(fit, list(folder))$populations, callr::r(fit, list(NULL))$populations)
})

test_that("one failed job is reported and the others are kept", {
  fragile <- model_custom(
    drift = function(t, parameters, cell) {
      if (parameters[["v"]] > 0.9) stop("too fast") else parameters[["v"]]
    },
    priors = list(v = prior_normal(0.3, 0.3)),
    name = "fragile"
  )
  expect_warning(jobs <- run(flanker_subjects(1), NULL, list(fragile, simple_ddm())), "too fast")
  expect_identical(jobs$result[[2]], expected$result[[1]])
})
