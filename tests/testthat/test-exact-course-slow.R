ssp <- c(a = 0.06, ter = 0.3, p = 0.4, sd_0 = 7, sd_r = 175)
dmc <- c(a = 0.06, ter = 0.3, v_c = 0.4, zeta = 0.02, alpha = 2, tau = 0.05)
full <- c(s_v = 0.2, s_z = 0.04, s_ter = 0.15)
ulrich <- c(beta = 3, sd_ter = 0.03, lower_ter = 0.2)
times <- c(0.36, 0.4, 0.47, 0.6, 0.8)
with_values <- function(.values, ...) replace(.values, names(c(...)), c(...))

test_that("typical parameters match the slow solver in every cell", {
  for (congruency in c("congruent", "neutral", "incongruent")) {
    expect_matches_slow("ssp", ssp, times, congruency)
    expect_matches_slow("dmc", dmc, times, congruency)
  }
  expect_matches_slow("ssp", c(ssp, full), c(0.27, times))
  expect_matches_slow("dmc", c(dmc, full), c(0.27, times))
})

test_that("beta starts and truncated normal non-decision times match the slow solver", {
  variant <- c(dmc, ulrich)
  expect_matches_slow("dmc", variant, c(0.25, times))
  expect_matches_slow("dmc", with_values(variant, beta = 1.2, lower_ter = 0.31), times)
  expect_matches_slow("dmc", with_values(variant, beta = 40, sd_ter = 0.002), times)
  expect_matches_slow("dmc", with_values(variant, ter = 0.1, lower_ter = 0.3), times)
})

test_that("starts beyond a bound respond at decision time zero", {
  expect_matches_slow("dmc", with_values(c(dmc, full), s_z = 0.2), c(0.25, 0.3, 0.39, 0.5, 0.7))
  beyond <- c(a = 1e-6, ter = 0.3, v = 0.3, s_v = 0.1, s_z = 1, s_ter = 0.2)
  density <- exp(course_log_density(course_model("ddm", beyond), beyond, c(0.21, 0.39, 0.45)))
  expect_equal(density, c(2.5, 2.5, 0), tolerance = 1e-4)
})

test_that("windows divide by the mass inside them", {
  expect_matches_slow("ssp", ssp, times[2:4], window = c(0.39, 0.65))
  expect_matches_slow("dmc", c(dmc, full), times[3:5], window = c(0.45, Inf))
  expect_matches_slow("dmc", c(dmc, ulrich), times[1:3], window = c(0.35, 0.5))
  expect_matches_slow("dmc", dmc, c(0.95, 1.1), window = c(0.9, 1.5))
})

test_that("drift swings that leave few survivors match the slow solver", {
  swing <- with_values(ssp, p = 1.2, sd_0 = 6, sd_r = 40)
  expect_matches_slow("ssp", swing, c(0.34, 0.4, 0.43, 0.5, 0.6), cells = 48)
  expect_matches_slow("ssp", c(swing, full), times[1:4], cells = 48)
  for (congruency in c("congruent", "incongruent")) {
    expect_matches_slow("dmc", with_values(dmc, a = 0.04, zeta = 0.1), times[1:4], congruency)
  }
  expect_matches_slow("dmc", with_values(dmc, a = 0.012), c(0.31, 0.33, 0.36), cells = 16)
})

test_that("a pulse that rises at once matches the slow solver", {
  expect_matches_slow("dmc", with_values(dmc, alpha = 1.01), times)
  sudden <- with_values(c(dmc, full), alpha = 1.05, zeta = 0.04, s_z = 0.09)
  expect_matches_slow("dmc", sudden, c(0.26, 0.33, 0.4, 0.55), cells = 48)
})

test_that("a pulse that is over within a millisecond matches the slow solver", {
  brief <- with_values(c(dmc, ulrich), a = 0.03, zeta = 0.04, alpha = 2.5, tau = 2e-4, beta = 1.5)
  expect_matches_slow("dmc", brief, c(0.305, 0.32, 0.36, 0.4), cells = 96)
})

test_that("the published priors' pulses, read in seconds, match the slow solver", {
  slow_pulse <- with_values(dmc, zeta = 30, tau = 100)
  expect_matches_slow("dmc", with_values(slow_pulse, alpha = 2.2), times)
  steep <- with_values(c(slow_pulse, full), a = 0.15, alpha = 1.75)
  expect_matches_slow("dmc", steep, c(0.25, 0.3, 0.39, 0.41), cells = 64, lapse = 0.001)
})

test_that("slow data match the slow solver", {
  slow_times <- c(0.9, 2, 5, 12)
  expect_matches_slow("dmc", with_values(dmc, a = 0.2, v_c = 0.05, tau = 0.4), slow_times)
  wide <- with_values(c(ssp, full), a = 0.25, p = 0.08, sd_r = 5, s_v = 0.03)
  expect_matches_slow("ssp", wide, slow_times)
})

test_that("a biased start matches the slow solver for either stimulus", {
  data <- expand.grid(
    subject = 1,
    rt = times[1:4],
    response = c("left", "right"),
    stimulus = c("left", "right"),
    congruency = c("congruent", "incongruent")
  )
  trials <- suppressMessages(as_trials(data, unit = "s", resolution = 0))
  for (z in c(0.3, 0.995)) {
    ours <- log_likelihood(course_model("dmc", dmc), trials, c(dmc, z = z), pointwise = TRUE)
    for (stimulus in c("left", "right")) {
      cell <- data$stimulus == stimulus & data$congruency == "incongruent"
      start <- c(dmc, z = if (stimulus == "left") z else 1 - z)
      path <- slow_mean_path("dmc", dmc, -1)
      slow <- slow_log_density(start, path, data$rt[cell], data$response[cell] == stimulus)
      expect_lt(max(abs(ours[cell] - slow) - abs(attr(slow, "doubt"))), 1e-3)
    }
  }
})

test_that("trials that crowd just after the longest non-decision time match the slow solver", {
  # Starts beside a bound give these trials much of their density within microseconds.
  touching <- c(a = 0.04, ter = 0.3, v = 0.1, s_v = 0, s_z = 0.1, s_ter = 0.01)
  rt <- 0.305 + c(4, 6, 10, 15, 25) * 1e-5
  expect_matches_slow("ddm", touching, rt, cells = 64, stages = list(count = 3, steps = 300))
})

test_that("a burst narrower than the grid's step still has a mass of 1", {
  burst <- c(a = 0.03977, ter = 0.3595, v_c = -0.074, zeta = 26.49, alpha = 1.922, tau = 13.065)
  # Every decision is over within 20 ms, so these trials can only be lapses.
  model <- course_model("dmc", burst, lapse = 0.001)
  ours <- course_log_density(model, burst, c(0.368, 0.5, 1.2), window = c(0.15, 1.5))
  expect_lt(max(abs(ours - log(0.001 / (2 * 1.35)))), 1e-3)
})
