#' Flanker and Simon data of Ulrich et al. (2015)
#'
#' Sixteen people did an Eriksen flanker task and a Simon task, with about 168 congruent and 168
#' incongruent trials in each. The data record accuracy but not which key was pressed. RTs lie
#' close to a grid of 16.7 ms, the refresh interval of the display, so each is scored as an
#' interval. `as_trials(ulrich_flanker, resolution = 0)` takes them as exact.
#'
#' @format Trials tables (see [as_trials()]) with an RT window of 0.15 to 1.5 s. `ulrich_flanker`
#'   has 5,373 rows and `ulrich_simon` has 5,374.
#' \describe{
#'   \item{subject}{The participant, 1 to 16.}
#'   \item{rt}{Response time in seconds.}
#'   \item{congruency}{`congruent` or `incongruent`.}
#'   \item{correct}{Whether the response was correct.}
#' }
#' @source The DMCfun package (version 4.0.1) by Ian G. Mackenzie and Carolin Dudschig, under the
#'   MIT licence. The notice is in `system.file("COPYRIGHTS", package = "tiderace")`.
#' @references Ulrich, R., Schröter, H., Leuthold, H., & Birngruber, T. (2015). Automatic and
#'   controlled stimulus processing in conflict tasks: Superimposed diffusion processes and delta
#'   functions. *Cognitive Psychology*, 78, 148-174. \doi{10.1016/j.cogpsych.2015.02.005}
#' @examples
#' ulrich_flanker
#' aggregate(cbind(rt, correct) ~ congruency, ulrich_simon, mean)
#' @usage
#' ulrich_flanker
#'
#' ulrich_simon
#' @docType data
#' @keywords datasets
#' @name ulrich_flanker
#' @aliases ulrich_simon
NULL
