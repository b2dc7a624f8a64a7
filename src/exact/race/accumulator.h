// One ballistic accumulator: it starts in U(0, A) and rises at a rate drawn from a normal truncated
// at zero, toward the threshold b = A + B. The MTR adds a lower threshold d.
#pragma once

#include "exact/race/integral.h"

TIDERACE_LANES_BEGIN

// Distances are in units of the rate's SD.
template <class Number>
class BasicAccumulator {
 public:
  static constexpr int inputs(bool has_d) { return has_d ? 5 : 4; }

  // `own` holds A, B, v, sv and, if has_d, qD. Without it, d is b.
  TIDERACE_INLINE BasicAccumulator(const Number* own, bool has_d)
      : sd_(resolvable_sd(own)),
        start_range_(own[0] / sd_),
        headroom_(greater(own[1] / sd_, 1e-30)),
        rate_(greater(own[2] / sd_, kLowestMean)),
        d_(has_d ? b() / (1 + exponential(-own[4])) : b()),
        gap_(has_d ? b() / (1 + exponential(own[4])) : Number(0)) {}

  Number start_range() const { return start_range_; }
  TIDERACE_INLINE Number b() const { return start_range_ + headroom_; }
  Number d() const { return d_; }
  Single<Number> mean_rate() const { return rate_.mean(); }

  // The density of reaching b at time t is this weight's mean over t.
  TIDERACE_INLINE DistanceWeight<Number, 1> finishing() const {
    return {rate_, headroom_, {{start_range_, headroom_, b()}}};
  }

  // The mean of each weight below is the probability of being where its name says.
  DistanceWeight<Number, 1, true> past_b() const {
    return {rate_, headroom_, {{start_range_, 0, start_range_}}};
  }

  DistanceWeight<Number, 2> under_b() const { return under(headroom_, start_range_); }

  TIDERACE_INLINE DistanceWeight<Number, 2> under_d() const {
    return under(greater(d_ - start_range_, 0.0), lesser(d_, start_range_));
  }

  // A trapezoid, whose rising side is cut short when some starts are already above d.
  TIDERACE_INLINE DistanceWeight<Number, 3> between_d_and_b() const {
    const Number side = lesser(gap_, start_range_);
    const Number top = greater(gap_, start_range_) - side;
    const Number height = share(side);
    const Number rise = lesser(side, lesser(d_, headroom_));
    const Number at_zero = pick(d_ < start_range_, share(start_range_ - d_), 0.0);
    return {rate_,
            greater(d_ - start_range_, 0.0),
            {{rise, rise * at_zero, rise * height},
             {top, top * height, top * height},
             {side, side * height, 0}}};
  }

 private:
  // Below this mean the truncated normal is exponential to within rounding error.
  static constexpr double kLowestMean = -1e5;

  // An SD that gives the same times as sv and keeps standardised values within single precision.
  static TIDERACE_INLINE Number resolvable_sd(const Number* own) {
    const Number v = own[2];
    const Number sv = pick(v < kLowestMean * own[3], own[3] * own[3] * kLowestMean / v, own[3]);
    return greater(greater(sv, 1e-6 * v), greater(1e-12 * (own[0] + own[1]), kTiniest<Number>));
  }

  // The probability of a start within a stretch of the start range.
  TIDERACE_INLINE Number share(Number stretch) const {
    return pick(stretch < start_range_, stretch / start_range_, 1.0);
  }

  TIDERACE_INLINE DistanceWeight<Number, 2> under(Number flat, Number side) const {
    const Number height = share(side);
    return {rate_, 0, {{flat, flat * height, flat * height}, {side, side * height, 0}}};
  }

  Number sd_;
  Number start_range_;
  Number headroom_;
  UnitRate<Number> rate_;
  Number d_;
  Number gap_;  // b - d, which subtraction would lose when d is near b
};

using Accumulator = BasicAccumulator<double>;

TIDERACE_LANES_END
