test_that("a hierarchy that is saved and restored at every step gives the same result", {
  trials <- flanker_subjects(1:3)
  model <- simple_ddm(v ~ congruency, fixed = c(a = 0.06, ter = 0.28))
  sampler <- sampler_tempered(se = 5, ess = 50, rounds = 1, effort = 0.25)
  plan <- plan_fit(model, trials, NULL, sampler, 1, 1, NULL)
  plan <- with_switches(plan_hierarchy(plan, population_normal(correlated = TRUE), NULL), NULL)
  task <- hierarchy_task(plan, as.list(plan$hierarchies), fit_starts(plan))
  compiled <- new.env()
  job <- start_job(task, compiled)
  while (!cpp_advance(list(job), 0, 1)$done) {
    state <- cpp_job_state(job)
    job <- start_job(task, compiled)
    cpp_restore_job(job, state)
  }
  expect_identical(finish_job(job, task, ""), run_to_end(start_job(task, compiled)))
})

test_that("chains leave the long ridges of subjects who have few trials and fewer errors", {
  model <- simple_ddm(a ~ cond, ter ~ cond, v ~ cond)
  people <- withr::with_seed(1, exp(matrix(rnorm(24, 0, 0.1), 8))[, rep(1:3, each = 2)])
  people <- t(t(people) * rep(c(0.07, 0.3, 0.3), each = 2))
  colnames(people) <- sprintf("%s[%s]", rep(c("a", "ter", "v"), each = 2), c("A", "B"))
  trials <- simulate_trials(model, people, 40, data.frame(cond = c("A", "B")), seed = 1)
  population <- population_normal(correlated = TRUE)
  sampler <- sampler_tempered(se = 1, ess = 100, effort = 0.5)
  fit <- fit_hierarchical(model, trials, NULL, 1, 1, sampler = sampler, population = population)
  expect_true(log_evidence(fit)$reliable)
  centre <- subset(tidy(fit), is.na(subject) & parameter == "ter[A]")
  expect_lt(abs(centre$mean - exp(mean(log(people[, "ter[A]"])))), 4 * centre$sd)
})

test_that("a hierarchy takes out its subjects' rough shifts, and gives up errors that add up", {
  model <- simple_ddm(fixed = c(a = 0.06, ter = 0.28))
  sampler <- sampler_tempered(ess = 100, effort = 0.25)
  plan <- plan_fit(model, flanker_subjects(1:6), NULL, sampler, 1, 1, NULL)
  layout <- plan_hierarchy(plan, population_normal(), NULL)$hierarchies$layout[[1]]
  centres <- seq(0.25, 0.4, length.out = 6)
  starts <- lapply(centres, function(x) {
    list(draws = cbind(qnorm(ppoints(99), x, 0.01)), refinement = 0)
  })
  run <- function(error) {
    likelihoods <- lapply(centres, function(centre) {
      log_likelihood <- function(x, noise, refinement) {
        dnorm(x, centre, 0.01, TRUE) + if (refinement < 0) error((x - centre) / 0.01) else 0
      }
      cpp_function_likelihood(log_likelihood, 1, FALSE, TRUE)
    })
    run_to_end(cpp_hierarchy_job(likelihoods, starts, population_core(layout), sampler, "stream"))
  }
  exact <- run(function(z) 0)
  for (error in list(function(z) 0.5 + 0.03 * z, function(z) 0.095 * z, function(z) 2 * (z > 3))) {
    rough <- run(error)
    expect_lt(abs(rough$log_evidence - exact$log_evidence), 3.5 * sqrt(rough$se^2 + exact$se^2))
    expect_equal(
      c(rough$subject.1.log_likelihood),
      dnorm(c(rough$subject.1.draws), 0.25, 0.01, TRUE)
    )
  }
})

test_that("a subject's mode that its own fit barely met gets its weight", {
  # All is symmetric about 0.3, so the first subject's two modes have equal weight.
  model <- simple_ddm(fixed = c(a = 0.06, ter = 0.28), priors = list(v = prior_normal(0.3, 0.1)))
  sampler <- sampler_tempered(ess = 100, effort = 0.25)
  plan <- plan_fit(model, flanker_subjects(1:3), NULL, sampler, 1, 1, NULL)
  layout <- plan_hierarchy(plan, population_normal(), NULL)$hierarchies$layout[[1]]
  modes <- list(c(0.2, 0.4), 0.25, 0.35)
  likelihoods <- lapply(modes, function(centres) {
    cpp_function_likelihood(function(x, ...) max(dnorm(x, centres, 0.002, TRUE)), 1, FALSE)
  })
  starts <- lapply(modes, function(centres) {
    list(draws = cbind(c(qnorm(ppoints(499), centres[[1]], 0.002), max(centres))), refinement = 0)
  })
  job <- cpp_hierarchy_job(likelihoods, starts, population_core(layout), sampler, "stream")
  result <- run_to_end(job)
  upper <- 1 * (result$subject.1.draws > 0.3)
  expect_equal(result$problems, 0)
  expect_lt(abs(mean(upper) - 0.5), 4 * 0.5 / sqrt(cpp_mixing(upper, 4)$ess))
})
