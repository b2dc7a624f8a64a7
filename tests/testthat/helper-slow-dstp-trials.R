# Trials that all show the first stimulus, so that z leans toward the correct response.
dstp_trials <- function(rt, correct = TRUE, congruency = "incongruent", rt_range = NULL) {
  sides <- c("left", "right")
  data <- data.frame(
    subject = 1,
    rt = rt,
    congruency = congruency,
    stimulus = factor("left", sides),
    response = factor(ifelse(correct, "left", "right"), sides)
  )
  codes <- rlang::set_names(unique(as.character(congruency)))
  exact_rts(suppressMessages(as_trials(
    data,
    congruency_codes = codes,
    unit = "s",
    rt_range = rt_range
  )))
}

# Both responses at each time, the correct ones first.
dstp_probes <- function(rt, ...) {
  dstp_trials(rep(rt, 2), rep(c(TRUE, FALSE), each = length(rt)), ...)
}

dstp_typical <- function(...) {
  typical <- c(
    a = 0.07,
    ter = 0.28,
    z = 0.5,
    s_v = 0.18,
    s_z = 0.055,
    s_ter = 0,
    a_ss = 0.07,
    v_ta = 0.25,
    v_fl = 0.27,
    v_ss = 0.7,
    v_p2 = 1
  )
  replace(typical, names(c(...)), c(...))
}

dstp_log_density <- function(parameters, trials, refinement = 0, lapse = 0) {
  log_likelihood(
    model_dstp(fixed = c(lapse = lapse)),
    trials,
    parameters,
    lik_exact(refinement),
    pointwise = TRUE,
    threads = 1
  )
}

# Draws from a model's default priors, one set a row.
dstp_prior_draws <- function(model, n, seed) {
  free <- model$parameters[!names(model$parameters) %in% c("lapse", "omit")]
  withr::with_seed(
    seed,
    vapply(
      free,
      function(parameter) {
        prior <- truncate_prior(parameter$prior, parameter$lower, parameter$upper, "The prior")
        prior_values(list(x = prior), matrix(stats::rnorm(n)))
      },
      numeric(n)
    )
  )
}

# One Ulrich participant. The data name no stimulus, so one is supplied to free z.
dstp_participant <- function(id) {
  own <- tiderace::ulrich_flanker[tiderace::ulrich_flanker$subject == id, ]
  dstp_trials(own$rt, own$correct, own$congruency, c(0.15, 1.5))
}
