// Densities and probabilities of a race with a trial in each lane.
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

  // Only the probability of any response has a closed form.
  static bool mass(const TrialParameters& parameters, int size, bool has_d,
                   const Interval& interval, int count, float* out) {
    if (interval.response != Interval::kAnyResponse) return false;
    for (int place = 0; place < count; place += kLanes) {
      const RaceTrials trials{parameters, size, has_d, interval.response, place};
      store(trials.outlast(interval.from) - trials.outlast(interval.to), out + place);
    }
    return true;
  }

  TIDERACE_INLINE Real delay() const {
    return trial_values(parameters, size * Accumulator::inputs(has_d), place);
  }

  Real outlast(float rt) const {
    if (std::isinf(rt)) return 0.0F;
    if (!any(delay() < rt)) return 1.0F;
    const Real inverse = inverse_decision_time(rt, delay());
    Real total = 0.0F;
    for (int j = 0; j < size; ++j) total += accumulator(j).under_b().log_mean(inverse);
    return select(delay() < rt, exp(total), 1.0F);
  }

  Real operator()(Real rt) const {
    const Real ter = delay();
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
