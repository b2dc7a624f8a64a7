# A fit whose posterior is known, because no sampler made it. draws(subject, model) gives a matrix
# with a named column for each free parameter.
fit_with_draws <- function(models, trials, draws, likelihood = NULL) {
  plan <- plan_fit(models, trials, likelihood, sampler_tempered(), 1, 1, NULL)
  jobs <- tibble::tibble(
    subject = rep(plan$subjects$key, each = length(plan$models)),
    model = rep(names(plan$models), nrow(plan$subjects)),
    run = 1L
  )
  jobs$result <- Map(
    function(subject, model, index) {
      values <- rbind(draws(subject, model))[,
        free_coefficients(plan$designs[[model]]),
        drop = FALSE
      ]
      values <- values[rep_len(seq_len(nrow(values)), max(nrow(values), 8)), , drop = FALSE]
      list(
        draws = unname(to_coordinates(plan$designs[[model]], values)),
        chains = 2,
        log_likelihood = seq_len(nrow(values)),
        problems = 0,
        log_evidence = 100 + 3 * sin(index),
        se = 0.1,
        systematic = 0
      )
    },
    jobs$subject,
    jobs$model,
    seq_len(nrow(jobs)),
    USE.NAMES = FALSE
  )
  new_fit(plan, jobs)
}

# One whose posterior is a normal around `values`, with SDs of `spread` times them.
fit_around <- function(model, trials, values, spread) {
  noise <- withr::with_seed(1, matrix(rnorm(200 * length(values), 1, spread), 200))
  draws <- structure(noise %*% diag(values), dimnames = list(NULL, names(values)))
  fit <- suppressMessages(fit_with_draws(model, trials, function(...) draws))
  fit$jobs$result <- lapply(fit$jobs$result, c, refinement = 0)
  fit
}

conflict_values <- c(
  a = 0.06,
  ter = 0.3,
  p = 0.4,
  sd_0 = 2,
  sd_r = 30,
  v_c = 0.4,
  zeta = 0.02,
  alpha = 2,
  tau = 0.05
)

conflict_fit <- function(subjects = 1:3, trials = flanker_subjects(subjects), ...) {
  models <- list(ssp = model_ssp(variant = "simple"), dmc = model_dmc(variant = "simple"))
  fit_with_draws(models, trials, function(subject, model) conflict_values, ...)
}

dont_know_fit <- function() {
  model <- model_mtr(qD ~ emphasis * accumulator, fixed = c(A = 1, B = 1, sv = 1, ter = 0.2))
  values <- c(
    "qD[accuracy,left]" = 0,
    "qD[accuracy,right]" = 1,
    "qD[speed,left]" = 2,
    "qD[speed,right]" = 3,
    "v[match]" = 2.5,
    "v[mismatch]" = 1
  )
  design <- expand.grid(stimulus = c("left", "right"), emphasis = c("accuracy", "speed"))
  trials <- simulate_trials(model, rbind(values, values + 0.3), 100, design, seed = 1, threads = 1)
  fit_with_draws(model, trials, function(subject, model) values + 0.3 * (subject - 1))
}

# Short real runs, made once. They need not have converged.
sampled_fit <- local({
  made <- list()
  function(kind = "subjects") {
    if (is.null(made[[kind]])) {
      trials <- flanker_subjects(1:4)
      trials$cohort <- ifelse(trials$subject <= 2, "young", "old")
      model <- model_ddm(v ~ congruency, variant = "simple", name = "ddm")
      sampler <- sampler_tempered(se = 5, ess = 50, rounds = 1, effort = 0.25)
      made[[kind]] <<- suppressWarnings(
        if (kind == "subjects") {
          fit_subjects(
            model,
            trials[trials$subject <= 2, ],
            sampler = sampler,
            seed = 1,
            threads = 2
          )
        } else {
          fit_hierarchical(
            model,
            trials,
            groups = "cohort",
            population = if (kind == "truncated") population_truncated(),
            sampler = sampler,
            seed = 1,
            threads = 2
          )
        }
      )
    }
    made[[kind]]
  }
})

toy_trials <- function(rt, correct, subject = 1L, ...) {
  columns <- tibble::tibble(subject = subject, rt = rt, correct = correct, ...)
  new_trials(columns, dont_know = if (anyNA(correct[!is.na(rt)])) "dont_know")
}

