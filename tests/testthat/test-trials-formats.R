test_that("SPSS and Stata files are read with their value labels", {
  skip_if_not_installed("haven")
  data <- lab_data(
    congruency = haven::labelled(c(2, 1, 2, 1), c(Incongruent = 1, Congruent = 2)),
    correct = haven::labelled(c(0, 1, 0, 0), c(correct = 0, wrong = 1))
  )
  folder <- withr::local_tempdir()
  haven::write_sav(data[1:2, ], file.path(folder, "a.sav"))
  haven::write_dta(data[3:4, ], file.path(folder, "b.dta"))
  expect_lab_trials(quiet_read(folder))
  expect_lab_trials(quiet_trials(data))
  swapped <- quiet_trials(data, correct_codes = c(correct = 1, error = 0))
  expect_identical(swapped$correct, !lab_data()$correct)

  attr(data$correct, "labels") <- c(correct = 1, wrong = 0)
  haven::write_dta(data[3:4, ], file.path(folder, "b.dta"))
  expect_error(read_trials(folder), "one table")
  expect_error(read_trials(export_file(lab_lines, "export.sav")), "Can't read export.sav")
})

test_that("labels name stimuli and responses only if the two share them", {
  skip_if_not_installed("haven")
  side <- function(x, ...) haven::labelled(x, c(...))
  stimulus <- side(c(2, 1, 2, 1), right = 1, left = 2)
  trials <- quiet_trials(lab_choices(side(c(1, 1, 1, 2), left = 1, right = 2), stimulus))
  expect_lab_trials(trials)
  expect_identical(levels(trials$response), c("right", "left"))
  expect_lab_trials(quiet_trials(lab_choices(side(c(2, 2, 2, 1), j = 1, f = 2), stimulus)))
  rt <- haven::labelled_spss(c(412, 530, 999, 611), na_values = 999)
  expect_identical(quiet_trials(lab_data(rt = rt), deadline = 2)$rt, c(0.412, 0.53, NA, 0.611))
})

test_that("JSON is read as records, lines or columns", {
  skip_if_not_installed("jsonlite")
  records <- c(
    '{"rt": 450, "correct": true, "extra": {"a": [1, 2]}}',
    '{"rt": null, "correct": false}',
    '{"rt": 550, "correct": false}'
  )
  array <- paste0("[", toString(records), "]")
  paths <- c(
    export_file(array, "a.json"),
    export_file(paste0('\ufeff{"subject": 1, "trials": ', array, "}"), "a.json"),
    export_file(records, "a.jsonl"),
    export_file('{"rt": [450, null, 550], "correct": [1, 0, 0]}', "a.json")
  )
  for (path in paths) {
    trials <- quiet_read(path, deadline = 1)
    expect_identical(trials$rt, c(0.45, NA, 0.55))
    expect_identical(trials$correct, c(TRUE, NA, FALSE))
  }
  expect_identical(quiet_read(paths[1])$extra.a, c("[1,2]", NA))
  expect_error(read_trials(export_file("[1, 2]", "a.json")), "not one table")
  expect_error(read_trials(export_file(records, "a.json")), "jsonl")
})

test_that("an E-Prime log is refused by name", {
  path <- export_file(c("*** Header Start ***", "Subject: 5"), "a.txt", "\r\n", "UTF-16")
  expect_error(read_trials(path, encoding = "UTF-16"), "E-DataAid")
})
