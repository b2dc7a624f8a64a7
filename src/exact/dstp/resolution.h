// How finely DSTP is solved. Each choice follows the narrowest feature that the parameters can
// make, and each has a cap, so that no parameters can cost more than a few milliseconds.
#pragma once

#include <tiderace/model.h>

#include <algorithm>
#include <cmath>

#include "exact/dstp/process.h"
#include "exact/dstp/selection.h"
#include "exact/passage/passage.h"

TIDERACE_LANES_BEGIN
namespace dstp {

struct LevelPlan {
  int count;
  float resolved;  // the time from which this many levels resolve phase 1
};

// Factors on the usual numbers of nodes, of levels and of starts, and the nats by which the leads
// go deeper.
struct Fineness {
  // Errors fall at least as the square of a step, so each refinement halves them.
  static Fineness refined(int refinement) {
    constexpr float kPerLevel = 1.4F;
    const float factor = std::pow(kPerLevel, float(refinement));
    return {factor, factor, 1, float(refinement)};
  }

  // Tuned. Each alone adds up to 0.04 nats at posterior draws, and together they take from a third
  // to two thirds of the time.
  static Fineness rough() { return {0.5F, 0.45F, 0.6F, -3}; }

  float nodes;
  float levels;
  float starts;
  float depth;
};

class Resolution {
 public:
  Resolution(const Processes& processes, const Fineness& fineness)
      : p_(processes),
        fineness_(fineness),
        span_(processes.start[0].span),
        farthest_(std::max(processes.start[0].far, processes.start[1].far)) {}

  // Evenly spaced in log time.
  TimeGrid grid(const NonDecision& time, const Observations& observed) const {
    // Tuned, as are all below: finer values lower the error, and the cost grows as the square of
    // the nodes. A trial may draw the first node to this share of the onset.
    constexpr float kEarliestShare = 0.02F;
    // Selection begins this many SDs out, and by this share of the last node at the latest.
    constexpr float kSelectionSds = 3, kSelectionShare = 0.04F;
    // The step, in SDs of the narrowest peak and then in log time.
    constexpr float kStepSds = 0.6F, kLeastStep = 0.02F, kMostStep = 0.25F;
    constexpr float kLeastNodes = 24;
    // Starts that touch a bound can put a trial's whole density before the onset.
    const float usual = std::min(onset(p_.start[0]), onset(p_.start[1]));
    const bool touching = std::min(p_.start[0].near, p_.start[1].near) <= 0;
    const float soon =
        touching ? std::max(shortest_decision(time, observed), kEarliestShare * usual) : usual;
    GridShape shape = grid_shape(time, observed, std::min(usual, soon));
    shape.root_weight = 0;
    // The longer selection takes, the more phase 1 has spread the evidence, which blurs phase 2.
    const Start& choosing = p_.selection_start;
    const float soonest =
        std::min(p_.selection.earliest(choosing.near, kSelectionSds), kSelectionShare * shape.last);
    const float blur = p_.first.spread(soonest)[0];
    const float narrowest = std::min({log_time_sd(p_.selection, choosing.far, 0, shape.last),
                                      log_time_sd(p_.first, farthest_, 0, shape.last),
                                      log_time_sd(p_.target, farthest_, blur, shape.last)});
    const float step = std::clamp(kStepSds * narrowest, kLeastStep, kMostStep);
    // A short grid lies in the leading edge, where the integrand is narrower than in the bulk.
    return {shape, std::max(shape.nodes_for(step / fineness_.nodes),
                            round_up(int(kLeastNodes * fineness_.nodes), kNodeBlock))};
  }

  // The range of log(s / w), in steps, beyond which the shorter of the two times is
  // too short for anything to change in.
  NodeRange leads(const TimeGrid& grid) const {
    constexpr float kNoiseRate = 10;  // per squared span: about twice the slowest mode's decay
    // Tuned. The shorter time falls to a quarter of the fastest change's, but to between exp(-7.5)
    // and exp(-14) of the longer. The cost grows with the range.
    constexpr float kShorterBy = 4, kLeastDepth = 7.5F, kMostDepth = 14;
    const auto rate = [](Drift drift) { return drift.mean * drift.mean + drift.variance; };
    const float fastest = std::max({rate(p_.first), rate(p_.target), kNoiseRate / (span_ * span_)});
    const float depth =
        std::clamp(std::log(kShorterBy * fastest * grid.shape.last), kLeastDepth, kMostDepth);
    const int reach = int(std::ceil((depth + fineness_.depth) / grid.step));
    // Small s goes further, since all of selection may lie there.
    return {-reach - 2 * int(std::ceil(1.0F / grid.step)), reach};
  }

