// What stands between a model's decision and a row of data. The likelihood and the simulator both
// take it from here. Times are in seconds.
//
// A trial is omitted, or else a guess, or else the model's. A response that is withheld, or later
// than the deadline, leaves the trial without an RT. Any other is rounded to the clock, and kept
// only if it lies in the window.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace tiderace {

// The inputs that follow a model's own.
struct Attention {
  static constexpr int kInputs = 2;

  Attention(double lapse, double omit) : lapse(lapse), omit(omit) {}
  explicit Attention(const std::vector<double>& inputs)
      : lapse(inputs[inputs.size() - 2]), omit(inputs.back()) {}

  double lapse;  // the share of attempted trials that are guesses
  double omit;   // the share of trials with no attempt; it matters only under a deadline
};

// When guesses happen: uniformly between two times or, if there is no last one, with a density that
// falls as the cube of time (a Lomax distribution). That tail is heavy enough to take any pause off
// a model, and the lightest power to do so that still has a mean.
struct Guesses {
  static constexpr double kMeanWait = 3;

  double density(double t) const {
    if (std::isfinite(to)) return 1 / (to - from);
    return 2 / kMeanWait * std::pow(1 + (t - from) / kMeanWait, -3);
  }

  double between(double early, double late) const { return above(early) - above(late); }

  // The time that this share of the guesses outlasts.
  double outlasted_by(double share) const {
    return from +
           (std::isfinite(to) ? (to - from) * (1 - share) : kMeanWait * (1 / std::sqrt(share) - 1));
  }

  double from = 0;
  double to = std::numeric_limits<double>::infinity();  // no later than the deadline

 private:
  double above(double t) const {
    const double wait = std::max(t - from, 0.0);
    return std::isfinite(to) ? std::max(1 - wait / (to - from), 0.0)
                             : std::pow(1 + wait / kMeanWait, -2);
  }
};

struct Recording {
  static constexpr int kNone = -1;

  bool has_deadline() const { return std::isfinite(deadline); }

  // The middle of the clock's step that holds t.
  double rounded(double t) const {
    if (resolution == 0) return t;
    const double tick = lower + resolution * (std::ceil((t - lower) / resolution) - 0.5);
    return std::round(tick * 1e12) / 1e12;  // so that 0.3 is not 0.30000000000000004
  }

  // The window of true times. On a clock both ends are edges of its steps.
  double lower = 0;
  double upper = std::numeric_limits<double>::infinity();
  double deadline = std::numeric_limits<double>::infinity();
  double resolution = 0;  // the clock's step, or 0 for exact times
  int withheld = kNone;   // the response that is given by doing nothing; it needs a deadline
  Guesses guesses;
};

}  // namespace tiderace
