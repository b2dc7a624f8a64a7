#' Read trials from experiment exports
#'
#' Reads one file, several, or a folder with a file per participant, and makes one trials table as
#' [as_trials()] does.
#'
#' Files may be text, separated by commas, semicolons, tabs, bars or spaces, or Excel workbooks
#' (with the readxl package). The header is the row, among the first 100, that holds the columns you
#' name. Titles above it, repeats of it, totals, and notes between the trials are dropped and
#' recorded. Files may differ in separator, decimal mark and column order. Together they may have at
#' most 10 million rows.
#'
#' @inheritSection as_trials What is understood
#' @param files Paths of files or folders. A folder gives its `csv`, `tsv`, `txt`, `dat`, `xls` and
#'   `xlsx` files, but not its subfolders.
#' @inheritParams as_trials
#' @param subject The column of participant IDs. Without one, a single file is subject 1, and in a
#'   folder or among several files each file's name is its subject. IDs become integers only where
#'   that loses nothing, so `"01"` stays `"01"`.
#' @param pattern A regular expression that picks the files to read from a folder.
#' @param subject_pattern A regular expression that takes the subject from each file's name: its
#'   first group, or else the whole match. `"sub-([0-9]+)"` reads `sub-07_run-2.csv` as `"07"`.
#' @param col_names The names of all columns, for files that have no header.
#' @param sheet The name or number of the worksheet, where several hold trials.
#' @param encoding The encoding of text files. Excel on Windows saves CSV as `"windows-1252"`, and
#'   E-Prime exports `"UTF-16"`.
#' @return A trials table, as from [as_trials()]. Several files add a `file` column.
#' @export
#' @examples
#' folder <- system.file("extdata", "flanker", package = "tiderace")
#' trials <- read_trials(folder,
#'   congruency = "flankers", stimulus = "target", response = "key", rt_range = c(0.15, 1.5)
#' )
#' trials
#' dropped_trials(trials)
read_trials <- function(
  files,
  rt = NULL,
  subject = NULL,
  congruency = NULL,
  congruency_codes = NULL,
  correct = NULL,
  error = NULL,
  stimulus = NULL,
  response = NULL,
  dont_know = NULL,
  unit = NULL,
  rt_range = NULL,
  pattern = NULL,
  subject_pattern = NULL,
  col_names = NULL,
  sheet = NULL,
  encoding = "UTF-8",
  deadline = NULL,
  no_go = NULL,
  resolution = NULL,
  correct_codes = NULL
) {
  call <- environment()
  request <- trials_request(call)
  layout <- file_layout(request, col_names, sheet, encoding, call)
  import <- new_import(call)
  paths <- find_files(files, pattern, import)
  check_line_count(paths, call)
  parts <- lapply(names(paths), function(name) read_export(paths[[name]], name, layout, call))
  data <- bind_exports(parts, import)
  where <- if (length(paths) == 1) names(paths) else "the files"
  columns <- find_columns(names(data), request, call, where)
  check_every_file(parts, columns, call)

  several <- length(paths) > 1 || any(dir.exists(files))
  if (!is.null(subject_pattern) || (several && !"subject" %in% names(columns))) {
    if (!is.null(subject)) {
      cli::cli_abort("Give {.arg subject} or {.arg subject_pattern}, not both.")
    }
    ids <- subjects_from_names(names(paths), subject_pattern, import)
    columns[["subject"]] <- make.unique(c(names(data), "file name"))[[ncol(data) + 1]]
    data[[columns[["subject"]]]] <- ids[match(import$origin$file, names(paths))]
  }
  if (several && !"file" %in% names(data)) {
    data$file <- import$origin$file
  }
  build_trials(data, columns, request, import)
}

# Paths, named by as little of each as tells them apart.
find_files <- function(files, pattern, import) {
  if (!is.character(files) || length(files) == 0 || anyNA(files)) {
    cli::cli_abort(
      c(
        "{.arg files} must be paths of files or folders, not {describe(files)}.",
        i = if (is.data.frame(files)) "For a data frame, use {.fn as_trials}."
      ),
      call = import$call
    )
  }
  if (!all(file.exists(files))) {
    cli::cli_abort("Can't find {.file {files[!file.exists(files)]}}.", call = import$call)
  }
  check_pattern(pattern, "pattern", import$call)
  paths <- unlist(lapply(files, function(x) if (dir.exists(x)) files_in(x, pattern, import) else x))
  paths <- paths[!duplicated(normalizePath(paths))]
  labels <- basename(paths)
  folders <- dirname(paths)
  while (anyDuplicated(labels)) {
    labels <- file.path(basename(folders), labels)
    folders <- dirname(folders)
  }
  rlang::set_names(paths, labels)
}

