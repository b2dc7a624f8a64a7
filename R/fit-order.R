# One subject's `rows` of `trials`, in an order that depends on what they hold and not on where they
# stand. Ties are broken by conditions before columns with many values, such as a trial number,
# which another copy of the data may lack or count differently.
canonical_rows <- function(trials, rows) {
  sortable <- c("logical", "integer", "double", "character")
  columns <- Filter(function(x) typeof(x) %in% sortable && is.null(dim(x)), as.list(trials))
  columns <- lapply(columns, function(x) {
    if (is.factor(x) || is.character(x)) enc2utf8(as.character(x[rows])) else unclass(x[rows])
  })
  role <- match(names(columns), c("rt", "correct", "congruency", "stimulus", "response"))
  variety <- vapply(columns, vctrs::vec_unique_count, 0)
  keys <- columns[order(role, variety, names(columns), method = "radix")]
  rows[do.call(order, c(unname(keys), method = "radix"))]
}
