# A trials table is a tibble that remembers how its trials were recorded. Likelihoods depend on
# that, so no table operation may lose it or mix two of them.

# Attributes that hold for every trial, so that only tables which agree on them can be bound. Each
# is named after its argument of as_trials(), and described as errors speak of it.
trial_settings <- c(
  rt_range = "RT windows",
  dont_know = "don't-know labels",
  no_go = "no-go labels",
  resolution = "resolutions"
)

# Attributes that are sets, of which binding takes the union.
#   uncut: from uncut_ends(), where it is known that nothing was cut.
#   unanswered: from count_unanswered().
#   extreme: RTs that would be ordinary in another unit, but passed the import's check.
trial_findings <- c("uncut", "unanswered", "extreme")

trial_attributes <- c(names(trial_settings), trial_findings)

# `...` holds any other `trial_attributes`, by name.
new_trials <- function(data, rt_range = c(0, Inf), dont_know = NULL, ...) {
  table <- tibble::new_tibble(
    plain_columns(data),
    nrow = NROW(data[[1]]),
    class = "tiderace_trials"
  )
  set_trial_attributes(table, list(rt_range = rt_range, dont_know = dont_know, ...))
}

get_trial_attributes <- function(x) {
  lapply(rlang::set_names(trial_attributes), function(name) attr(x, name, exact = TRUE))
}

set_trial_attributes <- function(x, values) {
  stopifnot(names(values) %in% trial_attributes)
  for (name in trial_attributes) {
    attr(x, name) <- values[[name]]
  }
  x
}

# Each subject's fastest and slowest RT.
uncut_ends <- function(trials) {
  rt <- as.double(trials$rt)
  subject <- trials[["subject"]]
  own <- if (isTRUE(all(subject == subject[1]))) list(rt) else vctrs::vec_split(rt, subject)$val
  ends <- vapply(own, function(x) c(min(x, Inf, na.rm = TRUE), max(x, -Inf, na.rm = TRUE)), c(0, 0))
  unique(ends[is.finite(ends)])
}

plain_columns <- function(data) {
  rlang::set_names(lapply(seq_along(data), function(i) .subset2(data, i)), names(data))
}

# Makes the result of a table operation a trials table like `template`, keeping any dplyr groups.
# A result without RTs, such as a count, is an ordinary table.
restore_trials <- function(x, template, dropped = attr(template, "dropped")) {
  if (!is.data.frame(x)) {
    return(x)
  }
  if (!tibble::is_tibble(x)) {
    x <- tibble::as_tibble(x)
  }
  keep <- "rt" %in% names(x)
  x <- set_trial_attributes(x, if (keep) get_trial_attributes(template))
  attr(x, "dropped") <- if (keep) dropped
  class(x) <- c(if (keep) "tiderace_trials", setdiff(class(x), "tiderace_trials"))
  x
}

check_bindable <- function(x, y) {
  check_same_scale(x, y)
  for (name in names(trial_settings)) {
    values <- list(attr(x, name), attr(y, name))
    if (!isTRUE(all.equal(values[[1]], values[[2]], check.attributes = FALSE))) {
      cli::cli_abort(
        c(
          "Can't combine trials with different {trial_settings[[name]]}:
           {format_setting(name, values[[1]]) %||% 'none'} and
           {format_setting(name, values[[2]]) %||% 'none'}.",
          i = "Give both the same first, with {.code as_trials(x, {name} = )}."
        ),
        call = NULL
      )
    }
  }
}

# `x` with the attributes that its rows and those of `y` have together.
common_template <- function(x, y) {
  check_bindable(x, y)
  for (name in trial_findings) {
    attr(x, name) <- union_of(attr(x, name), attr(y, name))
  }
  x
}

union_of <- function(x, y) if (is.null(y)) x else vctrs::vec_unique(vctrs::vec_c(x, y))

format_setting <- function(name, value) {
  if (name == "rt_range") {
    format_window(value %||% c(0, Inf))
  } else if (is.numeric(value)) {
    if (value == 0) "exact" else paste(format(value, digits = 4), "s")
  } else {
    value
  }
}

format_deadlines <- function(deadline) {
  timed <- is.finite(deadline)
  if (any(timed)) {
    ends <- unique(signif(range(deadline[timed]), 4))
    paste0(paste(ends, collapse = "-"), " s", if (!all(timed)) ", on some trials")
  }
}

describe_windows <- function(trials) {
  if (is.null(trials[[".rt_upper"]]) || nrow(trials) == 0) {
    return(format_window(attr(trials, "rt_range")))
  }
  ends <- vctrs::vec_unique(vctrs::new_data_frame(trial_windows(trials)))
  text <- paste(apply(unname(as.matrix(ends)), 1, format_window), collapse = " or ")
  if (nrow(ends) > 1) paste0(text, ", by task") else text
}

format_window <- function(rt_range) {
  if (is.finite(rt_range[2])) {
    paste0(format(rt_range[1]), "-", format(rt_range[2]), " s")
  } else if (rt_range[1] > 0) {
    paste0("from ", format(rt_range[1]), " s")
  } else {
    "none"
  }
}

#' @importFrom tibble tbl_sum
#' @export
tbl_sum.tiderace_trials <- function(x, ...) {
  header <- NextMethod()
  names(header)[1] <- "Trials"
  c(
    header,
    Subjects = if ("subject" %in% names(x)) format(vctrs::vec_unique_count(x[["subject"]])),
    `RT window` = describe_windows(x),
    Deadline = format_deadlines(x[[".deadline"]]),
    `No-go` = attr(x, "no_go"),
    Resolution = format_setting("resolution", attr(x, "resolution")),
    `Don't know` = attr(x, "dont_know"),
    Ratings = if (has_ratings(x)) paste(levels(x[["confidence"]]), collapse = " < ")
  )
}

#' @export
`[.tiderace_trials` <- function(x, ...) restore_trials(NextMethod(), x)

#' @export
`[<-.tiderace_trials` <- function(x, ..., value) restore_trials(NextMethod(), x)

#' @export
`[[<-.tiderace_trials` <- function(x, ..., value) restore_trials(NextMethod(), x)

# nolint start: object_name_linter.
#' @export
`$<-.tiderace_trials` <- function(x, name, value) {
  restore_trials(NextMethod(), x)
}

#' @export
transform.tiderace_trials <- function(`_data`, ...) {
  restore_trials(NextMethod(), `_data`)
}
# nolint end

#' @export
merge.tiderace_trials <- function(x, y, ...) restore_trials(NextMethod(), x)

# nolint start: object_name_linter.
#' @export
rbind.tiderace_trials <- function(..., deparse.level = 1) {
  tables <- list(...)
  template <- Reduce(common_template, Filter(function(x) inherits(x, "tiderace_trials"), tables))
  if (any(vapply(tables, function(x) ".deadline" %in% names(x), NA))) {
    tables <- lapply(tables, function(x) {
      if (is.data.frame(x) && is.null(x[[".deadline"]])) {
        x$.deadline <- rep(Inf, nrow(x))
      }
      x
    })
  }
  restore_trials(do.call(rbind.data.frame, tables), template, dropped = NULL)
}

#' @export
cbind.tiderace_trials <- function(..., deparse.level = 1) {
  restore_trials(cbind.data.frame(...), Find(function(x) inherits(x, "tiderace_trials"), list(...)))
}
# nolint end
