// What kernels for Model::trial_density() share.
#pragma once

#include <tiderace/lane_math.h>
#include <tiderace/model.h>

TIDERACE_LANES_BEGIN

// One parameter of the trials from `place` on.
TIDERACE_INLINE Real trial_values(const TrialParameters& parameters, int index, int place) {
  const float* own = parameters.own[index];
  return own != nullptr ? load(own + place) : Real(float(parameters.shared[index]));
}

// trials(response, place) gives the trials from `place` on: their log density as a function of
// their times, and their delay(). Returns false for a clock so coarse that two Gauss points cannot
// average over a step.
template <class Trials>
TIDERACE_INLINE bool score_in_lanes(const Observations& observed, float* out,
                                    const Trials& trials) {
  constexpr float kCoarsest = 0.0025F;
  // This many steps into a decision, any density that matters is within 0.05% of a step's mean.
  constexpr float kSettled = 100;
  constexpr float kGaussPoint = 0.28867513F;  // from the middle of a step, in steps
  constexpr float kLogHalf = -0.69314718F;
  if (observed.resolution > kCoarsest) return false;
  const float step = observed.resolution;
  for (int r = 0; r < int(observed.begin.size()); ++r) {
    const int end = observed.begin[r] + observed.count[r];
    for (int place = observed.begin[r]; place < end; place += kLanes) {
      const auto some = trials(r, place);
      const Real rt = load(&observed.rt[place]);
      const bool steep = step > 0 && any(rt - some.delay() < kSettled * step);
      const float offset = steep ? kGaussPoint * step : 0;
      const Real early = some(rt - offset);
      store(steep ? log_add(early, some(rt + offset)) + kLogHalf : early, out + place);
    }
  }
  return true;
}

TIDERACE_LANES_END
