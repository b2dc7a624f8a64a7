# Rows that are no trials: instructions, breaks, and the trials of another part of the experiment.
# Like many timeouts they have no score, so they are told apart by their other columns.

is_filler <- function(rows, import) {
  if (import$trusted || !(anyNA(rows$rt) || any(has_deadline(rows)))) {
    return(FALSE)
  }
  blank <- function(roles) {
    lapply(rows[intersect(roles, names(rows))], by_value, is_absent)
  }
  silent <- is.na(rows$rt)
  unscored <- Reduce(`&`, blank(c("correct", "error")), TRUE)
  suspect <- silent & unscored & Reduce(`&`, blank("response"), TRUE)
  # A slow reader of instructions would otherwise count as a late response.
  if (length(accuracy_role(rows)) > 0 && is.null(import$request$dont_know)) {
    suspect <- suspect | (unscored & has_deadline(rows))
  }
  trials <- which(!silent & !suspect)
  if (!any(suspect) || length(trials) == 0) {
    return(suspect & Reduce(`|`, blank(c("subject", "congruency", "stimulus")), FALSE))
  }
  # Of the columns that describe a trial, one that the trials have and this row lacks settles it.
  described <- blank(c("subject", "congruency", "stimulus"))
  described <- Filter(function(x) mean(x[trials]) < 0.5, described)
  undescribed <- Reduce(`|`, described, FALSE)

  others <- plain_columns(import$data)[!names(import$data) %in% import$columns]
  empty <- lapply(Filter(is_plain, others), function(x) is_empty(x)[rows$.row])
  usual <- Filter(function(x) !any(x[trials]), empty)
  lacking <- Reduce(`+`, usual, 0L)
  foreign <- Reduce(`|`, lapply(Filter(function(x) all(x[trials]), empty), `!`), FALSE)
  scores_timeouts <- any(silent & !unscored) && is.null(import$request$no_go)
  bare <- !any(c("congruency", "stimulus") %in% names(rows)) & lacking > max(1, length(usual) / 2)
  suspect & (undescribed | bare | (lacking > 0 & (foreign | scores_timeouts)))
}

is_plain <- function(x) is.atomic(x) && is.null(dim(x))

is_empty <- function(x) if (is.character(x)) x %in% c(NA, "", "NA", "NaN") else is.na(x)
