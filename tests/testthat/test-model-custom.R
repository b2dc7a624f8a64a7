subject_9 <- ulrich_flanker[ulrich_flanker$subject == 9, ]

lognormal_model <- function(...) {
  model_custom(
    ...,
    simulate = function(parameters, n, cell) {
      data.frame(rt = rlnorm(n, parameters$mu, 0.2), correct = runif(n) < 0.9)
    },
    priors = list(mu = prior_normal(-1, 0.5))
  )
}

test_that("a model's description is checked", {
  simulate <- function(parameters, n, cell) NULL
  expect_error(model_custom(), "exactly one")
  expect_error(model_custom(simulate = simulate, drift = simulate), "exactly one")
  expect_error(model_custom(simulate = function(n, parameters, cell) NULL), "parameters, n, cell")
  expect_error(model_custom(drift = "t"), "t, parameters, cell")
  expect_error(model_custom(simulate = simulate, step = 0.01), "no use for `step`")
  expect_error(model_custom(simulate = simulate, priors = list(a = 1)), "priors\\$a")
  expect_error(model_custom(simulate = simulate, fixed = c("a[x]" = 1)), "single cells")
  expect_error(model_custom(simulate = simulate, responses = c("a", "a")), "more than once")
  expect_error(model_custom(b ~ x, simulate = simulate), "Unknown parameter")
})

test_that("a parameter's range is its prior's", {
  model <- model_custom(
    simulate = function(parameters, n, cell) NULL,
    priors = list(rate = prior_gamma(2, 1))
  )
  expect_error(simulate_trials(model, c(rate = -1), 1), "rate.*>= 0")
})

test_that("formulas give a simulator one value a cell", {
  model <- lognormal_model(mu ~ congruency)
  parameters <- c("mu[congruent]" = -1, "mu[incongruent]" = 0)
  trials <- simulate_trials(model, parameters, 2000, seed = 1)
  expect_mean(log(trials$rt[trials$congruency == "congruent"]), -1)
  expect_mean(log(trials$rt[trials$congruency == "incongruent"]), 0)
})

test_that("a drift function takes the variant that its priors imply", {
  free <- function(...) {
    model <- model_custom(drift = function(t, parameters, cell) 0, ...)
    setdiff(model_parameters(model)$parameter, c("a", "ter", "z", "lapse", "omit"))
  }
  expect_identical(free(fixed = c(v = 1)), "v")
  expect_setequal(free(fixed = c(s_v = 0.1)), c("s_v", "s_z", "s_ter"))
  expect_error(free(fixed = c(s_v = 0.1, beta = 2)), "No diffusion variant")
})

test_that("DMC as a drift function has the built-in likelihood", {
  own <- c(v_c = 0.45, zeta = 0.02, alpha = 2.2, tau = 0.06)
  model <- model_custom(
    drift = function(t, parameters, cell) {
      with(parameters, {
        peak <- (alpha - 1) * tau
        pulse <- zeta * (t / peak * exp(1 - t / peak))^(alpha - 1)
        v_c + cell$distractor * pulse * ((alpha - 1) / t - 1 / tau)
      })
    },
    priors = lapply(own, prior_normal, sd = 1),
    variant = "full"
  )
  parameters <- c(a = 0.06, ter = 0.3, s_v = 0.1, s_z = 0.02, s_ter = 0.1, own)
  values <- vapply(list(model, model_dmc()), log_likelihood, 0, subject_9, parameters)
  expect_lt(abs(diff(values)), 0.05)
  times <- lapply(list(model, model_dmc()), function(x) simulate_cell(x, parameters, 5000)$rt)
  expect_gt(mean(abs(times[[1]] - times[[2]]) < 1e-4), 0.99)
})

test_that("a faulty drift function is reported with its parameters", {
  evaluate <- function(drift) {
    model <- model_custom(drift = drift, priors = list(v = prior_normal(0, 1)))
    log_likelihood(model, subject_9, c(a = 0.06, ter = 0.3, v = 0.125))
  }
  expect_error(evaluate(function(t, parameters, cell) t * NaN), "NaN at t.*v = 0.125")
  expect_error(evaluate(function(t, parameters, cell) 1:2), "one number for each")
})

test_that("a trial run finds mistakes and wrong units before a fit", {
  rehearse <- function(simulate) {
    model <- model_custom(simulate = simulate, priors = list(mu = prior_normal(0.25, 1)))
    rehearse_model(model, bind_design(model, subject_9), subject_9)
  }
  expect_error(rehearse(function(parameters, n, cell) stop("oops")), "trial run.*oops.*mu = 0.25")
  in_milliseconds <- function(parameters, n, cell) list(rt = rep(400, n), correct = rep(TRUE, n))
  expect_warning(rehearse(in_milliseconds), "seconds")
})