files_in <- function(folder, pattern, import) {
  # Office's lock files start with "~$".
  found <- grep("^~\\$", list.files(folder), value = TRUE, invert = TRUE)
  found <- found[order(nchar(found, "bytes"), found, method = "radix")]
  wanted <- !dir.exists(file.path(folder, found)) &
    if (is.null(pattern)) {
      grepl("[.](csv|tsv|txt|dat|xls[xm]?)$", found, ignore.case = TRUE)
    } else {
      grepl(pattern, found)
    }
  if (!any(wanted)) {
    cli::cli_abort(
      c(
        "There are no data files in {.file {folder}}.",
        i = if (length(found) > 0) "It holds {.file {found}}. Choose files with {.arg pattern}."
      ),
      call = import$call
    )
  }
  if (is.null(pattern) && !all(wanted)) {
    note(import, "Did not read {.file {found[!wanted]}}.")
  }
  file.path(folder, found[wanted])
}

check_pattern <- function(pattern, arg, call) {
  if (is.null(pattern)) {
    return(invisible())
  }
  check_string(pattern, arg, call)
  tryCatch(grepl(pattern, ""), condition = function(cause) {
    cli::cli_abort("{.arg {arg}} is not a regular expression.", parent = cause, call = call)
  })
}

# Counting line ends is far faster than reading lines, and takes no memory.
check_line_count <- function(paths, call) {
  lines <- -length(paths)
  for (path in paths[!is_workbook(paths) & file.access(paths, 4) == 0]) {
    connection <- file(normalizePath(path), "rb")
    while (lines <= limits$trials && length(bytes <- readBin(connection, "raw", 2^18)) > 0) {
      lines <- lines + length(grepRaw("\n", bytes, fixed = TRUE, all = TRUE))
    }
    close(connection)
    check_trial_count(lines, call)
  }
}

# Stacks the files' tables, spelling each column as the first file to have it does.
bind_exports <- function(parts, import) {
  field <- function(name) lapply(parts, `[[`, name)
  tables <- field("table")
  known <- unique(unlist(lapply(tables, names)))
  spelling <- known[match(name_key(known), name_key(known))]
  if (length(tables) > 1) {
    tables <- lapply(tables, function(table) {
      respelled <- spelling[match(names(table), known)]
      if (anyDuplicated(respelled)) table else rlang::set_names(table, respelled)
    })
  }
  files <- unlist(field("file"))
  sizes <- lengths(field("line"))
  check_trial_count(sum(sizes), import$call)
  if (any(sizes == 0) && any(sizes > 0)) {
    note(import, "There are no trials in {.file {files[sizes == 0]}}.", "!")
  }
  copies <- files[duplicated(tables) & sizes > 0]
  if (length(copies) > 0) {
    note(import, "{.file {copies}} {?has/have} the same contents as an earlier file.", "!")
  }
  import$from_files <- TRUE
  import$origin <- vctrs::data_frame(file = rep(files, sizes), line = unlist(field("line")))
  import$skipped <- vctrs::vec_rbind(!!!field("skipped"))
  data.table::setDF(data.table::rbindlist(tables, use.names = TRUE, fill = TRUE))
}

check_every_file <- function(parts, columns, call) {
  headers <- lapply(parts, function(part) names(part$table))
  for (part in parts[!duplicated(headers)]) {
    for (role in names(columns)) {
      match_column(columns[[role]], names(part$table), call, part$file) %||%
        refuse_column(columns[[role]], role, names(part$table), call, part$file, other_file_hint)
    }
  }
}

other_file_hint <- "To leave out a file that holds no trials, use {.arg pattern}."

subjects_from_names <- function(labels, pattern, import) {
  check_pattern(pattern, "subject_pattern", import$call)
  ids <- tools::file_path_sans_ext(labels)
  if (!is.null(pattern)) {
    matches <- regmatches(labels, regexec(pattern, labels))
    if (any(lengths(matches) == 0)) {
      cli::cli_abort(
        "{.arg subject_pattern} does not match {.file {labels[lengths(matches) == 0]}}.",
        call = import$call
      )
    }
    ids <- vapply(matches, function(x) x[[min(2, length(x))]], "")
  }
  note(import, "Took subjects from the file names: {.file {labels[1]}} is {.val {ids[1]}}.")
  ids
}
