test_that("a folder gives a subject per file, however each was saved", {
  folder <- two_people()
  export_file("started", "01.log", folder = folder)
  export_file("lock", "~$01.xlsx", folder = folder)
  expect_message(trials <- read_trials(folder), "Did not read.*01.log")
  expect_lab_trials(trials)
  expect_identical(trials$file, rep(c("01.csv", "02.TXT"), each = 2))
  expect_identical(quiet_read(folder, subject_pattern = "0([0-9])")$subject, c(1L, 1L, 2L, 2L))
  expect_identical(quiet_read(folder, pattern = "csv$")$subject, c("01", "01"))
  expect_error(read_trials(folder, subject_pattern = "sub-(.*)"), "does not match")
})

test_that("IDs become integers only where that loses nothing", {
  expect_identical(quiet_read(export_file(lab_lines))$subject, lab_data()$subject)
  expect_identical(quiet_read(export_file(sub("^0", "", lab_lines)))$subject, c(1L, 1L, 2L, 2L))
})

test_that("files of one name are told apart by their folders, and copies are pointed out", {
  paths <- file.path(c(two_people(), two_people()), "01.csv")
  expect_message(trials <- read_trials(c(paths, paths[1])), "same contents")
  expect_identical(unique(trials$subject), file.path(basename(dirname(paths)), "01"))
})

test_that("a file that differs in unit or lacks a column is named", {
  in_ms <- two_people(c("congruency,rt,correct", "con,450,1", "inc,520,1"))
  expect_error(read_trials(in_ms), "line 2 of 02.TXT")
  expect_error(read_trials(two_people(c("rt,correct", "0.5,1"))), '"congruency" in 02.TXT')
  expect_message(read_trials(two_people("congruency,rt,correct")), "no trials in.*02.TXT")
})

test_that("wrong paths and patterns are refused", {
  expect_error(read_trials("no such file.csv"), "Can't find")
  expect_error(read_trials(lab_data()), "as_trials")
  expect_error(read_trials(withr::local_tempdir()), "no data files")
  expect_error(read_trials(two_people(), pattern = "("), "regular expression")
})

test_that("too many lines are refused before any is parsed", {
  path <- withr::local_tempfile()
  writeBin(rep(as.raw(10), 10000002), path)
  expect_error(read_trials(path), "10,000,000")
})

test_that("the example exports match a plain reading", {
  folder <- system.file("extdata", "flanker", package = "tiderace")
  plain <- do.call(rbind, lapply(list.files(folder, full.names = TRUE), utils::read.csv))
  plain <- plain[!is.na(plain$RT), ]
  trials <- quiet_read(folder, congruency = "flankers", stimulus = "target", response = "key")
  expect_identical(trials$rt, plain$RT / 1000)
  expect_identical(trials$correct, plain$key == plain$target)
  expect_identical(trials$trial, plain$trial)
})

test_that("keep drops rows on record, whatever they hold", {
  lines <- c("block,n,rt,correct", "practice,1,fast,7", "main,2,0.4,1", "main,10,0.5,0", ",3,0.6,1")
  path <- export_file(lines)
  trials <- quiet_read(path, keep = block == "main")
  expect_identical(trials$rt, c(0.4, 0.5))
  expect_identical(dropped_trials(trials)$line, c(2L, 5L))
  least <- 3
  expect_identical(quiet_read(path, keep = .data$n >= least)$rt, c(0.5, 0.6))
  expect_error(read_trials(path, keep = blok == "main"), "The columns are")
  expect_error(read_trials(path, keep = "main"), "for each row")
  expect_error(read_trials(path, keep = block == "Main"), "4: left out")
  expect_message(read_trials(export_file(lab_lines), keep = rt < 1), "rt_range")
})

test_that("subfolders are read on request", {
  root <- withr::local_tempdir()
  for (id in 1:2) {
    folder <- file.path(root, paste0("sub-0", id), "beh")
    dir.create(folder, recursive = TRUE)
    export_file(sub("^[^,]*,", "", lab_lines[c(1, 2 * id + 0:1)]), "events.tsv", folder = folder)
    export_file("{}", "events.json", folder = folder)
  }
  expect_error(read_trials(root, pattern = "events"), "recursive")
  expect_lab_trials(quiet_read(root, recursive = TRUE, subject_pattern = "sub-([0-9]+)"))
})

test_that("measurements are the same whether or not every file has them as plain numbers", {
  folder <- withr::local_tempdir()
  lines <- c("rt;correct;onset", "1,2345;1;101,0001", "1,234;0;102,5")
  export_file(lines, "a.csv", folder = folder)
  export_file(c(chartr(",", ".", lines), "timeout;0;"), "b.csv", folder = folder)
  trials <- quiet_read(folder)
  expect_identical(trials$rt, rep(c(1.2345, 1.234), 2))
  expect_identical(trials$onset, rep(c(101.0001, 102.5), 2))
})
