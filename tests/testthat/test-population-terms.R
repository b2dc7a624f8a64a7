layout_of <- function(model, table, population = population_normal()) {
  design <- bind_design(model, table)
  subjects <- subject_rows(table)
  layout <- population_layout(
    population,
    model,
    design,
    table,
    subjects,
    seq_len(nrow(subjects)),
    NULL
  )
  structure(layout, design = design)
}

ordered_as <- function(x = 1:3, y = 1:2, g = 1:3) {
  table <- expand.grid(x = c("p", "q", "r"), y = c("s", "t"), subject = 1:9)
  table$x <- factor(table$x, levels(table$x)[x])
  table$y <- factor(table$y, levels(table$y)[y])
  table$g <- factor(letters[c(1, 1, 1, 1, 2, 2, 2, 3, 3)][table$subject], letters[g])
  table$age <- 20 + table$subject^2
  table$theta <- sin(seq_len(nrow(table)))
  table
}

# The covariance of v over all rows of `table` when the means have their priors and each SD is at
# its prior's scale. It is all that the layout says of v, in terms that no coding changes.
implied_covariance <- function(layout, table) {
  design <- attr(layout, "design")
  unit <- 1e-4 * diag(length(design$priors))
  centre <- prior_values(design$priors, matrix(0, 1, nrow(unit)))
  values <- function(x) trial_values(design, "v", table, to_coefficients(design, x))
  rows <- (values(sweep(unit, 2, centre, `+`)) - c(values(centre))) / 1e-4
  spreads <- vapply(layout$means$prior, prior_spread, 0)
  means <- rows %*% layout$columns * t(spreads * layout$covariates)[table$subject, ]
  tcrossprod(means) +
    tcrossprod(rows %*% scaled_basis(layout)) * outer(table$subject, table$subject, `==`)
}

test_that("no order of levels or terms, and no covariate's unit, changes a population", {
  withr::local_seed(1)
  pairs <- list(
    list(v ~ x * y, v ~ y * x),
    list(v ~ x + y, v ~ y + x),
    list(v ~ x * slope(theta), v ~ slope(theta) * x)
  )
  for (pair in pairs) {
    first <- ordered_as()
    second <- ordered_as(sample(3), 2:1, sample(3))
    second$age <- 12 * second$age - 7
    second$theta <- 1000 * second$theta + 3
    one <- layout_of(simple_ddm(pair[[1]]), first, population_normal(v ~ g * x + slope(age)))
    other <- layout_of(simple_ddm(pair[[2]]), second, population_normal(v ~ slope(age) + x * g))
    expect_equal(
      implied_covariance(one, first),
      implied_covariance(other, second),
      tolerance = 1e-6
    )
  }
})

test_that("two levels of any factor differ by the effect size", {
  table <- ordered_as()
  for (formula in list(v ~ x, v ~ x + y)) {
    population <- population_normal(v ~ g, effect_size = 0.07, scale = 1e-9)
    covariance <- implied_covariance(layout_of(simple_ddm(formula), table, population), table)
    difference <- function(i, j) sqrt(covariance[i, i] + covariance[j, j] - 2 * covariance[i, j])
    expect_equal(c(difference(1, 2), difference(2, 3), difference(1, 54 - 5)), rep(0.07, 3))
  }
})

test_that("links follow the ranges, and cells with priors of their own keep them", {
  table <- ordered_as()
  table$stimulus <- table$y
  layout <- layout_of(
    model_ddm(priors = list(v = prior_lognormal(0, 1), a = prior_uniform(0.1, 0.2))),
    table
  )
  links <- setNames(link_names(layout$ranges), names(attr(layout, "design")$priors))
  expect_identical(links[c("a", "z", "v")], c(a = "log", z = "logit", v = "log"))

  means <- layout_of(model_lba(v ~ x * match, B ~ 0 + x), table)$means
  expect_identical(unique(means$effect[means$testable]), c("x", "x:match"))
  expect_equal(sum(means$parameter == "v" & !means$testable), 2)
  expect_equal(sum(means$parameter == "B" & !means$testable), 3)
  odd <- layout_of(simple_ddm(v ~ x, priors = list("v[p]" = prior_normal(1, 1))), table)
  expect_false(any(odd$means$testable))
  expect_identical(odd$scores$effect[odd$scores$parameter == "v"], c("", "x", "x"))
})

