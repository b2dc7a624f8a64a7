#' The share of timeouts
#'
#' Gives the `proportion` of each cell's trials that had no response by the deadline, and for a fit
#' the share that each model predicts, omissions included. In a go/no-go task these are the withheld
#' trials: misses on the go stimulus, and correct rejections on the other.
#'
#' @inheritParams summaries
#' @param by Names of the columns that define cells. The default is that of the other [summaries],
#'   and `.deadline` too if it has two to five values.
#' @return A tibble like those of the other [summaries], with an
#'   [autoplot()][autoplot.tiderace_cdf]. By subject, an observed `proportion` has its binomial
#'   `proportion_se`.
#' @inherit summarise_cdf seealso
#' @family summaries
#' @export
#' @examples
#' hurried <- as_trials(subset(ulrich_flanker, subject <= 2), deadline = 0.6)
#' summarise_timeouts(hurried)
#'
#' model <- model_ddm(v ~ congruency, variant = "simple")
#' fit <- fit_subjects(model, hurried, seed = 1, threads = 2)
#' autoplot(summarise_timeouts(fit, average = FALSE, seed = 1, threads = 2))
summarise_timeouts <- function(x, by = NULL, average = TRUE, level = 0.95, ...) {
  data <- summary_data(x, ...)
  if (!has_deadlines(data$trials)) {
    cli::cli_abort(c(
      "These trials have no deadline, so they hold no timeouts.",
      i = "To keep timeouts, give {.arg deadline} to {.fn read_trials} or {.fn as_trials}."
    ))
  }
  few <- vctrs::vec_unique_count(data$trials$.deadline) %in% 2:5
  by <- by %||% union(default_by(NULL, data), if (few) ".deadline")
  table <- summarise_trials(data, timeout_statistic(), "timeouts", by, average, level)
  if (!average && data$observed) {
    se <- binomial_se(table$proportion, table$trials)
    se[!is.na(table[["model"]])] <- NA
    table <- tibble::add_column(table, proportion_se = se, .after = "proportion")
  }
  table
}

timeout_statistic <- function() {
  compute <- function(rt, outcome, group, groups, row) {
    list(proportion = group_shares(is.na(rt), group, groups))
  }
  list(points = tibble::tibble(.rows = 1), compute = compute)
}

# The share of each group's trials for which `hit` is TRUE.
group_shares <- function(hit, group, groups) {
  tabulate(group[which(hit)], groups) / tabulate(group, groups)
}

binomial_se <- function(share, n) sqrt(share * (1 - share) / n)

# A statistic of RTs says nothing of the trials that have none, so every summary also carries their
# share, for its printout and its plot. This is the layout of that share, if there is a deadline.
timeout_layout <- function(trials, call) {
  if (has_deadlines(trials)) {
    by <- as.character(if (is_go_no_go(trials)) "stimulus")
    summary_layout(trials, timeout_statistic(), by, TRUE, TRUE, call)
  }
}

# That share in words: a string for each stimulus of a go/no-go task, named for a printout.
describe_timeouts <- function(settings) {
  table <- settings[["timeouts"]]
  if (is.null(table)) {
    return(character())
  }
  percent <- function(x) sprintf("%.1f%%", 100 * x)
  text <- paste(percent(table$proportion), "observed")
  for (i in which(!is.na(table[["model"]]))) {
    text[[i]] <- sprintf(
      "%s%s predicts %s (%s to %s)",
      table$model[[i]],
      if (table$reliable[[i]]) "" else " (unreliable)",
      percent(table$proportion[[i]]),
      percent(table$proportion_lower[[i]]),
      percent(table$proportion_upper[[i]])
    )
  }
  what <- if (settings$go_no_go) paste("Withheld on", table$stimulus) else "Timeouts"
  what <- in_order(rep_len(paste0(what, ", overall"), nrow(table)))
  vapply(split(text, what), paste, "", collapse = "; ")
}

#' @export
tbl_sum.tiderace_summary <- function(x, ...) c(NextMethod(), describe_timeouts(attr(x, "settings")))