  LevelPlan levels(const Selection& selection, float longest) const {
    // Tuned. Levels: at the least, for each SD in the span, for the start's SD, and at the most.
    // The cost grows in proportion.
    constexpr float kLeast = 10, kPerSd = 2.4F, kPerStartSd = 2.3F, kMost = 160;
    constexpr float kResolving = 3.6F;  // (0.6 pi)^2, from the spacing below
    const float for_drift =
        kLeast + kPerSd * std::sqrt(std::max(steepness(p_.first), steepness(p_.target)));
    // Levels near r are pi sqrt(r (span - r)) / count apart, and resolve an SD of about 0.6 of
    // that. What counts is the spacing two SDs inward from the start's more central edge.
    const Start& start = p_.start[0];
    const float edge = std::max(start.near * (span_ - start.near), start.far * (span_ - start.far));
    const float slope = std::sqrt(std::max(span_ * span_ - 4 * edge, 0.0F));
    const float sd = std::sqrt(p_.first.spread(needed_by(selection, longest))[0]);
    const float for_start = kPerStartSd * std::sqrt(edge + 2 * slope * sd) / sd;
    const float wanted = std::min(kMost, std::max(for_drift, for_start));
    const int count = round_up(int(wanted * fineness_.levels), 4);

    const float fit =
        kResolving * std::min(fineness_.levels, std::sqrt(fineness_.levels)) / float(count * count);
    const float least = fit * slope + std::sqrt(fit * (fit * slope * slope + edge));
    return {count, p_.first.time_of_spread(least * least)};
  }

 private:
  // Twice the chord's error in a log density. When selection is nearly instant every trial has that
  // error with the same sign, and this keeps the sum over a few hundred near 0.1.
  static constexpr float kChordError = 5e-4F;

  // The time from which phase 1 must be resolved. Before it log K is a chord, whose error depends
  // on how many selections come that early and on how log K bends when responses begin.
  float needed_by(const Selection& selection, float longest) const {
    // Tuned. Responses begin when starts this share into their range are this many SDs from a
    // bound. Earlier would call for more levels.
    constexpr float kStartShare = 0.3F, kSds = 2;
    // Tuned too: what a drift's variance and the onset add to the estimate of the bend.
    constexpr float kPerVariance = 16, kPerOnset = 4;
    const float gap =
        std::min(p_.start[0].near, p_.start[1].near) + kStartShare * p_.start[0].width();
    const float soon =
        std::min({p_.first.earliest(gap, kSds), p_.target.earliest(gap, kSds), longest});
    const float change = std::abs(p_.first.mean) + std::abs(p_.target.mean);
    const float curvature =
        (change * change + kPerVariance * p_.first.variance) / p_.target.spread(soon)[0] +
        kPerOnset / (soon * soon);
    return std::min(soon, selection.longest_chord(kChordError / curvature));
  }

  // Before this, either hardly any response is given, or the density is as simple as t^(-1/2).
  float onset(const Start& start) const {
    constexpr float kSds = 5;  // under 1e-6 of the trials have ended by then
    // Tuned; smaller shares cost nodes. Touching starts begin at this share of the time in which
    // the pull empties their range. Others count as at least kLeastGap of it from the bound.
    constexpr float kEmptiedShare = 1e-4F, kLeastGap = 3e-3F;
    // Noise pulls at this speed times the inverse of a distance. Selection's counts too, if its
    // starts are within kNearShare of the width from a bound.
    constexpr float kNoiseSpeed = 2, kNearShare = 0.1F;
    const float width = start.width();
    if (start.near <= 0) {
      const float choosing =
          p_.selection_start.near < kNearShare * width ? kNoiseSpeed / p_.selection_start.far : 0;
      const float pull =
          std::max(p_.first.brisk(), p_.target.brisk()) + kNoiseSpeed / width + choosing;
      return kEmptiedShare * width / (pull * fineness_.nodes);
    }
    const float gap = std::max(start.near, kLeastGap * width / fineness_.nodes);
    return std::min(p_.first.earliest(gap, kSds), p_.target.earliest(gap, kSds));
  }

  // Roughly the SD of the log of the time taken to cover a distance with variance `blur`.
  static float log_time_sd(Drift drift, float distance, float blur, float longest) {
    // Tuned. Only what a second's noise and twice the drift can cover in time counts, which spares
    // slow processes a fine grid.
    constexpr float kNoiseReach = 1, kDriftReach = 2;
    const float speed = drift.brisk();
    const float covered = std::min(distance, kNoiseReach + kDriftReach * speed * longest);
    return std::sqrt((1 + blur * speed / covered) / (covered * speed) +
                     drift.variance / (speed * speed));
  }

  // The square of the span over the SD of the evidence on crossing it.
  float steepness(Drift drift) const {
    // Tuned. Only this share of the drift's variance counts as blur, which errs toward more levels.
    constexpr float kVarianceShare = 0.1F;
    const float speed = drift.brisk();
    return span_ * speed / (1 + kVarianceShare * drift.variance * span_ / speed);
  }

  const Processes& p_;
  Fineness fineness_;
  float span_;
  float farthest_;
};

}  // namespace dstp
TIDERACE_LANES_END
