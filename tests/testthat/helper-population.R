# A hierarchy whose evidence is known. Each subject's log(ter), v[A] and v[B] are observed once with
# normal noise, and the observations travel as the first three RTs, less 10.
normal_noise <- c(0.1, 0.08, 0.08)

normal_model <- function(...) {
  priors <- list(ter = prior_lognormal(-1, 0.5), v = prior_normal(0.3, 0.3))
  model_ddm(..., variant = "simple", fixed = c(a = 0.1), priors = priors)
}

normal_trials <- function(observed) {
  n <- nrow(observed)
  table <- data.frame(
    subject = rep(seq_len(n), each = 3),
    rt = 10 + c(t(observed)),
    correct = TRUE,
    cond = c("A", "A", "B"),
    age = rep(rep_len(c("young", "old"), n), each = 3),
    score = rep(seq_len(n)^2, each = 3)
  )
  suppressWarnings(quiet_trials(table, rt_range = c(0, Inf), resolution = 0, unit = "s"))
}

local_normal_likelihood <- function(frame = parent.frame()) {
  real <- bind_likelihood
  withr::defer(utils::assignInNamespace("bind_likelihood", real, "tiderace"), frame)
  fake <- function(model, design, compiled, trials, ...) {
    y <- trials$rt - 10
    noise <- normal_noise
    constant <- -sum(log(noise)) - 1.5 * log(2 * pi)
    density <- function(x, key, refinement) {
      x[[1]] <- log(x[[1]])
      constant - 0.5 * sum(((y - x) / noise)^2)
    }
    cpp_function_likelihood(compiler::cmpfun(density), 3, FALSE)
  }
  utils::assignInNamespace("bind_likelihood", fake, "tiderace")
}

# From log(ter), the level of v and its difference B - A, to log(ter), v[A] and v[B].
normal_basis <- rbind(c(1, 0, 0), c(0, 1, -0.5), c(0, 1, 0.5))

# Covariances of those three, drawn as Huang and Wand (2013) state their prior.
huang_wand <- function(n, correlated, scale = 0.3) {
  lapply(seq_len(n), function(i) {
    if (!correlated) {
      return(diag((scale * rt(3, 2))^2))
    }
    a <- 1 / rgamma(3, 0.5, 1 / scale^2)
    chol2inv(chol(drop(rWishart(1, 4, diag(a / 4)))))
  })
}

# The log density of all the observations under each covariance, with the means integrated out.
# `effects` has a column for each: its part in every observation, for one SD of its prior.
normal_log_densities <- function(observed, covariances, effects) {
  n <- nrow(observed)
  y <- c(t(observed)) - c(-1, 0.3, 0.3)
  means <- cbind(rep(c(0.5, 0, 0), n), rep(c(0, 0.3, 0.3), n), effects)
  shared <- tcrossprod(means) + diag(rep(normal_noise^2, n))
  own <- which(kronecker(diag(n), matrix(1, 3, 3)) == 1)
  vapply(
    covariances,
    function(covariance) {
      each <- c(normal_basis %*% covariance %*% t(normal_basis))
      root <- chol(replace(shared, own, shared[own] + each))
      sum(dnorm(backsolve(root, y, transpose = TRUE), log = TRUE) - log(diag(root)))
    },
    0
  )
}

# The documented priors of `v ~ cond`, `ter ~ age` and `v ~ slope(score)`, with an effect size of
# 0.5.
normal_effects <- function(n) {
  score <- seq_len(n)^2 - mean(seq_len(n)^2)
  0.5 *
    cbind(
      cond = rep(c(0, -0.5, 0.5), n),
      age = c(outer(c(1, 0, 0), rep_len(c(-0.5, 0.5), n))),
      score = c(outer(c(0, 1, 1), score / (2 * sqrt(mean(score^2)))))
    )
}

monte_carlo_evidence <- function(log_densities) {
  weight <- exp(log_densities - max(log_densities))
  c(
    value = max(log_densities) + log(mean(weight)),
    se = sd(weight) / mean(weight) / sqrt(length(weight))
  )
}

expect_within_error <- function(value, se, known) {
  testthat::expect_lt(abs(value - known[["value"]]), 4 * sqrt(se^2 + known[["se"]]^2))
}
