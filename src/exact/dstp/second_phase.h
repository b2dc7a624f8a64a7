// How long DSTP's second phase takes from each level of evidence.
#pragma once

#include <tiderace/lane_math.h>

#include "exact/dstp/levels.h"
#include "exact/dstp/process.h"

TIDERACE_LANES_BEGIN
namespace dstp {

// The density over log time of passing the bound from each level, times the level's weight, for
// any drift.
class SecondPhases {
 public:
  SecondPhases(const Levels& levels, const Lattice& lattice, NodeRange nodes)
      : levels_(levels),
        lattice_(lattice),
        nodes_(nodes),
        driftless_(nodes, levels),
        exponent_(nodes, levels.count) {
    for (int n = nodes.first; n <= nodes.last; n += kLanes) {
      const Real log_w = lattice.log_times(n);
      const Real w = times(n);
      const Strip strip(levels.span);
      for (int k = 0; k < levels.count; ++k) {
        const Scaled density = strip.passage(w, levels.distance(k));
        store(levels.weight(k) * max(density.factor, 0.0F), driftless_.value.at(n, k));
        store(density.exponent, exponent_.at(n, k));
      }
      store(log_w - log_flux(w), driftless_.log_scale.at(n));
    }
  }

  Phase with(Drift drift) const {
    // Tuned. Levels this many nats below the likeliest are left out. Phase 1 may favour them by
    // nearly as much, so less would save time but cut far tails short.
    constexpr float kDepth = 50;
    constexpr float kMostRise = 10;  // above `top`; keeps products of rows finite
    Phase phase(nodes_, levels_);
    for (int n = nodes_.first; n <= nodes_.last; n += kLanes) {
      const Real w = times(n);
      const DriftWeight weight(w, drift.mean, drift.variance);
      const Real likeliest = clamp(drift.mean * w, levels_.distance(0), levels_.span);
      const Real top =
          Strip(levels_.span).passage(w, likeliest).exponent + weight.log_weight(likeliest);
      const Real limit =
          likeliest + fall_distance(kDepth, drift.spread(w), abs(likeliest - drift.mean * w));
      const float deepest = largest(limit);
      Real depth = 0.0F;
      for (int k = 0; k < levels_.count && levels_.distance(k) <= deepest; ++k) {
        depth += select(limit < levels_.distance(k), 0.0F, 1.0F);
        const Real exponent = load(exponent_.at(n, k)) + weight.log_weight(levels_.distance(k));
        store(load(driftless_.value.at(n, k)) * quick_exp(min(exponent - top, kMostRise)),
              phase.value.at(n, k));
      }
      store(load(driftless_.log_scale.at(n)) + top, phase.log_scale.at(n));
      store(depth, phase.depth.at(n));
    }
    return phase;
  }

 private:
  // Before this floor only the nearest level counts, and the scaled density no longer changes.
  TIDERACE_INLINE Real times(int node) const {
    // The second level is nine times as far, and at the floor it is 320 nats below the first.
    constexpr float kFloorDivisor = 8;
    return max(exp(lattice_.log_times(node)),
               levels_.distance(0) * levels_.distance(0) / kFloorDivisor);
  }

  // Near a bound the evidence has density 2 r times the flux, so 2 r times the driftless passage
  // density must integrate to 1. This is the log of what the levels make of that integral.
  // Dividing by it keeps times right that are too short for the levels to resolve.
  Real log_flux(Real w) const {
    constexpr float kBriefDivisor =
        40;  // of the squared span; until then the far bound is 20 nats away
    constexpr float kNegligible = -18;  // the log of a term that a float cannot add
    constexpr float kIdle = -1e30F;     // a curvature that asks for no levels
    const Mask brief = w < levels_.span * levels_.span / kBriefDivisor;
    if (!any(brief)) return 0.0F;
    const Real curvature = -0.5F / w;
    const float nearest = levels_.distance(0) * levels_.distance(0);
    const float reach = kNegligible / largest(select(brief, curvature, kIdle));
    Real total = 0.0F;
    for (int k = 0; k < levels_.count; ++k) {
      const float square = levels_.distance(k) * levels_.distance(k);
      if (square - nearest > reach) break;
      total += levels_.weight(k) * square * quick_exp(curvature * (square - nearest));
    }
    return select(
        brief, fma(curvature, nearest, log(2 * kInverseSqrtTwoPi * total / (w * sqrt(w)))), 0.0F);
  }

  const Levels& levels_;
  Lattice lattice_;
  NodeRange nodes_;
  Phase driftless_;
  NodeTable exponent_;
};

}  // namespace dstp
TIDERACE_LANES_END
