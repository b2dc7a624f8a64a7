test_that("an edit that parts accuracy from the responses is refused", {
  data <- data.frame(rt = c(0.5, 0.6), stimulus = c("l", "r"), response = c("l", "l"))
  trials <- suppressMessages(as_trials(data))
  trials$response <- trials$stimulus
  expect_error(usable_trials(trials), "disagrees with that trial's stimulus and response")
})
