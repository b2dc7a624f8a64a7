test_that("titles, empty rows, notes, repeated headers and totals are passed over on record", {
  lines <- c(
    "Flanker RT data",
    "sep=,",
    "",
    lab_lines[1:3],
    ",,,",
    "Block 2",
    lab_lines[c(1, 4:5)],
    "# saved by a, b, c, d, e",
    "Mean,,0.7,0.75",
    "  "
  )
  trials <- quiet_read(export_file(lines))
  expect_lab_trials(trials)
  expect_identical(dropped_trials(trials)$line, c(1L, 2L, 8L, 9L, 12L, 13L))
})

test_that("a header repeated in another order is refused", {
  lines <- c(lab_lines, "subject,congruency,correct,rt", "03,congruent,1,0.5")
  expect_error(read_trials(export_file(lines)), "line 6")
})

test_that("empty unnamed columns vanish, and a doubled column is refused", {
  expect_length(quiet_read(export_file(paste0(",", lab_lines, ",,"))), 4)
  expect_error(read_trials(export_file(paste0(lab_lines, c(",rt", rep(",1", 4))))), "2 columns")
})

test_that("empty and unreadable files are named", {
  expect_error(read_trials(export_file(c("", ",,"))), "export.csv is empty")
  expect_error(read_trials(export_file(lab_lines[1])), "no rows")
  skip_if_not_installed("readxl")
  expect_error(read_trials(export_file(lab_lines, "export.xlsx")), "Can't read export.xlsx")
})

test_that("a workbook's trials are found on whichever sheet holds them", {
  skip_if_not_installed("readxl")
  path <- test_path("fixtures", "workbook.xlsx")
  expect_lab_trials(quiet_read(path))
  expect_error(read_trials(path, "latency", correct = "hit"), "Pilot 1")
  expect_identical(quiet_read(path, "latency", correct = "hit", sheet = "Pilot 2")$rt, 0.5)
  expect_error(read_trials(path, sheet = "Empty"), "is empty")
})

test_that("a tie leaves measurements as numbers, and labels that recur stay text", {
  expect_identical(if_measured(c("0.4127", "0.5001", "0.4127"), NULL), c(0.4127, 0.5001, 0.4127))
  labels <- rep(c("0.1250", "0.2500"), 2)
  expect_identical(if_measured(labels, NULL), labels)
})
