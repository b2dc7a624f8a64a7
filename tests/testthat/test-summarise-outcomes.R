test_that("a timeout is neither an error nor a don't-know, and shares are of all trials", {
  trials <- timed_trials()
  table <- summarise_quantiles(trials, probs = 0.5)
  expect_equal(as.character(table$outcome), c("correct", "error", "don't know", "timeout"))
  expect_equal(table$proportion, c(0.5, 0.2, 0.1, 0.2))
  expect_equal(table$rt, c(0.5, 0.5, 0.8, NA))
  expect_equal(summarise_cdf(trials, probs = 1)$proportion, c(0.5, 0.2, 0.1))
  density <- summarise_density(trials, bandwidth = 0.02)
  areas <- tapply(density$density, density$outcome, sum) * diff(density$rt[1:2])
  expect_equal(as.vector(areas), c(0.5, 0.2, 0.1), tolerance = 0.003)
  caf <- summarise_caf(trials, bins = 2)
  expect_equal(c(caf$accuracy, caf$dont_know), c(3, 2, 0, 1) / 4)
  eli <- summarise_eli(trials)
  expect_equal(c(eli$eli, eli$eli_dont_know), c((4 + 1) / 10, 0))
  expect_false("dont_know" %in% names(summarise_caf(trials[-8, ])))
})

test_that("withholding is correct or an error, and has no RT", {
  trials <- go_no_go_trials()
  table <- summarise_quantiles(trials, probs = 0.5)
  expect_equal(as.character(table$stimulus), c("go", "go", "stop", "stop"))
  expect_equal(as.character(table$outcome), rep(c("correct", "error"), 2))
  expect_equal(table$proportion, c(0.8, 0.2, 0.6, 0.4))
  expect_equal(table$rt, c(0.45, NA, NA, 0.325))
  pooled <- summarise_quantiles(trials, by = character(), probs = 0.5)
  expect_equal(pooled$proportion, c(0.7, 0.3))
  expect_equal(summarise_cdf(trials, probs = 1)$proportion, c(0.8, 0, 0, 0.4))
  caf <- summarise_caf(trials, bins = 3)
  expect_equal(caf$bin, c(1:3, NA))
  expect_equal(caf$rt, c(0.25, 0.425, 0.55, NA))
  expect_equal(caf$accuracy, c(0.5, 0.5, 1, 0.75))
  expect_equal(summarise_eli(trials)$eli, (4 + 2) / 8)
})

test_that("choices with no right answer are labelled by their responses", {
  trials <- choice_trials()
  table <- summarise_quantiles(trials, probs = 0.5)
  expect_equal(as.character(table$outcome), c("now", "later", "timeout"))
  expect_equal(table$proportion, c(0.6, 0.2, 0.2))
  expect_equal(table$rt, c(0.45, 0.65, NA))
  caf <- summarise_caf(trials, bins = 2, by = "offer")
  expect_equal(caf$proportion, rep(c(1, 0.5, 0, 0.5), 2))
  expect_equal(caf$rt[1:4], c(0.35, 0.55, 0.35, 0.55))
  delta <- summarise_delta(trials, probs = 0.5, between = "offer")
  expect_equal(as.character(delta$outcome), c("now", "later"))
  expect_equal(delta$delta, c(0.1, 0.3))
  expect_error(summarise_eli(trials), "no right answer")
})

test_that("a response may have the name of another category, and there may be many", {
  labels <- c("timeout", letters[1:7])
  choices <- data.frame(
    subject = rep(1:2, each = 9),
    rt = c(3:10 / 10, NA),
    response = c(labels, NA)
  )
  choices$response <- factor(choices$response, labels)
  trials <- new_trials(cbind(choices, .deadline = 2))
  table <- summarise_quantiles(trials, probs = 0.5)
  expect_equal(table$proportion, rep(1 / 9, 9))
  expect_equal(table$rt, c(3:10 / 10, NA))
  expect_match(drawn_text(autoplot(summarise_cdf(trials, average = FALSE))), "2 g", all = FALSE)
})

