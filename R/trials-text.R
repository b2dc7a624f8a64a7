# Reading single cells as people and spreadsheets write them.

# f(x) for a vectorised f, paying only for the distinct values.
by_value <- function(x, f) {
  distinct <- vctrs::vec_unique(x)
  f(distinct)[vctrs::vec_match(x, distinct)]
}

# Without surrounding spaces, visible or not, or the wrappers of Excel (="01", '01) and Python
# (['left']).
as_text <- function(x) {
  x <- enc2utf8(as.character(x))
  wrapped <- grep("^[^[:alnum:]+-]|[^[:alnum:]]$", x, perl = TRUE)
  if (length(wrapped) > 0) {
    inner <- trimws(x[wrapped], whitespace = "[\\h\\v\u200b\ufeff]")
    inner <- sub("^(?|=?\"(.*)\"|\\['?([^,']*)'?\\]|'([^']+)'?)$", "\\1", inner, perl = TRUE)
    x[wrapped] <- trimws(inner)
  }
  x
}

# Labels compare equal whatever their letter case, and numbers whatever their trailing zeros.
label_key <- function(x) sub("^\\+?(-?[0-9]+)([.,]0+)?$", "\\1", tolower(as_text(x)))

absent_words <- c(
  "",
  "na",
  "n/a",
  "<na>",
  "#n/a",
  "#nv",
  "#null!",
  "nan",
  "none",
  "null",
  "undefined",
  "missing",
  ".",
  "-",
  "--",
  "\u2013",
  "\u2014"
)
timeout_words <- c("timeout", "timedout", "noresponse", "noresp", "tooslow", "toolate", "omission")

is_absent <- function(x) is.na(x) | tolower(as_text(x)) %in% absent_words

is_timeout <- function(x) gsub("[ _-]", "", tolower(as_text(x))) %in% timeout_words

# Text as numbers, NA where it is none. "1,234" and "1.234" can be read in two ways, so they follow
# the values that can be read in only one. If there are none, the mark is a decimal mark unless it
# sets the slow trials apart, as in 740 and 1,234. The attribute "thousands" then says so.
parse_numbers <- function(text) {
  plain <- plain_numbers(text)
  if (!is.null(plain)) {
    return(plain)
  }
  text <- gsub("(?<=[0-9])[\\h'\u2019](?=[0-9]{3}\\b)", "", text, perl = TRUE)
  text <- sub("^\u2212", "-", text, perl = TRUE)
  point <- numbers_with_point(text)
  comma <- numbers_with_point(chartr(",.", ".,", text))
  values <- ifelse(is.na(point), comma, point)
  twofold <- which(point != comma)
  by_comma <- any(!is.na(comma) & is.na(point))
  if (length(twofold) == 0 || by_comma != any(!is.na(point) & is.na(comma))) {
    return(if (by_comma) ifelse(is.na(comma), point, comma) else values)
  }
  small <- pmin(point, comma)[twofold]
  thousands <- all(small < 100) && any(values[-twofold] >= 100, na.rm = TRUE)
  values[twofold] <- if (thousands) pmax(point, comma)[twofold] else small
  structure(values, thousands = if (thousands) text[twofold[1]])
}

numbers_with_point <- function(text) {
  number <- "^[+-]?(([0-9]+|[1-9][0-9]{0,2}(,[0-9]{3})+)([.][0-9]*)?|[.][0-9]+)([eE][+-]?[0-9]+)?$"
  as.numeric(gsub(",", "", replace(text, !grepl(number, text, perl = TRUE), NA), fixed = TRUE))
}

# The usual case, quickly, or else NULL: gaps, and bare numbers whose point, if they have one, is
# surely a decimal point.
plain_numbers <- function(text) {
  decimal <- any(grepl("^0[.]|[.]([0-9]{1,2}|[0-9]{4,})$", utils::head(text, 20), perl = TRUE))
  other <- grepl(if (decimal) "[^0-9.]" else "[^0-9]", text, perl = TRUE, useBytes = TRUE)
  numbers <- suppressWarnings(as.numeric(text))
  if (all(text[other | is.na(numbers)] %in% c("", "NA", NA))) numbers
}

whole_if_lossless <- function(text) {
  digits <- sub("[.,]00?$", "", text, perl = TRUE)
  whole <- suppressWarnings(as.integer(digits))
  if (identical(as.character(whole), digits)) whole else text
}

# The type of a column that was read as text. Codes such as "01" and long IDs stay text.
typed_values <- function(column) {
  if (is.character(column)) by_value(column, typed_text) else column
}

typed_text <- function(text) {
  text <- as_text(text)
  text[text %in% c("", "NA")] <- NA
  present <- text[!is.na(text)]
  if (all(present %in% c("TRUE", "FALSE", "True", "False", "true", "false"))) {
    return(as.logical(text))
  }
  if (any(grepl("^(0[0-9]|[0-9]{16,}$)", present, perl = TRUE))) {
    return(text)
  }
  whole <- whole_if_lossless(text)
  if (is.integer(whole)) {
    return(whole)
  }
  numbers <- rep(NA_real_, length(text))
  numbers[!is.na(text)] <- parse_numbers(present)
  # "none" can be a level beside numbers, and "1.10" another label than "1.1".
  gaps <- text[is.na(numbers)]
  spellings <- unique(chartr(",", ".", text[!is.na(numbers)]))
  lossless <- all(is_absent(gaps) & !tolower(gaps) %in% "none") &&
    length(spellings) == length(unique(numbers[!is.na(numbers)]))
  if (lossless && length(spellings) > 0) numbers else text
}
