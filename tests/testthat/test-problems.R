target <- gaussian_target(2)
quick <- function(...) sampler_tempered(..., ess = 50, rounds = 1, effort = 0.25)

found_in <- function(log_likelihood, sampler, priors = target$priors, ...) {
  names(problems_in(run_on_function(log_likelihood, priors, sampler, ...)$problems))
}

# A likelihood that changes by `change(x, calls)` as it is called, as if the sampler met more of it.
changing <- function(change) {
  calls <- 0
  function(x, ...) {
    calls <<- calls + 1
    target$log_likelihood(x) + change(x, calls)
  }
}

test_that("a sound run has no problem", {
  expect_length(found_in(target$log_likelihood, quick()), 0)
})

test_that("an unreachable precision is the only problem of a sound run", {
  expect_equal(found_in(target$log_likelihood, quick(se = 1e-5)), "imprecise")
})

test_that("noise with a heavy tail spoils the weights and the mixing", {
  # The likelihood's noise is Pareto with k = 1.2.
  wild <- function(x, noise, ...) target$log_likelihood(x) - 1.2 * pnorm(noise, log.p = TRUE)
  expect_true(all(c("heavy_tails", "poor_mixing") %in% found_in(wild, quick(), noisy = TRUE)))
})

test_that("evidence that the ladder did not see is a disagreement", {
  added <- 0
  late <- cpp_function_likelihood(function(x, ...) target$log_likelihood(x) + added, 2, FALSE)
  job <- sampler_job(quick(), late, target$priors, stream_name(1))
  while (cpp_job_state(job)$ladder.se == 0) {
    cpp_advance(list(job), 0, 1)
  }
  added <- 5
  expect_equal(names(problems_in(run_to_end(job)$problems)), "disagreement")
})

test_that("proposals that give different estimates are a systematic error, and a problem", {
  # The first round ends in a disagreement, and each estimate of the second is higher than the last.
  drifting <- changing(function(x, calls) calls / 2000)
  sampler <- sampler_tempered(ess = 50, rounds = 2)
  result <- run_on_function(drifting, target$priors, sampler, noisy = TRUE)
  expect_true("unsettled" %in% names(problems_in(result$problems)))
  expect_gt(result$systematic, sampler$se)
})

test_that("early estimates that were too low are forgiven, and those that were too high are not", {
  # Of seven discarded estimates, the first five were out by `step`.
  problems <- function(step) {
    likelihood <- cpp_function_likelihood(target$log_likelihood, 2, FALSE)
    job <- sampler_job(quick(), likelihood, target$priors, stream_name(1))
    while (cpp_job_state(job)$adaptations < 3) {
      cpp_advance(list(job), 0, 1)
    }
    state <- cpp_job_state(job)
    state$discarded <- cbind(target$log_evidence + rep(c(step, 0), c(5, 2)))
    cpp_restore_job(job, state)
    names(problems_in(run_to_end(job)$problems))
  }
  expect_length(problems(-1), 0)
  expect_equal(problems(1), "unsettled")
})

test_that("a major mode that the ladder lost guides the next ladder", {
  # Prior draws cannot find a mode this narrow, so it is planted among the proposal's seeds.
  centre <- c(8, -8)
  narrow <- function(x) 30 + sum(dnorm(x, centre, 0.002, log = TRUE))
  both <- function(x, ...) max(target$log_likelihood(x), narrow(x))
  likelihood <- cpp_function_likelihood(both, 2, FALSE)
  job <- sampler_job(sampler_tempered(ess = 50), likelihood, target$priors, stream_name(1))
  while (cpp_job_state(job)$ladder.se == 0) {
    cpp_advance(list(job), 0, 1)
  }
  state <- cpp_job_state(job)
  expect_lt(abs(state$ladder.log_evidence - target$log_evidence), 4 * state$ladder.se)
  withr::local_seed(1)
  state$importance.seed_scores[, 1:500] <- rnorm(1000, centre, 0.002) / 10
  cpp_restore_job(job, state)
  result <- run_to_end(job)
  expected <- 30 + sum(dnorm(centre, 0, 10, log = TRUE))
  expect_equal(result$problems, 0)
  expect_lt(abs(result$log_evidence - expected), 4 * result$se)
  expect_lt(abs(result$stepping_stone - expected), 0.2 + 4 * result$stepping_stone_se)
})

test_that("a solver that never converges is reported, without further rounds", {
  restless <- function(x, noise, refinement) target$log_likelihood(x) + 0.3 * refinement
  run <- function(rounds) {
    run_on_function(
      restless,
      target$priors,
      sampler_tempered(ess = 50, rounds = rounds, effort = 0.25)
    )
  }
  result <- run(1)
  expect_named(problems_in(result$problems), "solver_error")
  expect_gte(result$systematic, 0.3 - 1e-9)
  expect_equal(run(4)$evaluations, result$evaluations)
})

test_that("both samplers report a large error of the likelihood", {
  biased <- function(x, noise, refinement) target$log_likelihood(x) - 3 * (refinement == 0)
  tide <- sampler_tide(6, 10, 100)
  expect_equal(found_in(biased, quick(), noisy = TRUE), "simulation_bias")
  expect_true("simulation_bias" %in% found_in(biased, tide, noisy = TRUE))
  expect_true("solver_error" %in% found_in(biased, tide))
})

test_that("TIDE tells a coarse ladder from a short run", {
  tide <- function(data_sd, ...) {
    one <- gaussian_target(1, prior_sd = 1, data_sd = data_sd)
    found_in(one$log_likelihood, sampler_tide(...), one$priors)
  }
  expect_length(tide(0.25, 6, 100, 4000), 0)
  expect_equal(tide(0.15, 6, 100, 8000), "coarse_ladder")
  expect_setequal(tide(0.25, 40, 0, 30), c("slow_integral", "poor_mixing"))
})

test_that("runs that disagree are named as the cause, and put the draws in doubt", {
  fit <- fit_with(x = c(10, 12), y = c(10, 10.1), se = 0.1)
  table <- diagnostics(fit)
  expect_equal(table$problem, rep(c("runs disagree beyond their errors", ""), each = 2))
  expect_equal(table$draws_reliable, c(FALSE, FALSE, TRUE, TRUE))
  expect_false(draws_reliable(fit$jobs$result[1:2]))
  expect_warning(warn_unreliable(fit), "2 of 4 runs.*burn_in", class = "tiderace_unreliable")
})

test_that("advice fits the cause and the sampler", {
  advice <- function(kind, sampler = sampler_tempered()) {
    diagnostics(fit_with(x = 1, problems = sum(problem_bits[kind]), sampler = sampler))$advice
  }
  expect_equal(advice(character()), "")
  expect_match(advice("imprecise"), "`rounds`")
  expect_match(advice("disagreement"), "`effort`")
  expect_identical(advice(c("disagreement", "unsettled")), advice("unsettled"))
  expect_match(advice("simulation_bias"), "will not help.*lik_exact")
  expect_match(advice("poor_mixing", sampler_tide()), "`iterations`")
  expect_warning(warn_unreliable(fit_with(x = 1, problems = 1)), "estimates converged")
  expect_false(diagnostics(fit_with(x = NA))$draws_reliable)
})
