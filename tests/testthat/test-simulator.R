ddm <- model_ddm(variant = "simple")
full_ddm <- model_ddm(variant = "full")

conflict_parameters <- list(
  ssp = c(p = 0.4, sd_0 = 7, sd_r = 175),
  dmc = c(v_c = 0.4, zeta = 0.02, alpha = 2, tau = 0.05),
  dstp = c(v_ta = 0.1, v_fl = 0.15, v_ss = 0.45, v_p2 = 1.5, a_ss = 0.08)
)
conflict_models <- list(ssp = model_ssp, dmc = model_dmc, dstp = model_dstp)
variability <- c(s_v = 0.2, s_z = 0.024, s_ter = 0.15)

test_that("conflict models match a finite-volume solver, at fine and coarse steps", {
  # Incongruent trials: correct responses and then errors, at these times.
  times <- c(0.35, 0.4, 0.5, 0.8)
  density <- list(
    ssp_simple = c(0.42932, 3.8621, 3.6852, 0.17075, 0.65694, 0.27257, 0.058155, 0.0014465),
    ssp_full = c(1.7685, 3.0827, 2.8132, 0.24542, 0.54693, 0.62325, 0.20122, 0.033105),
    dmc_simple = c(0.7725, 6.1545, 3.2272, 0.074432, 0.40893, 0.11002, 0.01667, 0.00058263),
    dmc_full = c(2.5024, 4.0061, 2.7891, 0.16428, 0.32786, 0.35659, 0.10331, 0.030308),
    dstp_simple = c(0.45336, 2.871, 3.7896, 0.050443, 0.77957, 1.3781, 0.46348, 0.004644),
    dstp_full = c(1.6924, 3.0565, 2.6461, 0.063906, 1.1576, 1.4832, 0.58628, 0.020914)
  )
  cases <- expand.grid(
    id = names(conflict_models),
    variant = c("simple", "full"),
    step = c(0.002, 0.1),
    stringsAsFactors = FALSE
  )
  n <- 2e5
  half_widths <- c(0.003, 0.005, 0.01, 0.02)
  for (i in seq_len(nrow(cases))) {
    case <- cases[i, ]
    model <- conflict_models[[case$id]](variant = case$variant)
    parameters <- c(
      a = 0.06,
      ter = 0.3,
      conflict_parameters[[case$id]],
      if (case$variant == "full") variability
    )
    trials <- simulate_cell(model, parameters, n, seed = i, step = case$step)
    counts <- mapply(
      function(time, half, correct) sum(abs(trials$rt - time) < half & trials$correct == correct),
      times,
      half_widths,
      rep(c(TRUE, FALSE), each = 4)
    )
    expected <- n * density[[model$name]] * 2 * half_widths
    expect_lt(sum((counts - expected)^2 / expected), qchisq(1 - 1e-4, 8), label = model$name)
  }
})

test_that("coarse steps give the continuous DDM's choices and mean times at any parameters", {
  withr::local_seed(1)
  for (i in 1:20) {
    a <- exp(runif(1, log(0.002), log(0.15)))
    v <- runif(1, -0.02, 0.02) / a
    parameters <- c(a = a, ter = 0, v = v)
    trials <- simulate_cell(ddm, parameters, 2e4, seed = i, step = 0.1, max_time = 99)
    expect_share(trials$correct, plogis(200 * a * v))
    expect_mean(trials$rt, a / v * tanh(100 * a * v))
  }
})

test_that("crossing times inside a step follow the first-passage density", {
  trials <- simulate_cell(ddm, c(a = 0.07, ter = 0, v = 0.6), 2e5, step = 0.1)
  for (t in c(0.02, 0.05, 0.09, 0.13, 0.4)) {
    expected <- integrate(wiener_upper_density, 0, t, a = 0.07, v = 0.6)$value
    expect_share(trials$correct & trials$rt < t, expected)
  }
})

test_that("the noise is normal far into its tails", {
  # The published scheme ends a trial at its first step when that draw is beyond a / 0.01 SDs.
  for (sds in c(0.1, 1, 2, 3, 4)) {
    trials <- simulate_cell(
      ddm,
      c(a = 0.01 * sds, ter = 0, v = 0),
      if (sds < 4) 2e5 else 2e6,
      seed = 10 * sds,
      preset = "published",
      max_time = 0.01
    )
    expect_share(trials$correct %in% TRUE, pnorm(-sds))
    expect_share(trials$correct %in% FALSE, pnorm(-sds))
  }
})

test_that("neighbouring trials and neighbouring seeds are independent", {
  parameters <- c(a = 0.06, ter = 0, v = 0.3)
  draw <- function(seed) rank(simulate_cell(ddm, parameters, 1e5, seed = seed)$rt)
  first <- draw(1)
  lagged <- acf(first, lag.max = 32, plot = FALSE)$acf[-1]
  expect_lt(1e5 * sum(c(lagged, cor(first, draw(2)))^2), qchisq(1 - 1e-4, 33))
})

test_that("a start beyond a bound responds at time zero", {
  parameters <- c(a = 0.05, ter = 0.3, v = 0.3, s_v = 0, s_z = 0.4, s_ter = 0)
  for (preset in c("default", "published")) {
    trials <- simulate_cell(full_ddm, parameters, 2e4, preset = preset)
    instant <- trials$rt == min(trials$rt)
    expect_equal(min(trials$rt), 0.3, tolerance = 1e-6)
    expect_share(instant, 0.75)
    expect_share(trials$correct[instant], 0.5)
  }
})

