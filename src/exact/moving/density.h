// The likelihood of a diffusion with moving bounds or a leak, with control of its error.
#pragma once

#include <tiderace/diffusion.h>

#include <algorithm>
#include <cmath>

#include "exact/moving/doubts.h"
#include "exact/moving/drifts.h"
#include "exact/passage/passage.h"

TIDERACE_LANES_BEGIN

// The plan keeps the error at each node small. This finds a grid whose nodes are close enough to
// interpolate between, and begin early enough to extrapolate from.
class MovingSolver {
 public:
  MovingSolver(const MovingDiffusion& moving, const Observations& observed, int level)
      : non_decision_(moving.diffusion.non_decision),
        observed_(observed),
        shortest_(shortest_decision(non_decision_, observed)),
        process_(moving, level, observed.trials, shortest_),
        starts_(process_) {
    std::copy_n(starts_.atom, 2, passage_.atom);
  }

  void density(const Answers& answers) {
    const GridShape whole = grid_shape(non_decision_, observed_, 1);
    if (starts_.empty()) return observe_atoms(whole, passage_, non_decision_, observed_, answers);
    const MovingOutlook outlook(process_, starts_, whole.last);
    GridShape plain = grid_shape(non_decision_, observed_, outlook.onset());
    plain.first = std::min(plain.first, before_leaking_turns(plain));
    GridShape shape = with_clusters(plain, outlook);
    float step = begin_at(shape);
    const float care = process_.fineness * process_.fineness;
    for (int attempt = 1;; ++attempt) {
      const TimeGrid grid(shape, shape.nodes_for(step));
      const bool emptied = solve(grid, outlook);
      const PassageDoubts doubts(grid, passage_, soonest());
      const float rough = care * doubts.rough_excess();
      const float late = care * doubts.head_excess;
      const bool finer = rough > 1 && grid.size < kMaxNodes;
      const bool earlier = late > 1 && shape.first > kEarliestFirst;
      if (!(finer || earlier) || attempt == kAttempts) {
        if (rough > 1 || suspect(doubts.mass, emptied))
          conserve_mass(grid, non_decision_, process_.refinement, emptied, passage_);
        return observe_passage(grid, passage_, non_decision_, observed_, process_.refinement,
                               answers);
      }
      if (finer)
        step = grid.step * std::clamp(kMargin * std::pow(rough, -1 / kOrder), kMostCut, kLeastCut);
      if (earlier) {
        const float share = std::pow(kHeadMargin / late, 1 / doubts.head_power);
        plain.first = shape.first * std::clamp(share, kMostAdvance, kLeastCut);
        shape = with_clusters(plain, outlook);
        step = std::min(step, begin_at(shape));
      }
    }
  }

 private:
  // Between nodes, in the grid's coordinate. Tuned: a longer step more often needs a second grid.
  static constexpr float kStep = 0.75F;
  // Starts that touch a bound put mass where nodes are furthest apart in log time, unless they are
  // a beta of at least this shape. Its density begins as a power law, which needs few nodes.
  static constexpr float kEarlyStep = 0.45F;
  static constexpr float kSparseBeta = 2;
  static constexpr float kSparseStep = 0.85F;
  // In log time, at the first node. The leading edge bends sharply there, and stencils are
  // extrapolated. An edge before kEarliestEdge seconds holds too few trials to matter.
  static constexpr float kEdgeStep = 0.45F;
  static constexpr float kEarliestEdge = 1e-3F;
  // On fewer, the ends' extrapolated stencils would hide too much of the grid's roughness.
  static constexpr float kLeastCells = 24;
  static constexpr int kAttempts = 4;
  // Starts within this many SDs of a bound at the first node are as good as on it.
  static constexpr float kTouching = 0.5F;
  // The error of interpolation is estimated by a fifth difference. A new grid aims a little inside
  // the tolerance, and is neither so like the last as to waste a solution nor far finer on one
  // estimate.
  static constexpr float kOrder = 5;
  static constexpr float kMargin = 0.85F;
  static constexpr float kLeastCut = 0.75F;
  static constexpr float kMostCut = 0.35F;
  // Likewise for a new first node, whose error is known less well. Before kEarliestFirst seconds,
  // single precision would run out.
  static constexpr float kHeadMargin = 0.2F;
  static constexpr float kMostAdvance = 0.01F;
  static constexpr float kEarliestFirst = 1e-7F;
  // Absurd parameters can exhaust single precision, yet no cell may hold much more than all.
  static constexpr float kLogMostMass = 1;
  // Every trial is divided by the mass, so an error of this much costs 300 trials a fifth of a nat.
  static constexpr float kSuspectMass = 6e-4F;
  static constexpr float kEmptied = 12;  // nats, after which 1e-5 of the trials are left at most

