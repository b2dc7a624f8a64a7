test_that("RTs are read in either unit, as numbers or text", {
  forms <- list(
    c(412, 530, 1234, 611),
    c("0,412", " 0,53", "1,234", "0,611"),
    c("412", "530", "1 234", "611"),
    factor(c("412 ms", "530 ms", "1234 ms", "611 ms")),
    c("[0.412]", "[0.53]", "+1.234", "6.11e-1"),
    as.difftime(lab_data()$rt / 60, units = "mins")
  )
  for (rt in forms) {
    expect_lab_trials(quiet_trials(lab_data(rt = rt)))
  }
  expect_message(as_trials(lab_data(rt = forms[[1]])), "milliseconds")
  expect_error(as_trials(lab_data(rt = c("412", "530", "1,234", "611"))), "row 3.*thousands")
})

test_that("timeouts are dropped and never scored as errors", {
  for (code in c(NA, "", "None", "null", "NaN", "Time out", "[]", "0", "-1", "-999")) {
    data <- rbind(lab_data(), list("02", "congruent", code, FALSE))
    expect_lab_trials(quiet_trials(data))
  }
})

test_that("errors piled on the longest RT are timeouts", {
  data <- data.frame(rt = c(400:430, rep(2000, 3)), correct = rep(c(TRUE, FALSE), c(30, 4)))
  expect_equal(sum(!quiet_trials(data)$correct), 1)
  data$correct[34] <- TRUE
  expect_equal(nrow(quiet_trials(data)), 34)
})

test_that("mixed, unclear and contradicted units are refused", {
  mixed <- lab_data(rt = c(0.4, 0.5, 450, 520))
  expect_error(as_trials(mixed), "row 3.*milliseconds\\s+among")
  expect_error(as_trials(mixed, unit = "ms"), "row 1.*seconds\\s+among")
  expect_error(as_trials(lab_data(), unit = "ms"), "but\\s+`unit`")
  expect_error(as_trials(lab_data(rt = 41:44)), "Can't tell the unit")
  expect_equal(quiet_trials(lab_data(rt = 41:44), unit = "s")$rt, 41:44)
  expect_error(as_trials(lab_data(rt = c("0.4", "fast", "0.5", "1"))), '"fast" in row 2')
})

test_that("a rare slip is kept, with a warning in the message", {
  expect_message(trials <- as_trials(data.frame(rt = c(3, 401:500), correct = 1)), "under 10 ms")
  expect_equal(trials$rt[1], 0.003)
})

test_that("signed RTs keep their errors, in either unit and beside timeouts", {
  withr::local_seed(1)
  for (scale in c(1, 1000)) {
    rt <- c(1, round(0.3 + stats::rgamma(59, 3, 10), 3))
    correct <- c(FALSE, stats::runif(59) < 0.7)
    signed <- c(ifelse(correct, rt, -rt) * scale, -9999)
    stimulus <- rep_len(c("a", "b"), 61)
    side <- c(ifelse(correct == (stimulus[-61] == "a"), rt, -rt) * scale, NA)
    tables <- list(
      quiet_trials(data.frame(rt = signed, correct = c(correct, FALSE))),
      quiet_trials(data.frame(rt = signed), correct = "rt"),
      quiet_trials(data.frame(rt = side, stimulus, correct = c(correct, NA)))
    )
    for (trials in tables) {
      expect_equal(trials$rt, rt)
      expect_identical(trials$correct, correct)
    }
    choices <- quiet_trials(data.frame(rt = signed), response = "rt")
    expect_identical(choices$response, factor(2 - correct, 1:2, c("upper", "lower")))
    expect_error(as_trials(data.frame(rt = side, correct = c(correct, NA))), "signed RT")
    expect_error(as_trials(data.frame(rt = signed)), "signed RTs")
  }
})

test_that("anticipations and codes are not signed RTs", {
  for (rt in list(c(-20, -45, -80), c(-1, -1, -1), c(-999, -999, -999), c(-800, -800, -800))) {
    data <- data.frame(rt = c(rt, 401:410), correct = rep(0:1, c(3, 10)))
    expect_identical(quiet_trials(data)$rt, 401:410 / 1000)
  }
  expect_error(as_trials(lab_data(correct = NULL), correct = "rt"), "no signed RTs")
})

test_that("a large code for no response is cut by the window or the deadline, or refused", {
  data <- data.frame(rt = c(41:50 / 100, rep(999, 12)), correct = 1)
  expect_identical(quiet_trials(data, rt_range = c(0.1, 5))$rt, 41:50 / 100)
  expect_identical(sum(is.na(quiet_trials(data, deadline = 2)$rt)), 12L)
  expect_error(as_trials(data), "code for no response")
  mixed <- lab_data(rt = c(0.4, 0.5, 450, 520))
  expect_error(as_trials(mixed, rt_range = c(0.1, 5)), "milliseconds")
  expect_error(as_trials(mixed, deadline = 2), "milliseconds")
})
