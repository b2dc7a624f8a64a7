# Reads the step of the RT clock from the RTs.

# For each trial, the `step` of its clock (0 if exact) and the `phase` of the ticks. Each person may
# have had a computer of their own, so only those with too few trials to tell are read together.
read_clocks <- function(trials) {
  stated <- attr(trials, "resolution")
  step <- phase <- numeric(nrow(trials))
  if (isTRUE(stated == 0) || is.null(trials[["rt"]])) {
    return(list(step = step + (stated %||% 0), phase = phase))
  }
  groups <- vctrs::vec_group_loc(trials$subject)$loc
  few <- lengths(groups) < 30
  for (rows in c(groups[!few], if (any(few)) list(unlist(groups[few])))) {
    rt <- sort(trials$rt[rows])
    found <- stated %||% clock_step(rt)
    if (found > 0) {
      step[rows] <- found
      phase[rows] <- clock_phase(rt, found)
    }
  }
  list(step = step, phase = phase)
}

# The mean of the RTs as points on a circle of this period has length 1 when all are on ticks. This
# much leaves room for frames saved as whole milliseconds, for jitter, and for some stray trials.
least_coherence <- 0.7

clock_phase <- function(rt, step) {
  centre <- mean(exp(2i * pi * rt / step))
  if (isTRUE(Mod(centre) > least_coherence)) round(step * Arg(centre) / (2 * pi), 4) else 0
}

# The longest period on which sorted RTs are coherent. A step under 2 ms, or a thousandth of their
# range, is too fine to matter and gives 0.
clock_step <- function(rt) {
  rt <- rt[seq_along(rt) > 0.02 * length(rt) & seq_along(rt) <= 0.98 * length(rt)]
  rt <- rt - rt[1]
  # Chance reaches this coherence at some frequency in fewer than one data set in 10,000.
  needed <- max(least_coherence, sqrt(17 / length(rt)))
  if (needed > 0.95 || max(rt) == 0) {
    return(0)
  }
  bin <- max(5e-4, max(rt) / 4096)
  size <- stats::nextn(ceiling(4 * (max(rt) / bin + 1)), 2)
  coherence <- Mod(stats::fft(tabulate(round(rt / bin) + 1, size))[seq_len(0.26 * size)])
  coherence <- coherence / length(rt)
  # Any distribution is coherent on periods longer than its own width.
  peaks <- which(coherence > needed & cummin(coherence) < 0.5 * least_coherence)
  if (length(peaks) == 0) {
    return(0)
  }
  first <- peaks[peaks - seq_along(peaks) == peaks[[1]] - 1]
  step <- size * bin / (first[which.max(coherence[first])] - 1)
  tick <- round((rt - clock_phase(rt, step)) / step)
  # Times spaced evenly by hand fill every tick alike, as chance never does.
  counts <- tabulate(tick - min(tick) + 1)
  if (length(counts) < 3 || stats::var(counts) < 0.3 * mean(counts)) {
    return(0)
  }
  usual_step(stats::cov(tick, rt) / stats::var(tick))
}

# A whole number of hertz or milliseconds, if one is within the estimate's error.
usual_step <- function(step) {
  usual <- c(1 / round(1 / step), round(step, 3))
  error <- abs(usual / step - 1)
  if (min(error) < 5e-4) usual[[which.min(error)]] else signif(step, 4)
}

# Trials of one `group` on one tick differ only by jitter. They get their mean RT, which leaves
# their total likelihood as it is to first order, and lets the core score them once.
without_jitter <- function(rt, recording, group) {
  position <- (rt - recording$lower) / recording$resolution
  rows <- which(is.finite(position))
  if (length(rows) == 0) {
    return(rt)
  }
  tick <- vctrs::vec_group_id(vctrs::data_frame(group[rows, ], tick = floor(position[rows])))
  # Whole nanoseconds add up exactly, in any order.
  sums <- rowsum(cbind(1, round(1e9 * rt[rows]), abs(position[rows] %% 1 - 0.5) > 0.15), tick)
  on_tick <- sums[tick, 3] == 0
  replace(rt, rows[on_tick], (sums[, 2] / sums[, 1] / 1e9)[tick[on_tick]])
}
