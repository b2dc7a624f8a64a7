# Requests past these sizes are refused before anything is allocated. ?tiderace states them.
limits <- list(
  trials = 1e7,
  simulated = 1e8,
  cells = 1000,
  parameters = 200,
  fitted = 100,
  hierarchical = 60,
  threads = 1024
)

check_number <- function(
  x,
  min = -Inf,
  max = Inf,
  whole = FALSE,
  infinite = FALSE,
  arg = rlang::caller_arg(x),
  call = rlang::caller_env()
) {
  is_number <- is.numeric(x) && length(x) == 1 && !is.na(x)
  if (!is_number || (!infinite && is.infinite(x)) || (whole && x != round(x))) {
    cli::cli_abort(
      "{.arg {arg}} must be one {if (whole) 'whole number' else 'number'}, not {describe(x)}.",
      call = call
    )
  }
  if (x < min) {
    cli::cli_abort("{.arg {arg}} must be at least {big(min)}, not {big(x)}.", call = call)
  }
  if (x > max) {
    cli::cli_abort("{.arg {arg}} is {big(x)}, above the limit of {big(max)}.", call = call)
  }
  invisible(x)
}

check_count <- function(
  x,
  min = 1,
  max = .Machine$integer.max,
  arg = rlang::caller_arg(x),
  call = rlang::caller_env()
) {
  check_number(x, min, max, whole = TRUE, arg = arg, call = call)
}

check_positive <- function(x, max = Inf, arg = rlang::caller_arg(x), call = rlang::caller_env()) {
  check_number(x, max = max, arg = arg, call = call)
  if (x <= 0) {
    cli::cli_abort("{.arg {arg}} must be above 0, not {x}.", call = call)
  }
  invisible(x)
}

check_string <- function(x, arg = rlang::caller_arg(x), call = rlang::caller_env()) {
  if (!rlang::is_string(x) || !nzchar(x)) {
    cli::cli_abort("{.arg {arg}} must be one non-empty string, not {describe(x)}.", call = call)
  }
  invisible(x)
}

check_flag <- function(x, arg = rlang::caller_arg(x), call = rlang::caller_env()) {
  if (!rlang::is_bool(x)) {
    cli::cli_abort("{.arg {arg}} must be `TRUE` or `FALSE`, not {describe(x)}.", call = call)
  }
  invisible(x)
}

# `maker` names a function that returns such an object, for the hint.
check_class <- function(x, class, maker, arg = rlang::caller_arg(x), call = rlang::caller_env()) {
  if (!inherits(x, class)) {
    cli::cli_abort(
      "{.arg {arg}} must come from a function like {.fn {maker}}; it is {describe(x)}.",
      call = call
    )
  }
  invisible(x)
}

check_named <- function(x, arg = rlang::caller_arg(x), call = rlang::caller_env()) {
  if (length(x) > 0 && !rlang::is_named(x)) {
    cli::cli_abort("Every element of {.arg {arg}} must be named.", call = call)
  }
  repeated <- unique(names(x)[duplicated(names(x))])
  if (length(repeated) > 0) {
    cli::cli_abort("{.arg {arg}} names {.val {repeated}} more than once.", call = call)
  }
  invisible(x)
}

# `what` is a noun such as "parameter"; `where` says where the name was met.
check_known <- function(given, known, what, where, call = rlang::caller_env()) {
  unknown <- setdiff(given, known)
  if (length(unknown) > 0) {
    cli::cli_abort(
      c(
        "Unknown {what} in {where}: {.val {unknown}}.",
        i = if (length(known) > 0) "Choose from {.val {unique(as.character(known))}}."
      ),
      call = call
    )
  }
  invisible(given)
}

describe <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (is.atomic(x) && length(x) == 1 && !is.factor(x)) {
    deparse(x, nlines = 1)
  } else if (rlang::is_formula(x)) {
    deparse1(x)
  } else if (is.function(x)) {
    "a function that has not been called"
  } else if (is.data.frame(x)) {
    "a table"
  } else if (is.object(x) && is.list(x)) {
    paste("an object of class", class(x)[[1]])
  } else {
    kind <- class(x)[[1]]
    sprintf("%s %s of length %d", if (grepl("^[aeiou]", kind)) "an" else "a", kind, length(x))
  }
}

big <- function(x) format(x, big.mark = ",", scientific = FALSE, trim = TRUE)

# Lines of a message, each with the same `mark`, such as "i" or "x".
bullets <- function(text, mark) rlang::set_names(as.character(text), rep(mark, length(text)))
