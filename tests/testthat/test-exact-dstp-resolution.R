test_that("refinement converges, near a mode and over the prior", {
  trials <- dstp_participant(10)
  for (variant in c("simple", "full")) {
    model <- model_dstp(variant = variant)
    draws <- dstp_prior_draws(model, 150, seed = 2)
    values <- vapply(
      0:3,
      function(level) {
        log_likelihood(model, trials, draws, lik_exact(level), threads = 1)
      },
      numeric(150)
    )
    error <- abs(values[, 1:3] - values[, 4])
    expect_lt(max(error), 0.5)
    expect_lt(max(colMeans(error)[-1] / colMeans(error)[-3]), 0.5)
  }
  p <- dstp_typical(s_ter = 0.05)
  expect_lt(abs(sum(dstp_log_density(p, trials) - dstp_log_density(p, trials, 3))), 0.01)
})

test_that("20,000 trials in a cell stay within 0.05 nats of the finest solution", {
  for (p in list(dstp_typical(s_ter = 0.05), dstp_typical(s_v = 0, s_z = 0, v_p2 = 2.2))) {
    simulated <- simulate_cell(model_dstp(fixed = c(lapse = 0)), p[names(p) != "z"], 2e4)
    trials <- dstp_trials(simulated$rt, simulated$correct)
    expect_lt(abs(sum(dstp_log_density(p, trials) - dstp_log_density(p, trials, 3))), 0.05)
  }
})

test_that("all instruction sets agree", {
  trials <- dstp_participant(3)
  draws <- dstp_prior_draws(model_dstp(), 100, seed = 3)
  widest <- log_likelihood(model_dstp(), trials, draws, threads = 1)
  on_each_instruction_set(function() {
    expect_lt(max(abs(log_likelihood(model_dstp(), trials, draws, threads = 1) - widest)), 0.05)
  })
})

test_that("variabilities near 0 give the simple model", {
  trials <- dstp_probes(c(0.31, 0.4, 0.7))
  simple <- dstp_log_density(dstp_typical(s_v = 0, s_z = 0), trials)
  for (tiny in c(1e-30, 1e-8, 1e-4)) {
    nearly <- dstp_log_density(dstp_typical(s_v = tiny, s_z = tiny, s_ter = tiny), trials)
    expect_lt(max(abs(nearly - simple)), 1e-3)
  }
})

test_that("the density falls in proportion to a start's distance from a bound", {
  trials <- dstp_probes(c(0.33, 0.5))
  near <- function(z) dstp_log_density(dstp_typical(z = z, s_z = 0), trials)
  expect_lt(max(abs(near(2e-4) - near(2e-5) - log(10))), 0.01)
  expect_lt(max(abs(near(1 - 2e-4) - near(1 - 2e-5) - log(10))), 0.01)
})

test_that("tiny bounds and huge drifts match the slow solver", {
  cases <- list(
    list(p = dstp_typical(a = 0.002, a_ss = 0.002, s_z = 0.001, ter = 0), t = 4e-4),
    list(p = dstp_typical(v_p2 = 60, s_v = 0, s_z = 0), t = 0.08),
    list(p = dstp_typical(a = 1.7, a_ss = 1.3, v_fl = 5, v_ss = 14, v_p2 = 11, s_v = 3.7), t = 0.25)
  )
  for (case in cases) {
    trials <- dstp_trials(c(case$p[["ter"]] + case$t, 1))
    expected <- log(slow_dstp_decision(as.list(case$p), -1, 1, case$t))
    expect_lt(abs(dstp_log_density(case$p, trials)[1] - expected), 0.005)
  }
})

test_that("absurd parameters give finite values and never beat a good fit", {
  trials <- dstp_participant(10)
  typical <- dstp_typical(s_ter = 0.05)
  draws <- withr::with_seed(
    4,
    t(replicate(300, {
      p <- typical * 10^(stats::runif(11, -8, 8) * stats::rbinom(11, 1, 0.4))
      drifts <- startsWith(names(p), "v_")
      p[drifts] <- p[drifts] * sample(c(-1, 1, 1), 4, replace = TRUE)
      replace(p, "z", stats::plogis(stats::rnorm(1, sd = 8)))
    }))
  )
  on_each_instruction_set(function() {
    # With no lapses, a trial faster than the non-decision time has a log density of -Inf.
    expect_lt(max(dstp_log_density(draws[1:100, ], trials)), Inf)
    values <- log_likelihood(model_dstp(), trials, draws, threads = 1)
    expect_true(all(is.finite(values)))
    expect_lt(max(values), log_likelihood(model_dstp(), trials, typical))
  })
})

test_that("errors that all trials share stay small against the slow solver", {
  simple <- function(...) dstp_typical(s_v = 0, s_z = 0, ...)
  cases <- list(
    # Selection is nearly instant.
    simple(
      a = 0.153,
      ter = 0.269,
      a_ss = 0.009,
      v_ta = 0.08,
      v_fl = 0.12,
      v_ss = 0.65,
      v_p2 = -0.08
    ),
    # The window ends just as switched responses overtake the others.
    simple(
      a = 0.33,
      ter = 0.44,
      z = 0.44,
      a_ss = 0.84,
      v_ta = -0.08,
      v_fl = 0.02,
      v_ss = 0.66,
      v_p2 = -1.05
    )
  )
  window <- c(0.15, 1.5)
  trials <- dstp_probes(c(0.4, 0.5, 0.7), congruency = "congruent", rt_range = window)
  for (p in cases) {
    slow <- slow_dstp_log_likelihood(p, trials, window)
    # Half a nat in the 336 trials of a participant.
    expect_lt(max(abs(dstp_log_density(p, trials, lapse = 0.001) - slow)), 0.5 / 336)
  }
})
