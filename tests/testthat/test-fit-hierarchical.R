test_that("evidence and estimates match the normal-normal case", {
  observed <- withr::with_seed(1, cbind(rnorm(8, 1, 1), rnorm(8, -0.5, 0.3)))
  noise <- c(0.2, 0.5) # the second parameter is weakly identified, which makes a funnel
  priors <- rep(list(prior_normal(0, 2)), 2)
  likelihoods <- lapply(1:8, function(i) {
    cpp_function_likelihood(function(x, ...) sum(dnorm(observed[i, ], x, noise, TRUE)), 2, FALSE)
  })
  scout <- new_sampler("tiderace_scout", "scout", effort = 0.5)
  starts <- lapply(likelihoods, function(x) run_to_end(sampler_job(scout, x, priors, "start")))
  population <- cpp_truncated_population(priors, rep(list(prior_gamma(1, 1)), 2))
  job <- cpp_hierarchy_job(likelihoods, starts, population, sampler_tempered(), "seed")
  result <- run_to_end(job)

  # Given the scale, the data are jointly normal, which leaves one integral for each parameter.
  joint <- function(scale, j) {
    root <- chol(diag(scale^2 + noise[[j]]^2, 8) + 4)
    z <- backsolve(root, observed[, j], transpose = TRUE)
    prod(dnorm(z) / diag(root)) * dexp(scale)
  }
  moment <- function(j, power) {
    integrate(function(s) s^power * vapply(s, joint, 0, j), 0, 20, abs.tol = 0)$value
  }
  expect_equal(result$problems, 0)
  expect_lt(abs(result$log_evidence - log(moment(1, 0) * moment(2, 0))), 3 * result$se)
  scale <- result$population[, 3:4]
  error <- apply(scale, 2, sd) / sqrt(drop(cpp_mixing(scale, 4)$ess))
  expect_lt(
    max(abs(colMeans(scale) - c(moment(1, 1) / moment(1, 0), moment(2, 1) / moment(2, 0))) / error),
    4
  )
})

truth <- withr::with_seed(
  2,
  cbind(
    a = rnorm(10, 0.07, 0.01),
    ter = rnorm(10, rep(c(0.25, 0.4), each = 5), 0.02),
    v = rnorm(10, 0.3, 0.05)
  )
)
trials <- simulate_trials(simple_ddm(), truth, 50, seed = 1, rt_range = c(0.1, 3))
trials$age <- ifelse(trials$subject <= 5, "young", "old")
fit <- fit_hierarchical(simple_ddm(), trials, seed = 1, threads = 2, groups = "age")

test_that("groups get their own populations, and can be contrasted", {
  expect_named(
    log_evidence(fit),
    c("subject", "model", "log_evidence", "se", "method", "reliable", error_parts)
  )
  expect_equal(log_evidence(fit)$log_evidence, sum(diagnostics(fit)$log_evidence))
  expect_equal(log_evidence(fit)$se_systematic, sum(diagnostics(fit)$se_systematic))
  group <- subset(tidy(fit), is.na(subject))
  sampled <- subset(group, grepl("^(location|scale)", parameter))
  expect_equal(sum(sampled$rhat < 1.01 & sampled$ess >= 400), 12)
  expect_true(all(group$reliable))
  expect_setequal(group$group, c("young", "old"))
  contrast <- posterior_contrast(fit, "ter", groups = c("old", "young"))
  expect_true(contrast$lower < 0.15 && 0.15 < contrast$upper && contrast$p < 0.025)
  subjects <- subset(tidy(fit), !is.na(subject))
  expect_gte(
    sum(subjects$lower < c(t(truth)) & c(t(truth)) < subjects$upper),
    qbinom(0.001, 30, 0.95)
  )
  expect_equal(dic(fit)$dic, sum(dic(fit, by_subject = TRUE)$dic))
})

test_that("a normal population's centre and SD are its median and half its central 68%", {
  draws <- as.data.frame(as_draws_df(fit, group = "old"))
  quantile <- function(score) qlnorm(pnorm(score), draws$`location(a)`, draws$`scale(a)`)
  expect_equal(draws$a, quantile(0))
  expect_equal(draws$`sd(a)`, (quantile(1) - quantile(-1)) / 2)
})

test_that("an effect that all subjects share is found, however much they differ", {
  ter <- withr::with_seed(1, rnorm(8, 0.35, 0.06))
  people <- cbind("ter[A]" = ter, "ter[B]" = ter + 0.015)
  model <- function(...) simple_ddm(..., fixed = c(a = 0.06, v = 0.3))
  paired <- simulate_trials(
    model(ter ~ cond),
    people,
    100,
    data.frame(cond = c("A", "B")),
    seed = 1
  )
  fit <- fit_hierarchical(list(effect = model(ter ~ cond), null = model()), paired, seed = 1)
  effect <- posterior_contrast(fit, "ter[B]", "ter[A]", model = "effect")[1, ]
  expect_true(effect$lower > 0.005 && effect$upper < 0.025)
  expect_gt(bayes_factors(fit)$log_bf, 5)
})

test_that("the published preset has the truncated normal, with its mean and SD", {
  rough <- sampler_tempered(se = 5, ess = 50, rounds = 1)
  fit <- suppressWarnings(fit_hierarchical(
    simple_ddm(preset = "published"),
    trials[trials$age == "old", ],
    seed = 1,
    sampler = rough
  ))
  expect_identical(fit$settings[[1]]$population, population_truncated())
  draws <- as.data.frame(suppressWarnings(as_draws_df(fit)))
  row <- draws[which.max(draws$`scale(a)` / draws$`location(a)`), ]
  moment <- function(power) {
    integrate(
      function(x) x^power * dnorm(x, row$`location(a)`, row$`scale(a)`),
      0,
      20 * row$`scale(a)`
    )$value
  }
  expect_equal(row$a, moment(1) / moment(0), tolerance = 1e-5)
  expect_equal(row$`sd(a)`, sqrt(moment(2) / moment(0) - row$a^2), tolerance = 1e-5)
})

test_that("threads and the order of rows do not matter", {
  young <- trials[rev(which(trials$age == "young")), ]
  again <- fit_hierarchical(simple_ddm(), young, seed = 1, threads = 1, groups = "age")
  expect_identical(again$populations$result[[1]], fit$populations$result[[1]])
})

test_that("what cannot be a hierarchy says why", {
  expect_error(fit_hierarchical(simple_ddm(), flanker_subjects(1)), "one subject")
  expect_error(fit_hierarchical(simple_ddm(), trials, groups = "congruency"), "varies within")
  expect_error(fit_hierarchical(simple_ddm(a ~ age), trials), "groups")
  expect_error(fit_hierarchical(simple_ddm(), trials, sampler = sampler_tide()), "sampler_tempered")
})
