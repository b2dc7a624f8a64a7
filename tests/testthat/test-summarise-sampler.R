test_that("the prior is the truncated normal, and the posterior keeps its mass at a limit", {
  even <- ppoints(2000)
  draws <- cbind(a = qnorm(even, 0.06, 0.005), ter = qexp(even, 20), v = even)
  table <- summarise_prior(fit_with_draws(simple_ddm(), flanker_subjects(1), function(...) draws))
  a <- subset(table, parameter == "a")
  expect_equal(a$prior, dnorm(a$value, 0.2, 0.2) / pnorm(1))
  smoothed <- dnorm(a$value, 0.06, sqrt(0.005^2 + bw.nrd0(draws[, "a"])^2))
  expect_lt(max(abs(a$posterior - smoothed)), 0.005 * max(smoothed))
  ter <- subset(table, parameter == "ter")
  heights <- (ter$posterior[-1] + ter$posterior[-nrow(ter)]) / 2
  expect_equal(sum(diff(ter$value) * heights), 1, tolerance = 0.005)
  expect_true("ter (s)" %in% drawn_text(autoplot(table)))
})

test_that("a truncated population shows the priors of its locations and scales", {
  table <- summarise_prior(sampled_fit("truncated"))
  scale <- subset(table, parameter == "scale(ter)" & group == "old" & value > 0)
  expect_equal(scale$prior, dexp(scale$value, 1 / 0.3))
  expect_true("posterior old" %in% drawn_text(autoplot(table)))
})

test_that("chains match the posterior package's layout", {
  fit <- sampled_fit()
  draws <- suppressWarnings(as_draws_df(fit, subject = 2))
  table <- subset(summarise_chains(fit, subject = 2), parameter == "ter")
  expect_equal(table$value[order(table$chain, table$iteration)], draws$ter)
  expect_true("Iteration" %in% drawn_text(autoplot(table)))
})

test_that("the ladder runs from the prior to the posterior", {
  table <- summarise_ladder(sampled_fit())
  own <- table[table$subject == 2, ]
  expect_equal(range(own$beta), c(0, 1))
  expect_gt(cor(own$beta, own$log_likelihood, method = "spearman"), 0.95)
  expect_equal(is.na(own$swaps), own$beta == 1)
  expect_true("Swaps accepted" %in% drawn_text(autoplot(table)))
  expect_error(summarise_ladder(sampled_fit("hierarchical")), "no ladder")
})
