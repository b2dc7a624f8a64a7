// The density of a diffusion with a constant drift and a point start, with a trial in each lane.
#pragma once

#include <tiderace/diffusion.h>

#include "exact/passage/driftless.h"
#include "exact/trial_lanes.h"

TIDERACE_LANES_BEGIN

// Time and evidence are rescaled so that every trial's bounds are 1 apart and its noise is 1. The
// driftless density is then one function for all lanes, and Girsanov's
// weight, averaged over a normal drift, adds the rest.
class WienerTrials {
 public:
  // Returns false if a trial has variability in its start or its non-decision time.
  static bool log_density(const TrialParameters& parameters, const Observations& observed,
                          float* out) {
    for (const int input : {Diffusion::kStartWidth, Diffusion::kDelayWidth, Diffusion::kStartShape,
                            Diffusion::kDelaySd}) {
      if (parameters.own[input] != nullptr || parameters.shared[input] != 0) return false;
    }
    return score_in_lanes(observed, out, [&](int response, int place) {
      return WienerTrials(parameters, response, place);
    });
  }

  TIDERACE_INLINE Real operator()(Real rt) const {
    constexpr float kLeast = 1e-12F, kMost = 1e12F;  // so that powers of the time stay finite
    const Real elapsed = rt - delay_;
    const Real t = clamp(elapsed * time_scale_, kLeast, kMost);
    const Scaled passage = Strip(1).passage(t, distance_);
    const Real inverse = 1.0F / fma(t, variance_, 1.0F);
    const Real weight =
        fma(distance_, fma(0.5F * variance_, distance_, drift_), -0.5F * drift_ * drift_ * t);
    const Real factor = max(passage.factor * sqrt(inverse) * time_scale_, 0.0F);
    return select(elapsed > 0.0F,
                  max(fma(weight, inverse, passage.exponent + log(factor)), kLogZero), kLogZero);
  }

 private:
  TIDERACE_INLINE WienerTrials(const TrialParameters& parameters, int response, int place) {
    constexpr float kNarrowest = 1e-6F;
    const auto input = [&](int index) { return trial_values(parameters, index, place); };
    const Real width = max(input(Diffusion::kBound) * (2 / kNoise), kNarrowest);
    const Real speed = width * (1 / kNoise);
    const Real spread = input(Diffusion::kDriftSd) * speed;
    const Real bias = input(Diffusion::kBias);
    delay_ = input(Diffusion::kDelay);
    time_scale_ = 1.0F / (width * width);
    distance_ = response == 0 ? 1.0F - bias : bias;
    drift_ = input(Diffusion::kParameters) * (response == 0 ? speed : -speed);
    variance_ = spread * spread;
  }

  Real delay_;
  Real time_scale_;
  Real distance_;  // from the start to the response's bound
  Real drift_;     // toward that bound
  Real variance_;
};

TIDERACE_LANES_END
