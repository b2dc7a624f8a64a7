# Log-likelihoods of the Ulrich flanker data from an extrapolated finite-volume solver, with the
# default lapse rate. Rows 1-6 and 13-18 are near a mode, and the rest are prior draws.
finite_volume <- utils::read.table(
  header = TRUE,
  text = "
  subject a ter s_v s_z s_ter a_ss v_ta v_fl v_ss v_p2 expected
  13 0.0653 0.2299 0 0 0 0.0912 0.1312 0.07652 0.4964 2.205 347.962
  13 0.06526 0.229 0 0 0 0.09342 0.1336 0.0775 0.4918 2.172 347.021
  2 0.079 0.1663 0 0 0 0.1442 0.07499 0.1118 0.7479 2.046 371.817
  2 0.08001 0.1627 0 0 0 0.141 0.07749 0.1121 0.7477 2.081 371.797
  6 0.0835 0.2675 0 0 0 0.06447 0.255 0.2566 0.5 1.241 487.442
  6 0.08338 0.2717 0 0 0 0.06406 0.2652 0.2604 0.5026 1.252 489.294
  8 0.1067 0.3185 0 0 0 0.1219 0.8291 0.1741 0.705 -0.002162 -153.352
  12 0.1132 0.1499 0 0 0 0.09361 0.3493 0.3209 0.8619 1.859 -1373.744
  5 0.863 0.7255 0 0 0 0.34 0.4847 0.1862 0.8367 0.03307 -333.741
  9 0.1517 0.332 0 0 0 0.02956 0.02271 -0.1145 1.037 0.714 -1445.554
  4 0.1922 0.2691 0 0 0 0.5659 0.2113 0.2233 0.9767 2.861 -1749.697
  14 0.1836 0.2362 0 0 0 0.3484 0.4571 0.4682 0.8071 2.121 -1568.092
  10 0.07012 0.2971 0.1791 0.05505 0.04668 0.07045 0.2609 0.2673 0.725 0.968 403.517
  10 0.06765 0.282 0.186 0.05568 0.04667 0.07174 0.2552 0.2743 0.7252 0.9421 405.822
  13 0.07291 0.2659 0.1894 0.06686 0.104 0.07001 0.2158 0.129 0.5878 1.423 347.832
  13 0.06971 0.2715 0.1948 0.0652 0.1021 0.06756 0.2134 0.1244 0.5734 1.49 347.992
  12 0.1024 0.2869 0.2156 0.05425 0.09504 0.07899 0.2196 0.1533 0.4823 1.23 245.387
  12 0.1033 0.2853 0.2191 0.05393 0.09464 0.07463 0.2152 0.1529 0.4922 1.201 245.397
  10 0.2353 0.01007 0.1285 0.09005 0.234 0.1809 0.2564 -0.02936 0.5268 0.5791 -55.023
  8 0.351 1.052 0.01621 0.1451 0.1658 0.2573 0.25 0.5615 -0.01747 -0.6029 -1738.212
  13 0.08017 0.1367 0.1671 0.4853 0.126 0.6699 0.2229 0.02288 0.3777 1.333 -183.379
  4 0.2139 0.4411 0.1062 0.06999 0.1267 0.1117 -0.03207 0.3523 0.5391 0.5082 -2412.756
  14 0.1905 0.8328 0.3103 0.2678 0.1225 0.07024 -0.2284 0.2023 0.4792 2.39 -2637.34
  5 0.7239 0.2973 0.003944 0.2029 0.04917 0.4709 0.6478 0.09309 -0.04569 0.4497 -2438.316
  6 0.0945 0.5541 0.2269 0.08532 0.2926 0.2482 0.1186 0.1193 0.6156 1.478 -1924.542
  1 0.1086 0.2692 0.291 0.1204 0.05237 0.2457 0.657 -0.005012 0.1051 0.0213 317.105
  16 0.2763 0.2383 0.4827 0.2281 0.04641 0.2319 0.7649 -0.1369 0.435 1.027 110.797
  10 0.1989 0.3974 0.2537 0.2563 0.08305 0.04965 -0.05769 0.4882 0.8677 0.02237 -1647.251
"
)

test_that("log-likelihoods of real data match a finite-volume solver", {
  actual <- vapply(
    seq_len(nrow(finite_volume)),
    function(i) {
      row <- unlist(finite_volume[i, ])
      simple <- row[["s_v"]] == 0
      absent <- c("subject", "expected", if (simple) c("s_v", "s_z", "s_ter"))
      log_likelihood(
        model_dstp(variant = if (simple) "simple" else "full"),
        exact_rts(flanker_subjects(row[["subject"]])),
        row[!names(row) %in% absent]
      )
    },
    numeric(1)
  )
  error <- abs(actual - finite_volume$expected)
  expect_lt(max(error[c(1:6, 13:18)]), 0.05)
  expect_lt(max(error - 0.002 * abs(finite_volume$expected)), 0.5)
})

