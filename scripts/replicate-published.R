# Repeats Evans and Servant's analysis of the Ulrich flanker data with their own priors, simulated
# likelihood and sampler, in one shorter run. About 20 CPU minutes.
source("scripts/common.R")

# The mean of the five runs in their Tables 12, 8 and 10, for subjects 1 to 16 of ulrich_flanker.
# fmt: skip
published <- list(
  ssp = c(
    386.1, 363.4, 448.2, 260.6, 292.0, 455.9, 446.4, 467.6, 328.1, 392.1, 281.4, 242.2, 326.2,
    314.0, 289.6, 385.5
  ),
  dmc = c(
    373.3, 356.6, 428.5, 248.1, 281.8, 446.4, 440.2, 451.1, 324.2, 374.3, 275.8, 238.2, 323.5,
    302.9, 278.8, 358.3
  ),
  dstp = c(
    386.3, 365.2, 444.1, 262.5, 293.1, 464.6, 441.5, 466.8, 330.2, 392.2, 282.8, 241.8, 329.7,
    318.5, 295.1, 380.1
  )
)

models <- conflict_models(preset = "published")
sampler <- sampler_tide(burn_in = 400, iterations = 400)
fit <- fit_subjects(
  models,
  ulrich_flanker,
  lik_pda(preset = "published"),
  sampler,
  seed = 1,
  checkpoint = checkpoint
)
evidence <- log_evidence(fit)
evidence$published <- mapply(
  function(model, i) published[[model]][[i]],
  evidence$model,
  evidence$subject
)
save_result(evidence, "published")
