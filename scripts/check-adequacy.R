# Do the default priors cover real tasks, and how often do the adequacy checks cry wolf? About seven
# minutes on one core.
source("scripts/common.R")

conditions <- data.frame(congruency = c("congruent", "incongruent"))
sampler <- sampler_tempered(se = 0.3, ess = 200, rounds = 2)

# The free parameters of `model` for a task whose decisions take `pace` times as long as in a
# flanker task. Scaling time changes no choice probability.
task_values <- function(model, pace = 1, ter = 0.3) {
  evidence <- c(a = 0.06, s_z = 0.02, zeta = 0.02, a_ss = 0.08)
  drifts <- c(
    v = 0.3,
    s_v = 0.1,
    p = 0.4,
    v_c = 0.3,
    v_ta = 0.1,
    v_fl = 0.15,
    v_ss = 0.45,
    v_p2 = 1.2
  )
  values <- c(
    evidence * sqrt(pace),
    drifts / sqrt(pace),
    c(tau = 0.05, A = 0.4, B = 0.45) * pace,
    c(ter = 1, s_ter = 0.35) * ter,
    c(sd_0 = 2, sd_r = 30 / pace, alpha = 2, "v[match]" = 3, "v[mismatch]" = 1, qD = 1.5)
  )
  parameters <- model_parameters(model, conditions)
  values[parameters$parameter[parameters$free]]
}

quiet_fit <- function(model, trials) {
  suppressMessages(fit_subjects(
    model,
    trials,
    sampler = sampler,
    seed = 1,
    checkpoint = checkpoint
  ))
}

cheap_models <- function(...) {
  list(
    model_ddm(variant = "simple", ...),
    model_ddm(...),
    model_ssp(variant = "simple", ...),
    model_dmc(variant = "simple", ...),
    model_lba(...),
    model_mtr(...)
  )
}

# The estimate that lies most posterior SDs from the truth, on 400 trials.
priors <- function() {
  tasks <- list(saccade = c(0.3, 0.09), slow = c(18, 1.5), slowest = c(36, 3))
  rows <- list()
  for (model in c(cheap_models(), list(model_dstp(variant = "simple")))) {
    for (task in tasks) {
      truth <- task_values(model, task[[1]], task[[2]])
      trials <- simulate_trials(model, truth, 200, conditions, seed = 1, max_time = 300)
      estimates <- tidy(quiet_fit(model, trials))
      z <- with(estimates[match(names(truth), estimates$parameter), ], (mean - truth) / sd)
      rows[[length(rows) + 1]] <- data.frame(
        model = model$name,
        mean_rt = mean(trials$rt),
        ter = task[[2]],
        ter_z = z[["ter"]],
        worst = names(which.max(abs(z))),
        worst_z = z[[which.max(abs(z))]],
        reliable = all(estimates$reliable)
      )
    }
  }
  save_result(do.call(rbind, rows), "prior-coverage")
}

# Each model is fitted to its own data, with true values near a flanker task's or from the prior.
alarms <- function() {
  people <- 20
  study <- list(conditions = conditions, subjects = people)
  kinds <- c("limit", "pull", "degenerate", "lapses", "outcomes", "times", "unchecked")
  rows <- list()
  set.seed(1)
  for (model in cheap_models()) {
    usual <- task_values(model)
    truths <- list(
      usual = t(replicate(people, usual * exp(rnorm(length(usual), 0, 0.2)))),
      prior = tiderace:::true_parameters(model, NULL, study, seed = 1)
    )
    for (source in names(truths)) {
      sizes <- rep_len(c(50, 150, 500), people)
      all <- simulate_trials(
        model,
        truths[[source]],
        max(sizes),
        conditions,
        2,
        rt_range = c(0, 20)
      )
      fit <- quiet_fit(model, all[rep_len(seq_len(max(sizes)), nrow(all)) <= sizes[all$subject], ])
      findings <- unique(tiderace:::adequacy_findings(fit)[c("subject", "kind")])
      rows[[length(rows) + 1]] <- data.frame(
        model = model$name,
        truth = source,
        fits = people,
        flagged = sum(!diagnostics(fit)$adequate %in% TRUE),
        as.list(table(factor(findings$kind, kinds)))
      )
    }
  }
  save_result(do.call(rbind, rows), "false-alarms")
}

run_parts(priors = priors, alarms = alarms)
