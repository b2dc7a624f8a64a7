# Response times: their spelling, their sign and their unit.

with_rts <- function(rows, import) {
  rows$rt <- times_of(rows, "rt", import)
  rows <- with_deadlines(rows, import)
  rows <- drop_rows(rows, is_filler(rows, import), "not a trial", import)
  rows <- without_signs(rows, import)
  rows <- mark_unanswered(rows, !is.finite(rows$rt), "no response (no RT)", import)
  mark_unanswered(rows, rows$rt <= 0, "no response (an RT of 0 or below)", import)
}

times_of <- function(rows, role, import) {
  x <- rows[[role]]
  if (inherits(x, "difftime")) {
    return(as.double(x, units = "secs"))
  }
  if (is.numeric(x)) {
    return(as.double(unclass(x)))
  }
  text <- as.character(x)
  times <- parse_numbers(text, import$dec)
  unread <- is.na(times)
  times[unread] <- by_value(text[unread], function(x) {
    parse_numbers(sub("(?i)(?<=[0-9]) ?(ms|msec|s|sec)$", "", as_text(x), perl = TRUE), import$dec)
  })
  unread <- is.na(times)
  unread[unread] <- !by_value(text[unread], function(x) {
    is_absent(x) | is_timeout(x) | tolower(as_text(x)) == "miss"
  })
  marks <- if (import$from_files) {
    "If times have thousands marks, give the decimal mark as {.arg dec}."
  } else {
    "If times have thousands marks, convert them to numbers first."
  }
  hint <- paste("A time must be one number, or empty where there is none.", marks)
  refuse_rows(rows, unread, role, "is not a number", import, hint)
  if (is.null(import$dec)) {
    doubt <- may_be_thousands(text, times, import$origin$file[rows$.row])
    refuse_rows(rows, doubt, role, "could have a decimal or a thousands mark", import, marks)
  }
  times
}

# Many programs give errors, or responses at the lower bound, a negative RT.
without_signs <- function(rows, import) {
  derived <- setdiff(names(which(import$columns == import$columns[["rt"]])), "rt")
  if (length(derived) == 0 && !any(rows$rt < 0, na.rm = TRUE)) {
    return(rows)
  }
  negative <- is_signed(rows$rt, stated = length(derived) > 0)
  if (length(derived) == 0 && !signs_are_outcomes(rows, negative, import)) {
    return(rows)
  }
  if (!any(negative)) {
    cli::cli_abort(
      "One column is given as {.arg {c('rt', derived)}}, but it has no signed RTs.",
      call = import$call
    )
  }
  signs <- list(correct = !negative, response = factor(1L + negative, 1:2, c("upper", "lower")))
  rows[derived] <- signs[derived]
  rows$rt[negative] <- -rows$rt[negative]
  note(import, "Read {.field {import$columns[['rt']]}} as signed RTs: {sum(negative)} negative.")
  rows
}

# Which RTs are negated times. Codes such as -1 and -999 are not, and nor are anticipations, which
# are mostly nearer to 0 than any response.
is_signed <- function(rt, stated) {
  negative <- is.finite(rt) & rt < 0
  code <- negative & (rt %in% (1 - 10^(1:6)) | rt == -1)
  if (sum(negative & !code) >= 3 && vctrs::vec_unique_count(rt[negative & !code]) == 1) {
    code <- negative
  }
  sizes <- abs(rt[is.finite(rt) & rt != 0 & !code])
  if (!any(negative & !code)) {
    return(logical(length(rt)))
  }
  typical <- stats::median(if (any(rt > 0, na.rm = TRUE)) rt[which(rt > 0)] else sizes)
  ratio <- stats::median(-rt[negative & !code]) / typical
  if (!stated && (ratio < 0.4 || ratio > 5)) {
    return(logical(length(rt)))
  }
  # Among signed RTs, -1 s or -999 ms can be a time like any other.
  ties <- max(vctrs::vec_count(sizes, sort = "none")$count) + 1
  for (value in unique(rt[code])) {
    same <- rt %in% value
    code[same] <- sum(same) > ties || -value < min(sizes) / 2 || -value > 2 * max(sizes)
  }
  negative & !code
}

# Whether the sign follows the accuracy or the response. If it follows neither, more than a few
# negative times are refused.
signs_are_outcomes <- function(rows, negative, import) {
  outcomes <- rows[intersect(c("correct", "error", "response"), names(rows))]
  answered <- negative | (rows$rt > 0) %in% TRUE
  for (x in outcomes) {
    answered <- answered &
      !by_value(x, function(x) {
        is_absent(x) | outcome_of(x, import$request$correct_codes) %in% "none"
      })
  }
  if (!any(negative & answered)) {
    return(FALSE)
  }
  if (length(outcomes) > 0 && vctrs::vec_unique_count(rows[["stimulus"]]) == 2) {
    outcomes$side <- vctrs::vec_group_id(rows[c("stimulus", names(outcomes)[1])])
  }
  for (x in outcomes) {
    if (!any(x[negative & answered] %in% x[!negative & answered])) {
      return(TRUE)
    }
  }
  refuse_rows(
    rows,
    negative & answered & sum(negative & answered) > max(1, 0.005 * sum(answered)),
    "rt",
    "looks like a signed RT, but its sign follows neither accuracy nor response",
    import,
    "Remove the signs if these are responses, and empty the RTs if they are not. If the sign alone
     marks errors, give this column as {.arg correct} too."
  )
  FALSE
}

