test_that("parameters are recovered with calibrated ranks", {
  truth <- withr::with_seed(
    1,
    cbind(a = runif(12, 0.04, 0.1), ter = runif(12, 0.2, 0.4), v = runif(12, 0.1, 0.4))
  )
  recovery <- recover_parameters(simple_ddm(), truth, 150, seed = 1, threads = 2)
  expect_equal(recovery$true, c(t(truth)))
  expect_gt(min(summary(recovery)$correlation), 0.9)
  expect_gte(sum(recovery$covered), qbinom(0.001, 36, 0.95))
  expect_equal(recovery$covered, abs(recovery$rank - 0.5) < 0.475)
  expect_equal(nrow(ggplot2::layer_data(autoplot(recovery), 3)), 36)
})

test_that("distinct models give a diagonal confusion matrix", {
  models <- list(null = simple_ddm(), effect = simple_ddm(v ~ congruency))
  truth <- list(
    effect = c(a = 0.06, ter = 0.3, "v[congruent]" = 0.4, "v[incongruent]" = 0.1),
    null = c(a = 0.06, ter = 0.3, v = 0.25)
  )
  confusion <- recover_models(models, truth, 150, subjects = 3, seed = 1, threads = 2)
  expect_equal(confusion$count, 3 * (confusion$generating == confusion$winner))
  expect_equal(nrow(attr(confusion, "evidence")), 12)
  expect_equal(nrow(ggplot2::layer_data(autoplot(confusion))), 4)
  expect_error(recover_models(models, truth[1], 10), "one entry for each")
})

test_that("a true value that the fit would hold at another is refused", {
  truth <- c(A = 1, B = 1, "v[match]" = 3, "v[mismatch]" = 2, ter = 0.1, sv = 0.3)
  expect_error(recover_parameters(model_lba(), truth, 10), "\"sv\" is fixed at 1")
})

test_that("the true omit is drawn only where a deadline can free it in the fit", {
  truth <- function(parameters = NULL, deadline = NULL, model = simple_ddm()) {
    study <- planned_study(10, NULL, 3, NULL, deadline, NULL, NULL, 1)
    true_parameters(model, parameters, study, 1)
  }
  expect_true(all(truth(deadline = 1)[, "omit"] > 0))
  expect_false("omit" %in% colnames(truth()))
  expect_false("omit" %in% colnames(truth(NULL, 1, simple_ddm(fixed = c(omit = 0)))))
  expect_error(truth(c(a = 0.06, ter = 0.3, v = 0.2, omit = 0.1)), "fixed at 0")
})

test_that("omit is reported beside its true value, unless no trial timed out", {
  recover <- function(omit, deadline, ...) {
    truth <- c(a = 0.06, ter = 0.3, v = 0.25, omit = omit)
    recover_parameters(simple_ddm(), truth, 100, subjects = 1, seed = 1, deadline = deadline, ...)
  }
  omitting <- subset(recover(0.2, 2, resolution = 0.02), parameter == "omit")
  expect_equal(omitting$true, 0.2)
  expect_lt(abs(omitting$mean - 0.2), 4 * sqrt(0.2 * 0.8 / 200))
  attentive <- recover(NULL, 0.7)
  expect_equal(attentive$true[attentive$parameter == "omit"], 0)
  expect_equal(is.na(summary(attentive)$coverage), attentive$parameter == "omit")
  expect_message(patient <- recover(1e-9, 10), "did not estimate")
  expect_equal(patient$parameter, c("a", "ter", "v"))
})

test_that("both kinds of recovery fit trials that were recorded as asked", {
  without_fit <- function(recover) {
    catch <- function(models, trials, ...) rlang::abort("No fit.", "fitting", trials = trials)
    rlang::set_env(recover, rlang::env(environment(recover), fit_subjects = catch))
  }
  design <- data.frame(stimulus = c("go", "stop"), limit = c(0.8, 0.9))
  models <- list(one = simple_ddm(), other = simple_ddm(v ~ stimulus))
  for (case in list(list(recover_parameters, models$one), list(recover_models, models))) {
    stopped <- rlang::catch_cnd(
      classes = "fitting",
      without_fit(case[[1]])(
        case[[2]],
        n = 20,
        design = design,
        seed = 1,
        deadline = "limit",
        no_go = "stop",
        resolution = 0.05
      )
    )
    expect_equal(stopped$trials$.deadline, stopped$trials$limit)
    expect_equal(attr(stopped$trials, "no_go"), "stop")
    expect_equal(stopped$trials$rt, round(stopped$trials$rt * 20) / 20)
  }
})

test_that("subjects without a winner are counted and drawn", {
  evidence <- log_evidence(fit_with(x = 5, y = 0, se = 0.1, subjects = 4))
  evidence$log_evidence[[1]] <- 0.1
  evidence$reliable[[4]] <- FALSE
  rows <- confusion_rows(evidence, c("x", "y"))
  expect_equal(c(rows$count, rows$proportion, rows$undecided), c(2, 0, 0.5, 0, 2, 2))
  table <- tibble::new_tibble(
    tibble::tibble(generating = "x", rows),
    class = "tiderace_model_recovery"
  )
  expect_true("(undecided)" %in% drawn_text(autoplot(table)))
  expect_equal(layers_of(autoplot(table), "GeomText")[[1]]$label, c(2, 0, 2))
})
