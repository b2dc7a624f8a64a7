// The densities of a race with a trial in each lane.
#pragma once

#include "exact/race/accumulator.h"
#include "exact/race/outcome.h"
#include "exact/trial_lanes.h"

TIDERACE_LANES_BEGIN

// The parameters are those of `size` accumulators in turn, and then the non-decision time.
class RaceTrials {
 public:
  static bool log_density(const TrialParameters& parameters, int size, bool has_d,
                          const Observations& observed, float* out) {
    return score_in_lanes(observed, out, [&](int response, int place) {
      return RaceTrials{parameters, size, has_d, response, place};
    });
  }

  Real operator()(Real rt) const {
    const Real ter = trial_values(parameters, size * Accumulator::inputs(has_d), place);
    const Runners runners{*this, inverse_decision_time(rt, ter)};
    return select(rt > ter, race_log_density(runners, size, response), kLogZero);
  }

  const TrialParameters& parameters;
  int size;
  bool has_d;
  int response;
  int place;

 private:
  struct Runners {
    Real wins(int j) const { return trials.accumulator(j).finishing().log_mean(inverse, inverse); }
    Real under(int j) const { return trials.accumulator(j).under_d().log_mean(inverse); }
    Real above(int j) const { return trials.accumulator(j).between_d_and_b().log_mean(inverse); }

    const RaceTrials& trials;
    Real inverse;
  };

  TIDERACE_INLINE BasicAccumulator<Real> accumulator(int j) const {
    const int count = Accumulator::inputs(has_d);
    Real own[Accumulator::inputs(true)] = {};
    for (int k = 0; k < count; ++k) own[k] = trial_values(parameters, j * count + k, place);
    return {own, has_d};
  }
};

TIDERACE_LANES_END
