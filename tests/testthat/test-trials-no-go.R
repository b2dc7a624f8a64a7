# A hit, a miss, a false alarm and a correct rejection.
presses <- function(rt = c(400, NA, 350, NA), ...) {
  data.frame(stimulus = c("Go", "Go", "NoGo", "NoGo"), rt = rt, ...)
}

test_that("go/no-go trials are read however withholding was stored", {
  forms <- list(
    presses(),
    presses(c(400, 0, 350, -1)),
    presses(c(400, 1000, 350, 1000)),
    presses(c(400, 1200, 350, 1001)),
    presses(correct = c(1, 0, 0, 1)),
    presses(correct = c(1, 0, 0, 0)),
    presses(c(400, 1000, 350, 1000), error = c(0, 1, 1, 0)),
    presses(response = c("space", "None", "b", "")),
    presses(c(400, 990, 350, 990), response = c(1, 0, 1, 0)),
    presses(c(400, 700, 350, 600), response = c("go", "nogo", "go", "nogo")),
    presses(c(400, 1000, 350, 1000), response = c("press", "held", "press", "held"))
  )
  for (data in forms) {
    trials <- quiet_trials(data, deadline = 1, no_go = "nogo")
    expect_identical(trials$rt, c(0.4, NA, 0.35, NA))
    expect_identical(trials$response, factor(c("Go", "NoGo", "Go", "NoGo")))
    expect_identical(trials$correct, c(TRUE, FALSE, FALSE, TRUE))
    expect_identical(attr(trials, "no_go"), "NoGo")
    expect_true(is_clean(trials))
    expect_identical(expect_silent(as_trials(trials)), trials)
  }
})

test_that("go/no-go trials that make no sense are refused", {
  expect_error(as_trials(presses(), no_go = "nogo"), "needs `deadline`")
  expect_error(as_trials(presses(), deadline = 1, no_go = "stop"), "two stimuli")
  expect_error(as_trials(lab_data(), deadline = 1, no_go = "stop"), '"stimulus"')
  expect_error(as_trials(presses(correct = c(1, 0, 0, 1)), deadline = 1, no_go = "go"), "disagrees")
  untimed <- presses(limit = c(900, 900, 900, NA))
  expect_error(as_trials(untimed, deadline = "limit", no_go = "nogo"), "row 4")
  many <- presses(correct = c(1, 0, 0, 1))[rep(1:4, 5), ]
  expect_error(as_trials(many, deadline = 1), "`no_go`")
})
