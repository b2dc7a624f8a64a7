evidence_table <- function(values, ...) {
  data.frame(subject = c(row(values)), model = letters[col(values)], log_evidence = c(values), ...)
}

decisive <- function(winners, models) 500 * outer(winners, seq_len(models), `==`) - 1e4

test_that("decisive evidence gives the exact beta-binomial answer", {
  table <- compare_group(evidence_table(decisive(rep(1:2, c(9, 3)), 2), se = 0.1))
  exceedance <- pbeta(0.5, 10, 4, lower.tail = FALSE)
  risk <- 0.5^12 / (0.5^12 + beta(10, 4))
  expect_equal(table$frequency, c(10, 4) / 14)
  expect_equal(table$exceedance, c(exceedance, 1 - exceedance))
  expect_equal(table$omnibus_risk, rep(risk, 2))
  expect_equal(table$protected_exceedance[[1]], (1 - risk) * exceedance + risk / 2)
  expect_equal(table$lower[[1]], qbeta(0.025, 10, 4))
  expect_equal(table$log_bf, c(0, -3000))
  expect_equal(table$se, c(0, 0.1 * sqrt(24)))
})

test_that("three models have the exceedance of competing gammas", {
  # P(Gamma(2) > two exponentials) = 1 - 2 / 4 + 1 / 9.
  expect_equal(compare_group(evidence_table(decisive(1, 3)))$exceedance, c(22, 7, 7) / 36)
  many <- compare_group(evidence_table(decisive(rep(1:2, c(5050, 4950)), 3)))
  expect_equal(many$exceedance[[1]], pbeta(0.5, 5051, 4951, lower.tail = FALSE))
})

test_that("graded evidence reaches the optimum of the variational bound", {
  withr::local_seed(1)
  values <- matrix(rnorm(20, c(1, 0), 2), 10, byrow = TRUE)
  bound <- function(logit) {
    share <- cbind(plogis(logit), plogis(-logit))
    sum(share * (values - log(share))) + lbeta(1 + sum(share[, 1]), 1 + sum(share[, 2]))
  }
  control <- list(fnscale = -1, reltol = 1e-15, maxit = 1000)
  best <- optim(numeric(10), bound, method = "BFGS", control = control)
  table <- compare_group(evidence_table(values))
  expect_equal(table$frequency[[1]], (1 + sum(plogis(best$par))) / 12, tolerance = 1e-5)
  null <- sum(log(rowMeans(exp(values))))
  expect_equal(table$omnibus_risk[[1]], plogis(null - best$value), tolerance = 1e-5)
})

test_that("one outlier decides the sum but not the frequencies", {
  values <- cbind(c(rep(5, 11), -200), 0)
  table <- compare_group(evidence_table(values))
  expect_equal(table$log_bf, c(-145, 0))
  expect_gt(table$protected_exceedance[[1]], 0.95)
})

test_that("a fit and its table agree, and gaps are reported", {
  fit <- conflict_fit()
  expect_identical(compare_group(fit), compare_group(log_evidence(fit)))
  expect_true("Protected exceedance probability" %in% drawn_text(autoplot(compare_group(fit))))
  fit$jobs$result[[4]] <- list(error = "broke")
  expect_warning(table <- compare_group(fit), "subject \"2\"")
  expect_equal(table$reliable, c(FALSE, FALSE))
  expect_error(compare_group(sampled_fit()), "two models")
  expect_error(compare_group(sampled_fit("hierarchical")), "whole group")
  expect_error(compare_group(evidence_table(decisive(1:2, 2))[c(1, 1:4), ]), "several rows")
  expect_error(compare_group(ulrich_flanker), "log_evidence")
})

test_that("errors that subjects share can take away an exceedance", {
  values <- cbind(rep(2, 40), 0)
  random <- compare_group(evidence_table(values, se = 0.5))
  shared <- compare_group(evidence_table(values, se = 0.5, se_systematic = 0.5))
  expect_equal(random$strength, c(NA, "decisive"))
  expect_equal(shared$strength, c(NA, "inconclusive"))
  expect_gt(random$protected_lower[[1]], 0.99)
  # Two standard errors on each side make the models equal.
  expect_equal(shared$protected_lower[[1]], 0.5)
  unknown <- compare_group(evidence_table(values))
  expect_true(all(is.na(unknown[c("se", "strength", "protected_lower")][2, ])))
  expect_error(compare_group(evidence_table(values, se = 1, se_systematic = 2)), "a part")
  expect_error(compare_group(evidence_table(values, se = -1)), "negative")
})
