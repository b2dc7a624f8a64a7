# DMC's pulse when it is over within milliseconds.

pulse <- function(...) c(ter = 0.3, v_c = 0.3, ...)
normal <- c(sd_ter = 0.1, lower_ter = 0.25)

test_that("a brief pulse that sweeps part of a range of starts matches the slow solver", {
  wide <- pulse(a = 0.08, zeta = 0.075, alpha = 1.35, tau = 1e-4, beta = 2, normal)
  expect_brief_matches(wide, "incongruent", 5, 300)
  varied <- pulse(
    a = 0.04,
    zeta = 0.05,
    alpha = 1.5,
    tau = 4e-4,
    s_v = 0.05,
    s_z = 0.1,
    s_ter = 0.1
  )
  expect_brief_matches(varied, "congruent", 3, 150)
  layer <- pulse(a = 0.019, zeta = 0.03, alpha = 1.006, tau = 1e-4, beta = 3, normal)
  expect_brief_matches(layer, "incongruent", 4, 300)
})

test_that("the few who survive a brief pulse's peak match the slow solver", {
  few <- pulse(a = 0.0155, zeta = 0.021, alpha = 7.2, tau = 1.3e-3)
  expect_brief_matches(few, "congruent", 0, 0, c(0.32, 0.35, 0.45))
  # Here the tangent of the path begins at the far bound just when most trials end.
  burst <- pulse(a = 0.0446, zeta = 0.058, alpha = 8.589, tau = 2.184e-3)
  expect_brief_matches(burst, "congruent", 2, 800, c(0.312, 0.35, 0.45))
})

test_that("an ever briefer pulse tends to a jump there and back", {
  # The jump takes the starts within `zeta` of one bound, and leaves the others as they were. That
  # is a plain diffusion from a narrower range, besides the responses at time zero.
  shared <- c(a = 0.06, ter = 0.3, s_v = 0.15, s_ter = 0.1)
  rt <- rep(c(0.36, 0.42, 0.6), 2)
  correct <- rep(c(TRUE, FALSE), each = 3)
  left <- c(shared, s_z = 0.07, z = 0.5 - 0.015 / 0.12)
  limit <- log(0.7) + slow_log_density(left, function(t) 0.3 * t, rt, correct)
  for (alpha in c(1.001, 1.4, 2, 9)) {
    for (tau in c(1e-7, 1e-12)) {
      p <- c(shared, s_z = 0.1, v_c = 0.3, zeta = 0.04, alpha = alpha, tau = tau)
      ours <- course_log_density(course_model("dmc", p), p, rt, correct, "congruent")
      # The noise during the pulse blurs the cut by about 3e-5, a thousandth of the gap it leaves.
      expect_lt(max(abs(ours - limit)), 3e-3)
    }
  }
})

test_that("brief pulses from the prior change little at the finest level", {
  for (name in brief_prior_names) {
    usual <- prior_log_likelihoods(name, 100)
    expect_lt(max(abs(usual - prior_log_likelihoods(name, 100, lik_exact(refinement = 3)))), 0.3)
  }
})

test_that("simulated brief pulses match the density, at fine and coarse steps", {
  blur <- c(s_v = 0.1, s_z = 0.08, s_ter = 0.05)
  cases <- list(
    pulse(a = 0.05, zeta = 0.04, alpha = 3, tau = 1e-4, blur),
    pulse(a = 0.05, zeta = 0.03, alpha = 1.02, tau = 2e-3, blur),
    pulse(a = 0.03, zeta = 0.03, alpha = 5, tau = 5e-4, s_v = 0, s_z = 0, s_ter = 0.05),
    pulse(a = 0.05, zeta = 0.05, alpha = 1.5, tau = 2e-4, beta = 2, sd_ter = 0.02, lower_ter = 0.2)
  )
  width <- 5e-4
  rt <- seq(0.2, 0.7, width)[-1] - width / 2
  breaks <- c(0.2, 0.3, 0.33, 0.4, 0.7)
  n <- 1e5
  for (i in seq_along(cases)) {
    p <- cases[[i]]
    model <- course_model("dmc", p)
    congruency <- c("congruent", "incongruent")[i %% 2 + 1]
    shares <- unlist(lapply(c(FALSE, TRUE), function(correct) {
      density <- exp(course_log_density(model, p, rt, correct, congruency))
      tapply(density * width, cut(rt, breaks), sum)
    }))
    for (step in c(0.001, 0.05)) {
      trials <- simulate_cell(model, p, n, congruency, seed = i, step = step)
      counts <- as.vector(table(cut(trials$rt, breaks), trials$correct))
      expect_lt(sum((counts - n * shares)^2 / (n * shares + 1)), qchisq(1 - 1e-4, 8))
    }
  }
})

test_that("trials in the first milliseconds of a brief pulse match the slow solver", {
  weak <- c(a = 0.0255, ter = 0.365, v_c = 0.57, zeta = 0.0051, alpha = 7, tau = 1.94e-4)
  stages <- list(count = 2, steps = 1500)
  expect_matches_slow("dmc", weak, c(0.368, 0.37), cells = 48, lapse = 0.001, stages = stages)
})
