# Studies of population_normal() and compare_effects(). Times are CPU seconds, on one thread but
# for `effects` and `scaling`, which use two.
#
# The Forstmann and Cavanagh studies need public data that the package does not ship. Set
# TIDERACE_FORSTMANN to a CSV of EMC2's `forstmann`, and
# TIDERACE_CAVANAGH to HDDM's cavanagh_theta_nn.csv.
source("scripts/common.R")

timed <- function(expression) {
  time <- system.time(value <- expression)
  list(value = value, cpu_seconds = cpu_seconds(time), seconds = time[["elapsed"]])
}

group_rows <- function(fit) {
  estimates <- tidy(fit)
  estimates[is.na(estimates$subject), ]
}

fit_row <- function(study, run) {
  group <- group_rows(run$value)
  data.frame(
    study = study,
    glance(run$value)[c("subjects", "trials", "parameters", "log_evidence", "se", "reliable")],
    rhat = max(group$rhat),
    ess = min(group$ess),
    cpu_seconds = run$cpu_seconds
  )
}

# Keeps the rows of other studies.
save_rows <- function(rows, name) {
  file <- sprintf("vignettes/results/%s.csv", name)
  earlier <- if (file.exists(file)) utils::read.csv(file)
  save_result(rbind(earlier[!earlier$study %in% rows$study, ], rows), name)
}

lexical_decisions <- function(people = 17, blocks = 20) {
  data <- rtdists::speed_acc
  kept <- !data$censor &
    as.integer(data$id) <= people &
    as.integer(as.character(data$block)) <= blocks
  as_trials(
    droplevels(data[kept, ]),
    subject = "id",
    stimulus = "stim_cat",
    response = "response",
    rt_range = c(0.18, 3)
  )
}

lba <- function(seeds = 3) {
  model <- model_lba(
    B ~ condition,
    ter ~ condition,
    v ~ stimulus * match,
    sv ~ match,
    fixed = c("sv[mismatch]" = 1)
  )
  trials <- lexical_decisions(6, 8)
  for (seed in seq_len(seeds)) {
    run <- timed(fit_hierarchical(model, trials, seed = seed, threads = 1))
    save_rows(fit_row(paste("LBA, lexical decisions, seed", seed), run), "population-fits")
  }
}

conflict <- function(models = conflict_models()[c("dmc", "dstp")], people = 4) {
  trials <- ulrich_flanker[ulrich_flanker$subject <= people, ]
  for (name in names(models)) {
    run <- timed(fit_hierarchical(models[[name]], trials, seed = 1, threads = 1))
    save_rows(fit_row(paste0(toupper(name), ", Ulrich"), run), "population-fits")
  }
}

# EMC2 takes RTs down to a multiple of 1/60 s and treats them as exact. These are its priors.
fit_forstmann <- function(seed, lapse = 0) {
  data <- external_csv("TIDERACE_FORSTMANN")
  data$rt <- floor(data$rt * 60) / 60
  trials <- suppressMessages(as_trials(
    data,
    subject = "subjects",
    stimulus = "S",
    response = "R",
    rt_range = c(0, Inf),
    resolution = 0
  ))
  positive <- prior_lognormal(0, 1)
  model <- model_lba(
    v ~ 0 + match,
    B ~ 0 + E,
    fixed = c(lapse = lapse),
    priors = list(v = prior_normal(0, 1), A = positive, B = positive, ter = positive)
  )
  population <- population_normal(correlated = TRUE, scale = 0.3)
  fit_hierarchical(model, trials, seed = seed, threads = 1, population = population)
}

# The spread of the evidence over seeds, beside the Monte Carlo error that each run reports.
over_seeds <- function(study, fit, seeds) {
  rows <- NULL
  for (seed in seq_len(seeds)) {
    run <- timed(fit(seed))
    rows <- rbind(rows, data.frame(log_evidence(run$value), cpu_seconds = run$cpu_seconds))
    summary <- data.frame(
      study = study,
      seeds = seed,
      log_evidence = mean(rows$log_evidence),
      sd = sd(rows$log_evidence),
      se = sqrt(mean(rows$se_monte_carlo^2)),
      reliable = sum(rows$reliable),
      cpu_seconds = mean(rows$cpu_seconds)
    )
    save_rows(summary, "population-seeds")
  }
}

forstmann <- function(seeds = 20) over_seeds("Correlated LBA, Forstmann", fit_forstmann, seeds)

# EMC2 needs this on R before 4.4.
`%||%` <- function(x, y) if (is.null(x)) y else x

