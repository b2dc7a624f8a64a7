#' The linear ballistic accumulator
#'
#' In the model of Brown and Heathcote (2008), one accumulator per response rises in a straight
#' line from a uniform start in (0, `A`) to the threshold `b = A + B`. Rates are normal with mean
#' `v` and SD `sv`, truncated at zero. The non-decision time `ter` is constant.
#'
#' @section Race designs:
#' Formulas also know `accumulator`, the response that an accumulator stands for, and `match`,
#' whether that response is the correct one (levels `match` and `mismatch`). With accuracy alone,
#' the accumulators are `correct` and `error`. Unless you say otherwise, `v ~ match`.
#'
#' Accumulators that share a rate ignore the stimulus. So a formula for `v` needs `match` or
#' `accumulator`, as in `v ~ difficulty * match` or `v ~ stimulus * accumulator`, and `fixed` may
#' not give both sides one rate, unless you say `equal_rates = TRUE`.
#'
#' One of `A`, `B`, `v` and `sv` must be fixed, in one cell at least, to set the scale. If you fix
#' none, and give `sv` no formula or prior, `sv` is 1.
#'
#' Prior means and SDs: `A` and `B` 1, 4; `v` 2, 4 for matching accumulators and 1, 4 for
#' mismatching ones; `sv` 1, 1. `ter` has a [t prior][prior_t] with centre 0.4, scale 0.5 and 2
#' degrees of freedom; under `preset = "published"` it has mean 1 and SD 1, within (0, 1).
#'
#' @inheritParams models
#' @param responses The labels of the accumulators. By default they come from the data.
#' @param equal_rates Are all accumulators meant to share their mean rate, as in guessing?
#' @inherit models return
#' @seealso [models] for design formulas.
#' @family models
#' @export
#' @examples
#' model_lba(B ~ emphasis, v ~ match, sv ~ match, fixed = c("sv[mismatch]" = 1))
model_lba <- function(
  ...,
  fixed = NULL,
  priors = NULL,
  preset = c("default", "published"),
  name = "lba",
  responses = NULL,
  equal_rates = FALSE
) {
  new_race_model(
    "lba",
    "linear ballistic accumulator",
    list(),
    list(...),
    fixed,
    responses,
    equal_rates,
    priors = priors,
    preset = rlang::arg_match(preset),
    name = name
  )
}

new_race_model <- function(
  id,
  title,
  own,
  formulas,
  fixed,
  responses,
  equal_rates,
  preset,
  ...,
  call = rlang::caller_env()
) {
  check_flag(equal_rates, call = call)
  # From 0.1 to 0.4 s the default is within 6% of the published density, and it has no cap.
  ter <- if (preset == "published") prior_normal(1, 1, 0, 1) else prior_t(0.4, 0.5, 2)
  scaling <- function(...) parameter(..., by_accumulator = TRUE, scales = TRUE)
  parameters <- c(
    list(
      A = scaling(prior_normal(1, 4), "top of the uniform start", "evidence", 0, closed = TRUE),
      B = scaling(prior_normal(1, 4), "threshold above A", "evidence", 0)
    ),
    own,
    list(
      v = scaling(
        prior_normal(2, 4),
        "mean rate",
        "evidence/s",
        mismatch_prior = prior_normal(1, 4)
      ),
      sv = scaling(prior_normal(1, 1), "between-trial SD of the rate", "evidence/s", 0),
      ter = parameter(ter, "non-decision time", "s", 0, closed = TRUE)
    )
  )
  labelled <- is.character(responses) && !anyNA(responses) && !anyDuplicated(responses)
  if (!is.null(responses) && !(labelled && length(responses) >= 2)) {
    cli::cli_abort("{.arg responses} must be two or more different labels.", call = call)
  }
  model <- new_model(
    ...,
    title = title,
    kernel = builtin_kernel(id),
    parameters = parameters,
    formulas = formulas,
    fixed = fixed,
    preset = preset,
    coding = "response",
    responses = responses,
    search = 3,
    call = call
  )
  if (is.null(model$formulas[["v"]]) && !equal_rates) {
    model$formulas$v <- new_formula(list(new_term("match")))
  }
  check_rates(model, equal_rates, call)
  if (!any(base_name(names(model$fixed)) %in% scale_parameters(model) & model$fixed != 0)) {
    model$parameters$sv$default <- 1
  }
  model
}

# Accumulators that share a rate ignore the stimulus, which is rarely what a formula such as
# `v ~ difficulty`, or a `v` fixed to set the scale, was meant to say.
check_rates <- function(model, equal_rates, call) {
  apart <- intersect(c("match", "accumulator"), formula_factors(model$formulas[["v"]]))
  if (equal_rates) {
    if (length(apart) > 0) {
      cli::cli_abort(
        "With {.code equal_rates = TRUE}, the formula for {.val v} cannot use {.field {apart}}.",
        call = call
      )
    }
    return(invisible())
  }
  refuse <- function(cause, remedy) {
    cli::cli_abort(
      c(
        paste(cause, "so the correct response would be no faster than an error."),
        i = remedy,
        i = "If all accumulators are meant to share a rate, give {.code equal_rates = TRUE}."
      ),
      call = call
    )
  }
  if (length(apart) == 0) {
    refuse(
      "The formula for {.val v} has neither {.field match} nor {.field accumulator},",
      "Cross it with {.field match}, as in {.code v ~ difficulty * match}."
    )
  }
  given <- Filter(function(x) base_name(x) == "v", names(user_settings(model)))
  given <- Filter(function(x) !names_a_slope(x, slope_tags(model$formulas[["v"]])), given)
  # Only the levels of `match` are known before the data are.
  crossed <- identical(apart, "match") && splits_by(model, "v", "match")
  levels <- lengths(strsplit(as.character(given), ",", fixed = TRUE))
  one_cell <- levels >= length(formula_factors(model$formulas[["v"]]))
  one_sided <- given != "v" & (!crossed | one_cell | grepl("[[,] *(mis)?match *[],]", given))
  if (!any(one_sided) && any(given %in% names(model$fixed))) {
    refuse(
      "{.arg fixed} gives matching and mismatching accumulators the same {.val v},",
      "Fix one of them, as in {.code fixed = c(\"v[mismatch]\" = 1)}."
    )
  }
}

# Whether a parameter has a cell for each level of `factor`, which an added effect does not give.
splits_by <- function(model, name, factor) {
  first <- formula_parts(model$formulas[[name]] %||% new_formula())[[1]]$terms[[1]]
  length(first$slopes) == 0 && factor %in% first$factors
}

scale_parameters <- function(model) names(Filter(function(x) x$scales, model$parameters))