test_that("missing and fixed cells leave a full basis", {
  table <- ordered_as()
  table <- table[!(table$x == "p" & table$y == "t"), ]
  nested <- table[(table$x == "p") == (table$y == "s"), ]
  layouts <- list(
    layout_of(simple_ddm(v ~ x:y), table),
    layout_of(simple_ddm(v ~ x:y), nested),
    layout_of(simple_ddm(v ~ x, fixed = c("v[q]" = 0.2)), table)
  )
  for (layout in layouts) {
    expect_equal(dim(layout$basis), rep(qr(layout$basis)$rank, 2))
  }
})

test_that("an effect that differs between groups is reported for each cell", {
  layout <- layout_of(simple_ddm(v ~ y), ordered_as(), population_normal(v ~ g * y, a ~ slope(age)))
  raw <- normal_prior_draws(layout, 5, function(...) stream_name(1, ...))
  values <- population_quantities(layout, simple_ddm(v ~ y), attr(layout, "design"), raw)$values
  expect_equal(values[, "v[g:c,t]"], values[, "v[t]"] + values[, "v[+g:c,t]"])
  last <- weighted_centre(layout, raw, layout$covariates[, 9])
  expect_equal(last[, 4], values[, "v[g:c,t]"])
  expect_equal(last[, 1], log(values[, "a"]) + values[, "a[+age]"] * (81 - mean((1:9)^2)))
})

test_that("a population that cannot be fitted says why", {
  trials <- flanker_subjects(1:4)
  trials$site <- "one"
  trials$pair <- trials$twin <- trials$subject <= 2
  trials$age <- replace(trials$subject, 1, NA)
  refused <- function(population, words, model = simple_ddm(v ~ congruency)) {
    expect_error(fit_hierarchical(model, trials, population = population), words)
  }
  refused(population_normal(zeta ~ pair), "Unknown free parameter")
  refused(population_normal(a ~ absent), "Unknown column")
  refused(population_normal(a ~ congruency), "varies within")
  refused(population_normal(v ~ congruency), "only what its model")
  refused(population_normal(a ~ slope(age)), "missing or varies")
  refused(population_normal(a ~ site), "cannot tell `site`")
  refused(population_normal(a ~ pair + twin), "cannot tell `twin`")
  refused(population_normal(correlated = list(c("a", "v[congruent]"))), "all of \"v\"")
  refused(population_normal(v ~ pair * congruency), "no paired", simple_ddm(v ~ 0 + congruency))
  refused("normal", "population_normal")
  expect_error(population_normal(log(a) ~ pair), "no link")
  expect_error(population_normal(a ~ 0 + pair), "groups")
  expect_error(population_normal(corelated = TRUE), "Unknown argument")
  expect_error(population_normal(correlated = list("a", c("a", "v"))), "more than once")
  expect_error(population_normal(correlated = NA), "correlated")
  expect_error(population_normal(scale = c(1, 2)), "named")
  expect_error(population_normal(effect_size = 0), "above 0")
})

test_that("each model keeps the part of a population that is about its own parameters", {
  models <- list(simple_ddm(), model_ssp(variant = "simple"))
  plan <- plan_fit(models, flanker_subjects(1:2), NULL, sampler_tempered(), 1, 1, NULL)
  shared <- population_normal(p ~ g, a ~ g, correlated = list(c("v", "p", "a")), scale = c(p = 1))
  expect_identical(
    vapply(resolve_populations(shared, plan), format, "", USE.NAMES = FALSE),
    c("normal; a ~ g; correlated (v, a)", "normal; p ~ g; a ~ g; correlated (p, a); scale p 1")
  )
})