  // Nothing nears a bound before the first node, so the legs there are long. But a leak needs the
  // transient's integral all along, which a long leg over a sharp turn would miss. So the grid must
  // begin by this time. The first leg has a rule of its own for a brief pulse.
  float before_leaking_turns(GridShape shape) const {
    float latest = shape.first;
    if (!process_.leaks_transient() || process_.course.brief_pulse().peak > 0) return latest;
    shape.first = kEarliestFirst;
    process_.course.mark_turns(shape);
    for (int c = 0; c < shape.clusters; ++c)
      latest = std::min(latest, 0.5F * shape.cluster_list[c].time);
    return latest;
  }

  GridShape with_clusters(GridShape shape, const MovingOutlook& outlook) const {
    outlook.shape_grid(shape);
    if (process_.course.varies()) process_.course.mark_turns(shape);
    process_.shape.mark_turns(shape);
    return shape;
  }

  // Sets the form of the head, and returns the longest step that suits it.
  float begin_at(const GridShape& shape) {
    float step = kStep;
    for (int side = 0; side < 2; ++side) {
      const float gap = starts_.gap(side);
      const bool touching = !starts_.is_point() && gap < kTouching * std::sqrt(shape.first);
      passage_.head_start[side] = touching ? -1 : gap;
      if (touching) step = process_.starts.shape < kSparseBeta ? kEarlyStep : kSparseStep;
    }
    const Real t = select(lane_index() < 1.0F, shape.first, shape.last);
    Real rate;
    const Real ends = shape.coordinate(t, log(t), rate);
    if (shape.first > kEarliestEdge) step = std::min(step, kEdgeStep * rate[0]);
    return std::min(step, (ends[1] - ends[0]) / kLeastCells) / process_.fineness;
  }

  // The decision time by which the fastest trial has drawn most of its density. One that comes
  // before the mean of a smooth non-decision time draws on a fraction of an SD.
  float soonest() const {
    constexpr float kLeastSds = 0.25F;
    if (!(non_decision_.sd > 0)) return shortest_;
    const float past_mean = shortest_ + shortest_non_decision(non_decision_) - non_decision_.mean;
    return std::min(shortest_, std::max(past_mean, kLeastSds * non_decision_.sd));
  }

  // Returns whether every decision has surely ended by the last node.
  bool solve(const TimeGrid& grid, const MovingOutlook& outlook) {
    const MovingOutlook::Span busy = outlook.busy();
    const MovingPlan plan(process_, starts_, grid, busy);
    DriftMixture(process_, starts_, grid, plan).solve(passage_);
    for (float* side : passage_.log_density) {
      for (int i = 0; i < grid.size; i += kLanes) {
        const Real most = kLogMostMass - log(load(grid.spacing + i));
        store(clamp(load(side + i), Passage::kLowestLogDensity, most), side + i);
      }
    }
    return plan.taken > kEmptied || busy.to < outlook.end;
  }

  // Only a mass whose quick `sum` looks wrong is worth a careful integral.
  bool suspect(float sum, bool emptied) const {
    const double excess = sum - passage_.room();
    return !((emptied ? std::abs(excess) : excess) < kSuspectMass);
  }

  NonDecision non_decision_;
  const Observations& observed_;
  float shortest_;  // of the decisions that the trials can have had
  MovingProcess process_;
  MovingStarts starts_;
  Passage passage_;
};

inline void moving_density(const MovingDiffusion& moving, const Observations& observed,
                           const Effort& effort, const Answers& answers) {
  MovingSolver(moving, observed, level_for(observed, effort)).density(answers);
}

TIDERACE_LANES_END
