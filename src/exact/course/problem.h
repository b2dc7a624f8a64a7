// What both solvers are given: a course, the starts that need solving, and the mass that leaves at
// time zero.
#pragma once

#include <algorithm>
#include <cmath>

#include "exact/course/outlook.h"
#include "exact/course/starts.h"

TIDERACE_LANES_BEGIN

class CourseProblem : public ScaledCourse {
 public:
  static constexpr int kMaxStarts = GaussRules::kMaxPoints;

  // The data ask about decision times from `shortest` to `longest`.
  CourseProblem(const Diffusion& diffusion, const Course& course, float shortest, float longest,
                int refinement)
      : ScaledCourse(diffusion, course),
        range_(diffusion, bound),
        reach_(std::sqrt(std::max(shortest, 1e-5F))),
        margin_(choose_margin(refinement)),
        tilt_(drift / (1 + 0.25F * variance * longest)),
        outlook(*this, margin_ * margin_ / 25, longest) {
    if (range_.is_point()) {
      place_point(range_.low);
    } else {
      place_range(diffusion.non_decision, refinement);
    }
  }

  CourseProblem(const CourseProblem&) = delete;

  // Without drift variability Girsanov's weight splits into a factor for the start and one for the
  // time, so all starts can share one row of a solver.
  int rows() const { return variance > 0 ? starts : 1; }
  int row_of(int k) const { return variance > 0 ? k : 0; }

  // The start nearest to a bound.
  float outermost(int side) const { return start[side == 0 ? std::max(starts - 1, 0) : 0]; }
  float onset() const { return outlook.onset(outermost(1), outermost(0)); }
  CourseOutlook::Overrun overrun() const { return outlook.overrun(outermost(1), outermost(0)); }

  float least_distance(int side) const {
    return bound - inset_[side] - kSide[side] * outermost(side) - outlook.lead[side];
  }

  // What turns a row's driftless density into its share of the real one. `travel` is the distance
  // from the centre to the bound, less the transient's shift.
  TIDERACE_INLINE Real log_weight(const DriftWeight& weight, Real travel, Real from) const {
    return fma(from, tilt_, weight.log_weight(travel - from));
  }

  // Early on, the density comes from a layer of starts at the edge of a uniform range that is
  // thinner than the rule can see. This is the log of the share that the rule then finds.
  bool has_edge() const { return inset_[0] + inset_[1] > 0; }
  TIDERACE_INLINE Real log_share_found(int side, Real t, Real moved) const {
    const Real gap =
        (bound - 0.5F * inset_[side]) - kSide[side] * (outermost(side) + fma(t, drift, moved));
    return StartRange::log_share_found(inset_[side] * gap / (t * fma(t, variance, 1.0F)));
  }

 private:
  StartRange range_;
  float reach_;              // how far noise goes in the shortest decision time of any trial
  float margin_;             // no start lies closer to a bound
  float tilt_;               // shares carry exp(-tilt start), which keeps their rows on one scale
  float inset_[2] = {0, 0};  // from the edge of a uniform range to the nearest point of its rule

 public:
  CourseOutlook outlook;
  float atom[2] = {0, 0};
  int starts = 0;
  float start[kMaxStarts] = {};  // increasing
  float log_share[kMaxStarts] = {};

 private:
  float choose_margin(int refinement) const {
    const float usual = range_.is_point() ? 0.002F : 0.02F;
    const Pulse pulse = course.brief_pulse();
    const float brief =
        pulse.peak > 0 ? std::max(0.5F * std::sqrt(pulse.duration()), 1e-5F) : usual;
    const float margin =
        std::min({usual, 0.04F * bound, 0.25F * reach_, brief}) / float(1 + refinement);
    if (range_.is_point() || !course.varies()) return margin;
    // add() assumes a constant drift across the margin, unless the drift just sweeps it clear.
    const Real early = shift(select(lane_index() < 1.0F, 1.0F, 0.25F) * (margin * margin));
    if (std::abs(early[0]) - std::abs(early[1]) >= margin) return margin;
    return margin / std::clamp(std::abs(early[0] - 4 * early[1]) * 400, 1.0F, 4.0F);
  }

