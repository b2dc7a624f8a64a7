session <- function(subject, n = 30) {
  data.frame(subject, rt = round(0.3 + stats::rexp(n, 4), 3), correct = stats::rbinom(n, 1, 0.8))
}

saved <- function(...) {
  folder <- withr::local_tempdir(.local_envir = parent.frame())
  tables <- list(...)
  for (name in names(tables)) {
    utils::write.csv(tables[[name]], file.path(folder, paste0(name, ".csv")), row.names = FALSE)
  }
  folder
}

test_that("a subject's trials count once, however many files hold them", {
  withr::local_seed(1)
  a <- session("a")
  a$rt[3] <- NA
  b <- session("b")
  later <- session("a")
  folder <- saved(a = a, a_copy = a[3:1], a_early = a[1:25, ], b = b, both = rbind(a, b), c = later)
  expect_message(trials <- read_trials(folder), "a copy of trials in a.csv")
  expect_identical(trials$rt, c(a$rt[-3], b$rt, later$rt))
  expect_identical(nrow(dropped_trials(trials)), 1L + 30L + 25L + 60L)
  expect_identical(sum(attr(trials, "unanswered")$n), 1L)
})

test_that("one person's trials cannot be two subjects", {
  withr::local_seed(1)
  a <- session("a")[-1]
  folder <- saved(p1 = a, p2 = session("b")[-1], p3 = a)
  expect_error(read_trials(folder), "same trials")
  expect_identical(nrow(quiet_read(folder, keep = file != "p3.csv")), 60L)
})

test_that("a table bound to a copy of itself is pointed out", {
  withr::local_seed(1)
  data <- rbind(session("a"), session("b"))
  trials <- quiet_trials(data)
  expect_message(as_trials(rbind(data, data[31:60, ])), '"b" occur twice')
  expect_warning(usable_trials(rbind(trials, trials)), class = "tiderace_repeated")
  expect_silent(usable_trials(rbind(cbind(trials, block = 1), cbind(trials, block = 2))))
  expect_silent(usable_trials(ulrich_flanker))
})
