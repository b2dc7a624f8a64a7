# Go/no-go trials. Every press is the go response, and a trial without an RT the no-go response.

with_presses <- function(rows, import) {
  absent <- by_value(rows$stimulus, is_absent)
  rows <- drop_incomplete(rows, absent, "stimulus", "no stimulus", import)
  check_any_left(rows, import)
  rows$stimulus <- go_no_go_labels(rows$stimulus, import)
  no_go <- rows$stimulus == import$no_go
  role <- accuracy_role(rows)
  scored <- if (length(role) > 0) accuracy_of(rows, role, FALSE, import) else NA
  # A press in the last instant looks like a stored deadline, unless its key or its score shows it.
  piled <- is_piled(rows$rt)
  piled <- piled & sum(piled & no_go) > sum(no_go) / 4 & !any(is.na(rows$rt) & no_go)
  ended <- piled | at_deadline(rows)
  keys <- rows[["response"]]
  shown <- if (is.null(keys)) {
    scored %in% TRUE & !no_go
  } else {
    keys %in% keys[!ended & !is.na(rows$rt)]
  }
  check_pile(rows, piled & !shown, import)
  check_timed(rows, ended & !shown & !has_deadline(rows), import)
  rows$rt[ended & !shown] <- NA
  pressed <- !is.na(rows$rt)
  refuse_rows(
    rows,
    pressed & scored == no_go,
    role,
    "disagrees with that trial's stimulus and RT",
    import,
    "An RT before the deadline means a press, which is an error on {.val {import$no_go}} alone."
  )
  if (!any(pressed) && !import$trusted) {
    cli::cli_abort("No trial has a press. Check {.arg no_go} and {.arg rt}.", call = import$call)
  }
  labels <- levels(rows$stimulus)
  go <- which(labels != import$no_go)
  rows$response <- structure(ifelse(pressed, go, 3L - go), levels = labels, class = "factor")
  rows$correct <- pressed != no_go
  rows
}

# The two stimuli. Sets `import$no_go` to the no-go label as they spell it.
go_no_go_labels <- function(stimulus, import) {
  if (!is.null(import$request$dont_know)) {
    cli::cli_abort("Give {.arg no_go} or {.arg dont_know}, not both.", call = import$call)
  }
  stimulus <- as_labels(stimulus)
  if (nlevels(stimulus) > 2) {
    stimulus <- droplevels(stimulus)
  }
  labels <- levels(stimulus)
  import$no_go <- labels[label_key(labels) == label_key(import$request$no_go)]
  if (length(labels) != 2 || length(import$no_go) != 1) {
    cli::cli_abort(
      c(
        "Go/no-go trials need two stimuli, of which {.arg no_go} is one.",
        x = "{.arg no_go} is {.val {import$request$no_go}}, and column
             {.field {import$columns[['stimulus']]}} has {.val {labels}}."
      ),
      call = import$call
    )
  }
  stimulus
}

# Withheld responses that passed for timeouts would be fitted as slow ones.
check_not_go_no_go <- function(rows, import) {
  silent <- is.na(rows$rt)
  if (sum(silent) < 5 || nlevels(rows[["stimulus"]]) != 2) {
    return(invisible())
  }
  stimulus <- as.integer(rows$stimulus)
  chosen <- unique(ifelse(rows$correct, stimulus, 3L - stimulus)[!silent])
  if (length(chosen) == 1 && isTRUE(mean(silent[stimulus != chosen], na.rm = TRUE) > 0.25)) {
    cli::cli_abort(
      c(
        "The response {.val {levels(rows$stimulus)[-chosen]}} never has an RT.",
        i = "If it is given by withholding, name it in {.arg no_go}."
      ),
      call = import$call
    )
  }
}
