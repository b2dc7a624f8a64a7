# An unbalanced design with a missing cell, and two skewed covariates.
uneven_table <- function(seed) {
  withr::with_seed(seed, {
    cells <- expand.grid(
      x = letters[1:3],
      y = LETTERS[1:4],
      w = c("p", "q"),
      stimulus = c("l", "r")
    )
    cells <- cells[cells$x != "a" | cells$y != "D", ]
    table <- cells[c(seq_len(nrow(cells)), sample(nrow(cells), 40, TRUE)), ]
    cbind(table, s = rexp(nrow(table)), u = rnorm(nrow(table), 5))
  })
}

prior_trial_values <- function(formula, table, n = 4000, ...) {
  design <- bind_design(simple_ddm(formula, ...), table)
  trial_values(design, all.vars(formula)[[1]], table, coefficient_draws(design, n, "test"))
}

test_that("every draw from the prior is possible in every trial, and maps back", {
  table <- uneven_table(1)
  cases <- list(
    list(a ~ x + y),
    list(a ~ x + x:y),
    list(z ~ x:w + y:w + slope(s)),
    list(log(z) ~ x * slope(s) + slope(u)),
    list(logit(z) ~ x + y + slope(s)),
    list(ter ~ (x + w) * slope(s) + slope(u):slope(s)),
    list(a ~ 0 + slope(s) + slope(u)),
    list(z ~ 0 + w:slope(s)),
    list(a ~ x + y, fixed = c("a[+y:B]" = -0.1), priors = list("a[b]" = prior_gamma(2, 20))),
    list(z ~ slope(s) + slope(u), fixed = c("z[+u]" = 0.1))
  )
  for (case in cases) {
    name <- all.vars(case[[1]])[[1]]
    model <- do.call(simple_ddm, case)
    design <- bind_design(model, table)
    coordinates <- prior_draws(design$priors, 500, "test")
    coefficients <- to_coefficients(design, coordinates)
    expect_true(all(in_range(
      trial_values(design, name, table, coefficients),
      model$parameters[[name]]
    )))
    expect_equal(to_coordinates(design, coefficients), coordinates, tolerance = 1e-6)
  }
})

test_that("modest slopes have exactly their stated prior, and single terms their usual one", {
  table <- uneven_table(2)
  design <- bind_design(simple_ddm(a ~ x * slope(u)), table)
  plain <- bind_design(simple_ddm(a ~ x), table)
  expect_equal(design$priors[names(plain$priors)], plain$priors)
  expect_null(compile_coordinates(plain))
  modest <- cbind(0.06, 0.05, 0.07, 0.01, -0.01, 0, 0.3, 0.5, 0.2)
  expect_equal(unname(to_coefficients(design, modest)), modest)
})

test_that("the prior of the trials' values ignores the order of levels and of terms", {
  table <- uneven_table(3)
  shuffled <- transform(table, x = factor(x, c("c", "a", "b")), y = factor(y, rev(levels(y))))
  pairs <- list(
    c(a ~ x + y, a ~ y + x),
    c(v ~ x:w + y:w, v ~ w:y + x:w),
    c(log(a) ~ x + x:y, log(a) ~ y:x + y),
    c(ter ~ (x + y) * slope(s), ter ~ slope(s):y + y + x * slope(s))
  )
  for (pair in pairs) {
    first <- prior_trial_values(pair[[1]], table)
    second <- prior_trial_values(pair[[2]], shuffled)
    # Each trial's value and its difference from another's, by their mean absolute size.
    sizes <- lapply(list(first, second), function(x) abs(rbind(x, diff(x))) + 1e-9)
    se <- sqrt(Reduce(`+`, lapply(sizes, function(x) apply(x, 1, var) / ncol(x)))) + 1e-12
    expect_lt(max(abs(rowMeans(sizes[[1]]) - rowMeans(sizes[[2]])) / se), 4.5)
  }
})

test_that("the prior of the trials' values ignores a covariate's units and origin", {
  table <- uneven_table(4)
  moved <- transform(table, s = 1000 * s - 273, u = u / 60 + 1e3)
  for (formula in c(
    a ~ w:slope(s),
    log(a) ~ slope(s) * slope(u),
    z ~ x + w + slope(s) + slope(u)
  )) {
    expect_equal(prior_trial_values(formula, moved, 50), prior_trial_values(formula, table, 50))
  }
  through_origin <- function(table) prior_trial_values(v ~ 0 + slope(s), table, 50)
  expect_equal(through_origin(transform(table, s = 100 * s)), through_origin(table))
})

test_that("data that say nothing favour no design", {
  trials <- simulate_trials(
    simple_ddm(),
    c(a = 0.06, ter = 0.3, v = 0.2, z = 0.5),
    1,
    uneven_table(5),
    seed = 1
  )
  formulas <- c(a ~ 1, a ~ x + y, z ~ w * slope(s), a ~ 0 + slope(s))
  models <- lapply(stats::setNames(formulas, letters[1:4]), simple_ddm, fixed = c(lapse = 1 - 1e-9))
  fit <- fit_subjects(models, trials, seed = 1, threads = 1)
  evidence <- log_evidence(fit)
  se <- sqrt(evidence$se^2 + evidence$se[[1]]^2)
  expect_lt(max(abs(evidence$log_evidence - evidence$log_evidence[[1]]) / se), 4)
  expect_true(all(c("a[a]", "a[+y:B]", "z[+s,q]") %in% tidy(fit)$parameter))
})
