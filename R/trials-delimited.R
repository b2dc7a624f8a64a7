# Delimited text as a grid. fread() splits it, and its rows are then checked against the lines of
# the file.

# In order of preference, as commas and spaces also occur inside values.
separators <- c("\t", ";", "|", ",", " ")

read_delimited <- function(path, file, layout, call) {
  text <- read_text(path, file, layout, call)
  top <- lines_of(text, layout$skip + header_search)
  if (any(top == "*** Header Start ***")) {
    cli::cli_abort(
      c(
        "{file} is an E-Prime log, not a table.",
        i = "Export the {.file .edat} file from E-DataAid as text or for Excel."
      ),
      call = call
    )
  }
  filled <- grep("[^\\h,;|\"]", top, perl = TRUE)
  searched <- filled[filled > layout$skip]
  if (length(searched) == 0) {
    refuse_empty(file, call)
  }
  start <- locate_table(top[searched], layout)
  first <- searched[start$row]
  header <- layout$col_names %||% written_header(start, top[searched[searched > first]])
  # Labels stay as they were written, so that subject 1.10 is not subject 1.1. So does everything
  # beside a spreadsheet's errors, such as #REF!, which fread() would take for missing numbers.
  labels <- which(
    name_key(header) %in%
      layout$keys[!names(layout$keys) %in% c("rt", "deadline")] |
      grepl("#[A-Z/0]+[!?]", text, perl = TRUE, useBytes = TRUE)
  )
  cells <- guard_reading(
    data.table::fread(
      text = if (start$sep == " ") gsub("\t", " ", text, fixed = TRUE) else text,
      sep = start$sep,
      dec = layout$dec %||% if (start$sep == ";") "," else ".",
      quote = layout$quote,
      skip = first - 1,
      header = is.null(layout$col_names),
      fill = TRUE,
      colClasses = list(character = labels),
      keepLeadingZeros = TRUE,
      logical01 = FALSE,
      integer64 = "character",
      tz = "",
      na.strings = if (start$sep == " ") "",
      encoding = "UTF-8",
      nThread = 1,
      showProgress = FALSE,
      data.table = FALSE
    ),
    file,
    call,
    "Look for a row with a value too many, or a stray quote. See also {.arg sep} and {.arg quote}."
  )
  # Dates stay text, as files may differ in how they write them. fread() leaves quotes doubled.
  cells <- lapply(unname(as.list(cells)), function(x) if (is.object(x)) as.character(x) else x)
  if (nzchar(layout$quote) && grepl(strrep(layout$quote, 2), text, fixed = TRUE, useBytes = TRUE)) {
    cells <- rapply(
      cells,
      gsub,
      "character",
      how = "replace",
      pattern = strrep(layout$quote, 2),
      replacement = layout$quote
    )
  }
  source <- list(text = text, sep = start$sep, width = length(header), file = file, call = call)
  line <- first_lines(cells, first + is.null(layout$col_names), source)
  check_widths(cells, line, source)
  list(
    header = header,
    cells = cells[seq_along(header)],
    line = line,
    above = filled[filled < first]
  )
}

# The file as one UTF-8 string that ends in one line feed.
read_text <- function(path, file, layout, call) {
  hint <- "If it is a text file, give its {.arg encoding}, such as {.val windows-1252} or
           {.val UTF-16}. Excel, SPSS and Stata files need their usual extensions."
  decode <- function(bytes) {
    if (layout$encoding != "UTF-8") {
      iconv(list(bytes), layout$encoding, "UTF-8")
    } else if (length(grepRaw(as.raw(0), bytes, fixed = TRUE)) == 0) {
      rawToChar(bytes)
    }
  }
  # The full path, since file() gives names such as "stdin" and "clipboard" another meaning.
  text <- guard_reading(
    decode(readBin(normalizePath(path), "raw", file.size(path))),
    file,
    call,
    hint
  )
  if (!rlang::is_string(text) || !validUTF8(text)) {
    cli::cli_abort(c("{file} is not {layout$encoding} text.", i = hint), call = call)
  }
  if (grepl("\r", text, fixed = TRUE, useBytes = TRUE)) {
    text <- gsub("\r+\n?", "\n", text, perl = TRUE, useBytes = TRUE)
  }
  if (endsWith(text, "\n") && !any(endsWith(text, c(" \n", "\t\n", "\n\n", "\x1a\n")))) {
    return(text)
  }
  paste0(sub("[ \t\n\x1a]++(*SKIP)$", "", text, perl = TRUE, useBytes = TRUE), "\n")
}

lines_of <- function(text, n = -1) {
  connection <- rawConnection(charToRaw(text))
  on.exit(close(connection))
  sub("^\ufeff", "", readLines(connection, n, encoding = "UTF-8"), perl = TRUE)
}

