// Exact densities of a race between independent ballistic accumulators.
#pragma once

#include <tiderace/lane_math.h>
#include <tiderace/model.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "exact/interpolation.h"
#include "exact/race/accumulator.h"
#include "exact/race/outcome.h"

TIDERACE_LANES_BEGIN

class RaceDensity {
 public:
  RaceDensity(const std::vector<Accumulator>& accumulators, float ter, bool dont_know)
      : accumulators_(accumulators), ter_(ter) {
    finishing_.reserve(size());
    under_d_.reserve(size());
    between_.reserve(dont_know ? size() : 0);
    for (const Accumulator& accumulator : accumulators) {
      finishing_.push_back(accumulator.finishing());
      under_d_.push_back(accumulator.under_d());
      if (dont_know) between_.push_back(accumulator.between_d_and_b());
    }
  }

  int responses() const { return size() + int(!between_.empty()); }
  float ter() const { return ter_; }

  // The log density of a response at n sorted, padded times. "Don't know" follows the accumulators.
  void log_density(int response, const float* rt, int n, bool interpolate, float* out) const {
    const int early = int(std::upper_bound(rt, rt + n, ter_) - rt);
    const int first = early / Observations::kPadding * Observations::kPadding;
    for (int i = first; i < n; i += kLanes) store(inverse_time(load(rt + i)), out + i);
    const auto exact = [&](float* x, int count) { at_inverse_times(response, x, count); };
    if (interpolate) {
      // A factor of 3 keeps the singularity at 0 far enough from a run.
      const auto joins = [](float high, float low) { return 3 * low > high; };
      interpolate_sorted(exact, joins, 1e-6F, out + first, n - first);
    } else {
      exact(out + first, n - first);
    }
    std::fill_n(out, early, kLogZero);
  }

  // The same at padded times in any order.
  void unsorted_log_density(int response, const float* rt, int n, float* out) const {
    for (int i = 0; i < n; i += kLanes) {
      store(inverse_time(load(rt + i)), out + i);
      at_inverse_times(response, out + i, kLanes);
      store(select(load(rt + i) > ter_, load(out + i), kLogZero), out + i);
    }
  }

  // The probability of a response between two times, from the log probabilities that the race
  // outlasts each. These are near 0 for a slow race, where only the complement has the digits.
  double mass(float lower, float upper) const {
    const bool cut_below = lower > ter_;
    const bool cut_above = std::isfinite(upper);
    if (!cut_below && !cut_above) return 1;
    if (upper <= ter_) return DBL_MIN;
    const Real inverse =
        inverse_time(select(lane_index() < 1.0F, lower, cut_above ? upper : lower));
    double outlasts[2] = {0, 0};
    for (const Accumulator& accumulator : accumulators_) {
      const Real past = accumulator.past_b().log_mean(inverse);
      const Real under =
          any(past > kLogHalf) ? accumulator.under_b().log_mean(inverse) : Real(0.0F);
      for (int end = cut_below ? 0 : 1; end < (cut_above ? 2 : 1); ++end) {
        outlasts[end] +=
            past[end] > kLogHalf ? under[end] : std::log1p(-std::exp(double(past[end])));
      }
    }
    const double ends = cut_above ? -std::expm1(outlasts[1] - outlasts[0]) : 1;
    return std::max(DBL_MIN, std::exp(outlasts[0]) * ends);
  }

 private:
  static constexpr float kLogHalf = -0.69314718F;

  int size() const { return int(accumulators_.size()); }

  struct Runners {
    TIDERACE_INLINE Real wins(int j) const { return race.finishing_[j].log_mean(inverse, inverse); }
    TIDERACE_INLINE Real under(int j) const { return race.under_d_[j].log_mean(inverse); }
    TIDERACE_INLINE Real above(int j) const { return race.between_[j].log_mean(inverse); }

    const RaceDensity& race;
    Real inverse;
  };

  TIDERACE_INLINE Real inverse_time(Real rt) const { return inverse_decision_time(rt, ter_); }

  void at_inverse_times(int response, float* x, int n) const {
    for (int i = 0; i < n; i += kLanes) {
      store(race_log_density(Runners{*this, load(x + i)}, size(), response), x + i);
    }
  }

  const std::vector<Accumulator>& accumulators_;
  std::vector<DistanceWeight<double, 1>> finishing_;
  std::vector<DistanceWeight<double, 2>> under_d_;
  std::vector<DistanceWeight<double, 3>> between_;
  float ter_;
};

TIDERACE_LANES_END
