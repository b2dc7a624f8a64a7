test_that("a contrast may be against a number, or weighted", {
  fit <- sampled_fit()
  draws <- suppressWarnings(as.data.frame(as_draws_df(fit, subject = 1)))
  cells <- c("v[congruent]", "v[incongruent]")
  number <- posterior_contrast(fit, "ter", 0.3)[1, ]
  expect_equal(number$mean, mean(draws$ter) - 0.3)
  expect_equal(number$p, min(mean(draws$ter < 0.3), mean(draws$ter > 0.3)))
  weighted <- posterior_contrast(fit, cells, weights = c(1, -2))
  expect_equal(weighted$mean[[1]], mean(draws[[cells[[1]]]] - 2 * draws[[cells[[2]]]]))
  expect_identical(weighted$contrast[[1]], "v[congruent] - 2 v[incongruent]")
  expect_identical(posterior_contrast(fit, weights = setNames(c(1, -2), cells)), weighted)
  expect_identical(
    posterior_contrast(fit, cells, weights = setNames(c(-2, 1), rev(cells))),
    weighted
  )
  expect_error(posterior_contrast(fit, cells, weights = 1), "2 finite numbers")
  expect_error(posterior_contrast(fit, "ter", c(1, 2)), "one number")
  expect_error(posterior_contrast(fit, "ter"), "second")
  expect_error(posterior_contrast(fit, "tre", 0), "Unknown parameter")
})

test_that("a contrast's plot has each subject and population once", {
  fit <- sampled_fit("hierarchical")
  table <- posterior_contrast(fit, "v[congruent]", "v[incongruent]")
  expect_setequal(ggplot2::layer_data(autoplot(table), 3)$x, table$mean)
  expect_equal(nrow(posterior_contrast(fit, "sd(a)", 0)), 2)
  expect_error(posterior_contrast(fit, "tre", 0), "Unknown parameter")
  groups <- posterior_contrast(fit, "a", groups = c("old", "young"))
  expect_equal(ggplot2::layer_data(autoplot(groups), 3)$x, groups$mean)
})
