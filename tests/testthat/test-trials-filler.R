test_that("an unscored timeout is a trial, and another routine's row is not", {
  reasons <- function(...) {
    data <- data.frame(rt = c(0.4, 0.5, NA, NA), correct = c(1, 0, NA, NA), ...)
    dropped_trials(quiet_trials(data))$reason == "not a trial"
  }
  expect_identical(reasons(trial = 1:4), c(FALSE, FALSE))
  expect_identical(reasons(key = c("f", "j", "", "")), c(FALSE, FALSE))
  expect_identical(reasons(congruency = c("con", "inc", "con", NA)), c(FALSE, TRUE))
  expect_identical(reasons(trial = c(1:3, NA), word = c("a", "b", "a", "")), c(FALSE, TRUE))
  practice <- reasons(
    congruency = c("con", "inc"),
    main_n = c(1:3, NA),
    practice_n = c(NA, NA, NA, 1)
  )
  expect_identical(practice, c(FALSE, TRUE))
})

test_that("instructions do not become timeouts", {
  data <- data.frame(
    rt = c(8000, NA, 400, NA, 500),
    stimulus = c("Welcome", "+", "left", "left", "right"),
    correct = c(NA, NA, TRUE, FALSE, FALSE),
    block = c(NA, NA, 1, 1, 1)
  )
  expect_identical(quiet_trials(data, deadline = 2)$rt, c(0.4, NA, 0.5))
})
