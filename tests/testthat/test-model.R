test_that("variants have the parameters that define them", {
  free <- function(model) with(model_parameters(model, ulrich_flanker), parameter[free])
  expect_equal(free(model_ssp(variant = "simple")), c("a", "ter", "p", "sd_0", "sd_r"))
  expect_equal(
    setdiff(free(model_dstp()), free(model_dstp(variant = "simple"))),
    c("s_v", "s_z", "s_ter")
  )
  expect_setequal(
    free(model_dmc(variant = "ulrich")),
    c("a", "ter", "beta", "sd_ter", "lower_ter", "v_c", "zeta", "alpha", "tau")
  )
  expect_equal(model_ssp()$name, "ssp_full")
})

test_that("the published preset keeps DMC's priors literal", {
  prior <- function(model) with(model_parameters(model), prior[parameter %in% c("zeta", "tau")])
  expect_equal(prior(model_dmc()), c("normal(0.024, 0.024) > 0", "t(0.1, 0.1, df = 4) > 0"))
  expect_equal(
    prior(model_dmc(preset = "published")),
    c("normal(30, 30) > 0", "normal(100, 100) > 0")
  )
})

test_that("the lapse rate is fixed until it gets a prior", {
  lapse <- function(model) {
    as.list(subset(model_parameters(model, ulrich_flanker), parameter == "lapse"))
  }
  expect_equal(lapse(model_ddm())$value, 0.001)
  expect_equal(lapse(model_ddm(fixed = c(lapse = 0)))$value, 0)
  expect_true(lapse(model_ddm(priors = list(lapse = prior_beta(1, 50))))$free)
})

test_that("printing shows the design, priors, fixed values and units", {
  text <- capture.output(print(model_ddm(a ~ emphasis, fixed = c(s_v = 0.1))))
  expect_match(text, "a ~ emphasis", all = FALSE)
  expect_match(text, "ter +~ t\\(0.3, 0.3, df = 4\\) > 0 +s ", all = FALSE)
  expect_match(text, "s_v += 0.1", all = FALSE)
})

test_that("mistakes in a model are named", {
  expect_error(model_ssp(fixed = c(a = -1)), "\"a\" must be > 0")
  expect_error(model_dmc(fixed = c(alpha = 1)), "alpha")
  expect_error(model_ssp(fixed = c(zeta = 1)), "zeta")
  expect_error(model_ssp(variant = "simple", fixed = c(s_v = 1)), "s_v")
  expect_error(model_ssp(fixed = c(a = 0.1), priors = list(a = prior_normal(0, 1))), "both")
  expect_error(model_ssp(prior = list()), "Unknown argument")
  expect_error(model_ssp(a ~ log(size)), "log\\(size\\)")
  expect_error(model_ssp(a ~ x, a ~ y), "more than one formula")
})

test_that("a list of models gets distinct names", {
  expect_named(
    as_model_list(list(model_ssp(), model_ssp(), mine = model_dmc())),
    c("ssp_full", "ssp_full_1", "mine")
  )
  expect_error(as_model_list(list(model_ssp)), "models")
})
