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

class Resolution {
 public:
  Resolution(const Processes& processes, int refinement)
      : p_(processes),
        fineness_(std::pow(1.4F, float(refinement))),
        span_(processes.start[0].span),
        farthest_(std::max(processes.start[0].far, processes.start[1].far)) {}

  // Evenly spaced in log time.
  TimeGrid grid(const NonDecision& time, const Observations& observed) const {
    // Starts that touch a bound can put a trial's whole density before the onset.
    const float usual = std::min(onset(p_.start[0]), onset(p_.start[1]));
    const bool touching = std::min(p_.start[0].near, p_.start[1].near) <= 0;
    const float soon =
        touching ? std::max(shortest_decision(time, observed), 0.02F * usual) : usual;
    GridShape shape = grid_shape(time, observed, std::min(usual, soon));
    shape.root_weight = 0;
    // The longer selection takes, the more phase 1 has spread the evidence, which blurs phase 2.
    const Start& choosing = p_.selection_start;
    const float soonest = std::min(p_.selection.earliest(choosing.near, 3), 0.04F * shape.last);
    const float blur = p_.first.spread(soonest)[0];
    const float narrowest = std::min({log_time_sd(p_.selection, choosing.far, 0, shape.last),
                                      log_time_sd(p_.first, farthest_, 0, shape.last),
                                      log_time_sd(p_.target, farthest_, blur, shape.last)});
    const float step = std::clamp(0.6F * narrowest, 0.02F, 0.25F);
    // A short grid lies in the leading edge, where the integrand is narrower than in the bulk.
    return {shape,
            std::max(shape.nodes_for(step / fineness_), round_up(int(24 * fineness_), kNodeBlock))};
  }

  // The range of log(s / w), in steps, beyond which the shorter of the two times is
  // too short for anything to change in.
  NodeRange leads(const TimeGrid& grid) const {
    const auto rate = [](Drift drift) { return drift.mean * drift.mean + drift.variance; };
    const float fastest = std::max({rate(p_.first), rate(p_.target), 10 / (span_ * span_)});
    const float depth = std::clamp(std::log(4 * fastest * grid.shape.last), 7.5F, 14.0F);
    const int reach = int(std::ceil((depth + 3 * std::log(fineness_)) / grid.step));
    // Small s goes further, since all of selection may lie there.
    return {-reach - 2 * int(std::ceil(1.0F / grid.step)), reach};
  }

  LevelPlan levels(const Selection& selection, float longest) const {
    const float for_drift =
        10 + 2.4F * std::sqrt(std::max(steepness(p_.first), steepness(p_.target)));
    // Levels near r are pi sqrt(r (span - r)) / count apart, and resolve an SD of about 0.6 of
    // that. What counts is the spacing two SDs inward from the start's more central edge.
    const Start& start = p_.start[0];
    const float edge = std::max(start.near * (span_ - start.near), start.far * (span_ - start.far));
    const float slope = std::sqrt(std::max(span_ * span_ - 4 * edge, 0.0F));
    const float sd = std::sqrt(p_.first.spread(needed_by(selection, longest))[0]);
    const float for_start = 2.3F * std::sqrt(edge + 2 * slope * sd) / sd;
    const float wanted = std::min(160.0F, std::max(for_drift, for_start));
    const int count = round_up(int(wanted * fineness_), 4);

    const float fit = 3.6F * std::sqrt(fineness_) / float(count * count);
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
    const float gap = std::min(p_.start[0].near, p_.start[1].near) + 0.3F * p_.start[0].width();
    const float soon = std::min({p_.first.earliest(gap, 2), p_.target.earliest(gap, 2), longest});
    const float change = std::abs(p_.first.mean) + std::abs(p_.target.mean);
    const float curvature =
        (change * change + 16.0F * p_.first.variance) / p_.target.spread(soon)[0] +
        4 / (soon * soon);
    return std::min(soon, selection.longest_chord(kChordError / curvature));
  }

  // Before this, either hardly any response is given, or the density is as simple as t^(-1/2).
  float onset(const Start& start) const {
    const float width = start.width();
    if (start.near <= 0) {
      const float choosing =
          p_.selection_start.near < 0.1F * width ? 2 / p_.selection_start.far : 0;
      const float pull = std::max(p_.first.brisk(), p_.target.brisk()) + 2 / width + choosing;
      return 1e-4F * width / (pull * fineness_);
    }
    const float gap = std::max(start.near, 3e-3F * width / fineness_);
    return std::min(p_.first.earliest(gap, 5), p_.target.earliest(gap, 5));
  }

  // Roughly the SD of the log of the time taken to cover a distance with variance `blur`.
  static float log_time_sd(Drift drift, float distance, float blur, float longest) {
    const float speed = std::abs(drift.mean) + 2 * std::sqrt(drift.variance) + 1e-6F;
    const float covered = std::min(distance, 1 + 2 * speed * longest);
    return std::sqrt((1 + blur * speed / covered) / (covered * speed) +
                     drift.variance / (speed * speed));
  }

  // The square of the span over the SD of the evidence on crossing it.
  float steepness(Drift drift) const {
    const float speed = drift.brisk();
    return span_ * speed / (1 + 0.1F * drift.variance * span_ / speed);
  }

  const Processes& p_;
  float fineness_;
  float span_;
  float farthest_;
};

}  // namespace dstp
TIDERACE_LANES_END
