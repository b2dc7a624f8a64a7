// Where the evidence is when DSTP's first phase ends.
#pragma once

#include <tiderace/lane_math.h>

#include <algorithm>
#include <cmath>

#include "exact/dstp/levels.h"
#include "exact/dstp/process.h"

TIDERACE_LANES_BEGIN
namespace dstp {

// The density of the evidence at time s, on trials with no response yet, for kLanes values of s.
class Survivors {
 public:
  TIDERACE_INLINE Survivors(const Start& start, Drift drift, const Levels& levels, Real s)
      : s_(s), late_(s > kLate * start.span * start.span), start_(start), levels_(levels) {
    // Tuned. The starts' rule allows for a peak up to this many SDs from them; a further one leaves
    // too little to repay more points.
    constexpr float kMostMiss = 5;
    const Real variance = drift.spread(s);
    travelled_ = drift.mean * s;
    curvature_ = -0.5F / variance;
    const Real miss = max(max(travelled_ - start.far, start.near - start.span - travelled_), 0.0F);
    peak_ = curvature_ * miss * miss;
    const Real sd = sqrt(variance);
    const Real moved = min(fma(sd, 1.0F, abs(travelled_)), start.span);
    points_ = start.points(start.width(), variance, min(miss, kMostMiss * sd),
                           std::min(start.near, start.span - start.far), 0.5F * moved / s);
    const Real decay = -0.5F * kPi * kPi / (start.span * start.span) * s;
    log_scale = peak_ + select(late_, decay, 0.0F) + log(kInverseSqrtTwoPi * start.inside / sd);
  }

  // Adds to rows that start at 0.
  TIDERACE_INLINE void add_to(float* rows, int stride) const {
    const GaussRules::Point* rule = GaussRules::get(points_);
    for (int j = 0; j < points_; ++j) {
      const float r0 = start_.near + start_.width() * rule[j].at;
      const float weight = rule[j].weight;
      if (!all(late_)) add_images(r0, select(late_, 0.0F, weight), rows, stride);
      if (any(late_)) add_sines(r0, select(late_, weight, 0.0F), rows, stride);
    }
  }

  Real log_scale;

 private:
  // In squared spans. From then on the fourth mode is under exp(-13) of the first, and until then
  // the first image left out is at most exp(-11).
  static constexpr float kLate = 0.18F;

  TIDERACE_INLINE Real exponent(float move) const {
    const Real surprise = travelled_ - move;
    return fma(curvature_ * surprise, surprise, -peak_);
  }

  // The free density, times the chance that a bridge from r0 to r touches neither bound.
  TIDERACE_INLINE void add_images(float r0, Real weight, float* rows, int stride) const {
    constexpr float kNegligible = -14;  // the log of an image under 1e-6
    constexpr float kIdle = -1e9F;      // a rate that asks for no images
    const float span = start_.span;
    const Real rate = select(late_, kIdle, -2.0F / s_);
    const float reach = kNegligible / largest(rate);
    for (int k = 0; k < levels_.count; ++k, rows += stride) {
      const float r = levels_.distance(k);
      Real clear = 1.0F;
      const auto image = [&](float product, float sign) __attribute__((always_inline)) {
        if (product < reach) clear = fma(quick_exp(rate * product), sign, clear);
      };
      image(r * r0, -1);
      image((span - r) * (span - r0), -1);
      image(span * (span - std::abs(r - r0)), 1);
      image(span * (span + std::abs(r - r0)), 1);
      store(fma(weight * max(clear, 0.0F), quick_exp(exponent(r0 - r)), load(rows)), rows);
    }
  }

  TIDERACE_INLINE void add_sines(float r0, Real weight, float* rows, int stride) const {
    const float span = start_.span;
    const Real s = max(s_, kLate * span * span);
    const Real decay = -0.5F * kPi * kPi / (span * span) * s;
    const Real cosine0 = 2.0F * sin_pi(0.5F - r0 / span);
    const Real first = weight * sin_pi(r0 / span) * sqrt(s) * (2 / (span * kInverseSqrtTwoPi));
    const Real second = first * cosine0 * exp(3.0F * decay);
    const Real third = first * fma(cosine0, cosine0, -1.0F) * exp(8.0F * decay);
    const Real undo = 0.5F / s;
    for (int k = 0; k < levels_.count; ++k, rows += stride) {
      const float r = levels_.distance(k);
      const Real cosine = 2 * levels_.cosine(k);
      const Real modes = levels_.sine(k) * fma(fma(third, cosine, second), cosine, first - third);
      const Real tilt = quick_exp(fma(undo, (r0 - r) * (r0 - r), exponent(r0 - r)));
      store(fma(modes, tilt, load(rows)), rows);
    }
  }

  Real s_;
  Real travelled_;
  Real curvature_;
  Real peak_;
  Mask late_;
  int points_;
  const Start& start_;
  const Levels& levels_;
};

// Times before `earliest`, when the density is too narrow for the levels, get the density then.
inline Phase first_phase(const Start& start, Drift drift, const Levels& levels,
                         const Lattice& lattice, NodeRange nodes, float earliest) {
  Phase phase(nodes, levels);
  const int resolved = std::clamp(lattice.node_below(earliest), nodes.first, nodes.last);
  for (int n = resolved; n <= nodes.last; n += kLanes) {
    const Real s = max(min(exp(lattice.log_times(n)), lattice.time(nodes.last)), earliest);
    const Survivors survivors(start, drift, levels, s);
    survivors.add_to(phase.value.at(n), phase.value.stride());
    store(survivors.log_scale, phase.log_scale.at(n));
  }
  const auto extend = [&](const NodeTable& table, int row) {
    std::fill(table.at(nodes.first, row), table.at(resolved, row), *table.at(resolved, row));
  };
  extend(phase.log_scale, 0);
  for (int k = 0; k < levels.count; ++k) extend(phase.value, k);
  return phase;
}

}  // namespace dstp
TIDERACE_LANES_END
