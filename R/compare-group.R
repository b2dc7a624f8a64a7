#' Which model is most common in the population?
#'
#' Summing log evidence over subjects assumes that one model holds for everyone, and lets a single
#' subject decide. Random-effects model selection (Stephan et al., 2009) lets subjects differ, and
#' estimates how frequent each model is, under a flat Dirichlet prior. This function gives both.
#'
#' The posterior is that paper's variational Dirichlet. Exceedance probabilities come from numerical
#' integration, so the result is deterministic. They are protected, after Rigoux et al. (2014),
#' against the chance that all models are equally frequent.
#'
#' @param x A fit from [fit_subjects()], or a table like that of [log_evidence()], with `subject`,
#'   `model`, `log_evidence` and, optionally, `se`, its part `se_systematic`, and `reliable`.
#'   Subjects who lack the evidence of any model are left out, with a warning.
#' @param object The result of `compare_group()`.
#' @param ... Not used.
#' @return A tibble with one row a `model`:
#'
#' * `frequency`, its expected share of the population, and a 95% interval from `lower` to `upper`;
#' * `exceedance`, the probability that it is the most frequent, and `protected_exceedance`;
#' * `omnibus_risk`, the probability that all models are equally frequent;
#' * `log_bf`, its summed log Bayes factor against the best model, with the standard error `se`;
#' * `reliable`, which is `FALSE` if any run was unreliable or any subject was left out;
#' * `strength`, that of the best model's summed lead over it, as in [bayes_factors()];
#' * `protected_lower`, its protected exceedance if every model's evidence is wrong by two standard
#'   errors to its disadvantage, spread over the subjects;
#' * `se_monte_carlo` and `se_systematic`, the parts of `se`; see [log_evidence()].
#'
#' Without `se` in `x`, whatever rests on it is `NA`.
#' @export
#' @examples
#' evidence <- data.frame(
#'   subject = rep(1:6, each = 2), model = c("ssp", "dmc"), se = 0.1,
#'   log_evidence = c(310, 305, 288, 284, 402, 399, 351, 346, 297, 296, 330, 361)
#' )
#' compare_group(evidence)
#' autoplot(compare_group(evidence))
compare_group <- function(x) {
  evidence <- group_evidence(x)
  models <- unique(evidence$model)
  by_subject <- function(column) {
    subject <- vctrs::vec_group_id(evidence$subject)
    values <- matrix(NA, attr(subject, "n"), length(models))
    replace(values, cbind(subject, match(evidence$model, models)), evidence[[column]])
  }
  complete <- rowSums(!is.finite(by_subject("log_evidence"))) == 0
  if (!any(complete)) {
    cli::cli_abort("No subject has a finite log evidence for every model.")
  }
  if (!all(complete)) {
    cli::cli_warn(
      "Left out subject{?s} {.val {as.character(unique(evidence$subject)[!complete])}}, who
       lack{?s/} the evidence of a model."
    )
  }
  log_evidence <- by_subject("log_evidence")[complete, , drop = FALSE]
  subject_se <- by_subject("se")[complete, , drop = FALSE]
  reliable <- all(complete) && isTRUE(all(evidence$reliable))
  total <- combine_rows(
    evidence[complete[vctrs::vec_group_id(evidence$subject)], ],
    "model",
    sum_evidence
  )
  total <- total[match(models, total$model), ]
  total$reliable <- reliable
  best <- which.max(total$log_evidence)
  against <- compare_evidence(total, total[leading_rows(total), ])
  against[best, c("se", error_parts)] <- 0
  posterior <- random_effects(log_evidence)
  alpha <- posterior$alpha
  new_summary(
    tibble::tibble(
      model = models,
      frequency = alpha / sum(alpha),
      exceedance = posterior$exceedance,
      protected_exceedance = posterior$protected,
      lower = stats::qbeta(0.025, alpha, sum(alpha) - alpha),
      upper = stats::qbeta(0.975, alpha, sum(alpha) - alpha),
      omnibus_risk = posterior$risk,
      against[c("log_bf", "se", "reliable")],
      strength = replace(against$strength, seq_along(models) == best | is.na(against$se), NA),
      protected_lower = pmin(
        protected_at_worst(log_evidence, subject_se, total$se),
        posterior$protected
      ),
      against[error_parts]
    ),
    "group_comparison"
  )
}

# For log evidence with subjects in rows and models in columns.
random_effects <- function(log_evidence) {
  posterior <- dirichlet_posterior(log_evidence)
  exceedance <- exceedance_probabilities(posterior$alpha)
  protected <- (1 - posterior$risk) * exceedance + posterior$risk / ncol(log_evidence)
  c(posterior, list(exceedance = exceedance, protected = protected))
}