# Heavily tied times, with all three outcomes and cells of unequal size.
tied_trials <- function(n = 240) {
  toy_trials(
    sample(18:30, n, TRUE) / 60,
    sample(c(TRUE, FALSE, NA), n, TRUE, c(0.6, 0.2, 0.2)),
    sample(2, n, TRUE),
    congruency = in_order(c("congruent", "incongruent"))[sample(2, n, TRUE)]
  )
}

# Draws the plot, which must raise no warning, and returns all the text on it.
drawn_text <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  testthat::expect_warning(table <- ggplot2::ggplotGrob(plot), NA)
  labels <- function(grob) {
    own <- if (inherits(grob, "text")) as.character(grob$label)
    c(own, unlist(lapply(c(grob$grobs, grob$children), labels), use.names = FALSE))
  }
  gsub("\n", " ", labels(table), fixed = TRUE)
}

# The drawn data of each layer with this kind of geom.
layers_of <- function(plot, geom) {
  found <- vapply(plot$layers, function(layer) inherits(layer$geom, geom), NA)
  ggplot2::ggplot_build(plot)$data[found]
}

# Ten trials: five correct, two errors, a don't-know response and two timeouts.
timed_trials <- function(subject = 1L) {
  rt <- c(0.3, 0.4, 0.5, 0.6, 0.7, 0.35, 0.65, 0.8, NA, NA)
  toy_trials(rt, rep(c(TRUE, FALSE, NA), c(5, 2, 3)), subject, .deadline = 1)
}

# Four hits and a miss; then two false alarms and three correct rejections.
go_no_go_trials <- function() {
  rt <- c(0.3, 0.4, 0.5, 0.6, NA, 0.2, 0.45, NA, NA, NA)
  presses <- data.frame(stimulus = rep(c("go", "stop"), each = 5), rt = rt)
  quiet_trials(presses, deadline = 1, no_go = "stop")
}

# Two offers, each with three choices of "now", one of "later" and a timeout.
choice_trials <- function() {
  rt <- c(0.3, 0.4, 0.6, 0.5, NA)
  choices <- data.frame(
    offer = rep(c("high", "low"), each = 5),
    rt = c(rt, rt + c(0.1, 0.1, 0.1, 0.3, 0)),
    response = factor(c("now", "now", "now", "later", NA), c("now", "later"))
  )
  quiet_trials(choices, deadline = 1)
}

ddm_values <- c(a = 0.06, ter = 0.3, v = 0.15, z = 0.5, omit = 0.05)

# A simple DDM of two subjects at its true values: with timeouts, as go/no-go, or as a free choice.
recorded_fit <- function(kind, n = 100) {
  priors <- list(omit = prior_beta(1, 20))
  model <- model_ddm(variant = "simple", fixed = c(lapse = 0), priors = priors, name = "ddm")
  design <- data.frame(stimulus = c("go", "stop"))
  no_go <- if (kind == "go_no_go") "stop"
  sets <- rbind(ddm_values, ddm_values)
  trials <- simulate_trials(model, sets, n, design, 1, 1, deadline = 0.8, no_go = no_go)
  if (kind == "choice") {
    trials <- data.frame(subject = trials$subject, rt = trials$rt, response = trials$correct)
    trials$response <- factor(trials$response, c(TRUE, FALSE), c("now", "later"))
    trials <- quiet_trials(trials, deadline = 0.8)
  }
  fit_with_draws(model, trials, function(subject, model) ddm_values)
}

# A fit whose runs have the given log evidence, the same for each of its subjects.
fit_with <- function(
  ...,
  se = 1,
  systematic = 0,
  problems = 0,
  subjects = 1,
  sampler = sampler_tide()
) {
  runs <- list(...)
  jobs <- tibble::tibble(
    model = rep(names(runs), lengths(runs)),
    run = sequence(lengths(runs)),
    result = lapply(unname(unlist(runs)), function(x) {
      if (is.na(x)) {
        return(list(error = "broke"))
      }
      list(log_evidence = x, se = se, systematic = systematic, problems = problems)
    })
  )
  jobs <- tibble::tibble(
    subject = rep(seq_len(subjects), each = nrow(jobs)),
    vctrs::vec_rep(jobs, subjects)
  )
  models <- lapply(runs, function(x) list())
  new_fit(
    list(models = models, designs = models, sampler = sampler, trials = flanker_subjects(1)),
    jobs
  )
}