fit_emc2 <- function() {
  data <- external_csv("TIDERACE_FORSTMANN")
  data[c("subjects", "S", "R")] <- lapply(data[c("subjects", "S", "R")], factor)
  data$E <- factor(data$E, c("speed", "neutral", "accuracy"))
  design <- EMC2::design(
    list(v ~ 0 + lM, B ~ 0 + E, A ~ 1, t0 ~ 1),
    data = data,
    model = EMC2::LBA,
    matchfun = function(d) d$S == d$lR,
    constants = c(sv = log(1))
  )
  EMC2::fit(EMC2::make_emc(data, design), cores_for_chains = 1, verbose = FALSE)
}

forstmann_row <- function(program, medians, log_evidence, cpu_seconds) {
  names <- c("v_mismatch", "v_match", "B_speed", "B_neutral", "B_accuracy", "A", "ter")
  data.frame(study = program, t(setNames(medians, names)), log_evidence, cpu_seconds)
}

emc2 <- function() {
  set.seed(1)
  fit <- timed(fit_emc2())
  evidence <- timed(EMC2::run_bridge_sampling(fit$value, cores_for_props = 1))
  means <- do.call(cbind, lapply(fit$value, function(chain) chain$samples$theta_mu))
  seconds <- fit$cpu_seconds + evidence$cpu_seconds
  row <- forstmann_row("EMC2 3.5.0", apply(means, 1, median), evidence$value, seconds)
  save_rows(row, "population-emc2")
}

# EMC2 floors each density at 1e-10. Guesses at this rate add as much to the fastest RTs.
beside_emc2 <- function(lapses = c("tiderace" = 0, "tiderace, with a floor" = 3.9e-10)) {
  cells <- c("v[mismatch]", "v[match]", "B[speed]", "B[neutral]", "B[accuracy]", "A", "ter")
  for (name in names(lapses)) {
    run <- timed(fit_forstmann(1, lapses[[name]]))
    draws <- as.data.frame(as_draws_df(run$value))[sprintf("location(%s)", cells)]
    evidence <- log_evidence(run$value)
    stopifnot(evidence$reliable)
    row <- forstmann_row(name, vapply(draws, median, 0), evidence$log_evidence, run$cpu_seconds)
    save_rows(row, "population-emc2")
  }
}

ssp <- function(seeds = 20) {
  model <- model_ssp(variant = "simple")
  fit <- function(seed) fit_hierarchical(model, ulrich_flanker, seed = seed, threads = 1)
  over_seeds("Simple SSP, Ulrich", fit, seeds)
}

fit_cavanagh <- function(seed) {
  data <- external_csv("TIDERACE_CAVANAGH")
  data <- data.frame(data[names(data) != "response"], correct = data$response == 1)
  trials <- as_trials(data, subject = "subj_idx")
  model <- model_ddm(v ~ stim, a ~ conf:dbs:slope(theta), variant = "simple")
  fit_hierarchical(model, trials, seed = seed, threads = 1)
}

cavanagh_seeds <- function(seeds = 20) over_seeds("DDM with slopes, Cavanagh", fit_cavanagh, seeds)

cavanagh <- function() {
  run <- timed(fit_cavanagh(1))
  save_rows(fit_row("DDM with slopes, Cavanagh", run), "population-fits")
  slopes <- as.data.frame(as_draws_df(run$value))[sprintf("a[+theta,HC,%d]", 0:1)]
  table <- data.frame(dbs = 0:1, slope = colMeans(slopes), p_positive = colMeans(slopes > 0))
  save_result(table, "population-cavanagh")
}

effects <- function() {
  model <- model_ddm(a ~ condition, v ~ condition, ter ~ condition)
  run <- timed(compare_effects(model, lexical_decisions(), seed = 1, threads = 2))
  save_result(data.frame(run$value, run[c("cpu_seconds", "seconds")]), "population-effects")
}

# Twelve parameters, correlated through one common factor, with 200 trials a person.
scaling <- function(sizes = c(50, 200)) {
  model <- model_ddm(a ~ cond, ter ~ cond, v ~ cond, variant = "simple")
  design <- data.frame(cond = LETTERS[1:4])
  names <- sprintf("%s[%s]", rep(c("a", "ter", "v"), each = 4), design$cond)
  for (n in sizes) {
    set.seed(n)
    levels <- 0.1 * rnorm(n) + matrix(rnorm(3 * n, 0, 0.12), n)
    linked <- levels[, rep(1:3, each = 4)] + matrix(rnorm(12 * n, 0, 0.08), n)
    people <- t(t(exp(linked)) * rep(c(0.07, 0.3, 0.25), each = 4))
    trials <- simulate_trials(model, `colnames<-`(people, names), 50, design, seed = n)
    population <- population_normal(correlated = TRUE)
    run <- timed(fit_hierarchical(model, trials, seed = 1, threads = 2, population = population))
    peak <- grep("VmHWM", readLines("/proc/self/status"), value = TRUE)
    row <- data.frame(
      fit_row(sprintf("Correlated DDM, %d simulated", n), run),
      peak_mb = as.double(gsub("\\D", "", peak)) / 1024
    )
    save_rows(row, "population-scaling")
  }
}

