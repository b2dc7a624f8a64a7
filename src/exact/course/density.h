// The likelihood of a diffusion whose drift is a function of time, with control of its error.
#pragma once

#include <tiderace/diffusion.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "exact/course/march.h"
#include "exact/course/volterra.h"

TIDERACE_LANES_BEGIN

// Tries the Volterra equation on up to three ever finer grids, and hands what it cannot do to the
// march.
class CourseSolver {
 public:
  // A `refinement` of -1 is rough.
  CourseSolver(const Diffusion& diffusion, const Course& course, const Observations& observed,
               int refinement)
      : non_decision_(diffusion.non_decision),
        observed_(observed),
        refinement_(std::max(refinement, 0)),
        laxity_(refinement < 0 ? kRoughLaxity : 1),
        fineness_(1 + kFinerPerLevel * float(refinement)),
        problem_(diffusion, course, shortest_decision(non_decision_, observed),
                 grid_shape(non_decision_, observed, 1).last, count_trailing(), refinement),
        shape_(grid_shape(non_decision_, observed, problem_.onset())) {
    std::copy_n(problem_.atom, 2, passage_.atom);
    if (problem_.starts == 0) return;
    for (int side = 0; side < 2; ++side) passage_.head_start[side] = problem_.least_distance(side);
    for (int side = 0; side < std::min(problem_.starts, 2); ++side) {
      problem_.outlook.mark_arrival(problem_.outermost(side), shape_);
    }
    sharp_ = shape_.clusters > 0;
    if (course.varies()) course.mark_turns(shape_);
  }

