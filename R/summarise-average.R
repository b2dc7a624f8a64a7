# Tables of a statistic by subject, or averaged over subjects. A table's layout has its `keys`,
# whether to `average`, and finish(parts), which gives the values to report. `parts` are named
# matrices with a row for each row of `keys`.

# A sum and a count, so that a subject who lacks a value leaves its mean alone.
tally <- function(x) list(sum = replace(x, is.na(x), 0), count = !is.na(x))

tally_mean <- function(tally) replace(tally$sum / tally$count, tally$count == 0, NA)

observed_table <- function(trials, outcomes, layout) {
  keys <- layout$keys
  finish <- layout$finish
  ids <- subject_rows(trials)$key
  column <- vctrs::vec_match(trials$subject, ids)
  outcome <- outcome_codes(outcomes, trials)
  parts <- layout$measure(trials$rt, outcome, seq_along(column), column, length(ids))
  each <- finish(parts)
  if (!layout$average) {
    return(vctrs::vec_cbind(
      subject = rep(ids, each = nrow(keys)),
      vctrs::vec_rep(keys, length(ids)),
      !!!lapply(each, c)
    ))
  }
  tallies <- lapply(parts, tally)
  totals <- lapply(tallies, lapply, rowSums)
  means <- finish(lapply(totals, tally_mean))
  # The jackknife over subjects, which for a plain mean is the usual standard error.
  others <- finish(Map(function(all, own) tally_mean(Map(`-`, all, own)), totals, tallies))
  values <- setdiff(names(means), "trials")
  counts <- lapply(each[values], function(x) rowSums(!is.na(x)))
  errors <- Map(
    function(mean, others, n) {
      ifelse(n > 1, sqrt(pmax(n - 1, 0) / n * rowSums((others - mean)^2)), NA_real_)
    },
    means[values],
    others[values],
    counts
  )
  names(errors) <- paste0(values, "_se")
  vctrs::vec_cbind(keys, !!!means, !!!errors, subjects = as.integer(counts[[1]]))
}

# A table for each of `layouts`, from one pass over the subjects. measure(rows) gives one subject's
# `parts` for each layout, with a column for each draw, and `reliable`; or NULL if that subject's
# job failed.
predicted_tables <- function(model, subjects, layouts, level, measure) {
  report <- function(layout, parts, reliable) {
    values <- layout$finish(parts)
    columns <- Map(interval_columns, values, names(values), level)
    columns$trials <- columns$trials[1]
    vctrs::new_data_frame(c(
      layout$keys,
      do.call(c, unname(columns)),
      lapply(list(model = model, reliable = reliable), rep, nrow(layout$keys))
    ))
  }
  # For each layout: the subjects' tables, or if it is averaged the totals so far.
  gather <- function(so_far, layout, parts, subject, reliable) {
    if (layout$average) {
      own <- lapply(parts, tally)
      return(if (is.null(so_far)) own else Map(function(a, b) Map(`+`, a, b), so_far, own))
    }
    table <- report(layout, parts, reliable)
    table$subject <- rep(subject, nrow(table))
    c(so_far, list(table))
  }
  gathered <- vector("list", length(layouts))
  reliable <- TRUE
  for (i in seq_len(nrow(subjects))) {
    drawn <- measure(subjects$loc[[i]])
    reliable <- reliable && isTRUE(drawn$reliable)
    if (!is.null(drawn)) {
      gathered <- Map(gather, gathered, layouts, drawn$parts, list(subjects$key[i]), drawn$reliable)
    }
  }
  Map(
    function(all, layout) {
      if (layout$average && !is.null(all)) {
        report(layout, lapply(all, tally_mean), reliable)
      } else {
        vctrs::vec_rbind(!!!all)
      }
    },
    gathered,
    layouts
  )
}

# The mean and the central interval of each row of `draws`, as name, name_lower and name_upper.
interval_columns <- function(draws, name, level) {
  found <- cpp_group_quantiles(draws, row(draws), nrow(draws), c(1 - level, 1 + level) / 2)
  stats::setNames(
    list(found$mean, found$quantiles[1, ], found$quantiles[2, ]),
    paste0(name, c("", "_lower", "_upper"))
  )
}
