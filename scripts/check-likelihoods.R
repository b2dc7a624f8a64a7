# Are the likelihoods right? `exact` checks the solvers across their priors, and `pda` sets the
# simulated likelihoods against them. About 7 minutes on two cores.
source("scripts/common.R")

helpers <- test_helpers("helper-slow-*.R")
people <- lapply(split(ulrich_flanker, ulrich_flanker$subject), helpers$exact_rts)
window <- attr(ulrich_flanker, "rt_range")
lapse <- 0.001

top_drift <- function(p) {
  max(0, abs(p[intersect(names(p), c("v", "p", "v_c"))])) + 3 * helpers$slow_value(p, "s_v")
}

# By the tests' slow solvers, which share no method with the package and take seconds a draw.
slow_log_likelihood <- function(family, p, trials, fineness) {
  if (family == "dstp") {
    return(sum(helpers$slow_dstp_log_likelihood(p, trials, window)))
  }
  cells <- 2 * fineness * ceiling(max(20, p[["a"]] / 0.004, 40 * p[["a"]] * top_drift(p)))
  sum(unlist(lapply(split(trials, trials$congruency, drop = TRUE), function(cell) {
    path <- helpers$slow_mean_path(family, p, if (cell$congruency[1] == "congruent") 1 else -1)
    helpers$slow_log_density(p, path, cell$rt, cell$correct, window, lapse, cells)
  })))
}

# Half of the checked draws are random. The rest are those that a finer resolution lowers most,
# which are the likeliest to be too high.
check_model <- function(name, n = 1e5, n_refined = 1e4, n_checked = 6) {
  set.seed(1)
  family <- sub("_.*", "", name)
  if (family == "dstp") {
    model <- model_dstp(variant = sub(".*_", "", name))
    draws <- helpers$dstp_prior_draws(model, n, seed = 1)
    people <- lapply(seq_along(people), helpers$dstp_participant)
  } else {
    draws <- helpers$course_prior_draws(name, n)
    model <- helpers$course_model(family, draws[1, ], lapse)
  }
  person <- rep_len(seq_along(people), n)
  evaluate <- function(rows, refinement) {
    values <- lapply(split(rows, person[rows]), function(own) {
      log_likelihood(model, people[[person[own[1]]]], draws[own, ], lik_exact(refinement))
    })
    unsplit(values, person[rows])
  }
  time <- system.time(values <- evaluate(seq_len(n), 0))
  change <- values[seq_len(n_refined)] - evaluate(seq_len(n_refined), 2)
  # The slow solver's cost grows as the cube of the drift.
  affordable <- which(apply(draws[seq_len(n_refined), ], 1, top_drift) < 1.2)
  suspects <- affordable[order(-change[affordable])]
  checked <- c(suspects[seq_len(n_checked / 2)], sample(affordable, n_checked / 2))
  errors <- unlist(parallel::mclapply(checked, mc.preschedule = FALSE, function(i) {
    error <- function(fineness) {
      values[[i]] - slow_log_likelihood(family, draws[i, ], people[[person[i]]], fineness)
    }
    # The slow solver's steps can be too long for a brief pulse, so a dispute goes to a finer one.
    first <- error(1)
    if (first > 0.5 && family != "dstp") error(2) else first
  }))
  data.frame(
    model = name,
    not_finite = sum(!is.finite(values)),
    microseconds = 1e6 * cpu_seconds(time) / n,
    lowered_in_10000 = sum(change > 0.5),
    most_above_slow = max(errors)
  )
}

exact <- function() {
  rows <- list()
  for (name in c(helpers$course_prior_names, "dstp_simple", "dstp_full")) {
    rows[[name]] <- check_model(name)
    save_result(do.call(rbind, rows), "exact-accuracy")
  }
}

# At each subject's best posterior draw, over 20 seeds.
pda <- function() {
  fit <- fit_subjects(conflict_models(), ulrich_flanker, seed = 1, checkpoint = checkpoint)
  rows <- expand.grid(preset = c("default", "published"), model = names(fit$models))
  errors <- Map(
    function(preset, name) {
      model <- fit$models[[name]]
      vapply(seq_along(people), FUN.VALUE = c(bias = 0, sd = 0), function(subject) {
        draws <- as_draws_df(fit, subject, name)[1:500, ]
        exact <- log_likelihood(model, people[[subject]], draws)
        simulated <- vapply(1:20, FUN.VALUE = 0, function(seed) {
          best <- draws[which.max(exact), ]
          log_likelihood(model, people[[subject]], best, lik_pda(preset = preset), seed = seed)
        })
        c(abs(mean(simulated) - max(exact)), sd(simulated))
      })
    },
    as.character(rows$preset),
    as.character(rows$model)
  )
  medians <- t(vapply(errors, function(x) apply(x, 1, median), c(median_bias = 0, median_sd = 0)))
  save_result(cbind(rows[2:1], medians, row.names = NULL), "pda-accuracy")
}

run_parts(exact = exact, pda = pda)