# In seconds. Beyond these, an RT would be an ordinary one in the other unit.
extreme_rt <- c(short = 0.01, long = 100)

is_extreme <- function(rt) !is.na(rt) & (rt < extreme_rt[["short"]] | rt >= extreme_rt[["long"]])

# A longest RT that recurs may be a deadline, or a code such as 999.
is_piled <- function(rt) {
  longest <- which(rt == max(rt, 0, na.rm = TRUE))
  piled <- length(longest) >= 3 && length(longest) < sum(!is.na(rt))
  replace(logical(length(rt)), longest, piled)
}

in_seconds <- function(rows, import) {
  evidence <- !is.na(rows$rt) & !is_piled(rows$rt)
  for (role in accuracy_role(rows)) {
    scored <- evidence & !by_value(rows[[role]], is_absent)
    if (any(scored)) evidence <- scored
  }
  import$unit <- import$request$unit %||%
    if (import$trusted || !any(evidence)) "s" else recognise_unit(rows$rt[evidence], import)
  if (import$unit == "ms") {
    rows$rt <- rows$rt / 1000
  }
  check_one_unit(rows, evidence, import)
  rows
}

recognise_unit <- function(rt, import) {
  # The lower median is one of the RTs, even when half are in each unit.
  middle <- stats::quantile(rt, 0.5, type = 1, names = FALSE)
  if (middle < 0.02 || middle >= 20000 || (middle >= 20 && middle < 100)) {
    cli::cli_abort(
      c(
        "Can't tell the unit of column {.field {import$columns[['rt']]}}, whose median is
       {signif(middle, 3)}.",
        i = "If it holds response times, and not clock times, give {.arg unit}: {.val s} or
           {.val ms}."
      ),
      call = import$call
    )
  }
  if (middle < 20) {
    return("s")
  }
  note(import, "Read {.field {import$columns[['rt']]}} as milliseconds (median {round(middle)}).")
  "ms"
}

# The extreme RTs that no earlier import has passed. RTs in a trials table may have been divided by
# 1,000 a second time.
suspect_rts <- function(rt, import) {
  suspect <- is_extreme(rt)
  short <- rt[suspect] < 1
  suspect[suspect] <- !rt[suspect] %in% attr(import$data, "extreme") &
    if (import$unit == "ms") short else !short | import$trusted
  suspect
}

# A few RTs that would be ordinary in the other unit are slips and pauses. Many, in any one subject
# or file, are a second unit. Stating the unit allows for more slips.
check_one_unit <- function(rows, evidence, import) {
  odd <- evidence & suspect_rts(rows$rt, import)
  if (!any(odd)) {
    return(invisible())
  }
  unit <- import$unit
  stated <- !is.null(import$request$unit)
  group <- vctrs::vec_group_id(vctrs::data_frame(
    subject = rows[["subject"]] %||% rep(1L, nrow(rows)),
    file = import$origin$file[rows$.row] %||% ""
  ))
  share <- tabulate(group[odd], max(group)) / tabulate(group[evidence], max(group))
  short <- rows$rt[which.max(odd)] < 1
  most <- sum(odd) > 0.9 * sum(evidence)
  hint <- if (!stated || !most) {
    paste(
      if (import$trusted) "A trials table is in seconds." else "Convert mixed units to one.",
      "If this is a code for no response, give {.arg deadline} or {.arg rt_range}.",
      if (!stated) "If these RTs are real, give {.arg unit} to {.fn as_trials}."
    )
  }
  limit <- if (stated || (unit == "s" && short)) 0.25 else 0.02
  problem <- unit_problem(unit, short, most, stated)
  refuse_rows(rows, odd & share[group] > limit, "rt", problem, import, hint)
}

unit_problem <- function(unit, short, most, stated) {
  words <- if (unit == "ms") c("seconds", "milliseconds") else c("milliseconds", "seconds")
  if (unit == "s" && short) {
    "is too short for an RT in seconds"
  } else if (most && stated) {
    paste0("looks like ", words[1], ", but {.arg unit} is {.val {unit}}")
  } else if (most) {
    paste("looks like", words[1], "where", words[2], "are expected")
  } else {
    paste("looks like", words[1], "among RTs in", words[2])
  }
}

# For the trials that are kept, among which a pile of one code is no longer excused.
check_extreme_rts <- function(rows, import) {
  odd <- suspect_rts(rows$rt, import)
  if (any(odd)) {
    check_one_unit(rows, !is.na(rows$rt), import)
    note(
      import,
      "{sum(odd)} RT{?s} {?is/are} {unique(ifelse(rows$rt[odd] < 1, 'under 10 ms', 'over 100 s'))}
       (see {place_of(rows$.row[which.max(odd)], import)}). {.arg rt_range} can cut such trials.",
      "!"
    )
  }
}
