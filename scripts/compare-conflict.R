# Which conflict model explains the Ulrich flanker and Simon data, with exact likelihoods, and how
# far does that rest on the units of DMC's priors? About 7 CPU minutes.
source("scripts/common.R")

models <- c(conflict_models(), dmc_literal = list(model_dmc(preset = "published")))
tasks <- list(flanker = ulrich_flanker, simon = ulrich_simon)
fits <- lapply(tasks, function(trials) {
  fit_subjects(conflict_models(), trials, seed = 1, checkpoint = checkpoint)
})
evidence <- lapply(names(tasks), function(task) {
  literal <- fit_subjects(models["dmc_literal"], tasks[[task]], seed = 1, checkpoint = checkpoint)
  cbind(task = task, log_evidence(c(fits[[task]], literal)))
})
save_result(do.call(rbind, evidence), "conflict-evidence")

save_figure(autoplot(fits$flanker), "flanker-evidence", 8, 8)
save_figure(autoplot(summarise_caf(fits$flanker, seed = 1)), "flanker-caf", height = 3)
save_figure(autoplot(summarise_delta(fits$simon, seed = 1)), "simon-delta", height = 3)
