skip_if_not_installed("loo")

# Draws around a fixed point stand in for a posterior. RTs on a coarse clock have many ties.
loo_fit <- function(trials, model = simple_ddm(v ~ congruency)) {
  values <- c(a = 0.07, ter = 0.2, v = 0.4, "v[congruent]" = 0.45, "v[incongruent]" = 0.35)
  fit_around(model, trials, values, 0.02)
}
quiet_loo <- function(...) suppressWarnings(loo::loo(...))
trials <- flanker_subjects(1:2)[seq(1, 672, 5), ]
trials$rt <- round(trials$rt / 0.02) * 0.02
fit <- loo_fit(trials)

test_that("joined slices equal loo's own result for the whole matrix", {
  for (method in c("psis", "tis")) {
    whole <- quiet_loo(fit, save_psis = TRUE, is_method = method)
    expect_equal(dim(whole[[paste0(method, "_object")]]), c(200, nrow(trials)))
    whole[paste0(method, "_object")] <- list(NULL)
    expect_equal(quiet_loo(fit, is_method = method), whole)
  }
})

test_that("small blocks, batches and slices give the same log-likelihoods", {
  rows <- rev(which(trials$subject == 2))
  sizes <- c(block = 5000, batch = 4000, slice = 1500)
  slices <- visit_pointwise(2, rows, fit, "ddm_simple", 200, function(x, r_eff) x, sizes)
  expect_lte(max(lengths(slices)), 1500)
  direct <- fitted_log_likelihood(
    fit,
    2,
    "ddm_simple",
    subject_draws(fit, 2, "ddm_simple")$values,
    TRUE
  )
  expect_equal(do.call(cbind, slices), direct[, rev(seq_along(rows))])
})

test_that("the same trials pair up in any order of rows or subjects, and with other columns", {
  ours <- quiet_loo(fit)
  for (seed in 1:3) {
    shuffled <- withr::with_seed(seed, trials[sample(nrow(trials)), ])
    shuffled$subject <- as.character(shuffled$subject)
    shuffled$attempt <- seq_len(nrow(shuffled))
    other <- quiet_loo(loo_fit(shuffled), subject = 2:1)
    expect_equal(other$pointwise, ours$pointwise)
    expect_equal(shuffled$rt[attr(other, "rows")], trials$rt[attr(ours, "rows")])
    expect_warning(loo::loo_compare(ours, other), NA)
  }
})

test_that("loo_compare() notices other trials, and another window", {
  ours <- quiet_loo(fit)
  expect_equal(attr(quiet_loo(loo_fit(trials, simple_ddm())), "yhash"), attr(ours, "yhash"))
  changed <- list(trials, trials, quiet_trials(trials, rt_range = c(0.15, 1.4)))
  changed[[1]]$rt[[1]] <- trials$rt[[1]] + 0.02
  changed[[2]]$correct[[1]] <- !trials$correct[[1]]
  for (other in changed) {
    expect_warning(loo::loo_compare(ours, quiet_loo(loo_fit(other))), "yhash")
  }
})

test_that("a trial that the fit is conditioned on has no point, and a timeout has one", {
  model <- simple_ddm(fixed = c(omit = 0.01))
  values <- c(a = 0.07, ter = 0.2, v = 0.4)
  timed <- simulate_trials(model, values, 50, seed = 1, deadline = 0.45)
  expect_setequal(attr(quiet_loo(loo_fit(timed, model)), "rows"), 1:100)
  all <- simulate_trials(simple_ddm(), values, 150, seed = 1)
  cut <- loo_fit(all[all$rt < 0.4, ], model)
  expect_true(any(cut$recording$anchor))
  expect_setequal(attr(quiet_loo(cut), "rows"), which(!cut$recording$anchor))
})
