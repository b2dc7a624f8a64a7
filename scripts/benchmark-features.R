# CPU seconds of each feature through each call that users make, on one thread, with small and large
# simulated data. A few CPU minutes.
source("scripts/common.R")

# CPU seconds, with the value of `work` as an attribute.
timed <- function(work) {
  time <- system.time(value <- work, gcFirst = FALSE)
  structure(cpu_seconds(time), value = value)
}

ddm <- function(...) model_ddm(..., variant = "simple")
diffusion <- c(a = 0.09, ter = 0.33, v = 0.2)
race <- c(A = 0.6, B = 1.3, "v[match]" = 3.2, "v[mismatch]" = 1.4, ter = 0.2)
sides <- data.frame(stimulus = c("left", "right"))
set.seed(1)
pupil <- data.frame(pupil = rnorm(100), congruency = c("congruent", "incongruent"))

# A model, its true values, and further arguments of simulate_trials().
features <- list(
  "plain DDM" = list(ddm(), diffusion),
  deadline = list(ddm(), diffusion, deadline = 1),
  "go/no-go" = list(ddm(), c(diffusion, z = 0.55), design = sides, deadline = 1.5, no_go = "right"),
  "60 Hz clock" = list(ddm(), diffusion, resolution = 1 / 60),
  slope = list(ddm(v ~ slope(pupil)), c(diffusion, "v[+pupil]" = 0.04), design = pupil),
  "slope, SSP" = list(
    model_ssp(a ~ slope(pupil), variant = "simple"),
    c(a = 0.06, "a[+pupil]" = 0.005, ter = 0.3, p = 0.4, sd_0 = 1.8, sd_r = 30),
    design = pupil
  ),
  "normal non-decision" = list(ddm(non_decision = "normal"), c(diffusion, sd_ter = 0.03)),
  "log-normal non-decision" = list(ddm(non_decision = "lognormal"), c(diffusion, sd_ter = 0.03)),
  "collapsing bound" = list(ddm(bound = "exponential"), c(diffusion, b_rate = 0.8)),
  leak = list(ddm(leak = TRUE), c(diffusion, leak = 1.5)),
  "racing diffusion" = list(model_rdm(), race, design = sides),
  "log-normal race" = list(
    model_lnr(),
    c("m[match]" = -0.9, "m[mismatch]" = -0.2, s = 0.55, ter = 0.2),
    design = sides
  ),
  "MTR, 3 ratings" = list(
    model_mtr(),
    c(race, "qD[2]" = 0, "qD[3]" = 1),
    design = sides,
    confidence = 3
  )
)

person_row <- function(name, trials) {
  feature <- features[[name]]
  model <- feature[[1]]
  n <- trials / if (is.null(feature$design)) 2 else nrow(feature$design)
  simulating <- timed(do.call(simulate_trials, c(feature, n = n, seed = 1, threads = 1)))
  table <- attr(simulating, "value")
  fitting <- timed(fit_subjects(model, table, seed = 1, threads = 1))
  fit <- attr(fitting, "value")
  draws <- as_draws_df(fit)[1:200, ]
  data.frame(
    feature = name,
    trials,
    simulate = c(simulating),
    likelihood_us = 1e6 *
      per_unit(function() log_likelihood(model, table, draws, threads = 1), 200),
    fit = c(fitting),
    reliable = log_evidence(fit)$reliable,
    maximum = c(timed(maximum_likelihood(fit))),
    loo = c(timed(suppressWarnings(loo::loo(fit)))),
    plot = c(timed(draw(summarise_quantiles(fit, seed = 1, threads = 1)))),
    report = c(timed(report(fit)))
  )
}

people <- function() {
  rows <- NULL
  for (name in names(features)) {
    rows <- rbind(rows, person_row(name, 200), person_row(name, 4000))
    save_result(rows, "benchmark-features")
  }
}

group_row <- function(subjects) {
  set.seed(subjects)
  model <- ddm(v ~ congruency)
  values <- c(a = 0.08, ter = 0.3, "v[congruent]" = 0.3, "v[incongruent]" = 0.24)
  simulate <- function() simulate_trials(model, jittered(values, subjects, 0.15), 100)
  trials <- simulate()
  population <- population_normal(correlated = c("a", "ter"))
  fitting <- timed(fit_hierarchical(model, trials, population = population, seed = 1, threads = 1))
  fit <- attr(fitting, "value")
  separate <- fit_subjects(list(none = ddm(), effect = model), trials, seed = 1, threads = 1)
  joint <- model_joint(first = model, second = model)
  tasks <- list(first = trials, second = simulate())
  data.frame(
    subjects,
    fit_hierarchical = c(fitting),
    reliable = log_evidence(fit)$reliable,
    compare_effects = c(timed(compare_effects(model, trials, seed = 1, threads = 1))),
    compare_correlations = c(timed(compare_correlations(fit, threads = 1))),
    model_joint = c(timed(fit_hierarchical(joint, tasks, seed = 1, threads = 1))),
    summarise_evidence = c(timed(draw(summarise_evidence(separate)))),
    report = c(timed(report(fit)))
  )
}

groups <- function() {
  rows <- NULL
  for (subjects in c(6, 30)) {
    rows <- rbind(rows, group_row(subjects))
    save_result(rows, "benchmark-groups")
  }
}

run_parts(people = people, groups = groups)
