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
  keys <- rlang::set_names(name_key(wanted), names(wanted))
  c(layout, list(keys = keys, patterns = header_patterns(keys, names(request$columns), layout$sep)))
}

# For each separator, what a header looks like: it has the RT, the `named` columns and a column that
# scores the trials, each as a whole cell and spelled in any way that name_key() allows. `rt` finds
# the lines that are worth trying.
header_patterns <- function(keys, named, sep) {
  names <- gsub("(.)", "\\\\Q\\1\\\\E[ #._-]*", keys)
  scoring <- paste(names[c("correct", "error", "stimulus", "response")], collapse = "|")
  needed <- c(names[union("rt", named)], scoring)
  headers <- vapply(union(sep, separators), FUN.VALUE = "", function(sep) {
    edge <- if (sep == " ") "\\h" else sprintf("\\Q%s\\E", sep)
    cell <- sprintf("(?=(?:.*%1$s)?%2$s(?:%3$s)%2$s(?:%1$s|$))", edge, "[ \u00a0\"'#._-]*", needed)
    paste(c("(?i)^", cell), collapse = "")
  })
  c(headers, rt = paste0("(?i)", names[["rt"]]))
}

# The first of `lines` that is a header, and its separator; or NULL. Spaces come last, since they
# also set apart the words of a title. fread() cannot be left to choose: when rows may be short it
# takes whatever splits the first line most, and so splits "Reaction time in ms,correct" at spaces.
find_header <- function(lines, layout, seps = layout$sep %||% separators) {
  if (!is.null(layout$col_names)) {
    return(NULL)
  }
  lines <- composed(lines)
  named <- grep(layout$patterns[["rt"]], lines, perl = TRUE)
  rows <- vapply(
    layout$patterns[seps],
    function(x) named[grep(x, lines[named], perl = TRUE)[1]],
    0L
  )
  best <- which.min(rows + length(lines) * (seps == " "))
  if (length(best) > 0) list(sep = seps[best], row = rows[[best]])
}

# Without a header to go by, the first row that has too many values for a title. Under `col_names`
# it is a trial, so no more than a lone value is passed over.
first_wide <- function(counts, layout) {
  which.max(2 * counts > min(stats::median(counts), if (!is.null(layout$col_names)) 2))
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
  check_name_count(length(header), length(cells), file, call)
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
  if (!all(kept)) {
    cells <- lapply(cells, `[`, kept)
  }
  free <- !name_key(header) %in% layout$keys[!names(layout$keys) %in% c("rt", "deadline")]
  cells[free] <- lapply(cells[free], if_measured, layout$dec)
  skipped <- list(
    line = c(grid$above, grid$line[!is.na(reason)]),
    reason = c(rep("above the header", length(grid$above)), reason[!is.na(reason)])
  )
  list(
    file = file,
    line = grid$line[kept],
    table = rlang::set_names(cells, header)[used],
    skipped = vctrs::new_data_frame(c(list(file = rep(file, length(skipped$line))), skipped))
  )
}

check_name_count <- function(names, columns, file, call) {
  if (names != columns) {
    cli::cli_abort(
      "{.arg col_names} has {names} name{?s}, but {file} has {columns} column{?s}.",
      call = call
    )
  }
}

# Columns are typed once all files are bound, so that labels are judged together. But millions of
# distinct strings slow every garbage collection, so numbers that mostly differ and have four
# decimals or more, as no label or thousands mark does, are converted at once. A chance tie must not
# keep a file's numbers as text, since binding would then turn every other file's back.
if_measured <- function(x, dec) {
  sample <- x[length(x) %/% 2 + 0:3]
  if (!is.character(x) || !is.null(dec) || !any(grepl("[.,][0-9]{4}", sample, perl = TRUE))) {
    return(x)
  }
  numbers <- parse_numbers(x)
  found <- numbers[!is.na(numbers)]
  recur <- 2 * vctrs::vec_unique_count(found) <= length(found)
  if (recur || any(is_filled(x[is.na(numbers)]))) x else numbers
}

is_filled <- function(x) if (is.character(x)) nzchar(x) & !is.na(x) else !is.na(x)

is_comment <- function(x) if (is.character(x)) startsWith(x, "# ") %in% TRUE else FALSE

# A cell alone in its row is a note, unless it is a measurement, or trials have it there too.
is_note <- function(grid, filled, count, layout) {
  alone <- count == 1
  for (j in if (any(alone)) seq_along(filled)) {
    x <- grid$cells[[j]]
    i <- which(alone & filled[[j]])
    measured <- name_key(grid$header[[j]]) %in%
      layout$keys[names(layout$keys) != "subject"] &
      !is.na(parse_numbers(as.character(x[i])))
    alone[i] <- !measured & !x[i] %in% x[count > 1]
  }
  alone
}

# A label that recurs is a condition, whatever it says.
summary_rows <- function(labels) {
  last <- utils::tail(seq_along(labels), 5)
  last <- last[grepl("(?i)^(total|sum|mean|average|median|sd)s?:?$", labels[last], perl = TRUE)]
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