test_that("densities match the slow solver in every regime", {
  regimes <- list(
    typical = dstp_typical(),
    simple = dstp_typical(s_v = 0, s_z = 0, v_p2 = 2.2, z = 0.4),
    large = dstp_typical(
      a = 0.38,
      a_ss = 0.29,
      v_ta = 0.16,
      v_fl = 0.79,
      v_ss = 2.7,
      v_p2 = 5.2,
      s_v = 0.9,
      s_z = 0.15
    ),
    sharp_selection = dstp_typical(s_v = 0, s_z = 0, a_ss = 0.6, v_ss = 12, v_p2 = 0.35),
    early_selection = dstp_typical(s_v = 0, s_z = 0, a = 0.15, a_ss = 0.01),
    starts_past_a_bound = dstp_typical(z = 0.8, s_z = 0.1, a_ss = 0.1),
    selection_past_its_bounds = dstp_typical(a = 0.15, s_z = 0.12, a_ss = 0.04),
    start_beside_a_bound = dstp_typical(s_z = 0, z = 0.02),
    reversed_drifts = dstp_typical(v_ss = -0.3, v_p2 = -0.5)
  )
  times <- c(0.05, 0.13, 0.4)
  distractors <- c(incongruent = -1, congruent = 1, neutral = 0)
  for (i in seq_along(regimes)) {
    for (cell in names(distractors)[unique(c(1, i %% 3 + 1))]) {
      p <- regimes[[i]]
      actual <- dstp_log_density(p, dstp_probes(p[["ter"]] + times, congruency = cell))
      expected <- mapply(
        function(side, t) {
          slow_dstp_decision(as.list(p), distractors[[cell]], side, t)
        },
        rep(c(1, -1), each = 3),
        times
      )
      # 0.2%, or a thousandth of what the default lapse rate adds to every density.
      error <- abs(exp(actual) - expected) / (2e-3 * expected + 4e-7)
      expect_lt(max(error), 1, label = paste(names(regimes)[i], cell))
    }
  }
})

test_that("slow data and far tails keep their relative accuracy", {
  p <- dstp_typical(
    a = 0.25,
    a_ss = 0.2,
    v_ta = 0.03,
    v_fl = 0.05,
    v_ss = 0.06,
    v_p2 = 0.2,
    s_v = 0.02
  )
  times <- c(0.3, 4, 40)
  expected <- mapply(
    function(side, t) {
      slow_dstp_decision(as.list(p), -1, side, t)
    },
    rep(c(1, -1), each = 3),
    times
  )
  expect_lt(min(expected), 1e-7)
  expect_lt(max(abs(dstp_log_density(p, dstp_probes(p[["ter"]] + times)) - log(expected))), 0.005)
})

test_that("a window and uniform non-decision time match the slow solver", {
  p <- dstp_typical(s_ter = 0.1, z = 0.3, s_z = 0.1)
  trials <- dstp_probes(c(0.26, 0.32, 0.4, 0.55), congruency = "congruent", rt_range = c(0.25, 0.6))
  expected <- slow_dstp_log_likelihood(p, trials, c(0.25, 0.6), lapse = 0)
  expect_lt(max(abs(dstp_log_density(p, trials) - expected)), 0.002)
})

test_that("DSTP reduces to the DDM", {
  trials <- dstp_probes(0.28 + c(0.02, 0.06, 0.15, 0.4, 1.2), congruency = "congruent")
  ddm <- function(p, v, s_v) {
    values <- c(p[c("a", "ter", "z", "s_z", "s_ter")], v = v, s_v = s_v)
    log_likelihood(model_ddm(fixed = c(lapse = 0)), trials, values, lik_exact(2), pointwise = TRUE)
  }
  same_drift <- dstp_typical(s_v = 0, z = 0.6, v_ta = 0.1, v_fl = 0.15, v_p2 = 0.25)
  expect_lt(max(abs(dstp_log_density(same_drift, trials) - ddm(same_drift, 0.25, 0))), 0.001)
  never <- dstp_typical(a_ss = 5, v_ss = 0)
  expect_lt(max(abs(dstp_log_density(never, trials) - ddm(never, 0.52, sqrt(2) * 0.18))), 0.001)
  at_once <- dstp_typical(a_ss = 1e-6, v_p2 = 0.4)
  expect_lt(max(abs(dstp_log_density(at_once, trials) - ddm(at_once, 0.4, 0.18))), 0.001)

  central <- replace(same_drift, c("z", "s_z"), c(0.5, 0))
  expected <- log(wiener_upper_density(trials$rt[1:5] - 0.28, 0.07, 0.25))
  expect_lt(max(abs(dstp_log_density(central, trials)[1:5] - expected)), 0.001)
})

test_that("densities agree with simulation", {
  p <- dstp_typical(s_ter = 0.1, s_z = 0.16, a = 0.075)
  rt <- seq(0.2305, 1.03, by = 0.001)
  bin <- function(x) findInterval(x, c(0.23, 0.28, 0.33, 0.38, 0.45, 0.6, 1.03))
  for (cell in c("congruent", "neutral", "incongruent")) {
    probes <- dstp_probes(rt, congruency = cell)
    expected <- tapply(
      0.001 * exp(dstp_log_density(p, probes)),
      bin(probes$rt) + 10 * probes$correct,
      sum
    )
    simulated <- simulate_cell(model_dstp(fixed = c(lapse = 0)), p[names(p) != "z"], 2e5, cell)
    found <- bin(simulated$rt) + 10 * simulated$correct
    for (name in names(expected)) {
      expect_share(found == as.numeric(name), expected[[name]])
    }
  }
})

test_that("densities integrate to 1 over the prior", {
  draws <- dstp_prior_draws(model_dstp(), 40, seed = 1)
  draws[, "ter"] <- 0.3
  draws[, "s_ter"] <- 0.2
  # Midpoints of cells that meet where responses at time zero make the density jump.
  edges <- c(seq(0.2, 0.4, length.out = 2001), 0.4 + exp(seq(log(1e-5), log(3000), by = 0.01)))
  rt <- (edges[-1] + edges[-length(edges)]) / 2
  mass <- exp(dstp_log_density(draws, dstp_probes(rt))) %*% rep(diff(edges), 2)
  expect_lt(max(abs(mass - 1)), 5e-4)
})
