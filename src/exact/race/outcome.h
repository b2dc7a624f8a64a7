// The density of a race's response, from those of its accumulators. For accumulator j, `Runners`
// gives the logs of: wins(j), its density of reaching b; under(j), its probability of being under
// d; and above(j), that of being between the two.
#pragma once

#include <tiderace/lane_math.h>
#include <tiderace/model.h>

TIDERACE_LANES_BEGIN

// The floor of a microsecond is near the rounding error of an RT, and keeps rates finite.
TIDERACE_INLINE Real inverse_decision_time(Real rt, Real ter) {
  return 1.0F / max(rt - ter, 1e-6F);
}

// The winner reaches b while every loser is under its d.
template <class Runners>
TIDERACE_INLINE Real clear_win(const Runners& runners, int size, int winner) {
  Real total = runners.wins(winner);
  for (int loser = 0; loser < size; ++loser) {
    if (loser != winner) total += runners.under(loser);
  }
  return total;
}

// Some loser is above its d. Takes in one accumulator at a time, tracking in logs whether the
// winner is among those taken and whether a loser is above its d, so that nothing is subtracted.
template <class Runners>
Real close_finish(const Runners& runners, int size) {
  if (size == 2)
    return log_add(runners.wins(0) + runners.above(1), runners.wins(1) + runners.above(0));
  Real clear = 0.0F;
  Real close = kLogZero;
  Real won_clear = kLogZero;
  Real won_close = kLogZero;
  for (int j = 0; j < size; ++j) {
    const Real wins = runners.wins(j);
    const Real under = runners.under(j);
    const Real above = runners.above(j);
    const Real loses = log_add(under, above);
    won_close = log_add(won_close + loses, log_add(won_clear + above, close + wins));
    won_clear = log_add(won_clear + under, clear + wins);
    close = log_add(close + loses, clear + above);
    clear += under;
  }
  return won_close;
}

// "Don't know" follows the `size` accumulators.
template <class Runners>
TIDERACE_INLINE Real race_log_density(const Runners& runners, int size, int response) {
  return max(response < size ? clear_win(runners, size, response) : close_finish(runners, size),
             kLogZero);
}

TIDERACE_LANES_END
