models <- list(effect = simple_ddm(v ~ congruency), null = simple_ddm())
trials <- flanker_subjects(1:3)
fit <- fit_subjects(models, trials, seed = 1, threads = 2)

test_that("the evidence matches numerical integration over the prior", {
  model <- simple_ddm(fixed = c(ter = 0.25))
  one <- flanker_subjects(1)
  grid <- expand.grid(a = seq(0.05, 0.15, by = 0.0005), v = seq(0.25, 0.9, by = 0.004))
  height <- log_likelihood(model, one, grid, threads = 2) +
    dnorm(grid$a, 0.2, 0.2, log = TRUE) -
    pnorm(1, log.p = TRUE) +
    dnorm(grid$v, 0.3, 0.3, log = TRUE)
  weight <- exp(height - max(height))
  small <- fit_subjects(model, one, seed = 1, threads = 2)
  evidence <- log_evidence(small)
  expect_lt(
    abs(evidence$log_evidence - max(height) - log(sum(weight) * 0.0005 * 0.004)),
    4 * evidence$se
  )
  estimates <- tidy(small)
  expect_lt(
    max(
      abs(estimates$mean - colSums(grid * weight) / sum(weight)) /
        estimates$sd *
        sqrt(estimates$ess)
    ),
    4
  )
})

test_that("a seed gives one result on any threads and in any order", {
  shuffled <- withr::with_seed(1, trials[sample(nrow(trials)), ])
  expect_identical(fit_subjects(models, shuffled, seed = 1, threads = 1)$jobs, fit$jobs)
  alone <- fit_subjects(models[2], flanker_subjects(2), seed = 1, threads = 2)
  expect_identical(alone$jobs$result[[1]], fit$jobs$result[[4]])
})

test_that("set.seed() works, and calls without a seed differ", {
  run <- function() {
    log_evidence(fit_subjects(models[2], flanker_subjects(1), threads = 2))$log_evidence
  }
  expect_identical(withr::with_seed(1, run()), withr::with_seed(1, run()))
  expect_false(run() == run())
})

test_that("a model against itself, or with an unused parameter, gives a log Bayes factor of 0", {
  congruent <- subset(flanker_subjects(1), congruency == "congruent")
  congruent$congruency[1:80] <- NA
  congruent$congruency <- factor(ifelse(is.na(congruent$congruency), "neutral", "congruent"))
  # With no pulse, its shape and time scale do nothing.
  unused <- model_dmc(variant = "simple", fixed = c(zeta = 0))
  table <- bayes_factors(fit_subjects(
    list(simple_ddm(), simple_ddm(), unused),
    congruent,
    seed = 1,
    threads = 2
  ))
  expect_lt(max(abs(table$log_bf) / table$se), 4)
})

test_that("a subject with no errors fits", {
  perfect <- subset(flanker_subjects(1), correct)
  expect_true(
    log_evidence(fit_subjects(
      model_ssp(variant = "simple"),
      perfect,
      seed = 1,
      threads = 2
    ))$reliable
  )
})

test_that("an imprecise evidence is unreliable wherever it appears, and its estimates are not", {
  capped <- sampler_tempered(se = 1e-5, ess = 50, rounds = 1)
  expect_warning(
    short <- fit_subjects(models, flanker_subjects(1), sampler = capped, seed = 1, threads = 2),
    "standard error above its target"
  )
  for (table in list(log_evidence, bayes_factors, glance, diagnostics)) {
    expect_false(any(table(short)$reliable))
  }
  expect_output(print(short), "unreliable")
  expect_true(all(tidy(short)$reliable, dic(short)$reliable))
  expect_warning(as_draws_df(short, 1, "null"), NA)

  short$jobs$result <- lapply(short$jobs$result, replace, "problems", problem_bits[["unsettled"]])
  expect_false(any(tidy(short)$reliable, dic(short)$reliable))
  expect_warning(as_draws_df(short, 1, "null"), "unreliable")
})

test_that("a simulated likelihood's error bar covers its distance from the exact evidence", {
  model <- simple_ddm(fixed = c(a = 0.06, ter = 0.3))
  sampler <- sampler_tempered(ess = 50, rounds = 1, effort = 0.25)
  for (seed in 1:4) {
    trials <- simulate_trials(model, c(v = 0.25), 100, seed = seed, rt_range = c(0.15, 3))
    evidence <- function(likelihood) {
      log_evidence(fit_subjects(model, trials, likelihood, sampler, seed = 1, threads = 2))
    }
    simulated <- suppressWarnings(evidence(lik_pda(300)))
    bias <- abs(simulated$log_evidence - evidence(lik_exact())$log_evidence)
    expect_gt(bias, 4 * simulated$se_monte_carlo)
    expect_lt(bias, 2 * simulated$se)
    expect_lt(simulated$se, 2 * bias)
  }
})