# The first of the fits that compare_effects() makes. The others only refine extreme probabilities.
averaged_only <- function(model, trials, population, sampler) {
  plan <- plan_fit(model, trials, NULL, sampler, NULL, 1, NULL)
  plan <- with_switches(plan_hierarchy(plan, population, NULL), NULL)
  starts <- fit_starts(plan)
  new_hierarchical_fit(
    plan,
    plan$hierarchies,
    starts,
    run_hierarchies(plan, plan$hierarchies, starts)
  )
}
environment(averaged_only) <- asNamespace("tiderace")

# Every quantity of a study is drawn from its prior, so intervals must cover and probabilities must
# be calibrated. The scores are log(ter), the level of v, and its difference between conditions.
simulated_study <- function(subjects = 10, size = 0.15, scale = 0.05) {
  priors <- list(ter = prior_lognormal(-1.2, 0.1), v = prior_normal(0.3, 0.05))
  model <- model_ddm(v ~ cond, variant = "simple", fixed = c(a = 0.07), priors = priors)
  effects <- rnorm(3, 0, size) * (runif(3) < 0.5)
  covariance <- solve(drop(rWishart(1, 4, diag(1 / rgamma(3, 0.5, scale^-2) / 4))))
  old <- rep_len(c(FALSE, TRUE), subjects)
  score <- as.vector(scale(seq_len(subjects))) / sqrt(1 - 1 / subjects)
  scores <- matrix(rnorm(3 * subjects), subjects) %*%
    chol(covariance) +
    cbind(
      rnorm(1, -1.2, 0.1) + effects[[2]] * (old - 0.5),
      rnorm(1, 0.3, 0.05) + effects[[3]] * score / 2,
      effects[[1]]
    )
  basis <- rbind(c(1, 0, 0), c(0, 1, -0.5), c(0, 1, 0.5))
  people <- scores %*% t(basis)
  people <- cbind(ter = exp(people[, 1]), "v[A]" = people[, 2], "v[B]" = people[, 3])
  trials <- simulate_trials(model, people, 30, data.frame(cond = c("A", "B")))
  trials$age <- ifelse(old[trials$subject], "old", "adult")
  trials$score <- score[trials$subject]
  population <- population_normal(
    ter ~ age,
    v ~ slope(score),
    correlated = TRUE,
    scale = scale,
    effect_size = size
  )
  fit <- averaged_only(model, trials, population, sampler_tempered(se = 1, ess = 100))
  draws <- suppressWarnings(as.data.frame(as_draws_df(fit)))
  draws <- cbind(
    draws$`v[B]` - draws$`v[A]`,
    draws[c("ter[+age:old]", "v[+score]", "cor(ter,v[A])")]
  )
  true <- c(effects * c(1, 1, 0.5), cov2cor(basis %*% covariance %*% t(basis))[1, 2])
  ends <- vapply(draws, quantile, double(2), c(0.025, 0.975))
  data.frame(
    quantity = c("Effect within subjects", "Effect between subjects", "Slope", "Correlation"),
    covered = ends[1, ] <= true & true <= ends[2, ],
    present = c(effects != 0, NA),
    probability = c(colMeans(draws[1:3] != 0), NA),
    reliable = log_evidence(fit)$reliable
  )
}

calibration <- function(studies = 100) {
  set.seed(1)
  rows <- NULL
  for (study in seq_len(studies)) {
    rows <- rbind(rows, simulated_study())
    if (study %% 10 == 0) {
      coverage <- aggregate(cbind(covered, reliable) ~ quantity, rows, mean)
      save_result(cbind(coverage, studies = study), "population-coverage")
      rows$band <- cut(rows$probability, c(0, 0.2, 0.4, 0.7, 0.95, 1), include.lowest = TRUE)
      bands <- aggregate(cbind(probability, present) ~ band, rows, mean)
      save_result(cbind(bands, effects = c(table(droplevels(rows$band)))), "population-inclusion")
      rows$band <- NULL
    }
  }
}

run_parts(
  lba = lba,
  conflict = conflict,
  cavanagh = cavanagh,
  cavanagh_seeds = cavanagh_seeds,
  effects = effects,
  scaling = scaling,
  ssp = ssp,
  forstmann = forstmann,
  emc2 = emc2,
  beside_emc2 = beside_emc2,
  calibration = calibration
)
