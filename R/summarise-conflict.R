#' Conditional accuracy functions
#'
#' Sorts each subject's trials in a cell into bins of equal size, and gives the mean `rt` and the
#' `accuracy` of each `bin`, as in Evans and Servant's Figure 5. Trials with the same RT that
#' straddle a boundary are shared between the bins in proportion, so the bins are exactly equal.
#' With don't-know responses, `accuracy` is still the share of all responses that are correct, and
#' `dont_know` is the share of those. Timeouts have no RT, and are in no bin.
#'
#' In a go/no-go task the bins hold presses. One more row, with `NA` for `bin` and `rt`, gives the
#' accuracy of the withheld trials. In a choice with no right answer, the table has the `proportion`
#' of each response (the `outcome`) instead of `accuracy`.
#'
#' @inheritParams summaries
#' @param by Names of the columns that define cells. The default is `congruency`, if there is such
#'   a column, and those in a fit's formulas. The stimuli of a go/no-go task are pooled, since the
#'   presses to one stimulus are all correct or all errors.
#' @param bins Number of bins.
#' @inherit summaries return
#' @inherit summarise_cdf seealso
#' @family summaries
#' @export
#' @examples
#' autoplot(summarise_caf(ulrich_flanker))
summarise_caf <- function(x, by = NULL, bins = 10, average = TRUE, level = 0.95, ...) {
  check_count(bins, max = 1000)
  data <- summary_data(x, ...)
  statistic <- if (has_right_answer(data$outcomes)) {
    accuracy_bins(data$outcomes, bins, is_go_no_go(data$trials))
  } else {
    choice_bins(data$outcomes, bins)
  }
  by <- by %||% setdiff(default_by(NULL, data), if (is_go_no_go(data$trials)) "stimulus")
  summarise_trials(data, statistic, "caf", by, average, level)
}

# For each of `codes`, the mean `rt` of each bin and the `share` of its trials that have the code.
binned_shares <- function(codes, rt, outcome, group, groups, bins) {
  lapply(codes, function(code) cpp_group_bins(rt, 2L - (outcome == code), group, groups, bins))
}

accuracy_bins <- function(outcomes, bins, go_no_go) {
  codes <- c(accuracy = codes_of(outcomes, "correct"), dont_know = codes_of(outcomes, "dont_know"))
  compute <- function(rt, outcome, group, groups, row) {
    found <- binned_shares(codes, rt, outcome, group, groups, bins)
    parts <- c(found[[1]]["rt"], lapply(found, `[[`, "share"))
    if (!go_no_go) {
      return(parts)
    }
    withheld <- replace(group, !is.na(rt), NA)
    shares <- lapply(codes, function(code) group_shares(outcome == code, withheld, groups))
    Map(function(binned, last) rbind(binned, replace(last, is.na(last), NA)), parts, c(NA, shares))
  }
  list(points = tibble::tibble(bin = c(seq_len(bins), if (go_no_go) NA)), compute = compute)
}

choice_bins <- function(outcomes, bins) {
  codes <- timed_codes(outcomes)
  compute <- function(rt, outcome, group, groups, row) {
    found <- binned_shares(codes, rt, outcome, group, groups, bins)
    stacked <- function(name) do.call(rbind, lapply(found, `[[`, name))
    list(rt = stacked("rt"), proportion = stacked("share"))
  }
  list(points = outcome_points(outcomes$label[codes], bin = seq_len(bins)), compute = compute)
}

