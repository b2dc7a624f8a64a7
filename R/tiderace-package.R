#' @section Where to start:
#' `vignette("tiderace")` goes from raw files to Bayes factors. [models] describes designs and
#' priors, [fit_subjects()] and [fit_hierarchical()] fit them, and [summaries] shows why one wins.
#'
#' | Question | Guide |
#' |---|---|
#' | What if trials timed out, or were trimmed or rounded? | `vignette("imperfect")` |
#' | Which parameter changed, and do groups differ? | `vignette("hierarchical")` |
#' | Does a parameter follow EEG, value or practice? | `vignette("covariates")` |
#' | Is a parameter reliable, and what goes with it? | `vignette("reliability")` |
#' | Do the bounds collapse? | `vignette("bounds")` |
#' | How do I model confidence, or more than two responses? | `vignette("mtr")` |
#' | What goes in the paper? | `vignette("reporting")` |
#'
#' @section Options:
#' | Option | Meaning |
#' |---|---|
#' | `tiderace.threads` | default number of threads |
#' | `tiderace.instruction_set` | see [instruction_set()] |
#' | `tiderace.checkpoint_interval` | least seconds between saves of a running job; 5 |
#' | `tiderace.cache` | folder for compiled models; see [model_custom_cpp] |
#'
#' @section Limits:
#' A larger request is refused before any memory is taken.
#'
#' | What | At most |
#' |---|---|
#' | trials in a data set | 10 million |
#' | trials simulated in one call | 100 million |
#' | trials per cell of a simulated likelihood | 10 million |
#' | design cells | 1,000 |
#' | free parameters per subject, in a fit | 100 |
#' | the same, in a hierarchical fit | 60 |
#' | the same, to simulate or to score | 200 |
#' @keywords internal
#' @useDynLib tiderace, .registration = TRUE
#' @importFrom Rcpp sourceCpp
#' @importFrom RcppParallel RcppParallelLibs
#' @importFrom rlang .data %||%
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom ggplot2 autoplot
#' @export
ggplot2::autoplot

#' @importFrom posterior as_draws_df
#' @export
posterior::as_draws_df
