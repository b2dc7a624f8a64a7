values <- c(a = 0.06, ter = 0.25, v = 0.2)

# The DDM's density by its eigenfunction series, for a central start and decision times over 20 ms.
series_density <- function(rt, correct) {
  width <- 2 * values[["a"]] / 0.1
  drift <- ifelse(correct, 1, -1) * values[["v"]] / 0.1
  t <- rt - values[["ter"]]
  k <- 1:60
  terms <- vapply(t, function(t) sum(k * sin(k * pi / 2) * exp(-k^2 * pi^2 * t / (2 * width^2))), 0)
  ifelse(t > 0.005, pi / width^2 * exp(drift * width / 2 - drift^2 * t / 2) * terms, 0)
}

test_that("a trial contributes its density, mixed with lapses and cut to the window", {
  data <- data.frame(rt = c(0.7, 0.36, 0.45, 0.52), correct = c(TRUE, TRUE, FALSE, TRUE))
  mass <- function(from, to) {
    integrate(function(t) series_density(t, TRUE) + series_density(t, FALSE), from, to)$value
  }
  expected <- function(mass, guess) {
    log((0.95 * series_density(data$rt, data$correct) + 0.05 * guess / 2) / (0.95 * mass + 0.05))
  }
  score <- function(window) {
    trials <- as_trials(data, rt_range = window)
    log_likelihood(simple_ddm(fixed = c(lapse = 0.05)), trials, values, pointwise = TRUE)
  }
  expect_equal(score(c(0.35, 0.8)), expected(mass(0.35, 0.8), 1 / 0.45), tolerance = 1e-3)
  expect_equal(
    score(c(0.35, Inf)),
    expected(mass(0.35, 20), 18 / (3 + data$rt - 0.35)^3),
    tolerance = 1e-3
  )
})

test_that("batches, single calls, pointwise values and subjects all add up", {
  trials <- flanker_subjects(1:2)
  sets <- cbind(v = c(0.1, 0.3, 0.2), a = 0.06, ter = c(0.2, 0.25, 0.3))
  batch <- log_likelihood(simple_ddm(), trials, sets, threads = 2)
  expect_identical(batch, apply(sets, 1, log_likelihood, model = simple_ddm(), trials = trials))
  expect_identical(batch, log_likelihood(simple_ddm(), trials, as.data.frame(sets)))
  expect_equal(
    rowSums(log_likelihood(simple_ddm(), trials, sets, pointwise = TRUE)),
    batch,
    tolerance = 1e-5
  )
  open <- exact_rts(new_trials(trials, rt_range = c(0, Inf)))
  mixed <- open[order(open$rt), ]
  each <- unsplit(
    lapply(split(mixed, mixed$subject), function(x) {
      log_likelihood(simple_ddm(), x, values, pointwise = TRUE)
    }),
    mixed$subject
  )
  # Together they share one solution, whose grid reaches to the slower subject's slowest trial.
  together <- log_likelihood(simple_ddm(), mixed, values, pointwise = TRUE)
  expect_lt(max(abs(together - each)), 1e-3)
})

test_that("changed trials are never answered from the cache", {
  trials <- flanker_subjects(1)
  before <- log_likelihood(simple_ddm(), trials, values)
  trials$rt[[1]] <- 1.4
  after <- log_likelihood(simple_ddm(), trials, values)
  expect_lt(after, before)
  data.table::set(trials, 2L, "rt", 1.4)
  expect_lt(log_likelihood(simple_ddm(), trials, values), after)
})

test_that("without lapses an impossible trial gives minus infinity", {
  expect_equal(
    log_likelihood(simple_ddm(), flanker_subjects(1), c(a = 0.06, ter = 0.6, v = 0.2, lapse = 0)),
    -Inf
  )
})

test_that("bad parameters are named", {
  score <- function(x) log_likelihood(simple_ddm(), flanker_subjects(1), x)
  expect_error(score(replace(values, "a", 0)), "\"a\" must be > 0")
  expect_error(score(replace(values, "v", NA)), "\"v\" must be a finite number")
  expect_error(score(values[-2]), "lacks \"ter\"")
  expect_error(score(c(values, drift = 1)), "drift")
  expect_error(score(c(values, z = 0.7)), "\"z\" is fixed at 0.5")
  expect_error(score(unname(values)), "named")
  expect_equal(score(c(values, z = 0.5)), score(values))
})
