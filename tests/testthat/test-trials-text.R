test_that("numbers survive each way of writing them", {
  withr::local_seed(1)
  styles <- list(c(".", ""), c(",", ""), c(".", ","), c(",", "."), c(",", "\u00a0"), c(".", "'"))
  for (style in styles) {
    for (digits in 0:4) {
      x <- round(c(stats::runif(10, 200, 999), stats::runif(10, 1000, 30000)), digits)
      text <- formatC(x, digits, format = "f", decimal.mark = style[1], big.mark = style[2])
      expect_equal(parse_numbers(text, style[1]), x)
      # Without `dec`, each value is right or is one that the import refuses.
      numbers <- parse_numbers(text)
      refused <- is.na(numbers) | may_be_thousands(text, numbers)
      expect_equal(numbers[!refused], x[!refused])
      expect_identical(any(refused), style[2] %in% c(",", "."))
    }
  }
})

test_that("a mark is in doubt only where nothing in its file shows it to be a decimal mark", {
  doubt <- function(text, ...) which(may_be_thousands(text, parse_numbers(text), ...))
  for (other in c("740", "601.5", "1,2")) {
    expect_identical(doubt(c("1,234", other, "535")), 1L)
  }
  for (other in c("0,45", "451,429", "1,2345")) {
    expect_length(doubt(c("1,234", other, "535")), 0)
    expect_identical(doubt(c("1,234", other, "535"), c("a", "b", "a")), 1L)
  }
  expect_length(doubt(c("1.234", "2.345")), 0)
  expect_identical(parse_numbers(c("0.450", "1.5", "1.500"), ","), c(NA, NA, 1500))
})

test_that("what is not plainly a number is not read as one", {
  expect_true(all(is.na(parse_numbers(c("0x1A", "1,2,3", "1.2.3", "4 5", "1d3", "", NA)))))
})

test_that("wrappers and invisible spaces are removed", {
  text <- c("\u00a001 ", "=\"01\"", "'01", "['01']", "[01]", "\ufeff01")
  expect_identical(as_text(text), rep("01", 6))
  expect_identical(as_text(c("<<><<", "[1, 2]", NA)), c("<<><<", "[1, 2]", NA))
})

test_that("text becomes numbers only where nothing is lost", {
  expect_identical(typed_values(c("1", "", "12.0")), c(1, NA, 12))
  expect_identical(typed_values(c("1", "N/A", " 12")), c(1L, NA, 12L))
  expect_identical(typed_values(c("1", "1.0", "0.5", "0,5")), c(1, 1, 0.5, 0.5))
  expect_identical(typed_values(c("1,234", "740"), "."), c(1234L, 740L))
  expect_identical(typed_values(c("0,5", "NaN")), c(0.5, NA))
  expect_identical(typed_values(c("True", "False")), c(TRUE, FALSE))
  labels <- list(c("none", "100"), c("1.1", "1.10"), c("none", "1st"), c("1,234", "740"), "-", "1i")
  for (text in c(labels, list(c("01", "2"), "12345678901234567890", c("T", "F"), "0x1A"))) {
    expect_identical(typed_values(text), text)
  }
})
