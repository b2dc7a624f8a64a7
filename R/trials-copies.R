# Trials that would count twice.

# This many varied RTs in a row do not recur by chance, even on a coarse clock.
run_length <- 20

is_varied <- function(rt) vctrs::vec_unique_count(rt) >= min(length(rt), run_length / 4)

# A subject's RTs in one file may be those of another file, or their beginning: a copy, another
# format, an early save, or a file that joins all the others.
without_copies <- function(rows, import) {
  if (!import$from_files || import$origin$file[1] == utils::tail(import$origin$file, 1)) {
    return(rows)
  }
  parts <- vctrs::vec_group_loc(
    vctrs::data_frame(file = import$origin$file[rows$.row], subject = rows$subject)
  )
  parts <- vctrs::vec_slice(parts, order(-lengths(parts$loc)))
  starts <- lapply(parts$loc, function(i) rows$rt[utils::head(i, run_length)])
  original <- vctrs::vec_match(starts, starts)
  for (k in which(original != seq_along(original))) {
    own <- parts$loc[[k]]
    rt <- rows$rt[own]
    pair <- vctrs::vec_slice(parts$key, c(k, original[k]))
    same <- identical(rt, rows$rt[parts$loc[[original[k]]][seq_along(own)]])
    if (!same || !is_varied(rt) || pair$file[1] == pair$file[2]) {
      next
    }
    if (pair$subject[1] == pair$subject[2] && length(own) > 2) {
      copy <- import$origin$file == pair$file[1] &
        import$raw$subject %in% import$raw$subject[rows$.row[own]]
      import$reason[copy] <- paste("a copy of trials in", pair$file[2])
    } else if (length(own) >= run_length) {
      cli::cli_abort(
        c(
          "{.file {pair$file}} hold the same trials, for subjects {.val {pair$subject}}.",
          i = "Remove the copy, or leave it out with {.arg pattern} or {.arg keep}."
        ),
        call = import$call
      )
    } else {
      note(import, "{.file {pair$file}} have the same contents. Is one a copy?", "!")
    }
  }
  vctrs::vec_slice(rows, is.na(import$reason[rows$.row]))
}

# The subjects whose first trials come again, alike in every column, as when a table is bound to
# one that already holds it.
repeated_subjects <- function(trials) {
  rt <- trials$rt
  first <- vctrs::vec_duplicate_id(trials$subject)
  again <- which(vctrs::vec_equal(rt, rt[first], na_equal = TRUE))
  again <- again[again >= first[again] + run_length & again <= length(rt) - run_length + 1]
  for (k in seq_len(run_length - 1)) {
    again <- again[vctrs::vec_equal(rt[again + k], rt[first[again] + k], na_equal = TRUE)]
  }
  columns <- Filter(is_plain, plain_columns(trials)[names(trials) != "file"])
  run <- function(start) lapply(columns, `[`, start + seq_len(run_length) - 1)
  again <- again[!duplicated(first[again])]
  copied <- Filter(function(i) is_varied(run(i)$rt) && identical(run(i), run(first[i])), again)
  as.character(trials$subject[copied])
}

repeats_message <- "Trials of subject{?s} {.val {repeated}} occur twice, and count twice. Was a
                    table bound to a copy of itself?"