# The header's row, and the separator that sets the wanted names apart in it. fread() cannot be left
# to choose: when rows may be short, it takes whatever splits the first line most, and so splits
# "Reaction time in ms,correct" at the spaces.
locate_table <- function(lines, layout) {
  named <- grep(substr(layout$keys[["rt"]], 1, 2), tolower(lines), fixed = TRUE)
  if (length(named) == 0 || !is.null(layout$col_names)) {
    named <- seq_along(lines)
  }
  best <- list(merit = -1)
  for (sep in layout$sep %||% separators) {
    marked <- grepl(sep, lines, fixed = TRUE)
    if (!any(marked) && sep != " " && is.null(layout$sep)) {
      next
    }
    rows <- split_names(lines[named], sep, layout$quote)
    if (is.null(layout$col_names)) {
      scores <- header_scores(rows, layout)
      found <- list(merit = min(max(scores), 2), row = named[which.max(scores + marked[named] / 2)])
    } else {
      fits <- lengths(rows) == length(layout$col_names)
      found <- list(merit = 2 * (mean(fits) > 0.5), row = which.min(is_comment(lines)))
    }
    found$merit <- found$merit + (mean(marked) > 0.5) / 2
    if (found$merit > best$merit) {
      best <- c(found, list(sep = sep, names = rows[[match(found$row, named)]]))
    }
    if (best$merit > 2) {
      break
    }
  }
  best
}

split_names <- function(lines, sep, quote) {
  quoted <- if (nzchar(quote)) sprintf("%1$s[^%1$s]*%1$s(*SKIP)(*F)|", quote)
  if (sep == " ") {
    return(strsplit(trimws(lines), paste0(quoted, "[ \t]+"), perl = TRUE))
  }
  strsplit(paste0(lines, sep), paste0(quoted, "\\Q", sep, "\\E"), perl = TRUE)
}

count_of <- function(mark, text) {
  nchar(text, "bytes") - nchar(gsub(mark, "", text, fixed = TRUE, useBytes = TRUE), "bytes")
}

# A header may be marked as a comment, and write.table() gives its row names no place in it.
written_header <- function(start, below) {
  header <- start$names
  if (start$sep == " " && header[1] == "#") {
    header <- header[-1]
  }
  header <- as_text(sub("^#+ *(?=[[:alpha:]])", "", header, perl = TRUE))
  numbered <- isTRUE(startsWith(below[1], '"')) &&
    all(grepl('^"[0-9]+"', below) & !endsWith(below, start$sep)) &&
    all(lengths(split_names(below, start$sep, '"')) == length(header) + 1)
  c(if (numbered) "", gsub('""', '"', header, fixed = TRUE))
}

# The line on which each row starts; a quoted value may span lines. A value that holds a whole row's
# separators too means that stray quotes have swallowed a trial.
first_lines <- function(cells, first, source) {
  last <- length(grepRaw("\n", charToRaw(source$text), fixed = TRUE, all = TRUE))
  if (length(cells[[1]]) == last - first + 1) {
    return(first - 1L + seq_along(cells[[1]]))
  }
  breaks <- lapply(Filter(is.character, cells), function(x) {
    count_of("\n", replace(x, is.na(x), ""))
  })
  spans <- 1L + Reduce(`+`, breaks, integer(length(cells[[1]])))
  line <- first + cumsum(spans) - spans
  whole <- count_of(source$sep, lines_of(source$text)) == source$width - 1
  swallowing <- line[spans > 1 & whole[line] & whole[line + 1] %in% TRUE]
  if (length(swallowing) > 0 || sum(spans) != last - first + 1) {
    hint <- "Look for a stray quote. If quotes are plain text here, give {.code quote = \"\"}."
    refuse_line(c(swallowing, max(line, first)), "runs into the next", hint, source)
  }
  line
}

# A value too many shifts its neighbours into the wrong columns. So does one too few, but that is
# refused only between spaces: elsewhere, writers commonly leave out empty cells at the end.
check_widths <- function(cells, line, source) {
  width <- source$width
  line[is_comment(cells[[1]])] <- NA
  problem <- function(amount) paste("has too", amount, "values for", width, "columns")
  extra <- Reduce(`|`, lapply(cells[-seq_len(width)], is_filled), FALSE)
  hint <- if (source$sep == ",") "A decimal comma, or any comma in a value, needs quotes around it."
  refuse_line(line[extra], problem("many"), hint, source)
  if (length(cells) < width || (source$sep == " " && width > 2)) {
    short <- length(cells) < width
    if (!short) {
      short <- is.na(cells[[width]]) & !is_filled(cells[[width]]) & is_filled(cells[[2]])
    }
    refuse_line(line[short], problem("few"), NULL, source)
  }
  # Rows pasted in with another separator would pass for notes, or for trials without a response.
  unsplit <- which(!is_filled(cells[[width]]))
  unsplit <- line[unsplit[grepl("[0-9][\t;|,]|[\t;|,][0-9]", cells[[1]][unsplit])]]
  for (sep in if (length(unsplit) > 0 && width > 1) setdiff(separators, c(source$sep, " "))) {
    foreign <- unsplit[count_of(sep, lines_of(source$text)[unsplit]) >= width - 1]
    refuse_line(foreign, "has another separator", "Save the whole file with one.", source)
  }
}

refuse_line <- function(lines, problem, hint, source) {
  line <- lines[!is.na(lines)][1]
  if (!is.na(line)) {
    cli::cli_abort(
      c(
        "Line {line} of {source$file} {problem}.",
        x = "{.val {substr(lines_of(source$text, line)[line], 1, 200)}}",
        i = hint
      ),
      call = source$call
    )
  }
}
