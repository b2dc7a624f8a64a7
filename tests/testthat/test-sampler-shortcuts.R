test_that("a rough likelihood's shift is taken out of the evidence and the draws", {
  target <- gaussian_target(2)
  calls <- c(rough = 0, usual = 0)
  shifted <- function(x, noise, refinement) {
    kind <- if (refinement < 0) "rough" else "usual"
    calls[[kind]] <<- calls[[kind]] + 1
    target$log_likelihood(x) + if (refinement < 0) 0.6 + 0.05 * sin(30 * x[[1]]) else 0
  }
  result <- run_on_function(shifted, target$priors, sampler_tempered(), rough = TRUE)
  expect_equal(c(result$problems, result$refinement), c(0, 0))
  expect_lt(abs(result$log_evidence - target$log_evidence), 3 * result$se)
  expect_equal(drop(result$log_likelihood), apply(result$draws, 1, target$log_likelihood))
  expect_lt(calls[["usual"]], 0.2 * calls[["rough"]])
})

test_that("a rough likelihood that would distort the posterior is given up", {
  target <- gaussian_target(2, prior_sd = 3)
  away <- function(x) (x[[1]] - target$mean[[1]]) / target$sd
  errors <- list(
    tilted = function(x) 0.5 * away(x),
    # On 1% of the draws, which the first check of a few of them misses at this seed.
    rare = function(x) 2 * (away(x) > 3),
    spurious = function(x) max(0, 30 - 20 * sum((x - 3)^2) - target$log_likelihood(x))
  )
  for (error in errors) {
    wrong <- function(x, noise, refinement) {
      target$log_likelihood(x) + if (refinement < 0) error(x) else 0
    }
    result <- run_on_function(wrong, target$priors, sampler_tempered(), seed = 5, rough = TRUE)
    expect_equal(drop(result$log_likelihood), apply(result$draws, 1, target$log_likelihood))
    expect_equal(result$problems, 0)
    expect_lt(abs(result$log_evidence - target$log_evidence), 3.5 * result$se)
    expect_lt(abs(mean(apply(result$draws, 1, away))), 4 / sqrt(400))
  }
})

test_that("the solvers' rough solutions leave the evidence of their fine ones", {
  trials <- flanker_subjects(16)
  trials$practice <- seq_len(nrow(trials))
  models <- list(
    model_ssp(variant = "simple"),
    model_dstp(variant = "simple"),
    simple_ddm(leak = TRUE),
    model_ssp(a ~ slope(practice), variant = "simple", fixed = c(sd_0 = 1.8, sd_r = 30))
  )
  for (model in models) {
    fits <- lapply(0:1, function(refinement) {
      sampler <- sampler_tempered(ess = 100, effort = 0.25)
      fit_subjects(model, trials, likelihood = lik_exact(refinement), sampler = sampler, seed = 1)
    })
    evidence <- do.call(rbind, lapply(fits, log_evidence))
    expect_lt(abs(diff(evidence$log_evidence)), 3.5 * sqrt(sum(evidence$se^2)))
    result <- fits[[1]]$jobs$result[[1]]
    colnames(result$draws) <- unique(tidy(fits[[1]])$parameter)
    expect_equal(drop(result$log_likelihood), log_likelihood(model, trials, result$draws))
  }
})

test_that("many parameters give the right evidence, whether they share one or have a fixed sum", {
  size <- 24
  # Each row is one observation's mean, as a linear function of standard normal parameters.
  designs <- list(
    shared = 5 * rbind(cbind(1, diag(size - 1)), c(1, numeric(size - 1))),
    summed = rbind(3 * diag(size), 30)
  )
  for (design in designs) {
    observed <- drop(design %*% sin(seq_len(size)))
    root <- chol(diag(nrow(design)) + tcrossprod(design))
    expected <- sum(
      dnorm(backsolve(root, observed, transpose = TRUE), log = TRUE) - log(diag(root))
    )
    result <- run_on_function(
      function(x, ...) sum(dnorm(observed, design %*% x, log = TRUE)),
      rep(list(prior_normal(0, 1)), size),
      sampler_tempered(rounds = 1)
    )
    expect_equal(result$problems, 0)
    expect_lt(abs(result$log_evidence - expected), 3.5 * result$se)
    spread <- sqrt(sum(solve(diag(size) + crossprod(design))))
    expect_lt(abs(sd(rowSums(result$draws)) / spread - 1), 4 / sqrt(2 * 400))
  }
})

test_that("a thin, curved ridge gives the right evidence and the right spread along it", {
  curves <- function(x) c(x^2 - 1, x^3 / 3, sin(2 * x))
  # The other three parameters integrate out in closed form.
  along <- Vectorize(function(x) dnorm(x) * prod(dnorm(curves(x), 0, sqrt(4 + 0.05^2))))
  evidence <- integrate(along, -5, 5)$value
  result <- run_on_function(
    function(x, ...) sum(dnorm(x[-1], curves(x[[1]]), 0.05, log = TRUE)),
    c(list(prior_normal(0, 1)), rep(list(prior_normal(0, 2)), 3)),
    sampler_tempered()
  )
  expect_equal(result$problems, 0)
  expect_lt(abs(result$log_evidence - log(evidence)), 3 * (result$se + result$systematic))
  spread <- sqrt(integrate(function(x) x^2 * along(x), -5, 5)$value / evidence)
  expect_lt(abs(sd(result$draws[, 1]) / spread - 1), 4 / sqrt(2 * 400))
})

test_that("a ridge too thin for single precision gives the right evidence", {
  thin <- 1e-5
  result <- run_on_function(
    function(x, ...) dnorm(sum(x), 3, thin, log = TRUE),
    rep(list(prior_normal(0, 1)), 3),
    sampler_tempered()
  )
  expect_equal(result$problems, 0)
  expect_lt(abs(result$log_evidence - dnorm(3, 0, sqrt(3 + thin^2), log = TRUE)), 3.5 * result$se)
  expect_lt(abs(sd(rowSums(result$draws)) / thin - 1), 4 / sqrt(2 * 400))
})

test_that("more parameters than a fit takes are refused at once, and can still be scored", {
  model <- simple_ddm(v ~ item)
  items <- data.frame(item = sprintf("i%02d", 1:99))
  values <- c(a = 0.06, ter = 0.3, setNames(rep(0.2, 99), sprintf("v[%s]", items$item)))
  trials <- simulate_trials(model, values, 5, items, seed = 1)
  expect_error(fit_subjects(model, trials), "101 free parameters; the limit is 100")
  fewer <- trials[trials$item %in% items$item[1:59], ]
  pair <- rbind(fewer, transform(fewer, subject = 2L))
  expect_error(fit_hierarchical(model, pair), "61 free parameters; the limit is 60")
  expect_error(compare_effects(model, pair), "61 free parameters; the limit is 60")
  expect_equal(
    log_likelihood(model, trials, values),
    log_likelihood(simple_ddm(), trials, c(a = 0.06, ter = 0.3, v = 0.2)),
    tolerance = 1e-4
  )
})