  void place_point(float x) {
    if (x + outlook.swept[0] >= bound) {
      atom[0] = 1;
    } else if (outlook.swept[1] - x >= bound) {
      atom[1] = 1;
    } else {
      add(x, 0);
    }
  }

  void place_range(const NonDecision& non_decision, int refinement) {
    const float from =
        std::clamp(std::min(outlook.swept[1] - bound, bound), range_.low, range_.high);
    const float to = std::clamp(std::max(bound - outlook.swept[0], -bound), from, range_.high);
    const int points = points_for(from, to, non_decision, refinement);
    atom[0] = range_.mass(to, range_.high);
    atom[1] = range_.mass(range_.low, from);
    float log_weights[kMaxStarts];
    const float inside = to > from ? range_.weigh(from, to, points, log_weights) : 0;
    const float total = inside + atom[0] + atom[1];
    for (float& mass : atom) mass /= total;
    if (!(inside > 0)) return;
    const GaussRules::Point* rule = GaussRules::get(points);
    const float inward = (to - from) * rule[0].at;
    for (int side = 0; side < 2; ++side) {
      const float distance = bound - kSide[side] * ((side == 0 ? to : from) + outlook.jump);
      if (!range_.is_beta() && distance > margin_ + 2 * inward) inset_[side] = inward;
    }
    const float log_total = std::log(total);
    for (int k = 0; k < points; ++k)
      add(from + (to - from) * rule[k].at, log_weights[k] - log_total);
  }

  // Neighbouring starts must be closer than the SD of the evidence by the time they reach a bound.
  // A Gauss rule's spacing grows as the root of the distance from its end, and so does that SD.
  int points_for(float from, float to, const NonDecision& non_decision, int refinement) const {
    const bool blurred = non_decision.width > 0.01F || non_decision.sd > 0.003F;
    const float finest = std::min({blurred ? 0.1F : 0.03F, 0.7F * reach_, 0.3F * bound});
    const float nearest =
        std::max(bound - std::max(to + outlook.jump, -from - outlook.jump), finest);
    float speed = outlook.top_speed(nearest);
    if (nearest <= finest)
      speed = std::max(speed, std::min(6 * std::abs(outlook.early_drift), 400.0F));
    const float sharpness = (to - from) * (speed + 2 * std::sqrt(variance) + 3 / nearest);
    const float bell = range_.is_beta() ? 4 * std::min(range_.shape, 16.0F) + 20 : 0;
    const float wanted = 2.5F + std::sqrt((course.varies() ? 3.5F : 5.0F) * sharpness + bell);
    return int(std::min(float(kMaxStarts), wanted * (1 + 0.35F * float(refinement))));
  }

  // A start within the margin of a bound is soon either absorbed or at the margin. Splitting it so
  // spares the grid the microseconds in between.
  void add(float x, float log_mass) {
    for (int side = 0; side < 2; ++side) {
      const float distance = std::max(bound - kSide[side] * x - outlook.lead[side], 1e-7F * bound);
      if (distance >= margin_) continue;
      const double toward = kSide[side] * (drift + outlook.early_drift);
      const double pull = std::clamp(2 * toward * margin_, -50.0, 50.0) + 1e-12;
      const double escape = std::expm1(pull * distance / margin_) / std::expm1(pull);
      atom[side] += float(std::exp(log_mass) * (1 - escape));
      log_mass += float(std::log(escape));
      x = kSide[side] * (bound - margin_ - outlook.lead[side]);
    }
    start[starts] = x;
    log_share[starts++] = log_mass - tilt_ * x;
  }
};

TIDERACE_LANES_END