  void density(const Answers& answers) {
    // Tuned. Steps in the grid's coordinate: of the first attempt, and the least that is worth
    // trying before the march. A longer first step is quicker where it passes, but passes less
    // often.
    constexpr float kStep = 0.7F, kLumpyStep = 0.35F, kLeastStep = 0.15F;
    constexpr float kToInterpolate = 0.6F;  // scales a step, and so its sixth-order error by 0.05
    // The next step is the one that should just pass, if errors go as its power 4.5, less a margin.
    // It is kept between two shares of the last, so that an attempt is neither dear nor futile.
    constexpr float kPower = -0.22F, kMargin = 0.85F, kLeastShare = 0.4F, kMostShare = 0.75F;
    constexpr float kHopeless = 300;  // an excess that would need under a third of the step
    constexpr int kAttempts = 3;
    if (problem_.starts == 0)
      return observe_atoms(shape_, passage_, non_decision_, observed_, answers);
    float step = (lumpy() ? kLumpyStep : kStep) / fineness_;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const TimeGrid grid(shape_, shape_.nodes_for(step));
      const auto [excess, sound] = integrate(problem_, grid, passage_);
      if (attempt == 0 && (excess < 1 || !problem_.course.varies()) && !resolved(grid)) {
        step = kToInterpolate * grid.step;
        continue;
      }
      if (sound || !problem_.course.varies()) return observe(grid, sharp_, answers);
      if (excess < 1) {
        mend_tails(problem_, grid, passage_);
        return observe(grid, sharp_, answers);
      }
      step = grid.step * std::clamp(kMargin * std::pow(excess, kPower), kLeastShare, kMostShare);
      if (excess > kHopeless || step < kLeastStep / fineness_) break;
    }
    const TimeGrid grid(shape_, march_nodes());
    march(grid);
    return observe(grid, true, answers);
  }

 private:
  // A level of refinement adds this share of the nodes. Errors fall as about the fourth power of
  // the step, so each level at least halves them.
  static constexpr float kFinerPerLevel = 0.5F;
  // Tuned. Error estimates are cautious, so that at good parameters tolerances this many times
  // wider still leave a few hundredths of a nat.
  static constexpr float kRoughLaxity = 100;
  static constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();
  // A node's error leaves out what it inherits, which can be several times more just before the
  // equation fails. So the march takes over at this share of the tolerance.
  static constexpr float kTrusted = 0.2F;
  // Every trial is divided by the mass, so an excess of this much costs 300 trials 0.3 nats.
  static constexpr float kTooMuch = 1.001F;
  // A node with this much mass marks a burst narrower than a step, whose mass a sum cannot judge.
  static constexpr float kLump = 0.65F;

  int count_trailing() const {
    if (!(non_decision_.width > 0) || observed_.resolution > 0) return 0;
    const float edge = non_decision_.mean + 0.5F * non_decision_.width;
    const float until = edge + CourseProblem::kWidestMargin * CourseProblem::kWidestMargin;
    int count = 0;
    for (int response = 0; response < 2; ++response) {
      const auto begin = observed_.rt.begin() + observed_.begin[response];
      const auto end = begin + observed_.count[response];
      for (auto rt = std::lower_bound(begin, end, edge); rt != end && *rt < until; ++rt) ++count;
    }
    return count;
  }

  struct Verdict {
    float excess;  // the largest ratio of a density's error to its tolerance
    bool sound;    // even the far tails have the right logarithm
  };

  // A transient makes the first milliseconds lumpy if it sweeps a range of starts over a bound, or
  // if it is a brief pulse that still shows, by a hundredth of an SD, when passages begin.
  bool lumpy() const {
    // Tuned. A jump of this size matters to a grid that begins before this time. Smaller limits
    // would give more cells the finer grid.
    constexpr float kLeastJump = 0.005F, kEarlyGrid = 1e-4F;
    constexpr float kShowing = 0.01F;  // SDs
    const bool jumps = std::abs(problem_.outlook.jump) > kLeastJump && shape_.first < kEarlyGrid;
    if (problem_.panelled() || (jumps && problem_.starts > 1)) return true;
    const Pulse pulse = problem_.course.brief_pulse();
    if (pulse.peak == 0 || pulse.duration() > Pulse::kBrief) return false;
    const float t = std::max(shape_.first, pulse.peak);
    return std::abs(problem_.shift(t)[0]) > kShowing * std::sqrt(t);
  }

  // Solves the Volterra equation. A density may err by a small share of itself or, where it is too
  // low to compete with lapses, by a fixed amount; its logarithm by a small share of itself.
  Verdict integrate(const CourseProblem& problem, const TimeGrid& grid, Passage& passage) {
    // Of a density. If 300 trials all erred alike by kShare, they would lose 0.15 nats.
    constexpr float kShare = 5e-4F, kBlurredShare = 4e-3F;
    constexpr float kBlurred = 0.03F;  // of the non-decision time's width
    constexpr float kLapseDepth = 6;   // lapses have a log density of about -8
    constexpr float kBriefRate =
        30;  // per second. Before its inverse, what counts is the mass in a log of time
    // A log density may err by this share of its depth, between these numbers of nats.
    constexpr float kLogShare = 2e-3F, kLeastLogError = 5e-3F, kMostLogError = 0.3F;
    CourseVolterra(problem, grid).solve(passage, error_);
    Real worst = 0.0F;
    Real worst_tail = 0.0F;
    // Passages this early are a small part of any trial's density, once non-decision time is added.
    const float blurred = refinement_ == 0 ? kBlurred * non_decision_.width : 0;
    for (int side = 0; side < 2; ++side) {
      for (int i = 0; i < grid.size; i += kLanes) {
        const Real depth =
            -load(passage.log_density[side] + i) - log(min(load(grid.time + i) * kBriefRate, 1.0F));
        const Real error = load(error_[side] + i) * (1 / laxity_);
        const Real share = select(load(grid.time + i) < blurred, kBlurredShare, kShare);
        const Real excess = error / (share * (1.0F + exp(depth - kLapseDepth)));
        const Real tail =
            max(error / clamp(kLogShare * depth, kLeastLogError, kMostLogError), excess);
        store(tail, excess_[side] + i);
        worst = max(excess, worst);
        worst_tail = max(tail, worst_tail);
      }
    }
    return {largest(worst), largest(worst_tail) < 1};
  }

  // Whether the nodes are close enough to interpolate between, where it matters.
  bool resolved(const TimeGrid& grid) const {
    // Tuned. The error that is allowed in a log density, against the cost of a second solution. It
    // counts for less below a log density of -kFullDepth and, but for a burst, before 10 ms.
    constexpr float kTolerance = 1e-3F, kFullDepth = 4, kPerSquareTime = 1e4F;
    Real worst = 0.0F;
    for (const float* side : passage_.log_density) {
      const NodeValues values(side, grid.size);
      for (int i = 0; i < grid.size; i += kLanes) {
        const Stencil cell = values.cells(i);
        const Real t = load(grid.time + i);
        const Real weight = min(exp(min(cell.value[0], cell.value[1]) + kFullDepth), 1.0F) *
                            (sharp_ ? 1.0F : min(t * t * kPerSquareTime, 1.0F));
        worst = max(weight * cell.doubt(), worst);
      }
    }
    return largest(worst) < kTolerance * laxity_;
  }

  // Marks for the march the first node that failed and all after it, since they build on it. When
  // only far tails failed, later nodes that are well above them stand.
  void discard(const TimeGrid& grid, Passage& passage, bool tails_only) {
    constexpr float kAboveTails = -10;  // a log density that still shows beside the lapses
    for (int side = 0; side < 2; ++side) {
      bool failed = false;
      for (int i = 0; i < grid.size; ++i) {
        float& value = passage.log_density[side][i];
        const bool sound = excess_[side][i] < (tails_only ? 1 : kTrusted);
        failed = failed || !sound;
        if (failed && !(tails_only && sound && value > kAboveTails)) value = kUnknown;
      }
    }
  }

  // A quick march finds the logarithm of densities that are too low for the Volterra equation. Its
  // steps can be longer than a whole pulse, so it may move a density only within the known error.
  void mend_tails(const CourseProblem& problem, const TimeGrid& grid, Passage& passage) {
    // The known error is this many estimates, plus rounding, plus a log density too low to matter.
    constexpr float kEstimates = 3, kRounding = 1e-6F, kUnseen = -17;
    const Passage known = passage;
    discard(grid, passage, true);
    CourseMarch(problem, grid, fineness_, true).solve(passage);
    for (int side = 0; side < 2; ++side) {
      for (int i = 0; i < grid.size; i += kLanes) {
        const Real value = load(known.log_density[side] + i);
        const Real slack =
            log_add(value + log(kEstimates * load(error_[side] + i) + kRounding), kUnseen);
        const Real share = exp(min(slack - value, 0.0F));
        const Real least = select(share < 1.0F, value + log(1.0F - share), kLogZero);
        float* marched = passage.log_density[side] + i;
        store(clamp(load(marched), least, log_add(value, slack)), marched);
      }
    }
  }

  // Enough nodes that the drift changes little within a step, compared with the step's noise.
  int march_nodes() const {
    // Tuned. The longest step, and the sag within one, in SDs. Cost rises with the nodes, so they
    // grow at most threefold.
    constexpr float kStep = 0.3F, kSag = 0.03F, kMostGrowth = 3;
    constexpr float kPower = 0.667F;       // a sag in SDs goes as the step to the power 1.5
    constexpr float kLeastGrowth = 0.99F;  // under 1, so that rounding cannot add a block of nodes
    const TimeGrid grid(shape_, shape_.nodes_for(kStep / fineness_));
    const float end = problem_.overrun().time;
    Real worst = 0.0F;
    for (int i = 0; i < grid.size; i += kLanes) {
      const Real t = load(grid.time + i);
      const Real half = 0.5F * load(grid.spacing + i);
      const Real sag =
          problem_.shift(t - half) + problem_.shift(t + half) - 2.0F * problem_.shift(t);
      worst = max(select(t < end, abs(sag) / sqrt(half), 0.0F), worst);
    }
    const float roughness = largest(worst) * fineness_ / kSag;
    return shape_.nodes_for(grid.step /
                            std::clamp(std::pow(roughness, kPower), kLeastGrowth, kMostGrowth));
  }

  // The Volterra equation keeps the early nodes for as long as it holds, since it is the better at
  // a burst of passages, and the march finds the rest.
  void march(const TimeGrid& grid) {
    const auto [excess, sound] = integrate(problem_, grid, passage_);
    if (sound) return;
    if (excess < 1) return mend_tails(problem_, grid, passage_);
    discard(grid, passage_, false);
    if (const auto division = problem_.divide()) return march_apart(grid, *division);
    CourseMarch(problem_, grid, fineness_, false).solve(passage_);
  }

  // Densities add up over starts. Those that a brief pulse spares leave the Volterra equation
  // little to cancel, and the others fill so little of the strip that the march can afford any
  // step.
  void march_apart(const TimeGrid& grid, const CourseProblem::Division& division) {
    const CourseProblem spared(problem_, division.spared);
    Passage added;
    if (!integrate(spared, grid, added).sound) mend_tails(spared, grid, added);
    const Passage known = passage_;
    CourseMarch(CourseProblem(problem_, division.reached), grid, fineness_, false).solve(passage_);
    for (int side = 0; side < 2; ++side) {
      for (int i = 0; i < grid.size; ++i) {
        float& value = passage_.log_density[side][i];
        if (std::isnan(known.log_density[side][i]))
          value = log_add(value, added.log_density[side][i])[0];
      }
    }
  }

  // Only a `doubtful` solution, or one whose mass looks too high, is worth a careful integral.
  void observe(const TimeGrid& grid, bool doubtful, const Answers& answers) {
    constexpr float kMostLogMass = 3;  // of a cell; the burst at a node may be far narrower than it
    const bool edge = problem_.has_edge();
    Real mass = 0.0F;
    Real lump = 0.0F;
    for (int i = 0; i < grid.size; i += kLanes) {
      const Real t = load(grid.time + i);
      const Real moved = edge ? problem_.shift(t) : 0.0F;
      const Real log_spacing = log(load(grid.spacing + i));
      for (int side = 0; side < 2; ++side) {
        Real value = load(passage_.log_density[side] + i);
        if (edge) value -= problem_.log_share_found(side, t, moved);
        // Absurd parameters can exhaust single precision, yet no cell may hold much more than all.
        value = clamp(value, Passage::kLowestLogDensity, kMostLogMass - log_spacing);
        store(value, passage_.log_density[side] + i);
        const Real cell = exp(value + log_spacing);
        mass += cell;
        lump = max(cell, lump);
      }
    }
    if (doubtful || largest(lump) > kLump ||
        sum(mass) + passage_.atom[0] + passage_.atom[1] > kTooMuch)
      normalise(grid);
    observe_passage(grid, passage_, non_decision_, observed_, refinement_, answers);
  }

  // The mass may never exceed 1, and must reach it when nothing can have survived.
  void normalise(const TimeGrid& grid) {
    const int overrun = problem_.overrun().side;
    const double lacking = conserve_mass(grid, non_decision_, refinement_, overrun >= 0, passage_);
    if (lacking > 0) passage_.atom[overrun] += float(lacking);  // a burst too brief for the grid
  }

  NonDecision non_decision_;
  const Observations& observed_;
  int refinement_;
  float laxity_;  // multiplies the tolerances
  float fineness_;
  bool sharp_ = false;  // some starts arrive in a burst
  CourseProblem problem_;
  GridShape shape_;
  Passage passage_;
  float error_[2][kMaxNodes];
  float excess_[2][kMaxNodes];
};

inline void course_density(const Diffusion& diffusion, const Course& course,
                           const Observations& observed, const Effort& effort,
                           const Answers& answers) {
  CourseSolver(diffusion, course, observed, level_for(observed, effort)).density(answers);
}

TIDERACE_LANES_END
