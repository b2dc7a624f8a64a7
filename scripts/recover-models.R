# Can the evidence tell models apart, and does it know how sure it is? About 50 CPU minutes.
source("scripts/common.R")

# Evans and Servant's model recovery: 30 simulated people per model with 200 trials a condition, all
# at the group means that fit-hierarchies.R saved.
group_means <- function() {
  means <- read.csv("vignettes/results/hierarchical-means.csv")
  models <- conflict_models()
  truth <- lapply(models, function(x) {
    own <- means[means$model == x$name, ]
    setNames(own$mean, own$parameter)
  })
  confusion <- recover_models(
    models,
    truth,
    n = 200,
    subjects = 30,
    rt_range = c(0.15, 1.5),
    seed = 1,
    checkpoint = checkpoint
  )
  save_result(confusion, "model-recovery")
  save_result(attr(confusion, "evidence"), "model-recovery-evidence")
}

# With models and parameters drawn from their priors, a model that gets a posterior probability of p
# made the data p of the time. Few trials leave the most doubt to check.
from_priors <- function() {
  ddm <- function(...) model_ddm(..., variant = "simple")
  studies <- list(
    conflict = list(conflict_models(variant = "simple"), subjects = 30),
    effects = list(
      list(none = ddm(), v = ddm(v ~ congruency), a = ddm(a ~ congruency)),
      subjects = 60
    )
  )
  tables <- lapply(studies, function(study) {
    settings <- list(n = 20, rt_range = c(0.15, 3), seed = 1, checkpoint = checkpoint)
    evidence <- attr(do.call(recover_models, c(study, settings)), "evidence")
    data_set <- paste(evidence$generating, evidence$subject)
    data.frame(
      data_set,
      probability = ave(evidence$log_evidence, data_set, FUN = function(x) {
        proportions(exp(x - max(x)))
      }),
      true = evidence$model == evidence$generating,
      reliable = evidence$reliable
    )
  })
  rows <- lapply(names(tables), function(name) {
    table <- tables[[name]]
    bins <- split(table, cut(table$probability, c(0, 0.1, 0.3, 0.5, 0.9, 1), include.lowest = TRUE))
    do.call(rbind, Map(calibration_bin, name, names(bins), bins))
  })
  save_result(do.call(rbind, rows), "evidence-calibration")
}

# Of the models of one data set at most one is true, so their count is a single Bernoulli trial.
calibration_bin <- function(study, probability, bin) {
  each <- tapply(bin$probability, bin$data_set, sum)
  data.frame(
    study,
    probability,
    fits = nrow(bin),
    reliable = sum(bin$reliable),
    true = sum(bin$true),
    expected = sum(each),
    sd = sqrt(sum(each * (1 - each)))
  )
}

run_parts(group_means = group_means, from_priors = from_priors)
