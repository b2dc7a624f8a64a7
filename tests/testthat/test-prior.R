test_that("truncated priors have R's quantiles and densities", {
  cases <- list(
    list(prior_normal(0.2, 0.2, 0), "norm", 0.2, 0.2),
    list(prior_normal(0, 1, 4, 6), "norm", 0, 1),
    list(prior_lognormal(-1, 0.5, upper = 1), "lnorm", -1, 0.5),
    list(prior_gamma(2, 3, lower = 0.1), "gamma", 2, 3),
    list(prior_beta(1, 100), "beta", 1, 100),
    list(prior_uniform(-1, 3), "unif", -1, 3)
  )
  scores <- c(-3, -0.4, 0, 1.5, 3)
  for (case in cases) {
    prior <- case[[1]]
    r <- function(kind, x) match.fun(paste0(kind, case[[2]]))(x, case[[3]], case[[4]])
    ends <- r("p", c(prior$lower, prior$upper))
    expected <- r("q", ends[[1]] + pnorm(scores) * diff(ends))
    expect_equal(prior_values(list(prior), cbind(scores))[, 1], expected, tolerance = 1e-7)
    expect_equal(
      cpp_prior_log_density(list(prior), cbind(expected))[, 1],
      log(r("d", expected) / diff(ends)),
      tolerance = 1e-7
    )
  }
})

test_that("a t prior has R's quantiles and density", {
  scores <- c(-3, -0.4, 0, 1.5, 5)
  for (df in c(1, 2, 4, 7.5)) {
    prior <- prior_t(0.3, 0.2, df, lower = 0)
    mass <- pt(1.5, df)
    standard <- qt(pnorm(-scores) * mass, df, lower.tail = FALSE)
    values <- 0.3 + 0.2 * standard
    expect_equal(prior_values(list(prior), cbind(scores))[, 1], values, tolerance = 1e-7)
    expect_equal(
      cpp_prior_log_density(list(prior), cbind(values))[, 1],
      log(dt(standard, df) / 0.2 / mass)
    )
  }
  expect_equal(prior_spread(prior), 0.2)
  expect_error(prior_t(0, 1, df = 0), "df")
})

test_that("any score gives a value strictly inside the range", {
  priors <- list(
    prior_normal(0.2, 0.2, 0),
    prior_normal(3, 3, 1),
    prior_t(0.1, 0.1, 2, lower = 0),
    prior_t(0, 1, 1),
    prior_uniform(0, 1),
    prior_beta(0.5, 2)
  )
  for (prior in priors) {
    values <- prior_values(list(prior), cbind(seq(-36, 36, by = 1.5)))[, 1]
    expect_true(all(values > prior$lower & values < prior$upper))
    expect_false(is.unsorted(values))
  }
})

test_that("impossible priors are refused by name", {
  expect_error(prior_normal(0, -1), "sd")
  expect_error(prior_uniform(2, 1), "no mass")
  expect_error(model_ddm(priors = list(a = prior_uniform(-2, -1))), "prior of a has no mass")
  expect_error(model_ddm(priors = list(drift = prior_normal(0, 1))), "drift")
  expect_error(model_ddm(priors = prior_normal(0, 1)), "named list")
})
