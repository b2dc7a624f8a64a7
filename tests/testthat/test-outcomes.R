cases <- outcome_cases()

test_that("censored and rounded trials match integrals of rtdists within 0.05 nats in 1,000", {
  skip_if_not_installed("rtdists")
  for (case in cases[c("ddm_fast", "ddm_full", "lba")]) {
    errors <- outcome_errors(case$model, case$p, case$oracle(case$p), case$deadline)
    expect_lt(max(abs(errors)), 0.05)
  }
})

test_that("and integrals of the slow solvers", {
  skip_on_cran()
  for (case in cases[c("ssp", "dmc_ulrich", "dstp")]) {
    errors <- outcome_errors(
      case$model,
      case$p,
      case$oracle(case$p),
      case$deadline,
      scenarios = c("omissions", "clock", "everything")
    )
    expect_lt(max(abs(errors)), 0.05)
  }
})

test_that("simulated likelihoods score them as the exact ones do", {
  skip_if_not_installed("rtdists")
  # Smoothing m simulated trials with k degrees of freedom misses n observed ones by an SD of about
  # sqrt(k n / m): 0.35 nats for k = 24.
  for (case in cases[c("ddm_full", "lba")]) {
    errors <- outcome_errors(
      case$model,
      case$p,
      case$oracle(case$p),
      case$deadline,
      lik_pda(2e5),
      scenarios = c("omissions", "go_no_go", "clock", "everything")
    )
    expect_lt(max(abs(errors)), 4 * 0.35)
  }
})

test_that("the published simulated likelihood counts timeouts", {
  p <- cases$lba$p
  trials <- simulate_trials(model_lba(), p, 100, seed = 1, deadline = 0.5)
  late <- which(is.na(trials$rt))[[1]]
  score <- function(...) log_likelihood(model_lba(), trials, c(p, lapse = 0), ..., pointwise = TRUE)
  share <- exp(score()[[late]])
  simulated <- exp(score(lik_pda(preset = "published"), seed = 1)[[late]])
  expect_lt(abs(simulated - share), 4 * sqrt(share * (1 - share) / 1e4))
})

# Every outcome that a clock and a deadline allow, with its probability.
all_outcomes <- function(model, p, recorded) {
  ticks <- seq_len(floor(recorded$deadline / recorded$resolution + 1e-9)) * recorded$resolution
  ticks <- ticks[ticks >= recorded$rt_range[[1]] & ticks <= recorded$rt_range[[2]]]
  keys <- if (is.null(recorded$no_go)) c("go", "stop") else "go"
  data <- rbind(
    expand.grid(rt = ticks, response = keys, stringsAsFactors = FALSE),
    data.frame(rt = NA, response = recorded$no_go %||% NA)
  )
  data$stimulus <- factor(recorded$stimulus, c("go", "stop"))
  data$response <- factor(data$response, c("go", "stop"))
  data <- cbind(
    data,
    subject = 1L,
    congruency = "incongruent",
    correct = data$stimulus == data$response,
    .deadline = recorded$deadline
  )
  trials <- new_trials(
    data,
    recorded$rt_range,
    no_go = recorded$no_go,
    resolution = recorded$resolution,
    extreme = ticks
  )
  width <- ifelse(is.na(data$rt), 1, recorded$resolution)
  cbind(data, probability = width * exp(log_likelihood(model, trials, p, pointwise = TRUE)))
}

random_recording <- function() {
  step <- sample(c(0.008, 1 / 60, 0.05), 1)
  list(
    # Within half a millisecond of the next tick, that tick would count as in time.
    deadline = step * (round(stats::runif(1, 0.4, 1.2) / step) + stats::runif(1, 0, 0.9)),
    resolution = step,
    rt_range = c(sample(c(0, 0.21), 1), sample(c(0.57, Inf), 1)),
    no_go = if (stats::runif(1) < 0.5) "stop",
    stimulus = sample(c("go", "stop"), 1)
  )
}

