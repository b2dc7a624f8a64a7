// Every race probability and density is the mean of a piecewise-linear weight over a truncated
// normal rate. The textbook formulas take that mean as a difference of normal functions, which
// cancels for narrow pieces and underflows in the tails. Here each piece is a positive term,
// scaled by the largest density under the weight, so only rounding error remains.
#pragma once

#include <tiderace/lane_math.h>
#include <tiderace/model.h>

#include <cmath>

#include "exact/race/numbers.h"

TIDERACE_LANES_BEGIN

constexpr double kSqrtTwoPi = 2.5066282746310002;

// The highest density of a normal of unit SD that is truncated below at zero.
inline double truncated_peak(double mean) {
  if (mean > -30) {
    const double tail = 0.5 * std::erfc(-mean / std::sqrt(2.0));
    return std::exp(mean < 0 ? -0.5 * mean * mean : 0.0) / (tail * kSqrtTwoPi);
  }
  const double inverse_square = 1 / (mean * mean);
  return -mean / (1 - inverse_square * (1 - inverse_square * (3 - 15 * inverse_square)));
}

TIDERACE_INLINE Real truncated_peak(Real mean) {
  const Real mills = mills_ratio(abs(mean));
  return 1.0F / select(mean < 0.0F, mills, float(kSqrtTwoPi) - exp(-0.5F * mean * mean) * mills);
}

// Such a normal.
template <class Number>
class UnitRate {
 public:
  TIDERACE_INLINE explicit UnitRate(Number mean)
      : mean_(Single<Number>(mean)),
        mode_(Single<Number>(greater(mean, 0.0))),
        peak_(truncated_peak(mean)) {}

  TIDERACE_INLINE Single<Number> mean() const { return mean_; }
  TIDERACE_INLINE Number peak_density() const { return peak_; }

  // The log of the density at y over the density at `reference`.
  TIDERACE_INLINE Real log_ratio(Real y, Real reference) const {
    return 0.5F * (reference - y) * ((y - mean_) + (reference - mean_));
  }
  TIDERACE_INLINE Real log_ratio(Real y) const { return log_ratio(y, mode_); }

 private:
  Single<Number> mean_;
  Single<Number> mode_;
  Number peak_;
};

// The normal tail beyond a rate y, on the side away from the mean.
struct RateTail {
  Real z;         // y minus the mean
  Real mass;      // negated for an upper tail, so that masses subtract like distribution functions
  Real integral;  // of the tail's mass, from y outward
};

// Both come from one rational fit to 1 / mills_ratio(x) - x, with relative error under 1e-7:
// deriving the integral from the Mills ratio would lose its digits as x grows.
template <class Number>
TIDERACE_INLINE RateTail rate_tail(const UnitRate<Number>& rate, Real y, Real reference) {
  static constexpr float kAbove[] = {1.737523668e+02F, 1.302922845e+02F, 4.822671901e+01F,
                                     9.913714349e+00F, 1.0F};
  static constexpr float kBelow[] = {2.177662787e+02F, 2.624752860e+02F, 1.502240221e+02F,
                                     5.022363760e+01F, 9.913744711e+00F, 1.0F};
  const Real z = y - rate.mean();
  const Real x = min(abs(z), 1e6F);
  const Real above = polynomial(x, kAbove);
  const Real below = polynomial(x, kBelow);
  const Real inverse = 1.0F / fma(x, below, above);
  const Real density = exp(rate.log_ratio(y, reference));
  return {z, select(z < 0.0F, density, -density) * (below * inverse), density * (above * inverse)};
}

// The mean density over a piece, under a ramp that falls from 1 to 0 and one that rises.
struct Ramps {
  Real falling;
  Real rising;
};

TIDERACE_INLINE Ramps wide_ramps(const RateTail& from, const RateTail& to, Real width) {
  const Real inverse = 1.0F / width;
  const Real step = select((from.z < 0.0F) & (to.z >= 0.0F), float(kSqrtTwoPi), 0.0F);
  const Real change = to.integral - from.integral;
  return {inverse * (inverse * fma(step, to.z, change) - from.mass),
          inverse * (to.mass - inverse * fma(step, from.z, change))};
}

