# Fits with population_truncated(): `ulrich` times the three full models on the flanker data, and
# `calibration` checks the group-level intervals on simulated populations.
source("scripts/common.R")

fit_truncated <- function(...) fit_hierarchical(..., population = population_truncated())

ulrich <- function() {
  rows <- means <- list()
  for (model in conflict_models()) {
    time <- system.time(fit <- fit_truncated(model, ulrich_flanker, seed = 1, threads = 2))
    group <- tidy(fit)
    group <- group[is.na(group$subject), ]
    rows[[model$name]] <- data.frame(
      log_evidence(fit)[c("model", "log_evidence", "se", "reliable")],
      rhat = max(group$rhat),
      ess = min(group$ess),
      seconds = time[["elapsed"]],
      cpu_seconds = cpu_seconds(time)
    )
    means[[model$name]] <- group[!grepl("(", group$parameter, fixed = TRUE), 2:7]
    save_result(do.call(rbind, rows), "hierarchical")
    save_result(do.call(rbind, means), "hierarchical-means")
  }
}

# Populations are drawn from the hierarchical prior, so 95% intervals must cover 95% of the truth.
calibration <- function(replications = 180, subjects = 10) {
  centre <- c(a = 0.07, ter = 0.3, v = 0.3)
  spread <- c(a = 0.01, ter = 0.04, v = 0.08)
  model <- model_ddm(variant = "simple", priors = Map(prior_normal, centre, spread, 0))
  positive_normal <- function(n, mean, sd) qnorm(runif(n, pnorm(0, mean, sd), 1), mean, sd)
  set.seed(1)
  rows <- lapply(seq_len(replications), function(i) {
    location <- positive_normal(3, centre, spread)
    scale <- rexp(3, 1 / spread)
    values <- t(replicate(subjects, setNames(positive_normal(3, location, scale), names(centre))))
    trials <- simulate_trials(model, values, 50, rt_range = c(0.05, 4))
    fit <- fit_truncated(model, trials)
    hazard <- dnorm(location / scale) / pnorm(location / scale)
    true <- c(location + scale * hazard, scale * sqrt(1 - hazard * (hazard + location / scale)))
    group <- tidy(fit)[1:6, ]
    data.frame(
      parameter = group$parameter,
      covered = group$lower < true & true < group$upper,
      reliable = group$reliable
    )
  })
  coverage <- aggregate(. ~ parameter, do.call(rbind, rows), mean)
  save_result(cbind(coverage, replications), "hierarchical-calibration")
}

run_parts(ulrich = ulrich, calibration = calibration)