test_that("the probabilities of all outcomes add up to 1, for any parameters and recording", {
  withr::local_seed(1)
  sides <- data.frame(congruency = "incongruent", stimulus = c("go", "stop"))
  for (model in list(simple_ddm(), model_dmc(), model_dmc(variant = "ulrich"), model_lba())) {
    sets <- prior_draws(bind_design(model, sides)$priors, 12, "outcomes")
    for (i in seq_len(nrow(sets))) {
      p <- c(sets[i, ], lapse = 0.02, omit = 0.1)
      expect_lt(abs(sum(all_outcomes(model, p, random_recording())$probability) - 1), 2e-3)
    }
  }
})

test_that("simulated trials have those probabilities", {
  withr::local_seed(2)
  for (case in cases[c("ddm_full", "lba", "ddm_full", "lba")]) {
    recorded <- random_recording()
    p <- c(case$p, lapse = 0.05, omit = 0.1, if (has_side_bias(case$model)) c(z = 0.6))
    expected <- all_outcomes(case$model, p, recorded)
    trials <- simulate_trials(
      case$model,
      p,
      40000,
      data.frame(stimulus = factor(recorded$stimulus, c("go", "stop"))),
      seed = 1,
      step = 0.002,
      rt_range = recorded$rt_range,
      deadline = recorded$deadline,
      no_go = recorded$no_go,
      resolution = recorded$resolution
    )
    label <- function(x) paste(round(x$rt, 6), x$response)
    counts <- tabulate(match(label(trials), label(expected)), nrow(expected))
    expect_equal(sum(counts), 40000)
    expect_gt(stats::chisq.test(counts, p = expected$probability, rescale.p = TRUE)$p.value, 1e-4)
  }
})

test_that("a spike narrower than the clock's step counts for its mass alone", {
  trials <- suppressMessages(as_trials(data.frame(rt = 0.3, correct = TRUE), resolution = 0.02))
  race <- c(A = 1e-4, B = 1e-3, "v[match]" = 50, "v[mismatch]" = 1, lapse = 0)
  sure <- c(a = 0.002, v = 30, lapse = 0)
  for (ter in c(0.292, 0.29225, 0.2999, 0.3077)) {
    expect_equal(
      log_likelihood(model_lba(), trials, c(race, ter = ter)),
      -log(0.02),
      tolerance = 1e-3
    )
    expect_equal(
      log_likelihood(simple_ddm(), trials, c(sure, ter = ter)),
      -log(0.02),
      tolerance = 1e-3
    )
  }
})

test_that("no trial changes what the others contribute", {
  trials <- simulate_trials(simple_ddm(), cases$ddm_simple$p, 50, seed = 1)
  trials$rt[[1]] <- 0.05
  paused <- trials
  paused$rt[[2]] <- 48
  score <- function(x) log_likelihood(simple_ddm(), x, cases$ddm_simple$p, pointwise = TRUE)
  expect_lt(max(abs(score(paused) - score(trials))[-2]), 2e-3)
  expect_equal(score(paused)[[2]], log(0.001 * 18 / 51^3 / 2), tolerance = 1e-4)
})

test_that("a choice with no right answer is scored with its first level as the upper bound", {
  p <- c(cases$ddm_simple$p, z = 0.4)
  design <- data.frame(stimulus = factor("risky", c("risky", "safe")))
  sided <- simulate_trials(simple_ddm(), p, 60, design, seed = 1)
  free <- suppressMessages(as_trials(data.frame(rt = sided$rt, response = sided$response)))
  expect_equal(log_likelihood(simple_ddm(), free, p), log_likelihood(simple_ddm(), sided, p))
  race <- cases$lba$p
  named <- stats::setNames(race, c("A", "B", "ter", "v[risky]", "v[safe]"))
  expect_equal(log_likelihood(model_lba(), free, named), log_likelihood(model_lba(), sided, race))
  predicted <- simulate(simple_ddm(), seed = 1, trials = free)
  expect_equal(levels(predicted$response), c("risky", "safe"))
  expect_false("correct" %in% names(predicted))
})

