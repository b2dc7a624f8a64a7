# One export file as a table. Every line that is not empty becomes a row of the table, is recorded
# as skipped, or stops the import.

header_search <- 100

# Checks the arguments of read_trials() that describe its files, taking them from the frame `call`.
file_layout <- function(request, call) {
  layout <- mget(c("col_names", "sheet", "encoding", "sep", "dec", "quote", "skip"), call)
  check_string(layout$encoding, "encoding", call)
  check_count(layout$skip, min = 0, max = limits$trials, arg = "skip", call = call)
  if (!is.null(layout$col_names) && (!is.character(layout$col_names) || anyNA(layout$col_names))) {
    cli::cli_abort(
      "{.arg col_names} must be column names, not {describe(layout$col_names)}.",
      call = call
    )
  }
  if (is.numeric(layout$sheet)) {
    check_count(layout$sheet, arg = "sheet", call = call)
  } else if (!is.null(layout$sheet)) {
    check_string(layout$sheet, "sheet", call)
  }
  if (!is.null(layout$sep) && !(rlang::is_string(layout$sep) && nchar(layout$sep, "bytes") == 1)) {
    cli::cli_abort("{.arg sep} must be one character, not {describe(layout$sep)}.", call = call)
  }
  rlang::arg_match0(layout$dec %||% ".", c(".", ","), "dec", call)
  rlang::arg_match0(layout$quote, c("\"", "'", ""), "quote", call)
  wanted <- rlang::set_names(column_roles)
  wanted[names(request$columns)] <- request$columns
  c(layout, list(keys = rlang::set_names(name_key(wanted), names(wanted))))
}

file_type <- function(path) tolower(tools::file_ext(path))

# By extension; any other file is "text".
file_format <- function(path) {
  formats <- c(
    xls = "workbook",
    xlsx = "workbook",
    xlsm = "workbook",
    sav = "labelled",
    zsav = "labelled",
    dta = "labelled",
    json = "json",
    jsonl = "json",
    ndjson = "json"
  )
  format <- unname(formats[file_type(path)])
  replace(format, is.na(format), "text")
}

# How many of the wanted columns each row of cells names. `rows` is a list of character vectors.
header_scores <- function(rows, layout) {
  key <- match(name_key(unlist(rows)), layout$keys)
  row <- rep(seq_along(rows), lengths(rows))
  tabulate(row[!is.na(key) & !duplicated(row * length(layout$keys) + key)], length(rows))
}

# A reader returns the `header`; `cells`, a list of columns; the `line` of each row; and the lines
# `above` the header.
read_export <- function(path, file, format, layout, call) {
  reader <- switch(
    format,
    text = read_delimited,
    workbook = read_workbook,
    labelled = read_labelled,
    json = read_json
  )
  grid <- reader(path, file, layout, call)
  cells <- grid$cells
  header <- grid$header
  if (length(cells) != length(header)) {
    cli::cli_abort(
      "{.arg col_names} has {length(header)} name{?s}, but {file} has {length(cells)} column{?s}.",
      call = call
    )
  }
  filled <- lapply(cells, is_filled)
  count <- Reduce(`+`, filled, 0L)
  reason <- rep(NA_character_, length(count))
  reason[is_note(grid, filled, count, layout) | is_comment(cells[[1]])] <- "not a trial"
  reason[summary_rows(cells[[1]])] <- "a summary row"
  reason[repeats_header(cells, header, layout)] <- "a repeat of the header"
  kept <- is.na(reason) & count > 0
  used <- nzchar(header)
  used[!used] <- vapply(filled[!used], function(x) any(x & kept), NA)
  header[!nzchar(header)] <- paste0("column_", which(!nzchar(header)))
  skipped <- list(
    line = c(grid$above, grid$line[!is.na(reason)]),
    reason = c(rep("above the header", length(grid$above)), reason[!is.na(reason)])
  )
  list(
    file = file,
    line = grid$line[kept],
    table = rlang::set_names(if (all(kept)) cells else lapply(cells, `[`, kept), header)[used],
    skipped = vctrs::new_data_frame(c(list(file = rep(file, length(skipped$line))), skipped))
  )
}

is_filled <- function(x) if (is.character(x)) nzchar(x) & !is.na(x) else !is.na(x) | is.nan(x)

is_comment <- function(x) if (is.character(x)) startsWith(x, "# ") %in% TRUE else FALSE

# A cell alone in its row is a note, unless it is a measurement, or trials have it there too.
is_note <- function(grid, filled, count, layout) {
  alone <- count == 1
  for (j in if (any(alone)) seq_along(filled)) {
    x <- grid$cells[[j]]
    i <- which(alone & filled[[j]])
    measured <- name_key(grid$header[[j]]) %in%
      layout$keys[names(layout$keys) != "subject"] &
      !is.na(parse_numbers(as_text(x[i])))
    alone[i] <- !measured & !x[i] %in% x[count > 1]
  }
  alone
}

# A label that recurs is a condition, whatever it says.
summary_rows <- function(labels) {
  last <- utils::tail(seq_along(labels), 5)
  last <- last[grepl("^(total|sum|mean|average|median|sd)s?:?$", labels[last], ignore.case = TRUE)]
  Filter(function(i) sum(labels %in% labels[[i]]) == 1, last)
}

# Joined files repeat their header. One in another order is left in, to fail as an RT.
repeats_header <- function(cells, header, layout) {
  rt <- match(layout$keys[[1]], name_key(header), nomatch = 1)
  rows <- if (is.character(cells[[rt]])) which(cells[[rt]] == header[[rt]]) else integer()
  Filter(function(i) identical(row_text(i, cells), header), rows)
}

row_text <- function(i, cells) {
  text <- as_text(vapply(cells, function(x) as.character(x[i]), ""))
  replace(text, is.na(text), "")
}

refuse_empty <- function(file, call) {
  cli::cli_abort(c("{file} is empty.", i = other_file_hint), call = call)
}

# A reader's warning means that it stopped early or guessed, so it counts as an error. The reader
# is left to finish, since fread() does not survive being left from a warning.
guard_reading <- function(code, file, call, hint = NULL) {
  cause <- NULL
  result <- withCallingHandlers(
    tryCatch(code, error = function(error) cause <<- cause %||% error),
    warning = function(warning) {
      cause <<- cause %||% warning
      invokeRestart("muffleWarning")
    }
  )
  if (!is.null(cause)) {
    cli::cli_abort(
      c("Can't read {file}.", x = "{substr(conditionMessage(cause), 1, 200)}", i = hint),
      call = call
    )
  }
  result
}
