// One ballistic accumulator: it starts in U(0, A) and rises at a rate drawn from a normal truncated
// at zero, toward the threshold b = A + B. The MTR adds a lower threshold d.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "exact/race/integral.h"

TIDERACE_LANES_BEGIN

// Distances are in units of the rate's SD.
class Accumulator {
 public:
  // `own` holds A, B, v, sv and, if has_d, qD. Without it, d is b.
  Accumulator(const double* own, bool has_d)
      : sd_(resolvable_sd(own)),
        start_range_(own[0] / sd_),
        headroom_(std::max(own[1] / sd_, 1e-30)),
        rate_(std::max(own[2] / sd_, kLowestMean)),
        d_(has_d ? b() / (1 + std::exp(-own[4])) : b()),
        gap_(has_d ? b() / (1 + std::exp(own[4])) : 0) {}

  double start_range() const { return start_range_; }
  double b() const { return start_range_ + headroom_; }
  double d() const { return d_; }
  float mean_rate() const { return rate_.mean(); }

  // The density of reaching b at time t is this weight's mean over t.
  DistanceWeight<1> finishing() const {
    return {rate_, headroom_, {{{start_range_, headroom_, b()}}}};
  }

  // The mean of each weight below is the probability of being where its name says.
  DistanceWeight<1, true> past_b() const {
    return {rate_, headroom_, {{{start_range_, 0, start_range_}}}};
  }

  DistanceWeight<2> under_b() const { return under(headroom_, start_range_); }

  DistanceWeight<2> under_d() const {
    return d_ > start_range_ ? under(d_ - start_range_, start_range_) : under(0, d_);
  }

  // A trapezoid, whose rising side is cut short when some starts are already above d.
  DistanceWeight<3> between_d_and_b() const {
    const double side = std::min(gap_, start_range_);
    const double top = std::abs(gap_ - start_range_);
    const double height = share(side);
    const double rise = std::min({side, d_, headroom_});
    const double at_zero = d_ < start_range_ ? share(start_range_ - d_) : 0;
    return {rate_,
            std::max(d_ - start_range_, 0.0),
            {{{rise, rise * at_zero, rise * height},
              {top, top * height, top * height},
              {side, side * height, 0}}}};
  }

 private:
  // Below this mean the truncated normal is exponential to within rounding error.
  static constexpr double kLowestMean = -1e5;

  // An SD that gives the same times as sv and keeps standardised values within single precision.
  static double resolvable_sd(const double* own) {
    const double v = own[2];
    const double sv = v < kLowestMean * own[3] ? own[3] * own[3] * kLowestMean / v : own[3];
    return std::max({sv, 1e-6 * v, 1e-12 * (own[0] + own[1]), 1e-300});
  }

  // The probability of a start within a stretch of the start range.
  double share(double stretch) const { return stretch < start_range_ ? stretch / start_range_ : 1; }

  DistanceWeight<2> under(double flat, double side) const {
    const double height = share(side);
    return {rate_, 0, {{{flat, flat * height, flat * height}, {side, side * height, 0}}}};
  }

  double sd_;
  double start_range_;
  double headroom_;
  UnitRate rate_;
  double d_;
  double gap_;  // b - d, which subtraction would lose when d is near b
};

TIDERACE_LANES_END