test_that("the shares of the outcomes add up to 1, and those with an RT to the CDF's end", {
  withr::local_seed(1)
  for (i in 1:5) {
    trials <- tied_trials(40 * i)
    trials$.deadline <- sample(c(0.35, 0.45, Inf), nrow(trials), TRUE)
    trials[trials$rt > trials$.deadline, c("rt", "correct")] <- NA
    total <- function(table) rowsum(table$proportion, paste(table$subject, table$congruency))
    shares <- summarise_quantiles(trials, probs = 1, average = FALSE)
    cdf <- summarise_cdf(trials, probs = 1, average = FALSE)
    timeouts <- summarise_timeouts(trials, by = "congruency", average = FALSE)
    expect_equal(c(total(shares)), rep(1, 4))
    expect_equal(total(cdf), 1 - total(timeouts))
  }
})

test_that("predictions are sorted as the data are, from a fit or from its table", {
  for (kind in c("timeouts", "go_no_go", "choice")) {
    fit <- recorded_fit(kind)
    predicted <- simulate(fit, 5, seed = 1, threads = 1)
    key <- if (kind == "choice") predicted$response else factor(predicted$correct, c(TRUE, FALSE))
    counts <- as.vector(table(key, useNA = "ifany"))
    table <- summarise_quantiles(fit, character(), 0.5, nsim = 5, seed = 1, threads = 1)
    expect_equal(table$proportion[!is.na(table$model)], counts / nrow(predicted))
    for (summarise in list(summarise_cdf, summarise_quantiles, summarise_caf, summarise_timeouts)) {
      table <- summarise(fit, nsim = 5, seed = 1, threads = 1)
      own <- summarise(predicted)
      expect_equal(table[!is.na(table$model), names(own)], own, ignore_attr = "settings")
    }
  }
})

test_that("no plot of a free choice speaks of correct responses or errors", {
  fit <- recorded_fit("choice")
  paths <- simulate_paths(fit, n = 20, subject = 1, seed = 1)
  ended <- paths[abs(paths$evidence) == paths$bound, ]
  expect_equal(as.character(ended$response), ifelse(ended$evidence > 0, "now", "later"))
  tables <- lapply(
    list(summarise_cdf, summarise_quantiles, summarise_density, summarise_caf),
    function(summarise) summarise(fit, nsim = 3, seed = 1, threads = 1)
  )
  for (table in c(tables, list(paths, summarise_drift(fit, nsim = 2)))) {
    text <- drawn_text(autoplot(table))
    expect_match(text, "now", all = FALSE)
    expect_false(any(grepl("correct|error|accuracy", c(text, names(table)))))
  }
})

test_that("don't-know responses are counted apart from timeouts, with or without a right answer", {
  model <- model_mtr(fixed = c(A = 1, B = 1, sv = 1, ter = 0.2))
  choices <- data.frame(
    rt = c(0.5, 0.6, 0.7, 0.8, NA),
    response = c("left", "right", "left", "pass", NA)
  )
  for (data in list(
    choices,
    cbind(choices, stimulus = c("left", "right", "right", "left", "left"))
  )) {
    trials <- quiet_trials(data, dont_know = "pass", deadline = 1)
    free <- names(bind_design(model, trials)$priors)
    fit <- fit_with_draws(model, trials, function(...) {
      stats::setNames(rep(0.5, length(free)), free)
    })
    expect_equal(summarise_dont_know(fit)$proportion, 0.2)
    table <- summarise_quantiles(fit, probs = 0.5, nsim = 20, seed = 1, threads = 1)
    expect_equal(levels(table$outcome)[3:4], c("don't know", "timeout"))
    expect_equal(table$proportion[1:4], c(0.4, 0.2, 0.2, 0.2))
    expect_equal(sum(table$proportion[5:8]), 1)
  }
})

test_that("a density does not show the ticks of a coarse clock", {
  ticks <- 5:15 / 10
  trials <- quiet_trials(data.frame(rt = rep(ticks, 5000), correct = TRUE), resolution = 0.1)
  table <- subset(summarise_density(trials), outcome == "correct" & abs(rt - 1) < 0.25)
  expect_lt(max(abs(table$density * 1.1 - 1)), 0.006)
})
