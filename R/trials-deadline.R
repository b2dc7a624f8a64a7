# Trials without a response. One that had a deadline stays, with no RT; any other is dropped and
# counted.

# Adds `.deadline`, in seconds, and leaves a column of deadlines in the unit of the RTs until that
# is known. Inf is no deadline.
with_deadlines <- function(rows, import) {
  stated <- import$request$deadline
  earlier <- import$data[[".deadline"]]
  if (!is.null(rows[["deadline"]])) {
    rows$deadline <- times_of(rows, "deadline", import)
    rows$deadline[is.na(rows$deadline)] <- Inf
  }
  if (!is.null(c(stated, rows[["deadline"]][1], earlier[1]))) {
    rows$.deadline <- pmin(earlier_deadlines(rows, import), stated %||% Inf)
  }
  if (!is.null(import$request$no_go) && is.null(rows[[".deadline"]])) {
    cli::cli_abort(
      "{.arg no_go} needs {.arg deadline}: how long a response had to be withheld.",
      call = import$call
    )
  }
  if (is.null(earlier) && any(has_deadline(rows))) {
    check_none_lost(rows, import)
  }
  rows
}

earlier_deadlines <- function(rows, import) {
  values <- import$data[[".deadline"]][rows$.row] %||% rep(Inf, nrow(rows))
  seconds <- suppressWarnings(if (is.numeric(values)) values else as.double(as.character(values)))
  bad <- which((is.na(seconds) & !by_value(values, is_absent)) | is_odd_deadline(seconds))
  if (length(bad) > 0) {
    cli::cli_abort(
      "Column {.field .deadline} has {.val {values[bad[1]]}} in
       {place_of(rows$.row[bad[1]], import)}, which is no deadline in seconds.",
      call = import$call
    )
  }
  replace(as.double(seconds), is.na(seconds), Inf)
}

is_odd_deadline <- function(seconds) is_extreme(seconds) & seconds != Inf

has_deadline <- function(rows) {
  is.finite(rows[[".deadline"]] %||% Inf) | is.finite(rows[["deadline"]] %||% Inf)
}

# Timeouts that an earlier import dropped cannot be brought back.
check_none_lost <- function(rows, import) {
  lost <- attr(import$data, "unanswered")
  lost <- sum(lost$n[lost$subject %in% id_text(unique(rows[["subject"]]))])
  if (lost > 0) {
    cli::cli_abort(
      c(
        "{big(lost)} {cli::qty(lost)}trial{?s} without a response {?was/were} dropped when these
         trials were imported.",
        i = "Import the original data again, with {.arg deadline}."
      ),
      call = import$call
    )
  }
}

mark_unanswered <- function(rows, silent, reason, import) {
  if (!any(silent, na.rm = TRUE)) {
    return(rows)
  }
  silent <- silent & !is.na(silent)
  kept <- silent & has_deadline(rows)
  if (!is.null(import$request$no_go)) {
    check_timed(rows, silent & !kept, import)
  }
  for (role in intersect(c("rt", "correct", "error", "response"), names(rows))) {
    rows[[role]][kept] <- NA
  }
  drop_rows(rows, silent & !kept, reason, import)
}

check_timed <- function(rows, untimed, import) {
  if (any(untimed)) {
    cli::cli_abort(
      "The response in {place_of(rows$.row[which.max(untimed)], import)} was withheld, so that
       trial needs a {.arg deadline}.",
      call = import$call
    )
  }
}

# Times this close, in seconds, are one time that was stored in two ways.
same_time <- 1e-6

mark_late_responses <- function(rows, import) {
  if (is.null(rows[[".deadline"]])) {
    return(rows)
  }
  if (!is.null(rows[["deadline"]])) {
    in_ms <- import$unit == "ms" && !inherits(import$raw$deadline, "difftime")
    seconds <- rows$deadline / if (in_ms) 1000 else 1
    refuse_rows(
      rows,
      is_odd_deadline(seconds),
      "deadline",
      "is no deadline in {.val {import$unit}}, the unit of the RTs",
      import,
      "Leave it empty on trials that had no deadline. For a thousands mark, see {.arg dec} in
       {.fn read_trials}."
    )
    rows$.deadline <- pmin(rows$.deadline, seconds)
    rows$deadline <- NULL
  }
  late <- (rows$rt > rows$.deadline + same_time) %in% TRUE
  timed <- !is.na(rows$rt) & is.finite(rows$.deadline) & !is_piled(rows$rt)
  if (sum(late & timed) > sum(timed) / 2) {
    cli::cli_abort(
      c(
        "{big(sum(late & timed))} of {big(sum(timed))} responses came after their deadline
         ({format_deadlines(rows$.deadline[late])}).",
        i = "{.arg deadline} is a number of seconds, or a column in the unit of the RTs. It counts
             from the same moment as they do."
      ),
      call = import$call
    )
  }
  if (any(late)) {
    note(import, "Counted {sum(late)} RT{?s} after the deadline as no response.")
  }
  rows$rt <- pmin(rows$rt, rows$.deadline)
  mark_unanswered(rows, late, "no response", import)
}

at_deadline <- function(rows) (rows$rt >= (rows[[".deadline"]] %||% Inf) - same_time) %in% TRUE

# Programs that store the deadline as the RT of a timeout also score it as an error, or not at all.
# Among RTs that otherwise vary, real errors do not pile up on the very longest.
mark_stored_deadlines <- function(rows, import) {
  if (import$trusted && is.null(import$request$deadline) && is.null(import$raw[["deadline"]])) {
    return(rows)
  }
  piled <- is_piled(rows$rt)
  piled <- piled &
    (any(piled) && all(rows$correct[piled] %in% FALSE) && vctrs::vec_unique_count(rows$rt) >= 20)
  check_pile(rows, piled, import)
  stored <- at_deadline(rows) & (rows$correct %in% FALSE | rows$.unscored)
  mark_unanswered(rows, piled | stored, "no response (an error at the deadline)", import)
}

check_pile <- function(rows, piled, import) {
  if (!any(piled)) {
    return(invisible())
  }
  refuse_rows(
    rows,
    piled & has_deadline(rows) & rows$rt < 0.9 * (rows[[".deadline"]] %||% Inf),
    "rt",
    "looks like the end of a trial without a response, but is well before the deadline",
    import,
    "Check {.arg deadline}."
  )
}

# The trials that were dropped for want of a response, by subject and stimulus (both as text), or
# NULL. `batch` tells equal counts from two imports apart when tables are bound.
count_unanswered <- function(rows, import) {
  lost <- which(startsWith(import$reason, "no response"))
  if (length(lost) == 0) {
    return(NULL)
  }
  as_kept <- function(role) {
    kept <- id_text(unique(rows[[role]]))
    by_value(import$raw[[role]][lost] %||% rep(1L, length(lost)), function(x) {
      text <- as_text(id_text(x))
      same <- kept[match(label_key(text), label_key(kept))]
      ifelse(text %in% kept | is.na(same), text, same)
    })
  }
  roles <- intersect(c("subject", "stimulus"), names(rows))
  counts <- vctrs::vec_count(
    vctrs::new_data_frame(lapply(rlang::set_names(roles), as_kept)),
    sort = "location"
  )
  note(import, "To keep the trials without a response, give {.arg deadline}.")
  vctrs::data_frame(counts$key, n = counts$count, batch = rlang::hash(list(lost, rows$rt)))
}
