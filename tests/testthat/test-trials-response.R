test_that("accuracy is read from words, numbers and error columns", {
  forms <- list(c(1, 0), c("TRUE", "false"), c("Correct ", "error"), c("1.0", "0,0"), c("y", "n"))
  for (form in forms) {
    expect_lab_trials(quiet_trials(lab_data(correct = form[c(1, 2, 1, 1)])))
  }
  for (form in list(0:1, c(FALSE, TRUE), c("correct", "error"))) {
    expect_lab_trials(quiet_trials(lab_data(correct = NULL, Error = form[c(1, 2, 1, 1)])))
  }
})

test_that("running means and third codes are refused", {
  expect_error(as_trials(lab_data(correct = c(1, 0.5, 0.667, 0.75))), "running\\s+mean")
  expect_error(as_trials(lab_data(correct = c(100, 50, 67, 75))), "running\\s+mean")
  expect_error(as_trials(lab_data(correct = c(1, 0, 2, 1))), "row 3.*third\\s+code")
  timeout <- rbind(lab_data(), list("02", "congruent", NA, -1))
  expect_lab_trials(quiet_trials(timeout))
  expect_message(as_trials(data.frame(rt = 1, correct = rep(0:1, c(55, 5)))), "other way")
})

test_that("accuracy follows from stimulus and response, in any spelling", {
  trials <- quiet_trials(lab_choices(c("Left", "left ", "LEFT", "right")))
  expect_lab_trials(trials)
  expect_identical(trials$response, factor(c("left", "left", "left", "right")))
  trials <- quiet_trials(lab_choices(c("10.0", "10.0", "10.0", "2.0"), c(10, 2, 10, 2)))
  expect_lab_trials(trials)
  expect_identical(levels(trials$response), c("2", "10"))
})

test_that("responses list the stimuli, then strays, then don't know", {
  stimulus <- factor(c("z", "m", "z", "m"), c("z", "m"))
  data <- lab_choices(c("z", "b", "Ask", "m"), stimulus)
  expect_message(trials <- as_trials(data, dont_know = "ask"), 'errors: "b"')
  expect_identical(levels(trials$response), c("z", "m", "b", "ask"))
  expect_identical(trials$correct, c(TRUE, FALSE, NA, TRUE))
  expect_identical(attr(trials, "dont_know"), "ask")
  expect_message(as_trials(data, dont_know = "pass"), "never has")
  expect_error(as_trials(data, dont_know = "z"), "correct response")
})

test_that("an accuracy column can hold the don't-know code", {
  trials <- quiet_trials(lab_data(correct = c(1, 0, 2, 1)), dont_know = 2)
  expect_identical(trials$correct, c(TRUE, FALSE, NA, TRUE))
  expect_identical(as_trials(trials), trials)
})

test_that("a missing response is a timeout, unless its code is a real answer", {
  for (code in c(NA, "None", "timeout", "0", "-1")) {
    trials <- quiet_trials(lab_choices(c("left", "left", code, "right")))
    expect_identical(trials$correct, c(TRUE, FALSE, TRUE))
    expect_identical(levels(trials$response), c("left", "right"))
  }
  expect_lab_trials(quiet_trials(lab_choices(c(0, 0, 0, 1), c(0, 1, 0, 1))))
  data <- lab_choices(c("none", "none", "none", "a"), rep(c("none", "a"), 2))
  expect_lab_trials(quiet_trials(data))
})

test_that("a stimulus that is not the correct response is caught", {
  keys <- c("f", "f", "f", "j")
  expect_error(as_trials(lab_choices(keys)), "No response ever matches")
  data <- lab_choices(keys, correct = c(1, 0, 1, 1))
  expect_error(as_trials(data, correct = "correct", stimulus = "stimulus"), "disagrees")
  expect_message(trials <- as_trials(data), "accuracy alone")
  expect_lab_trials(trials)
  expect_identical(trials$response_original, keys)
})

test_that("a response alone is a choice with no right answer", {
  choice <- function(response) lab_data(correct = NULL, response = response)
  for (options in list(0:1, c(-1, 1), c("left", "right"))) {
    trials <- quiet_trials(choice(options[c(2, 1, 1, 2)]))
    expect_named(trials, c("subject", "rt", "congruency", "response"))
    expect_identical(trials$response, factor(options[c(2, 1, 1, 2)]))
    expect_true(is_clean(trials))
  }
  data <- choice(factor(c("safe", "risky", "timeout", "safe"), c("timeout", "safe", "risky")))
  expect_message(trials <- as_trials(data, deadline = 2), 'drift leads to "safe"')
  expect_identical(trials$response, factor(c("safe", "risky", NA, "safe"), c("safe", "risky")))
  expect_identical(expect_silent(as_trials(trials)), trials)
})

test_that("correct_codes says what any codes mean", {
  data <- rbind(lab_data(correct = c(1, 2, 1, 1)), list("02", "congruent", 2, 3))
  expect_lab_trials(quiet_trials(data, correct_codes = c(correct = 1, error = 2, none = 3)))
  codes <- list(correct = c("hit", "CR"), error = "miss")
  expect_lab_trials(
    quiet_trials(lab_data(correct = c("hit", "Miss", "cr", "cr")), correct_codes = codes)
  )
  expect_error(as_trials(lab_data(), correct_codes = c(correct = "true", error = 2)), "row 2")
  expect_error(as_trials(lab_data(correct = c(1, -1, 1, 1))), "unclear.*correct_codes")
  expect_error(as_trials(lab_data(), correct_codes = 1:2), "must be named")
})

test_that("a response of 0 is a real one if it is timed like one", {
  data <- data.frame(stimulus = 1:2, response = c(1, 2, 0, 2, 0, 1), rt = c(5, 6, 4, 9, 7, 8) / 10)
  expect_message(trials <- as_trials(data), 'scored as errors: "0"')
  expect_identical(nrow(trials), 6L)
  data$rt[c(3, 5)] <- c(1.501, 1.502)
  expect_identical(quiet_trials(data)$rt, c(0.5, 0.6, 0.9, 0.8))
})
