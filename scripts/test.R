# Installs what is missing, and runs the tests. An argument picks test files by name.
source("scripts/setup.R")
set_up(
  suggested = c(
    "testthat",
    "withr",
    "callr",
    "coda",
    "dplyr",
    "future",
    "haven",
    "jsonlite",
    "loo",
    "readxl"
  )
)

Sys.setenv(NOT_CRAN = "true")
filter <- if (length(commandArgs(TRUE)) > 0) commandArgs(TRUE)[[1]]
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = filter,
  package = "tiderace",
  load_package = "installed",
  reporter = "summary",
  stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error
cat(sprintf(
  "%d passed, %d failed, %d skipped\n",
  sum(!failed & !results$skipped),
  sum(failed),
  sum(results$skipped)
))
quit(status = as.integer(any(failed)))
