# Files that are not delimited text, each read by its library.

read_workbook <- function(path, file, layout, call) {
  rlang::check_installed("readxl", "to read Excel files.", call = call)
  sheets <- guard_reading(layout$sheet %||% readxl::excel_sheets(path), file, call)
  grids <- lapply(sheets, function(sheet) {
    cells <- guard_reading(
      readxl::read_excel(
        path,
        sheet,
        range = readxl::cell_limits(c(1, 1), c(NA, NA)),
        col_names = FALSE,
        col_types = "text",
        .name_repair = "minimal",
        progress = FALSE
      ),
      file,
      call
    )
    sheet_grid(unname(as.list(cells)), layout)
  })
  scores <- vapply(grids, `[[`, 0, "score")
  best <- which(scores == max(scores))
  if (max(scores) < 0) {
    refuse_empty(file, call)
  }
  if (length(best) > 1 && max(scores) > 0) {
    cli::cli_abort(
      c(
        "{file} has trials on several sheets: {.val {sheets[best]}}.",
        i = "Choose one with {.arg sheet}."
      ),
      call = call
    )
  }
  grids[[best[1]]]
}

# `score` is 1 if the sheet has the wanted columns, 0 if it lacks them, and -1 if it is empty.
sheet_grid <- function(cells, layout) {
  filled <- which(Reduce(`|`, lapply(cells, is_filled), FALSE))
  top <- utils::head(filled[filled > layout$skip], header_search)
  if (length(top) == 0) {
    return(list(score = -1))
  }
  text <- lapply(cells, function(x) gsub("\\s", " ", replace(x[top], is.na(x[top]), "")))
  start <- find_header(do.call(paste, c(text, sep = "\t")), layout, "\t")
  counts <- Reduce(`+`, lapply(text, nzchar))
  first <- top[start$row %||% first_wide(counts, layout)]
  line <- filled[filled >= first + is.null(layout$col_names)]
  list(
    header = layout$col_names %||% row_text(first, cells),
    cells = lapply(cells, `[`, line),
    line = line,
    above = filled[filled < first],
    score = as.double(!is.null(start) || !is.null(layout$col_names))
  )
}

read_labelled <- function(path, file, layout, call) {
  rlang::check_installed("haven", "to read SPSS and Stata files.", call = call)
  read <- if (file_type(path) == "dta") haven::read_dta else haven::read_sav
  table <- guard_reading(read(normalizePath(path)), file, call)
  table_grid(haven::zap_label(haven::zap_widths(haven::zap_formats(table))))
}

# Records in an array, one a line, or in an object's only array; or else an object of columns.
read_json <- function(path, file, layout, call) {
  rlang::check_installed("jsonlite", "to read JSON files.", call = call)
  lines <- grep("\\S", lines_of(read_text(path, file, layout, call)), value = TRUE, perl = TRUE)
  text <- if (file_type(path) == "json") {
    paste(lines, collapse = "\n")
  } else {
    paste0("[", paste(lines, collapse = ","), "]")
  }
  data <- guard_reading(
    jsonlite::parse_json(text, simplifyVector = TRUE, flatten = TRUE, bigint_as_char = TRUE),
    file,
    call,
    "It must be valid JSON. A file with one record a line needs the extension {.file .jsonl}."
  )
  tables <- Filter(is.data.frame, if (is.data.frame(data)) list(data) else data)
  if (length(tables) == 1 && !is.data.frame(data)) {
    beside <- Filter(function(x) is.atomic(x) && length(x) == 1, data)
    beside <- beside[!names(beside) %in% names(tables[[1]])]
    data <- c(tables[[1]], lapply(beside, rep, nrow(tables[[1]])))
  }
  if (length(tables) > 1 || !rlang::is_named(data) || length(unique(lengths(data))) != 1) {
    cli::cli_abort("The JSON in {file} is not one table with a record a trial.", call = call)
  }
  # Nested values, such as a questionnaire's answers, are kept as their JSON.
  table_grid(lapply(data, function(column) {
    if (is_plain(column)) {
      return(column)
    }
    vapply(column, FUN.VALUE = "", function(x) {
      if (length(x) == 0) {
        NA_character_
      } else if (is.atomic(x) && length(x) == 1) {
        as.character(x)
      } else {
        as.character(jsonlite::toJSON(x, auto_unbox = TRUE, digits = NA))
      }
    })
  }))
}

table_grid <- function(table) {
  list(
    header = names(table),
    cells = unname(as.list(table)),
    line = seq_len(max(0, lengths(table)))
  )
}
