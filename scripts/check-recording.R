# Are timeouts, go/no-go, clocks and cuts scored rightly? About 10 CPU minutes.
source("scripts/common.R")

# The log-likelihood of 1,000 trials less that from integrals of rtdists or of the slow solvers.
accuracy <- function() {
  helpers <- test_helpers("helper-[os]*.R")
  errors <- t(vapply(helpers$outcome_cases(), FUN.VALUE = numeric(8), function(case) {
    helpers$outcome_errors(case$model, case$p, case$oracle(case$p), case$deadline)
  }))
  save_result(data.frame(model = rownames(errors), errors), "recording-accuracy")
}

ddm <- model_ddm(variant = "simple")

# 100 people with 400 trials each, as plain data that say nothing of how they were made.
study <- function(seed, omit = 0, stimuli = NULL) {
  set.seed(seed)
  truth <- cbind(a = runif(100, 0.04, 0.09), ter = runif(100, 0.2, 0.4), v = runif(100, 0.1, 0.4))
  design <- data.frame(block = c("speed", "accuracy"))
  if (!is.null(stimuli)) {
    truth <- cbind(truth, z = runif(100, 0.4, 0.65))
    design$stimulus <- stimuli
  }
  data <- as.data.frame(as.list(simulate_trials(ddm, truth, 200, design, seed = seed)))
  data$rt[runif(nrow(data)) < omit] <- NA
  list(data = data, truth = if (omit > 0) cbind(truth, omit) else truth)
}

# Each person's deadline leaves them `share` of timeouts, as other trials of theirs show.
with_deadlines <- function(x, share) {
  more <- simulate_trials(ddm, x$truth, 1000, seed = 1)
  limits <- vapply(split(more$rt, more$subject), quantile, share, probs = 1 - share)
  block <- if (length(share) > 1) match(x$data$block, c("speed", "accuracy")) else 1
  x$data$limit <- matrix(limits, length(share))[cbind(block, x$data$subject)]
  x$data$rt[x$data$rt > x$data$limit] <- NA
  c(x, list(import = list(deadline = "limit")))
}

edited <- function(x, edit, ...) list(data = edit(x$data), truth = x$truth, import = list(...))

scenarios <- list(
  "clean" = function() study(1),
  "clean, and declared so" = function() edited(study(1), identity, rt_range = c(0, Inf)),
  "5% timeouts" = function() with_deadlines(study(2), 0.05),
  "15% timeouts" = function() with_deadlines(study(3), 0.15),
  "30% timeouts" = function() with_deadlines(study(4), 0.3),
  "deadlines by person and condition" = function() with_deadlines(study(5), c(0.25, 0.03)),
  "4% inattention" = function() edited(study(6, omit = 0.04), identity, deadline = 3),
  "go/no-go" = function() {
    presses <- function(data) {
      data$rt[data$response != "go" | data$rt > 1.5] <- NA
      data[c("subject", "rt", "stimulus")]
    }
    edited(study(7, stimuli = c("go", "stop")), presses, deadline = 1.5, no_go = "stop")
  },
  "60 Hz clock" = function() {
    edited(study(8), function(data) replace(data, "rt", round(round(60 * data$rt) / 60, 3)))
  },
  "2.5 SD trim" = function() {
    edited(study(9), function(data) data[abs(ave(data$rt, data$subject, FUN = scale)) < 2.5, ])
  }
)

# Each person is a data set of their own, so that no one's cut is found through the others.
coverage <- function() {
  rows <- list()
  for (name in names(scenarios)) {
    x <- scenarios[[name]]()
    estimates <- do.call(
      rbind,
      parallel::mclapply(split(x$data, x$data$subject), function(data) {
        suppressMessages({
          trials <- do.call(as_trials, c(list(data), x$import))
          tidy(fit_subjects(ddm, trials, seed = 1, checkpoint = checkpoint))
        })
      })
    )
    estimates <- estimates[estimates$parameter %in% colnames(x$truth), ]
    truth <- x$truth[cbind(estimates$subject, match(estimates$parameter, colnames(x$truth)))]
    covered <- estimates$lower <= truth & truth <= estimates$upper
    rows[[name]] <- data.frame(
      data = name,
      coverage = mean(covered),
      worst_parameter = min(tapply(covered, estimates$parameter, mean)),
      t(tapply(estimates$upper - estimates$lower, estimates$parameter, mean)[c("a", "ter", "v")]),
      reliable = mean(estimates$reliable)
    )
    save_result(do.call(rbind, rows), "recording-coverage")
  }
}

run_parts(accuracy = accuracy, coverage = coverage)
