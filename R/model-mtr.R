#' The multiple threshold race
#'
#' The model of Reynolds and colleagues adds to the [linear ballistic accumulator][model_lba] a
#' second threshold, `d = plogis(qD) * b`, which may lie above or below `A`. The response is
#' "don't know" when a loser is above its `d` as the winner reaches `b`. Mark that response with
#' the `dont_know` argument of [as_trials()].
#'
#' The prior of `qD` has mean 1 and SD 4. Fits also report `DK = 1 - d / b`, the share of the
#' accumulator's height that leads to "don't know".
#'
#' @inheritParams model_lba
#' @inheritSection model_lba Race designs
#' @inherit models return
#' @seealso [models] for design formulas.
#' @family models
#' @export
#' @examples
#' model_mtr(
#'   B ~ emphasis * accumulator, qD ~ emphasis * accumulator,
#'   v ~ stimulus * emphasis * match, sv ~ match,
#'   fixed = c("sv[mismatch]" = 1)
#' )
model_mtr <- function(
  ...,
  fixed = NULL,
  priors = NULL,
  preset = c("default", "published"),
  name = "mtr",
  responses = NULL,
  equal_rates = FALSE
) {
  own <- list(qD = parameter(prior_normal(1, 4), "logit of d / b", by_accumulator = TRUE))
  new_race_model(
    "mtr",
    "multiple threshold race",
    own,
    list(...),
    fixed,
    responses,
    equal_rates,
    priors = priors,
    preset = rlang::arg_match(preset),
    name = name,
    dont_know = TRUE,
    class = "tiderace_mtr"
  )
}

# Quantities reported beside the free parameters: a matrix with a row for each row of `draws`.
derived_draws <- function(model, design, draws) UseMethod("derived_draws")

#' @export
derived_draws.tiderace_model <- function(model, design, draws) draws[, 0, drop = FALSE]

#' @export
derived_draws.tiderace_mtr <- function(model, design, draws) {
  logit <- cell_values(design, "qD", draws)
  structure(stats::plogis(-logit), dimnames = list(NULL, sub("^qD", "DK", colnames(logit))))
}
