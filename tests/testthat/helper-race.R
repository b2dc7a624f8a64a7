# Race models in which every accumulator has its own parameters and there are no lapses. A race is
# a list of vectors with one element per accumulator: A, B, v, sv and, for the MTR, qD.
race_labels <- function(race) letters[seq_along(race$v)]

race_model <- function(race) {
  formulas <- lapply(names(race), function(name) stats::reformulate("accumulator", name))
  values <- race_values(race)
  maker <- if (is.null(race$qD)) model_lba else model_mtr
  do.call(maker, c(formulas, list(fixed = c(values, lapse = 0), responses = race_labels(race))))
}

race_values <- function(race) {
  size <- length(race$v)
  values <- unlist(lapply(race, rep_len, size))
  stats::setNames(values, sprintf("%s[%s]", rep(names(race), each = size), race_labels(race)))
}

# Response size + 1 is "don't know".
race_log_density <- function(race, rt, response, ter = 0, rt_range = c(0, Inf), refinement = 0) {
  labels <- race_labels(race)
  dont_know <- if (!is.null(race$qD)) "unsure"
  data <- data.frame(
    subject = 1L,
    rt = rt,
    correct = ifelse(response > length(labels), NA, response == 1),
    stimulus = factor("a", labels),
    response = factor(c(labels, dont_know)[response], c(labels, dont_know))
  )
  log_likelihood(
    race_model(race),
    new_trials(data, rt_range, dont_know, resolution = 0, extreme = rt),
    c(ter = ter),
    lik_exact(refinement = refinement),
    pointwise = TRUE,
    threads = 1
  )
}

simulate_race <- function(race, n, seed = 1, ...) {
  design <- data.frame(stimulus = factor("a", race_labels(race)))
  simulate_trials(race_model(race), c(ter = 0), n, design, seed = seed, threads = 1, ...)
}

random_race <- function(size, dont_know = FALSE) {
  race <- list(
    A = stats::runif(size, 0.1, 2),
    B = stats::runif(size, 0.3, 2),
    v = stats::runif(size, -1, 4),
    sv = stats::runif(size, 0.5, 1.5)
  )
  c(race, if (dont_know) list(qD = stats::runif(size, -2, 3)))
}

on_each_instruction_set <- function(check) {
  for (set in instruction_set(all = TRUE)) {
    withr::with_options(list(tiderace.instruction_set = set), check())
  }
}

# Relative error of a density, or of its log once that is beyond 1.
expect_log_close <- function(actual, expected, tolerance) {
  testthat::expect_lt(max(abs(actual - expected) / pmax(1, abs(expected))), tolerance)
}
