stored <- readRDS(test_path("fixtures/format-1/fits.rds"))

test_that("fits saved by 0.1.0 give the evidence, estimates and DIC that it gave", {
  for (old in stored) {
    expect_identical(old$fit$format_version, 1L)
    for (name in c("log_evidence", "tidy")) {
      columns <- setdiff(names(old[[name]]), "reliable")
      expect_equal(match.fun(name)(old$fit)[columns], old[[name]][columns])
    }
    expect_identical(log_evidence(old$fit)$reliable, old$log_evidence$reliable)
    # DIC evaluates the likelihood again, in single precision. A simulated one has noise of its own.
    noisy <- old$fit$settings[[1]]$likelihood$simulated
    expect_lt(max(abs(dic(old$fit)$dic - old$dic$dic)), if (noisy) 15 else 0.01)
  }
})

test_that("every function that takes a fit takes an old one", {
  uses <- list(
    function(fit) utils::capture.output(print(fit), print(summary(fit))),
    glance,
    diagnostics,
    summarise_parameters,
    function(fit) summarise_prior(fit, model = names(fit$models)[[1]]),
    function(fit) c(first = fit)$jobs,
    function(fit) posterior_contrast(fit, "a", "ter", model = names(fit$models)[[1]]),
    function(fit) as_draws_df(fit, model = names(fit$models)[[1]]),
    function(fit) simulate(fit, seed = 1),
    function(fit) simulate(fit, seed = 1, prior = TRUE),
    function(fit) summarise_drift(fit, seed = 1),
    function(fit) ggplot2::layer_data(autoplot(summarise_caf(fit, nsim = 3, seed = 1))),
    function(fit) ggplot2::layer_data(autoplot(fit))
  )
  for (old in stored[c("open", "hierarchy")]) {
    for (use in uses) {
      suppressWarnings(expect_identical(use(old$fit), use(migrate_fit(old$fit))))
    }
  }
})

test_that("an old fit is compared only with fits that score its trials alike", {
  old <- stored$closed$fit
  refit <- function(trials) fit_subjects(simple_ddm(), trials, seed = 1)
  expect_error(c(old, refit(old$trials)), "clocks")
  expect_equal(nrow(bayes_factors(old, refit(exact_rts(old$trials)))), 3)
})