test_that("timeouts free `omit`, and a few far beyond the tail do not stretch the model", {
  truth <- c(cases$ddm_simple$p, omit = 0.04)
  trials <- simulate_trials(simple_ddm(), truth, 400, seed = 1, deadline = 5)
  estimates <- tidy(fit_subjects(simple_ddm(), trials, seed = 1))
  expect_setequal(estimates$parameter, names(truth))
  expect_lt(max(abs(estimates$mean - truth[estimates$parameter]) / estimates$sd), 3.5)
  answered <- model_parameters(simple_ddm(), trials[!is.na(trials$rt), ])
  expect_identical(answered$value[answered$parameter == "omit"], 0)
  sides <- data.frame(stimulus = c("go", "stop"))
  withheld <- simulate_trials(
    simple_ddm(),
    c(truth, z = 0.5),
    20,
    sides,
    deadline = 1,
    no_go = "stop"
  )
  expect_false(subset(model_parameters(simple_ddm(), withheld), parameter == "omit")$free)
})

test_that("what a simulation cannot mean is refused", {
  p <- cases$ddm_simple$p
  simulate <- function(...) simulate_trials(simple_ddm(), p, 5, ...)
  sides <- data.frame(stimulus = c("go", "stop"), limit = c(1, -1))
  expect_error(simulate_trials(simple_ddm(), c(p, omit = 0.1), 5), "deadline")
  expect_error(simulate(sides, no_go = "stop"), "deadline")
  expect_error(simulate(sides, no_go = "wait", deadline = 1), "wait")
  expect_error(simulate(sides, deadline = "limit"), "seconds")
  expect_error(simulate(deadline = 0), "above 0")
  expect_error(simulate(resolution = 17), "resolution")
})

test_that("custom models and the MTR score timeouts and clocks as their built-in twins do", {
  p <- cases$ddm_simple$p
  recorded <- function(model, p) {
    simulate_trials(model, c(p, omit = 0.03), 100, seed = 1, deadline = 0.75, resolution = 0.02)
  }
  trials <- recorded(simple_ddm(), p)
  score <- function(model, p, ...) log_likelihood(model, trials, c(p, omit = 0.03), ..., seed = 1)
  drift <- model_custom(
    drift = function(t, parameters, cell) parameters$v,
    priors = list(v = prior_normal(0, 1))
  )
  expect_lt(abs(score(drift, p) - score(simple_ddm(), p)), 0.01)
  race <- cases$lba$p
  trials <- recorded(model_lba(), race)
  in_r <- model_custom(
    simulate = function(parameters, n, cell) {
      finish <- function(v) {
        (0.9 - stats::runif(n, 0, 0.5)) / (v + stats::qnorm(stats::runif(n, stats::pnorm(-v))))
      }
      right <- finish(3)
      wrong <- finish(1)
      list(rt = parameters$ter + pmin(right, wrong), correct = right < wrong)
    },
    priors = list(ter = prior_uniform(0, 1))
  )
  # An SD of sqrt(24 x 200 / 50,000), as above.
  expect_lt(abs(score(in_r, race["ter"], lik_pda(5e4)) - score(model_lba(), race)), 4 * 0.31)
  # With d at b nobody says "don't know", but a guess has three responses to choose from.
  unsure <- structure(trials, dont_know = "pass")
  expect_equal(
    log_likelihood(model_mtr(), unsure, c(race, qD = 30, lapse = 0, omit = 0.03)),
    score(model_lba(), c(race, lapse = 0)),
    tolerance = 1e-4
  )
})

test_that("hierarchies and loo take timeouts", {
  skip_if_not_installed("loo")
  sets <- cbind(a = c(0.055, 0.06, 0.065, 0.07), ter = 0.3, v = 0.2)
  trials <- simulate_trials(simple_ddm(), sets, 100, seed = 1, deadline = 0.7)
  model <- simple_ddm(fixed = c(ter = 0.3, omit = 0))
  fit <- fit_hierarchical(model, trials, seed = 1, sampler = sampler_tempered(se = 1, ess = 50))
  estimates <- subset(tidy(fit), parameter == "a" & !is.na(subject))
  expect_lt(max(abs(estimates$mean - sets[, "a"]) / estimates$sd), 3.5)
  expect_equal(nrow(suppressWarnings(loo::loo(fit, draws = 200))$pointwise), 800)
})
