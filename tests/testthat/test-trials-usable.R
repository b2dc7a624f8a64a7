test_that("an edit that parts accuracy from the responses is refused", {
  data <- data.frame(rt = c(0.5, 0.6), stimulus = c("l", "r"), response = c("l", "l"))
  trials <- suppressMessages(as_trials(data))
  trials$response <- trials$stimulus
  expect_error(usable_trials(trials), "disagrees with that trial's\\s+stimulus and response")
})

test_that("a table that was edited or bound into another unit is refused", {
  trials <- quiet_trials(data.frame(rt = 401:440, correct = 1), rt_range = c(0.1, 2))
  expect_error(usable_trials(transform(trials, rt = rt * 1000)), "milliseconds")
  expect_error(usable_trials(transform(trials, rt = rt / 1000)), "too short")
  more <- data.frame(subject = 1L, rt = 501:504, correct = TRUE)
  expect_error(usable_trials(rbind(trials, more)), "row 41.*milliseconds")
  expect_equal(quiet_trials(transform(trials, rt = rt * 1000), unit = "ms")$rt, trials$rt)
  expect_error(usable_trials(cbind(trials, .deadline = 2000)), "no\\s+deadline\\s+in")

  pauses <- quiet_trials(data.frame(rt = c(1:9, 120), correct = 1), unit = "s")
  expect_identical(expect_silent(usable_trials(pauses[9:10, ]))$rt, c(9, 120))
})

test_that("binding tables with different columns loses no trials in silence", {
  choices <- quiet_trials(lab_choices(c("left", "left", "left", "right")))
  scored <- quiet_trials(lab_data())
  expect_error(usable_trials(vctrs::vec_rbind(choices, scored)), "response.*row 5.*incomplete")
  plain <- quiet_trials(lab_data(congruency = NULL))
  expect_error(usable_trials(vctrs::vec_rbind(scored, plain)), "congruency.*row 5")
})

test_that("an RT that was removed is a timeout, or else is counted as unanswered", {
  trials <- quiet_trials(lab_data(limit = c(2, NA, 2, 2)), deadline = "limit")
  trials$rt[1:2] <- NA
  usable <- suppressMessages(usable_trials(trials))
  expect_identical(usable$correct, c(NA, TRUE, TRUE))
  expect_identical(attr(usable, "unanswered")$n, 1L)
})