test_that("beta starts have the right spread", {
  # Without drift, the mean decision time is (a^2 - E start^2) / 0.01.
  for (beta in c(1, 3, 40)) {
    trials <- simulate_cell(
      model_dmc(variant = "ulrich"),
      c(
        a = 0.06,
        ter = 0.3,
        beta = beta,
        sd_ter = 0.01,
        lower_ter = 0,
        v_c = 0,
        zeta = 0,
        alpha = 2,
        tau = 0.05
      ),
      5e4,
      seed = beta,
      step = 0.1
    )
    expect_mean(trials$rt, 0.3 + 0.36 * (1 - 1 / (2 * beta + 1)))
    expect_share(trials$correct, 0.5)
  }
})

test_that("unfinished trials are kept and counted", {
  trials <- simulate_cell(ddm, c(a = 0.08, ter = 0, v = 0), 20001, step = 0.1, max_time = 0.35)
  finished <- 2 * integrate(wiener_upper_density, 0, 0.35, a = 0.08, v = 0)$value
  expect_share(!is.na(trials$rt), finished)
  expect_identical(is.na(trials$correct), is.na(trials$rt))
  expect_identical(attr(trials, "unfinished"), sum(is.na(trials$rt)))
})

test_that("the published preset is the Euler scheme", {
  withr::local_seed(1)
  n <- 2e4
  euler <- function(drift_at) {
    x <- selection <- numeric(n)
    rt <- rep(NA, n)
    for (k in 1:200) {
      live <- is.na(rt)
      x[live] <- (x + 0.01 * drift_at((k - 1) / 100, selection))[live] + rnorm(sum(live), 0, 0.01)
      open <- live & abs(selection) < 0.08
      selection[open] <- selection[open] + rnorm(sum(open), 0.0045, 0.01)
      rt[live & abs(x) >= 0.06] <- k / 100 - 0.005
    }
    list(rt = rt, correct = x > 0)
  }
  drifts <- list(
    ssp = function(t, selection) 0.4 * (1 - 4 * pnorm(-0.5 / max(7 - 175 * t, 0.001))),
    dstp = function(t, selection) ifelse(abs(selection) < 0.08, -0.05, 1.5 * sign(selection))
  )
  for (id in names(drifts)) {
    model <- conflict_models[[id]](variant = "simple")
    parameters <- c(a = 0.06, ter = 0, conflict_parameters[[id]])
    ours <- simulate_cell(model, parameters, n, preset = "published")
    plain <- euler(drifts[[id]])
    expect_equal(ours$rt * 100 + 0.5, round(ours$rt * 100 + 0.5), tolerance = 1e-5)
    expect_mean(ours$rt - plain$rt, 0)
    expect_mean(ours$correct - plain$correct, 0)
  }
})

test_that("one seed gives the same trials on every instruction set, and close ones nearby", {
  for (id in names(conflict_models)) {
    parameters <- c(a = 0.06, ter = 0.3, conflict_parameters[[id]], variability)
    draw <- function(set, scale = 1) {
      withr::local_options(tiderace.instruction_set = set)
      simulate_cell(conflict_models[[id]](), scale * parameters, 3001, step = 0.1)$rt
    }
    first <- draw("baseline")
    for (set in instruction_set(all = TRUE)) {
      expect_gt(mean(abs(draw(set) - first) < 1e-4), 0.99)
    }
    expect_gt(cor(draw("baseline", 1.002), first), 0.97)
  }
})

test_that("sample paths spread as a diffusion does, around the mean drift", {
  trace <- function(model, parameters) {
    design <- bind_design(model, data.frame(congruency = "incongruent"))
    compiled <- compile_design(model, design)
    cpp_trace(
      compiled$kernel,
      compiled$map,
      parameters[names(design$priors)],
      0L,
      double(),
      5000L,
      41L,
      simulation_settings(0.005),
      "paths"
    )
  }
  for (id in names(conflict_models)) {
    model <- conflict_models[[id]](variant = "simple")
    paths <- trace(model, c(a = 5, ter = 0, conflict_parameters[[id]]))
    area <- 0.005 * (sum(paths$drift) - mean(paths$drift[c(1, 41)]))
    expect_mean(paths$evidence[, 41], area)
    expect_identical(unique(paths$evidence[, 1]), 0)
  }
  bounded <- trace(ddm, c(a = 0.04, ter = 0, v = 0))$evidence
  expect_lt(max(abs(bounded), na.rm = TRUE), 0.04)
  ended <- 2 * integrate(wiener_upper_density, 0, 0.2, a = 0.04, v = 0)$value
  expect_share(is.nan(bounded[, 41]), ended)
})

test_that("extreme parameters give valid trials", {
  withr::local_seed(2)
  for (i in 1:30) {
    id <- names(conflict_models)[[i %% 3 + 1]]
    parameters <- c(a = 0.06, ter = 0.3, conflict_parameters[[id]], variability)
    parameters <- parameters * 10^runif(length(parameters), -6, 3)
    if (id == "dmc") {
      parameters[["alpha"]] <- parameters[["alpha"]] + 1
    }
    parameters[c("ter", "s_ter")] <- 0
    trials <- simulate_cell(conflict_models[[id]](), parameters, 100, step = 0.1, max_time = 2)
    expect_true(all(trials$rt >= 0 & trials$rt <= 2, na.rm = TRUE))
    expect_identical(is.na(trials$correct), is.na(trials$rt))
  }
})
