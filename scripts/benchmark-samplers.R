# Times whole fits with the default settings, on one thread. Its rows are kept by job, version and
# TIDERACE_SEED, so running it with R_LIBS set to a library that holds tiderace 0.1.0 gives the
# other side. The parts are named at the bottom; without `limits`, they take 0.1.0 half an hour.
source("scripts/common.R")
source("scripts/mtr-tables.R")

seed <- as.integer(Sys.getenv("TIDERACE_SEED", "1"))

record <- function(job, work) {
  time <- system.time(fit <- work())
  evidence <- log_evidence(fit)
  row <- data.frame(
    job,
    version = format(utils::packageVersion("tiderace")),
    seed,
    cpu_seconds = cpu_seconds(time),
    fits = nrow(evidence),
    reliable = sum(evidence$reliable),
    log_evidence = sum(evidence$log_evidence),
    mean_se = mean(evidence$se)
  )
  file <- "vignettes/results/benchmark-samplers.csv"
  rows <- rbind(row, if (file.exists(file)) utils::read.csv(file))
  rows <- rows[!duplicated(rows[c("job", "version", "seed")]), ]
  save_result(rows[order(rows$job, rows$version, rows$seed), ], "benchmark-samplers")
}

separately <- function(job, model, trials) {
  record(job, function() fit_subjects(model, trials, seed = seed, threads = 1))
}

flanker <- function() {
  for (model in conflict_models()) {
    separately(paste("flanker,", model$name), model, ulrich_flanker)
  }
}

hierarchy <- function(model) {
  record(paste("hierarchy,", model$name), function() {
    fit_hierarchical(model, ulrich_flanker, seed = seed, threads = 1)
  })
}

# A simple DDM with a drift for each item, and 40 trials of each.
item_model <- model_ddm(v ~ item, variant = "simple")

item_trials <- function(parameters, subjects = 1) {
  set.seed(1)
  design <- data.frame(item = sprintf("i%03d", seq_len(parameters - 2)))
  drifts <- setNames(seq(0.1, 0.4, length.out = nrow(design)), sprintf("v[%s]", design$item))
  people <- jittered(c(a = 0.06, ter = 0.3, drifts), subjects, if (subjects > 1) 0.15 else 0)
  simulate_trials(item_model, people, 40, design, seed = 1)
}

items <- function(parameters) {
  separately(sprintf("%3d parameters", parameters), item_model, item_trials(parameters))
}

limits <- function() {
  items(100)
  record("hierarchy, 60 parameters, 6 people", function() {
    fit_hierarchical(item_model, item_trials(60, 6), seed = seed, threads = 1)
  })
}

run_parts(
  flanker = flanker,
  parameters = function() lapply(c(7, 22, 52), items),
  limits = limits,
  mtr = function() separately("MTR, Table S3", models$S3, table_trials("S3")),
  dmc = function() hierarchy(model_dmc()),
  dstp = function() hierarchy(model_dstp())
)
