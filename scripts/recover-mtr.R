# Repeats the simulation studies in the supplement of Reynolds and colleagues: parameter recovery
# from 16,000 trials (Tables S1 to S6), and the LBA against the MTR (Table S7). About 10 minutes.
source("scripts/common.R")
source("scripts/mtr-tables.R")

rows <- list()
for (table in names(models)) {
  true <- truth[[table]]
  trials <- table_trials(table)
  fit <- fit_subjects(models[[table]], trials, seed = 1)
  estimates <- subset(tidy(fit), parameter %in% names(true))
  true <- true[estimates$parameter]
  draws <- as.data.frame(as_draws_df(fit))[names(true)]
  best <- max(log_likelihood(models[[table]], trials, draws))
  distance <- mahalanobis(true, colMeans(draws), cov(draws))
  rows[[table]] <- data.frame(
    table = table,
    parameters = length(true),
    covered = sum(estimates$lower < true & true < estimates$upper),
    joint_p = pchisq(distance, length(true), lower.tail = FALSE),
    best_minus_true = best - log_likelihood(models[[table]], trials, true),
    reliable = log_evidence(fit)$reliable
  )
  save_result(do.call(rbind, rows), "mtr-recovery")
}

# Table S7. With d at b the MTR is the LBA, and the same seed then shows who won each trial that was
# a "don't know". The supplement gives no size; 8,000 trials gives SDs like its own.
true <- truth$S5
shared <- !startsWith(names(true), "qD")
generate <- function(values) {
  simulate_trials(by_similarity, t(replicate(10, values)), 1000, faces, seed = 7)
}
with_dont_know <- generate(true)
identified <- droplevels(generate(replace(true, !shared, 40)))
stopifnot(identical(with_dont_know$rt, identified$rt))
lba <- race(v ~ similarity * emphasis * match, sv ~ match, make = model_lba)
estimates <- rbind(
  tidy(fit_subjects(lba, identified, seed = 1)),
  tidy(fit_subjects(by_similarity, with_dont_know, seed = 1))
)
estimates <- subset(estimates, parameter %in% names(true)[shared])
estimates$bias <- estimates$mean - true[estimates$parameter]
estimates$parameter <- sub("\\[.*", "", estimates$parameter)
save_result(
  aggregate(cbind(bias, sd, reliable) ~ model + parameter, estimates, mean),
  "mtr-against-lba"
)
