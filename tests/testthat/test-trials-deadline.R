timed_data <- function(rt = NA, correct = NA, ...) {
  data.frame(rt = c(412, 530, 611, 450, rt), correct = c(1, 0, 1, 1, correct), ...)
}

test_that("with a deadline, every stand-in for a timeout is kept as one", {
  stand_ins <- list(
    list(NA, NA),
    list(NA, 1),
    list(0, 0),
    list(-1, 0),
    list(-999, -1),
    list("None", 0),
    list(1200, "timeout"),
    list(1500, 0),
    list(1500, NA),
    list(1501, 1),
    list(9999, 3)
  )
  for (stand_in in stand_ins) {
    trials <- quiet_trials(do.call(timed_data, stand_in), deadline = 1.5)
    expect_identical(trials$rt, c(0.412, 0.53, 0.611, 0.45, NA))
    expect_identical(trials$correct, c(TRUE, FALSE, TRUE, TRUE, NA))
    expect_identical(trials$.deadline, rep(1.5, 5))
    expect_identical(expect_silent(as_trials(trials)), trials)
    expect_true(is_clean(trials))
  }
  expect_identical(quiet_trials(timed_data(1500, 1), deadline = 1.5)$rt[5], 1.5)
  expect_message(as_trials(timed_data(1600, 1), deadline = 1.5), "1 timeout.*1 RT after")
})

test_that("a timeout keeps its stimulus, and the window never drops it", {
  data <- lab_choices(factor(c("left", "left", "too slow", "right")))
  trials <- quiet_trials(data, deadline = 1.5, rt_range = c(0.5, 1))
  expect_identical(trials$rt, c(0.53, NA, 0.611))
  expect_identical(trials$response, factor(c("left", NA, "right")))
  expect_identical(as.character(trials$stimulus), c("right", "left", "right"))
  expect_true(is_clean(trials))
})

test_that("a column of deadlines is in the unit of the RTs, and is used only when named", {
  data <- timed_data(c(NA, NA), c(0, 0), deadline = c(500, 500, NA, Inf, 800, NA))
  trials <- quiet_trials(data, deadline = "deadline")
  expect_identical(trials$.deadline, c(0.5, 0.5, Inf, Inf, 0.8))
  expect_identical(trials$rt, c(0.412, NA, 0.611, 0.45, NA))
  expect_identical(trials$deadline, data$deadline[1:5])
  expect_identical(attr(trials, "unanswered")$n, 1L)
  expect_named(quiet_trials(data), c("subject", "rt", "correct", "deadline"))
  expect_identical(quiet_trials(tibble::as_tibble(as.list(trials)))$.deadline, trials$.deadline)
})

test_that("a deadline that cannot be right is refused", {
  expect_error(as_trials(timed_data(), deadline = 1500), "milliseconds.*1.5")
  expect_error(as_trials(timed_data(), deadline = 0), "above 0")
  expect_error(as_trials(timed_data(), deadline = c(1, 2)), "one number")
  expect_error(as_trials(timed_data(), deadline = 0.42), "3 of 4 responses")
  expect_error(as_trials(timed_data(limit = 1.5), deadline = "limit"), "unit\\s+of\\s+the\\s+RTs")
  expect_error(as_trials(lab_data(limit = 1500), deadline = "limit"), "unit\\s+of\\s+the\\s+RTs")
  piled <- data.frame(rt = c(400:430, rep(2000, 3)), correct = rep(1:0, c(30, 4)))
  expect_error(as_trials(piled, deadline = 3), "well\\s+before")
  expect_error(as_trials(quiet_trials(timed_data()), deadline = 2), "original data")
})

test_that("trials dropped for want of a response are counted, unless nothing was cut", {
  data <- lab_choices(c("left", NA, NA, "right"), c("left", "Right", "left", "right"))
  data <- data[c(1:4, 3:4), ]
  expect_message(trials <- as_trials(data), "give `deadline`")
  expect_identical(
    attr(trials, "unanswered")[c("subject", "stimulus", "n")],
    data.frame(subject = c("01", "02"), stimulus = c("right", "left"), n = 1:2)
  )
  whole <- quiet_trials(lab_data(rt = c(0.4, NA, 0.7, 0.5)), rt_range = c(0, Inf))
  expect_null(attr(whole, "unanswered"))
  expect_identical(attr(whole, "uncut"), c(0.4, 0.5, 0.7))
  expect_null(attr(trials, "uncut"))
  expect_identical(attr(quiet_trials(timed_data(subject = 1e5)), "unanswered")$subject, "100000")
})

test_that("binding pools what was found, and counts each import once", {
  first <- quiet_trials(timed_data())
  second <- quiet_trials(timed_data(c(700, NA), c(1, 0)))
  uncut <- quiet_trials(timed_data(), deadline = 2, rt_range = c(0, Inf))
  binders <- list(rbind, vctrs::vec_rbind)
  if (rlang::is_installed("dplyr")) {
    binders <- c(binders, dplyr::bind_rows, function(x, ...) {
      dplyr::bind_rows(dplyr::group_by(x, subject), ...)
    })
  }
  for (bind in binders) {
    bound <- bind(first[1:2, ], uncut, second, first[3:4, ])
    expect_identical(sum(attr(bound, "unanswered")$n), 2L)
    expect_identical(attr(bound, "uncut"), c(0.412, 0.611))
    expect_identical(is.finite(bound$.deadline), rep(c(FALSE, TRUE, FALSE), c(2, 5, 7)))
    expect_true(is_clean(bound))
    expect_error(bind(first, quiet_trials(timed_data(), resolution = 0)), "none and exact")
  }
})

test_that("a stated resolution is kept, and the header shows how trials were recorded", {
  expect_null(attr(quiet_trials(lab_data()), "resolution"))
  expect_error(as_trials(lab_data(), resolution = 16.7), "milliseconds")
  data <- data.frame(rt = c(0.4, NA), stimulus = c("go", "stop"))
  trials <- quiet_trials(data, deadline = 1, no_go = "stop", resolution = 0.01)
  expect_identical(attr(as_trials(trials[2:1, ]), "resolution"), 0.01)
  expect_output(print(trials), "Deadline: +1 s.*No-go: +stop.*Resolution: +0.01 s")
})

test_that("censored trials come back from a file however it stores them", {
  withr::local_seed(1)
  path <- withr::local_tempfile(fileext = ".csv")
  for (i in 1:12) {
    limit <- sample(c(0.7, 1.1, 3), 60, replace = TRUE)
    rt <- round(0.3 + stats::rexp(60, 3), 3) + 5e-4
    stimulus <- sample(c("l", "r"), 60, replace = TRUE)
    response <- ifelse(stats::runif(60) < 0.7, stimulus, "l")
    late <- rt > limit
    scale <- sample(c(1, 1000), 1)
    stored <- list(NA, 0, -1, limit * scale, rt * scale)[[i %% 5 + 1]]
    key <- list(NA, "None", 0, "timeout")[[i %% 4 + 1]]
    data <- data.frame(
      stimulus,
      limit = limit * scale,
      rt = ifelse(late, stored, rt * scale),
      response = ifelse(late, key, response)
    )
    sample(list(utils::write.csv, utils::write.csv2), 1)[[1]](data, path, na = "")
    trials <- quiet_read(path, deadline = "limit")
    expect_equal(trials$rt, replace(rt, late, NA))
    expect_equal(trials$.deadline, limit)
    expect_identical(trials$correct, replace(stimulus == response, late, NA))
    expect_identical(levels(trials$response), c("l", "r"))
  }
})
