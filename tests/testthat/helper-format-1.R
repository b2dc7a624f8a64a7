# The calls that made fixtures/format-1 under tiderace 0.1.0; see data-raw/format-1.R. Each takes a
# checkpoint folder. Between them they hold every kind of thing that format 1 can store.
# `prepare` is applied to the trials.
format_1_cases <- function(prepare = identity) {
  quick <- sampler_tempered(se = 0.5, ess = 50, rounds = 2, effort = 0.25)
  closed <- tiderace::ulrich_flanker
  closed <- closed[closed$subject <= 2 & seq_len(nrow(closed)) %% 3 == 0, ]
  one <- closed[closed$subject == 1, ]
  open <- data.frame(rt = one$rt, correct = one$correct, congruency = one$congruency)
  open$half <- rep_len(c("first", "second"), nrow(open))
  open <- suppressMessages(as_trials(open))
  # These were the defaults.
  priors <- list(ter = prior_normal(0.3, 0.3), tau = prior_normal(0.1, 0.1))
  ddm <- function(..., fixed = NULL) {
    model_ddm(..., variant = "simple", fixed = fixed, priors = if (is.null(fixed)) priors["ter"])
  }
  fit <- function(models, trials, sampler = quick, ...) {
    function(folder) {
      fit_subjects(
        models,
        prepare(trials),
        sampler = sampler,
        seed = 1,
        threads = 1,
        checkpoint = folder,
        ...
      )
    }
  }
  drift <- function(t, parameters, cell) parameters$v + parameters$omit * cell$distractor * exp(-t)
  environment(drift) <- baseenv()
  list(
    closed = fit(
      list(ddm = ddm(v ~ congruency), dmc = model_dmc(variant = "simple", priors = priors)),
      one
    ),
    open = fit(list(additive = ddm(v ~ congruency + half), lba = model_lba()), open),
    tide = fit(ddm(), one, sampler_tide(6, 20, 40), runs = 2),
    simulated = fit(
      ddm(),
      one,
      sampler_tide(6, 5, 20),
      likelihood = lik_pda(300, preset = "published")
    ),
    custom = fit(
      model_custom(
        drift = drift,
        priors = list(v = prior_normal(0.3, 0.3)),
        fixed = c(omit = -0.1)
      ),
      one,
      sampler_tide(6, 5, 20)
    ),
    unfinished = fit(ddm(fixed = c(ter = 0.28)), one, sampler_tide(6, 30000, 200)),
    hierarchy = function(folder) {
      fit_hierarchical(ddm(), closed, seed = 1, threads = 1, checkpoint = folder, sampler = quick)
    }
  )
}
