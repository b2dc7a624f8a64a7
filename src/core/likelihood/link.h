// The scale on which the terms of a parameter's formula add up.
#pragma once

#include <algorithm>
#include <cmath>

namespace tiderace {

struct Link {
  enum Kind { kIdentity, kLog, kLogit };

  // Values keep this far from a limit, relative to the range of a logit, and the logarithm stays
  // below kHighestLog, so that kernels in single precision can hold them.
  static constexpr double kLeast = 1e-30;
  static constexpr double kLeastShare = 1e-15;
  static constexpr double kHighestLog = 20;

  Kind kind = kIdentity;
  double lower = 0;  // the parameter's range, which a logit spans
  double upper = 0;

  double apply(double value) const {
    if (kind == kIdentity) return value;
    if (kind == kLog) return std::log(std::max(value, kLeast));
    const double share = inside((value - lower) / (upper - lower));
    return std::log(share / (1 - share));
  }

  double invert(double linked) const {
    if (kind == kIdentity) return linked;
    if (kind == kLog) return std::max(std::exp(std::min(linked, kHighestLog)), kLeast);
    return lower + (upper - lower) * inside(1 / (1 + std::exp(-linked)));
  }

  bool allows(double value) const { return value >= lower && value <= upper; }

 private:
  static double inside(double share) { return std::clamp(share, kLeastShare, 1 - kLeastShare); }
};

}  // namespace tiderace