#' The error location index
#'
#' How fast errors are, as in Evans and Servant's Figure 6: `eli` is 1 if every error is faster than
#' every correct response, and 0 if every error is slower. It is the chance that an error is faster
#' than a correct response, with ties counting half. That equals the area under the error location
#' function of Servant, Gajdos and Davranche (2018), rescaled so that it reaches 0 and 1 at any
#' error rate.
#'
#' It is `NA` for a subject with no errors, who is left out of an average. Don't-know responses get
#' an index of their own, `eli_dont_know`, also against correct responses. Only trials with an RT
#' count, so a go/no-go task compares false alarms with hits. A choice with no right answer has no
#' such index.
#'
#' @inheritParams summaries
#' @param by Names of the columns that define cells. If the trials have `congruency` and it is not
#'   among them, only incongruent trials count. The default is those in a fit's formulas.
#' @inherit summaries return
#' @inherit summarise_cdf seealso
#' @family summaries
#' @export
#' @examples
#' summarise_eli(ulrich_flanker)
#' summarise_eli(ulrich_flanker, by = "congruency", average = TRUE)
summarise_eli <- function(x, by = NULL, average = FALSE, level = 0.95, ...) {
  data <- summary_data(x, ...)
  if (!has_right_answer(data$outcomes)) {
    cli::cli_abort(c(
      "These choices have no right answer, so there are no errors to locate.",
      i = "{.fn summarise_caf} shows which response is the faster."
    ))
  }
  kept <- TRUE
  if ("congruency" %in% setdiff(names(data$trials), by)) {
    kept <- data$trials$congruency %in% "incongruent"
    if (!any(kept)) {
      cli::cli_abort(c(
        "There are no incongruent trials.",
        i = "Use {.code by = \"congruency\"} for the other conditions."
      ))
    }
  }
  code <- function(kind) codes_of(data$outcomes, kind)
  compute <- function(rt, outcome, group, groups, row) {
    lapply(c(eli = code("error"), eli_dont_know = code("dont_know")), function(located) {
      cpp_group_locations(rt, match(outcome, c(code("correct"), located)), group, groups)
    })
  }
  statistic <- list(points = tibble::tibble(.rows = 1), compute = compute)
  summarise_trials(data, statistic, "eli", by %||% formula_by(data), average, level, kept)
}

#' Delta functions
#'
#' At each `quantile` of correct RTs, `delta` is the incongruent minus the congruent RT, and `rt` is
#' their mean, as in Evans and Servant's Figure 7. Any other two conditions can be compared too.
#' In a choice with no right answer, each response (the `outcome`) has a function of its own.
#'
#' @inheritParams summarise_cdf
#' @param by Names of further columns that define cells; by default those in a fit's formulas.
#' @param between The column whose levels are compared.
#' @param levels Two of its levels; `delta` is the second minus the first. They may be left out for
#'   `congruency`, and for a column with only two.
#' @inherit summaries return
#' @inherit summarise_cdf seealso
#' @family summaries
#' @export
#' @examples
#' autoplot(summarise_delta(ulrich_simon))
summarise_delta <- function(
  x,
  by = NULL,
  probs = seq(0.05, 0.95, 0.05),
  between = "congruency",
  levels = NULL,
  average = TRUE,
  level = 0.95,
  ...
) {
  probs <- as_probs(probs)
  data <- summary_data(x, ...)
  levels <- compared_levels(data$trials, between, levels, by)
  side <- match(data$trials[[between]], levels)
  codes <- codes_of(data$outcomes, c("correct", "choice"))
  compute <- function(rt, outcome, group, groups, row) {
    curve <- outcome_groups(match(outcome, codes), group, length(codes))
    split <- outcome_groups(side[row], curve, 2L)
    quantiles <- cpp_group_quantiles(rt, split, 2L * length(codes) * groups, probs)$quantiles
    first <- quantiles[, c(TRUE, FALSE)]
    second <- quantiles[, c(FALSE, TRUE)]
    list(rt = (first + second) / 2, delta = second - first)
  }
  points <- outcome_points(data$outcomes$label[codes], quantile = probs)
  if (has_right_answer(data$outcomes)) {
    points$outcome <- NULL
  }
  statistic <- list(points = points, compute = compute)
  by <- by %||% setdiff(formula_by(data), between)
  table <- summarise_trials(data, statistic, "delta", by, average, level, !is.na(side))
  attr(table, "settings")$levels <- levels
  table
}

compared_levels <- function(trials, between, levels, by, call = rlang::caller_env()) {
  check_string(between, call = call)
  conditions <- setdiff(names(trials), c("subject", "rt", "correct", "response"))
  check_known(between, conditions, "condition", "`between`", call)
  if (between %in% by) {
    cli::cli_abort("{.field {between}} is being compared; leave it out of {.arg by}.", call = call)
  }
  found <- base::levels(droplevels(as_levels(trials[[between]])))
  usual <- if (between == "congruency") c("congruent", "incongruent") else found
  levels <- as.character(levels %||% usual)
  if (length(levels) != 2 || anyDuplicated(levels)) {
    cli::cli_abort("Give two {.arg levels} of {.field {between}}: {.val {found}}.", call = call)
  }
  check_known(levels, found, "level", "`levels`", call)
}