test_that("fits combine only if data, window and likelihood agree", {
  refit <- function(trials, ...) {
    suppressWarnings(fit_subjects(
      models[2],
      trials,
      sampler = sampler_tide(4, 0, 20),
      seed = 2,
      threads = 2,
      ...
    ))
  }
  expect_named(
    c(fit, refit(trials[rev(seq_len(nrow(trials))), ]))$models,
    c("effect", "null", "null_1")
  )
  expect_error(bayes_factors(fit, refit(trials[-1, ])), "different data")
  expect_error(
    bayes_factors(fit, refit(as_trials(trials, rt_range = c(0.16, 1.4)))),
    "different RT windows"
  )
  expect_error(
    bayes_factors(fit, refit(trials, likelihood = lik_pda(100))),
    "different likelihoods"
  )
})

test_that("draws open in posterior and coda, with tidy()'s diagnostics", {
  draws <- as_draws_df(fit, 2, "effect")
  estimates <- subset(tidy(fit), subject == 2 & model == "effect")
  theirs <- posterior::summarise_draws(draws, "mean", "rhat", "ess_bulk")
  expect_equal(theirs$variable, c("a", "ter", "v[congruent]", "v[incongruent]"))
  expect_equal(
    unname(lapply(theirs[-1], as.double)),
    unname(as.list(estimates[c("mean", "rhat", "ess")]))
  )
  expect_error(as_draws_df(fit, model = "null"), "subject")
  expect_error(as_draws_df(fit, 9, "null"), "\"9\"")
  skip_if_not_installed("coda")
  chains <- coda::as.mcmc.list(fit, 2, "effect")
  expect_equal(c(chains[[3]][, "a"]), draws$a[draws$.chain == 3])
  skip_if_not_installed("bayesplot")
  expect_equal(nrow(bayesplot::mcmc_intervals_data(draws)), 4)
})

test_that("a contrast is the difference of the draws", {
  draws <- as_draws_df(fit, 1, "effect")
  difference <- draws$`v[congruent]` - draws$`v[incongruent]`
  row <- posterior_contrast(fit, "v[congruent]", "v[incongruent]", model = "effect")[1, ]
  expect_equal(
    c(row$mean, row$lower, row$p),
    c(mean(difference), quantile(difference, 0.025, names = FALSE), mean(difference <= 0))
  )
  expect_error(posterior_contrast(fit, "v[neutral]", "a", model = "effect"), "neutral")
})

test_that("DIC and loo agree with direct calculation", {
  draws <- as_draws_df(fit, 1, "null")
  deviance <- function(x) -2 * log_likelihood(models$null, flanker_subjects(1), x, threads = 2)
  expected <- 2 * mean(deviance(draws)) - deviance(colMeans(as.data.frame(draws)[1:3]))
  expect_equal(dic(fit)$dic[[2]], expected)
  skip_if_not_installed("loo")
  pointwise <- log_likelihood(
    models$null,
    flanker_subjects(1),
    draws,
    pointwise = TRUE,
    threads = 2
  )
  ours <- suppressWarnings(loo::loo(fit, "null", 1, draws = 4000))
  expect_equal(
    ours$pointwise[, "elpd_loo"] + ours$pointwise[, "p_loo"],
    log(colMeans(exp(pointwise)))[attr(ours, "rows")]
  )
})

test_that("bridgesampling's generics use the summed evidence", {
  skip_if_not_installed("bridgesampling")
  log_bf <- sum(bayes_factors(fit)$log_bf)
  expect_equal(-unname(diff(bridgesampling::logml(fit))), log_bf)
  expect_equal(bridgesampling::bf(fit, log = TRUE)$bf, log_bf)
  expect_equal(bridgesampling::post_prob(fit), c(effect = plogis(log_bf), null = plogis(-log_bf)))
})

test_that("a saved fit opens whole", {
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  expect_identical(readRDS(file), fit)
  expect_output(print(summary(readRDS(file))), "Bayes factors")
  expect_error(log_evidence(replace(fit, "format_version", 99)), "newer")
})
