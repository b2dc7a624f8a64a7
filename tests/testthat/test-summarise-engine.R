all_summaries <- list(
  summarise_cdf,
  summarise_quantiles,
  summarise_density,
  summarise_caf,
  summarise_delta,
  summarise_eli
)

test_that("no summary depends on the order of the rows", {
  withr::local_seed(1)
  trials <- tied_trials()
  for (summarise in all_summaries) {
    expect_identical(summarise(trials[sample(nrow(trials)), ]), summarise(trials))
  }
})

test_that("a fit's rows are the mean and interval of the summary of each repetition", {
  fit <- conflict_fit()
  predicted <- simulate(fit, 20, seed = 1, model = "dmc", threads = 1)
  each <- vapply(
    1:20,
    function(draw) {
      one <- predicted[predicted$.draw == draw, c("subject", "rt", "congruency", "correct")]
      summarise_caf(one, bins = 3)$accuracy
    },
    numeric(6)
  )
  table <- summarise_caf(fit, bins = 3, level = 0.8, nsim = 20, seed = 1, threads = 2)
  rows <- table[table$model %in% "dmc", ]
  expect_equal(rows$accuracy, rowMeans(each))
  expect_equal(rows$accuracy_lower, apply(each, 1, quantile, 0.1, names = FALSE))
  expect_equal(rows$accuracy_upper, apply(each, 1, quantile, 0.9, names = FALSE))
  expect_equal(table$accuracy[is.na(table$model)], summarise_caf(fit$trials, bins = 3)$accuracy)
  expect_equal(summarise_caf(predicted, bins = 3, level = 0.8)$accuracy_upper, rows$accuracy_upper)
})

test_that("a factor that varies between subjects gives each subject only their own cells", {
  trials <- flanker_subjects(1:3)
  trials$counts <- ifelse(trials$subject == 1, "{a}", "b")
  fit <- conflict_fit(trials = trials)
  each <- summarise_eli(fit, by = "counts", nsim = 5, seed = 1, threads = 1)
  expect_equal(nrow(each), 3 * 3)
  expect_equal(each$counts == "{a}", each$subject == 1)
  group <- summarise_eli(trials, by = "counts", average = TRUE)
  expect_equal(group$eli[group$counts == "b"], mean(each$eli[is.na(each$model)][2:3]))
  expect_equal(is.na(group$eli_se), group$counts == "{a}")
})

test_that("unreliable and failed runs are carried into the table", {
  fit <- conflict_fit()
  fit$jobs$result[[1]]$problems <- problem_bits[["poor_mixing"]]
  fit$jobs$result[[4]] <- list(error = "broke")
  each <- summarise_eli(fit, nsim = 2, threads = 1)
  expect_equal(each$subject[!each$reliable], 1)
  expect_equal(each$subject[each$model %in% "dmc"], c(1, 3))
  group <- summarise_eli(fit, average = TRUE, nsim = 2, threads = 1)
  expect_equal(group$reliable, c(TRUE, FALSE, FALSE))
})

test_that("bad requests are explained", {
  expect_error(summarise_caf(1), "trials or a fit")
  expect_error(summarise_caf(ulrich_flanker[0, ]), "no rows")
  expect_error(summarise_caf(ulrich_flanker, by = "blok"), "blok")
  expect_error(summarise_caf(ulrich_flanker, by = "subject"), "average = FALSE")
  expect_error(summarise_caf(ulrich_flanker, nsim = 5), "only when")
  expect_error(summarise_caf(conflict_fit(), nsims = 5), "nsims")
  expect_error(summarise_cdf(ulrich_flanker, probs = c(10, 50)), "probabilities")
  expect_error(
    summarise_caf(transform(ulrich_flanker, id = factor(seq_along(rt))), by = "id"),
    "limit"
  )
})