// A Hermite series about the centre z, for width * max(1, |z|) < 1. Term n is He_n(z) (width/2)^n.
TIDERACE_INLINE Ramps narrow_ramps(Real z, Real width, Real density) {
  static constexpr float kEven[] = {1.0F / 6, 1.0F / 120, 1.0F / 5040, 1.0F / 362880};
  static constexpr float kOdd[] = {1.0F / 30, 1.0F / 840, 1.0F / 45360, 1.0F / 3991680};
  const Real slope = 0.5F * width * z;
  const Real curve = 0.25F * width * width;
  Real even = 1.0F;
  Real odd = slope;
  Real level = 1.0F;
  Real tilt = slope * (1.0F / 3);
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k) {
    even = slope * odd - float(2 * k + 1) * curve * even;
    odd = slope * even - float(2 * k + 2) * curve * odd;
    level = fma(even, kEven[k], level);
    tilt = fma(odd, kOdd[k], tilt);
  }
  return {0.5F * density * (level + tilt), 0.5F * density * (level - tilt)};
}

// A stretch of distance over which the weight is linear. Its two coefficients are the weights at
// its ends times its length, which lets a piece of no length keep a mass.
template <class Number>
struct Piece {
  Number length;
  Number falling;
  Number rising;
};

// A weight on the distance that an accumulator covers, in units of the rate's SD: `Pieces` pieces
// end to end from `first`, and after them 1 if `Open`, else 0.
template <class Number, int Pieces, bool Open = false>
class DistanceWeight {
  using Stored = Single<Number>;

 public:
  TIDERACE_INLINE DistanceWeight(const UnitRate<Number>& rate, Number first,
                                 const Piece<Number> (&pieces)[Pieces])
      : rate_(rate) {
    Number total = Open ? 1 : kTiniest<Number>;
    if constexpr (!Open) {
      for (const Piece<Number>& piece : pieces) total += piece.falling + piece.rising;
    }
    knot_[0] = Stored(first);
    for (int i = 0; i < Pieces; ++i) {
      first += pieces[i].length;
      knot_[i + 1] = Stored(first);
      length_[i] = Stored(pieces[i].length);
      falling_[i] = Stored(pieces[i].falling / total);
      rising_[i] = Stored(pieces[i].rising / total);
    }
    log_factor_ = Stored(logarithm(total * rate.peak_density()));
  }

  // The log of `factor` times the mean weight after a time of 1 / inverse_time.
  TIDERACE_INLINE Real log_mean(Real inverse_time, Real factor = 1.0F) const {
    const Real first = knot_[0] * inverse_time;
    const Real last = Open ? Real(1e30F) : knot_[Pieces] * inverse_time;
    const Real peak = clamp(rate_.mean(), first, last);
    RateTail from = rate_tail(rate_, first, peak);
    Real total = 0.0F;
#pragma GCC unroll 3
    for (int i = 0; i < Pieces; ++i) {
      const RateTail to = rate_tail(rate_, knot_[i + 1] * inverse_time, peak);
      if (ever(falling_[i] + rising_[i] > 0.0F)) {
        const Ramps mean = ramps(i, from, to, inverse_time, peak);
        total = fma(mean.falling, falling_[i], fma(mean.rising, rising_[i], total));
      }
      from = to;
    }
    total *= inverse_time;
    if constexpr (Open) {
      total += select(from.z < 0.0F, float(kSqrtTwoPi), 0.0F) - from.mass;
    }
    return max(log(max(total * factor, 0.0F)) + log_factor_ + rate_.log_ratio(peak), kLogZero);
  }

 private:
  TIDERACE_INLINE Ramps ramps(int i, const RateTail& from, const RateTail& to, Real inverse_time,
                              Real peak) const {
    const Real width = length_[i] * inverse_time;
    const Real centre = 0.5F * (knot_[i] + knot_[i + 1]) * inverse_time;
    const Real z = centre - rate_.mean();
    const Mask narrow = width * max(abs(z), 1.0F) < 1.0F;
    const Ramps wide = wide_ramps(from, to, width);
    if (!any(narrow)) return wide;
    const Ramps series = narrow_ramps(z, width, exp(min(rate_.log_ratio(centre, peak), 0.0F)));
    return {select(narrow, series.falling, wide.falling),
            select(narrow, series.rising, wide.rising)};
  }

  UnitRate<Number> rate_;
  Stored knot_[Pieces + 1];
  Stored length_[Pieces];
  Stored falling_[Pieces];
  Stored rising_[Pieces];
  Stored log_factor_;
};

TIDERACE_LANES_END
