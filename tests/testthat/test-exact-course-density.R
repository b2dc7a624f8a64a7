participant <- ulrich_flanker[ulrich_flanker$subject == 3, ]

test_that("densities integrate to 1 across the prior", {
  withr::local_seed(2)
  for (name in c("ddm_full", "ssp_simple", "ssp_full", "dmc_simple", "dmc_full", "dmc_ulrich")) {
    # Drifts away from zero end every trial in time, and no trial may end before time zero.
    draws <- course_prior_draws(name, 40)
    draws[, "a"] <- 0.04 + draws[, "a"] / 4
    draws[, "ter"] <- 0.4
    drift <- intersect(colnames(draws), c("v", "p", "v_c"))
    draws[, drift] <- 0.4 + abs(draws[, drift])
    if (name != "dmc_ulrich" && "s_v" %in% colnames(draws)) {
      draws[, "s_v"] <- pmin(draws[, "s_v"] / 5, 0.06)
      draws[, "s_ter"] <- 0.2
    }
    if (name == "dmc_simple") {
      draws[, "zeta"] <- pmin(draws[, "zeta"], draws[, "a"] / 2)
    }
    edges <- c(seq(0, 1, 2e-4), seq(1.004, 5, 0.004))
    rt <- rep(edges[-1] - diff(edges) / 2, 2)
    trials <- course_trials(rt, rep(c(TRUE, FALSE), each = length(rt) / 2))
    model <- course_model(sub("_.*", "", name), draws[1, ])
    density <- exp(log_likelihood(model, trials, draws, pointwise = TRUE, threads = 1))
    expect_lt(max(abs(density[, seq_along(rt)] %*% rep(diff(edges), 2) - 1)), 1e-3)
  }
})

test_that("prior draws are finite and change little at the finest level", {
  for (name in course_prior_names) {
    for (resolution in list(0, NULL)) {
      usual <- prior_log_likelihoods(name, 300, resolution = resolution)
      finest <- prior_log_likelihoods(name, 300, lik_exact(refinement = 3), resolution = resolution)
      expect_true(all(is.finite(usual)))
      expect_lt(max(abs(usual - finest)), 0.5)
    }
  }
})

test_that("all instruction sets agree", {
  for (name in course_prior_names) {
    values <- vapply(
      instruction_set(all = TRUE),
      function(set) {
        withr::local_options(tiderace.instruction_set = set)
        prior_log_likelihoods(name, 100)
      },
      numeric(100)
    )
    expect_lt(max(abs(values - values[, 1])), 0.05)
  }
})

test_that("extreme parameters never give a value that no proper density could", {
  withr::local_seed(3)
  extremes <- list(
    a = c(1e-9, 1e-4, 0.06, 50),
    ter = c(0, 0.2837, 5),
    s_v = c(0, 1e-9, 0.2, 100),
    s_z = c(0, 1e-9, 0.05, 100),
    s_ter = c(0, 1e-9, 0.1, 100),
    beta = c(1, 4, 1e6),
    sd_ter = c(1e-9, 0.03, 100),
    lower_ter = c(0, 0.2837, 5),
    v = c(-1e4, 0, 0.3, 1e4),
    p = c(1e-9, 0.4, 1e4),
    sd_0 = c(1e-9, 3, 1e6),
    sd_r = c(1e-9, 70, 1e9),
    v_c = c(-1e4, 0, 0.3, 1e4),
    zeta = c(0, 0.02, 1e4),
    alpha = c(1 + 1e-9, 1.3, 2, 1e4),
    tau = c(1e-9, 0.05, 1e6)
  )
  for (name in c("ddm_full", "ssp_full", "dmc_full", "dmc_ulrich")) {
    sets <- vapply(extremes[colnames(course_prior_draws(name, 1))], sample, numeric(200), 200, TRUE)
    family <- sub("_.*", "", name)
    values <- log_likelihood(course_model(family, sets[1, ], 0.001), participant, sets, threads = 1)
    expect_true(all(is.finite(values)))
    # The best fit to this participant is near 470.
    expect_lt(max(values), 500)
    unmixed <- log_likelihood(course_model(family, sets[1, ]), participant, sets, threads = 1)
    expect_false(anyNA(unmixed))
    expect_lt(max(unmixed), 500)
  }
})

test_that("variabilities near zero give the simple model", {
  simple <- c(a = 0.06, ter = 0.3, v_c = 0.4, zeta = 0.02, alpha = 2, tau = 0.05)
  rt <- c(0.35, 0.45, 0.9)
  expected <- course_log_density(course_model("dmc", simple), simple, rt)
  for (size in c(1e-9, 1e-5, 3e-4)) {
    full <- c(simple, s_v = size, s_z = size, s_ter = size)
    expect_lt(max(abs(course_log_density(course_model("dmc", full), full, rt) - expected)), 1e-3)
  }
})

test_that("errors do not build up over many trials", {
  own <- c(a = 0.055, ter = 0.33, v_c = 0.6, zeta = 0.02, alpha = 1.9, tau = 0.07)
  variants <- list(
    NULL,
    c(s_v = 0.2, s_z = 0.07, s_ter = 0.1),
    c(beta = 3, sd_ter = 0.03, lower_ter = 0.2)
  )
  for (variant in variants) {
    p <- c(own, variant)
    model <- course_model("dmc", p)
    trials <- simulate_trials(model, p, 10000, seed = 1, threads = 1)
    usual <- log_likelihood(model, trials, p, pointwise = TRUE)
    expect_lt(abs(sum(usual) - log_likelihood(model, trials, p, lik_exact(refinement = 3))), 0.2)
    few <- seq(1, nrow(trials), 997)
    alone <- log_likelihood(model, trials[few, ], p, pointwise = TRUE)
    expect_lt(max(abs(usual[few] - alone)), 2e-3)
  }
})