# Each model's protected exceedance, after lowering its evidence and raising the others'. A model's
# total moves by twice its `total_se`, which the subjects share in proportion to their own `se`.
protected_at_worst <- function(log_evidence, se, total_se) {
  if (!all(is.finite(se))) {
    return(NA_real_)
  }
  shift <- sweep(se, 2, ifelse(total_se > 0, 2 * total_se / colSums(se), 0), `*`)
  vapply(
    seq_along(total_se),
    function(k) {
      against <- ifelse(col(shift) == k, -shift, shift)
      random_effects(log_evidence + against)$protected[[k]]
    },
    0
  )
}

group_evidence <- function(x, call = rlang::caller_env()) {
  if (is_hierarchical(x)) {
    cli::cli_abort(
      c(
        "A hierarchical fit has one evidence for the whole group, and none for each subject.",
        i = "Use {.fn bayes_factors} on it, or {.fn compare_group} after {.fn fit_subjects}."
      ),
      call = call
    )
  }
  if (inherits(x, "tiderace_fit")) {
    x <- log_evidence(x)
  }
  needed <- c("subject", "model", "log_evidence")
  if (!is.data.frame(x) || !all(needed %in% names(x))) {
    cli::cli_abort("{.arg x} must be a fit, or a table with {.field {needed}}.", call = call)
  }
  table <- tibble::tibble(
    subject = x[["subject"]],
    model = as.character(x[["model"]]),
    log_evidence = x[["log_evidence"]],
    se = as.vector(x[["se"]] %||% NA_real_),
    se_systematic = as.vector(x[["se_systematic"]] %||% 0),
    reliable = x[["reliable"]] %||% TRUE
  )
  usable_se <- is.numeric(table$se) || all(is.na(table$se))
  problem <- if (!is.numeric(table$log_evidence) || !usable_se) {
    "{.field log_evidence} and {.field se} must be numbers."
  } else if (any(table$se < 0, na.rm = TRUE)) {
    "{.field se} cannot be negative."
  } else if (!is_part_of(table$se_systematic, table$se)) {
    "{.field se_systematic} must be numbers from 0 to {.field se}, of which it is a part."
  } else if (!is.logical(table$reliable)) {
    "{.field reliable} must be `TRUE` or `FALSE`."
  } else if (anyNA(table$subject) || anyNA(table$model)) {
    "Every row needs a {.field subject} and a {.field model}."
  } else if (vctrs::vec_duplicate_any(table[c("subject", "model")])) {
    "A subject has several rows for one model. Combine the runs, as {.fn log_evidence} does."
  } else if (vctrs::vec_unique_count(table$model) < 2) {
    "A comparison needs two models or more."
  }
  if (!is.null(problem)) {
    cli::cli_abort(problem, call = call)
  }
  table$se_monte_carlo <- sqrt(pmax(table$se^2 - table$se_systematic^2, 0))
  table
}

# A table that was rounded on its way through a file may hold a part a little above its whole.
is_part_of <- function(part, whole) {
  (is.numeric(part) || all(is.na(part))) && !any(part < 0 | part > 1.001 * whole, na.rm = TRUE)
}

# The Dirichlet's counts `alpha`, and the posterior `risk` that the frequencies are all equal.
dirichlet_posterior <- function(log_evidence) {
  models <- ncol(log_evidence)
  likelihood <- exp(log_evidence - apply(log_evidence, 1, max))
  alpha <- rep(1, models)
  # Each step contracts by about 1 - models / subjects when the evidence is weak.
  for (step in seq_len(1000 + 100 * nrow(likelihood))) {
    weight <- exp(digamma(alpha) - digamma(sum(alpha)))
    marginal <- drop(likelihood %*% weight)
    previous <- alpha
    alpha <- 1 + weight * drop(crossprod(likelihood, 1 / marginal))
    if (max(abs(alpha - previous)) < 1e-12 * sum(alpha)) break
  }
  divergence <- lgamma(sum(alpha)) -
    sum(lgamma(alpha)) -
    lgamma(models) +
    sum((alpha - 1) * log(weight))
  free_energy <- sum(log(marginal)) - divergence
  list(alpha = alpha, risk = stats::plogis(sum(log(rowMeans(likelihood))) - free_energy))
}

# A Dirichlet is a set of independent gammas over their sum, so the largest gamma is the most
# frequent model. Every integrand is negligible outside the range of the largest count's gamma.
exceedance_probabilities <- function(alpha) {
  ends <- c(
    stats::qgamma(1e-15, max(alpha)),
    stats::qgamma(1e-15, max(alpha), lower.tail = FALSE)
  )
  probability <- vapply(
    seq_along(alpha),
    function(k) {
      integrand <- function(x) {
        others <- outer(x, alpha[-k], stats::pgamma, log.p = TRUE)
        exp(stats::dgamma(x, alpha[[k]], log = TRUE) + rowSums(others))
      }
      stats::integrate(integrand, ends[[1]], ends[[2]], rel.tol = 1e-10)$value
    },
    0
  )
  probability / sum(probability)
}
