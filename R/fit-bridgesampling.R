#' Methods for the bridgesampling package
#'
#' These use each model's log evidence summed over subjects. Their results have no place for an
#' error, so they warn if the evidence is unreliable. `bf()` and `post_prob()` also warn if the
#' best model leads by no more than two standard errors; see [log_evidence()].
#'
#' @param x,x1,x2 Fits. `bf()` needs two models in all: one fit of two, or two fits of one.
#' @param ... For `post_prob()`, further fits of the same data.
#' @param log Return the log Bayes factor?
#' @param prior_prob,model_names As in [bridgesampling::post_prob()].
#' @return `logml()` and `post_prob()` give one number a model; `bf()` gives a Bayes factor object.
#' @name bridgesampling-methods
#' @examplesIf requireNamespace("bridgesampling", quietly = TRUE)
#' models <- list(
#'   effect = model_ddm(v ~ congruency, variant = "simple"), null = model_ddm(variant = "simple")
#' )
#' fit <- fit_subjects(models, subset(ulrich_flanker, subject == 1), seed = 1, threads = 2)
#' bridgesampling::post_prob(fit)
NULL

# nolint start: object_name_linter.

#' @rdname bridgesampling-methods
#' @exportS3Method bridgesampling::logml
logml.tiderace_fit <- function(x, ...) {
  evidence <- named_evidence(x, compared = FALSE)
  if (length(evidence) == 1) unname(evidence) else evidence
}

#' @rdname bridgesampling-methods
#' @exportS3Method bridgesampling::bf
bf.tiderace_fit <- function(x1, x2, log = FALSE, ...) {
  evidence <- named_evidence(if (missing(x2)) x1 else c(x1, x2))
  if (length(evidence) != 2) {
    cli::cli_abort(c(
      "{.fn bf} compares two models, but got {.val {names(evidence)}}.",
      i = "Use {.fn bayes_factors} for every pair."
    ))
  }
  result <- bridgesampling::bf(evidence[[1]], evidence[[2]], log = log)
  structure(result, model_names = names(evidence))
}

#' @rdname bridgesampling-methods
#' @exportS3Method bridgesampling::post_prob
post_prob.tiderace_fit <- function(x, ..., prior_prob = NULL, model_names = NULL) {
  evidence <- named_evidence(c(x, ...))
  rlang::exec(
    bridgesampling::post_prob,
    !!!unname(evidence - max(evidence)),
    prior_prob = prior_prob,
    model_names = model_names %||% names(evidence)
  )
}

# nolint end

named_evidence <- function(fit, compared = TRUE) {
  total <- total_evidence(fit)
  if (!all(total$reliable)) {
    cli::cli_warn("The evidence of {.val {total$model[!total$reliable]}} is unreliable.")
  } else if (compared) {
    leads <- compare_evidence(total[leading_rows(total), ], total)
    close <- leads[is.na(leads$winner) & leads$model_1 != leads$model_2, ]
    if (nrow(close) > 0) {
      cli::cli_warn(
        "The lead of {.val {close$model_1[[1]]}} over {.val {close$model_2}} is within two standard
         errors, so it is inconclusive."
      )
    }
  }
  stats::setNames(total$log_evidence, total$model)
}
