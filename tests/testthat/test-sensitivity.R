trials <- flanker_subjects(1:2)
fit <- fit_subjects(
  list(null = simple_ddm(), effect = simple_ddm(v ~ congruency)),
  trials,
  seed = 1,
  threads = 2
)

test_that("reweighting agrees with refitting", {
  priors <- list(a = prior_normal(0.05, 0.05), v = prior_normal(0.4, 0.2))
  changed <- function(...) {
    subset(prior_sensitivity(fit, priors, threads = 2, ...), setting == "alternative")
  }
  reweighted <- changed()
  refitted <- changed(refit = TRUE)
  expect_equal(reweighted$method, rep("reweighted", 4))
  expect_equal(refitted$method, rep("importance", 4))
  expect_gt(min(reweighted$change), 0.5)
  original <- log_evidence(fit)
  expect_true(all(reweighted$se_systematic >= original$se_systematic))
  expect_true(all(reweighted$change_se > 0 & reweighted$change_se < reweighted$se))
  expect_true(all(refitted$change_se > pmax(refitted$se, original$se)))
  expect_lt(
    max(
      abs(reweighted$log_evidence - refitted$log_evidence) / sqrt(reweighted$se^2 + refitted$se^2)
    ),
    4
  )
})

test_that("priors that the draws cannot speak for are refitted", {
  priors <- list(
    far = list(v = prior_normal(0.1, 0.01)),
    wide = list(a = prior_normal(5, 5)),
    freed = list(lapse = prior_beta(1, 50))
  )
  table <- prior_sensitivity(fit, priors, model = "null", threads = 2)
  expect_equal(unique(table$method), "importance")
  expect_setequal(table$setting, c("as fitted", names(priors)))
  expect_error(prior_sensitivity(fit, list(tau = prior_normal(1, 1))), "tau")
})

test_that("empirical Bayes favours the model that gets it", {
  table <- subset(empirical_bayes(fit, "null", threads = 2), setting == "empirical Bayes")
  # Narrowing the prior of v from SD 0.3 to about 0.02 gains about log(15) - log(2) / 2.
  expect_true(all(table$change > 1.5 & table$change < 3.5))
})

test_that("each PDA setting is fitted", {
  short <- suppressWarnings(fit_subjects(
    simple_ddm(),
    flanker_subjects(1),
    sampler = sampler_tide(4, 0, 20),
    seed = 1,
    threads = 2
  ))
  table <- suppressWarnings(pda_sensitivity(short, step = c(0.01, 0.02), n = 200, threads = 2))
  direct <- suppressWarnings(fit_subjects(
    simple_ddm(),
    flanker_subjects(1),
    lik_pda(200, 0.02),
    sampler_tide(4, 0, 20),
    seed = 1,
    threads = 2
  ))
  expect_equal(table$setting[[3]], "PDA, step 0.02 s, n = 200")
  expect_equal(table$log_evidence[[3]], log_evidence(direct)$log_evidence)
  expect_s3_class(ggplot2::ggplot_build(autoplot(table)), "ggplot_built")
})

test_that("a wider prior widens a custom parameter, and a cell's prior skips other models", {
  model <- model_custom(
    drift = function(t, parameters, cell) parameters$v,
    priors = list(v = prior_uniform(0, 1))
  )
  wider <- list(v = prior_uniform(-10, 10))
  expect_identical(with_priors(model, wider, NULL)$priors, wider)
  expect_null(with_priors(simple_ddm(), list("v[congruent]" = prior_normal(0, 1)), NULL))
})
