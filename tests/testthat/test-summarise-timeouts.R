test_that("observed shares have binomial errors, and their mean that over subjects", {
  trials <- rbind(timed_trials(1L), timed_trials(2L)[6:10, ])
  each <- summarise_timeouts(trials, average = FALSE)
  expect_equal(each$proportion, c(0.2, 0.4))
  expect_equal(each$proportion_se, sqrt(c(0.16 / 10, 0.24 / 5)))
  expect_equal(each$trials, c(10, 5))
  both <- summarise_timeouts(trials)
  expect_equal(c(both$proportion, both$proportion_se, both$subjects), c(0.3, 0.1, 2))
  expect_error(summarise_timeouts(ulrich_flanker), "no deadline")
})

test_that("the default cells tell stimuli and a few deadlines apart", {
  table <- summarise_timeouts(go_no_go_trials())
  expect_equal(as.character(table$stimulus), c("go", "stop"))
  expect_equal(table$proportion, c(0.2, 0.6))
  trials <- timed_trials()
  trials$.deadline <- rep(c(Inf, 1), each = 5)
  expect_equal(summarise_timeouts(trials)$proportion, c(0.4, 0))
  trials$.deadline <- 1 + 1:10 / 10
  expect_equal(summarise_timeouts(trials)$proportion, 0.2)
})

test_that("predicted shares and intervals are those of the diffusion's series", {
  # The chance of a passage through the bound that drift v heads for, within 0.5 s.
  reached <- function(v, a = 0.6, k = 1:50) {
    rate <- v^2 / 2 + (k * pi / (2 * a))^2 / 2
    later <- pi / (2 * a)^2 * exp(v * a) * sum(k * sin(k * pi / 2) * exp(-rate * 0.5) / rate)
    plogis(2 * v * a) - later
  }
  expected <- list(
    timeouts = 1 - 0.95 * (reached(1.5) + reached(-1.5)),
    go_no_go = 1 - 0.95 * c(reached(1.5), reached(-1.5))
  )
  nsim <- 400
  for (kind in names(expected)) {
    table <- summarise_timeouts(recorded_fit(kind), level = 0.8, nsim = nsim, seed = 1, threads = 1)
    table <- table[!is.na(table$model), ]
    share <- expected[[kind]]
    n <- 400 / length(share)
    sd <- sqrt(share * (1 - share) / n)
    expect_lt(max(abs(table$proportion - share) / sd), 4 / sqrt(nsim))
    # A 90% quantile has 1.71 times the error of a mean, and counts are whole.
    miss <- abs(table$proportion_upper - qbinom(0.9, n, share) / n)
    expect_true(all(miss < 4 * 1.71 * sd / sqrt(nsim) + 1 / n))
  }
})

test_that("every other summary states the share, in print and in its plot", {
  fit <- recorded_fit("timeouts")
  shares <- 100 * summarise_timeouts(fit, nsim = 5, seed = 1, threads = 1)$proportion
  expect_equal(shares[[1]], 100 * mean(is.na(fit$trials$rt)))
  words <- sprintf("%.1f%% observed; ddm predicts %.1f%%", shares[[1]], shares[[2]])
  delta <- function(...) summarise_delta(..., between = "stimulus")
  others <- list(
    summarise_cdf,
    summarise_quantiles,
    summarise_density,
    summarise_caf,
    summarise_eli
  )
  for (summarise in c(others, delta)) {
    table <- summarise(fit, nsim = 5, seed = 1, threads = 1)
    expect_match(format(table, width = 120), words, fixed = TRUE, all = FALSE)
    expect_match(drawn_text(autoplot(table)), words, fixed = TRUE, all = FALSE)
  }
  fit$jobs$result[[1]]$problems <- 4 # poor mixing, which puts the draws in doubt
  expect_match(tbl_sum(summarise_caf(fit, nsim = 2, threads = 1)), "unreliable", all = FALSE)
  text <- drawn_text(autoplot(summarise_cdf(go_no_go_trials())))
  expect_match(text, "Withheld on stop, overall: 60.0% observed", all = FALSE)
  expect_length(tbl_sum(summarise_caf(ulrich_flanker)), 1)
})

test_that("the plot draws the table", {
  table <- summarise_timeouts(recorded_fit("go_no_go"), average = FALSE, nsim = 5, threads = 1)
  points <- layers_of(autoplot(table), "GeomPoint")
  expect_equal(c(points[[2]]$y, points[[1]]$y), table$proportion)
  expect_equal(is.na(table$proportion_se), !is.na(table$model))
  expect_true("Proportion of trials withheld" %in% drawn_text(autoplot(table)))
})
