shown <- function(model, ...) {
  table <- model_parameters(model, ...)
  setNames(ifelse(table$free, table$prior, table$value), table$parameter)
}

test_that("the published preset keeps the papers' priors on times", {
  expect_equal(
    unname(shown(model_ssp(preset = "published"))[c("ter", "s_ter")]),
    c("normal(0.3, 0.3) > 0", "normal(0.1, 0.1) > 0")
  )
  expect_equal(
    unname(shown(model_dmc(variant = "ulrich", preset = "published"))[c("sd_ter", "lower_ter")]),
    rep("normal(0.2, 0.2) > 0", 2)
  )
  for (race in list(model_lba, model_mtr)) {
    expect_equal(shown(race(preset = "published"))[["ter"]], "normal(1, 1) in (0, 1)")
    expect_equal(shown(race())[["ter"]], "t(0.4, 0.5, df = 2) > 0")
  }
})

test_that("on ordinary times, the default priors are within 0.2 nats of the published", {
  usual <- list(ter = seq(0.1, 0.5, 0.05), s_ter = seq(0.01, 0.2, 0.01))
  for (make in list(model_ddm, model_lba)) {
    for (name in intersect(names(usual), names(make()$parameters))) {
      density <- function(preset) {
        priors <- bind_design(make(preset = preset), ulrich_flanker)$priors
        cpp_prior_log_density(priors[name], cbind(usual[[name]]))
      }
      expect_lt(max(abs(density("default") - density("published"))), 0.2)
    }
  }
})

test_that("default priors recover saccades and decisions of ten seconds", {
  cases <- list(
    list(simple_ddm(), c(a = 0.033, ter = 0.09, v = 0.55)),
    list(simple_ddm(), c(a = 0.36, ter = 3, v = 0.05)),
    list(model_lba(), c(A = 4, B = 1, "v[match]" = 3, "v[mismatch]" = 1.5, ter = 2))
  )
  for (case in cases) {
    trials <- simulate_trials(case[[1]], case[[2]], 200, seed = 1, max_time = 300)
    fit <- suppressMessages(fit_subjects(case[[1]], trials, seed = 1))
    estimates <- tidy(fit)
    expect_lt(max(abs(estimates$mean - case[[2]][estimates$parameter]) / estimates$sd), 3)
    expect_identical(diagnostics(fit)$inadequacy, "")
  }
})

test_that("the likelihood is never NaN or infinitely good in the far tails of a t prior", {
  trials <- flanker_subjects(1)
  for (model in list(model_ddm(), model_dmc(), model_dmc(variant = "ulrich"), model_lba())) {
    priors <- bind_design(model, trials)$priors
    heavy <- vapply(priors, function(x) x$family == "t", NA)
    scores <- rbind(diag(length(priors))[heavy, ], heavy) %x% c(3, 6, 12, 30)
    expect_true(all(log_likelihood(model, trials, prior_values(priors, scores)) < 1000))
  }
})

test_that("accumulators share a rate only on request", {
  for (race in list(model_lba, model_mtr)) {
    expect_error(race(v ~ cond), "neither match nor accumulator")
    expect_error(race(v ~ cond + size), "match")
    expect_error(race(v ~ 1), "equal_rates")
    expect_error(race(fixed = c(v = 2)), "v\\[mismatch\\]")
    expect_error(race(v ~ accumulator, fixed = c(v = 2)), "same")
    expect_error(race(v ~ cond * match, fixed = c("v[easy]" = 2)), "same")
    expect_error(race(v ~ match, equal_rates = TRUE), "cannot use match")
  }
  design <- expand.grid(stimulus = c("l", "r"), cond = c("easy", "hard"))
  rates <- function(...) grep("^v", names(shown(model_lba(...), design)), value = TRUE)
  expect_equal(rates(v ~ cond, equal_rates = TRUE), c("v[easy]", "v[hard]"))
  expect_equal(rates(fixed = c(v = 2), equal_rates = TRUE), "v")
  expect_equal(rates(fixed = c(v = 2, "v[match]" = 3)), c("v[match]", "v[mismatch]"))
  expect_length(rates(v ~ accumulator * stimulus, fixed = c("v[l,r]" = 1)), 4)
  expect_length(rates(v ~ cond * match, fixed = c("v[easy, mismatch]" = 1)), 4)
  expect_length(rates(v ~ cond + match), 3)
})

test_that("a model shows the values and priors that it will use", {
  expect_output(print(model_ddm(fixed = c(lapse = 0.02))), "lapse += 0.02 ")
  design <- data.frame(stimulus = c("l", "r"))
  choices <- list(
    list(),
    list(fixed = c(lapse = 0.02)),
    list(priors = list(lapse = prior_beta(1, 20))),
    list(fixed = c("v[mismatch]" = 1)),
    list(fixed = c("v[match]" = 3, "v[mismatch]" = 1)),
    list(priors = list(v = prior_normal(3, 1))),
    list(priors = list("v[match]" = prior_normal(3, 1), sv = prior_gamma(2, 2))),
    list(sv ~ match, fixed = c("sv[mismatch]" = 1)),
    list(fixed = c(sv = 0.5)),
    list(equal_rates = TRUE)
  )
  for (arguments in choices) {
    model <- do.call(model_mtr, arguments)
    expect_identical(shown(model), shown(model, design))
  }
})

test_that("a prior that may cover no cell says so, and an empty cell is not listed", {
  model <- model_ddm(a ~ emphasis, fixed = c("a[speed]" = 0.05))
  expect_match(model_parameters(model)$meaning[[1]], "any other cells")
  expect_false("v[mismatch]" %in% names(shown(model_lba(v ~ cond + match))))
  gap <- data.frame(x = c("p", "p", "q"), y = c("r", "s", "r"))
  expect_equal(
    grep("^a", names(shown(simple_ddm(a ~ x * y), gap)), value = TRUE),
    c("a[p,r]", "a[p,s]", "a[q,r]")
  )
})
