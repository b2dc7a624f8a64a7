skip_on_cran()
skip_on_os("windows")
skip_if_not_installed("future.batchtools")

run <- function(ids) fit_subjects(simple_ddm(), flanker_subjects(ids), seed = 1, threads = 1)$jobs

test_that("a scheduler gets one call in 5 s a job, and an interrupt empties its queue", {
  expected <- run(1)
  local_slurm_plan(workers = 2)
  calls <- integer()
  expect_true(interrupted_at_ticks(run(1:4), function(time) {
    calls[[time]] <<- length(readLines("calls"))
    if (time == 181) {
      expect_match(readLines(dir("queue", full.names = TRUE)[[1]]), "--ntasks=4", all = FALSE)
      rlang::interrupt()
    }
  }))
  expect_gt(calls[[181]], calls[[61]])
  expect_lte(max(diff(calls[61:181], lag = 15)), 2 * 15 / 5)
  expect_equal(readLines("calls")[-seq_len(calls[[181]])], c("scancel", "scancel"))
  expect_length(dir("queue"), 0)

  # With the cancelled jobs still holding their places, this would time out.
  withr::local_options(future.wait.timeout = 0)
  file.create("run")
  expect_identical(run(1), expected)
})

test_that("a lost job fails alone, and a silent scheduler fails none", {
  local_slurm_plan(workers = 1)
  withr::local_options(future.wait.timeout = 0)
  submitted <- function() sum(readLines("calls") == "sbatch")
  file.create("calls")
  expect_error(
    interrupted_at_ticks(run(1:2), function(time) {
      if (time == 1) {
        file.create("down")
      }
      if (time == 15) {
        expect_equal(submitted(), 1)
      }
      if (time >= 15) {
        unlink(c("down", dir("queue", full.names = TRUE)))
      }
    }),
    "ended without a result"
  )
  expect_equal(submitted(), 2)
})
