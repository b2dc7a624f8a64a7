// A diffusion between moving bounds, in units of the noise.
#pragma once

#include <tiderace/diffusion.h>

#include <algorithm>
#include <cmath>

#include "exact/course/course.h"
#include "exact/course/starts.h"
#include "exact/moving/bound.h"

TIDERACE_LANES_BEGIN

// The bound and the transient's shift at a time.
struct Moment {
  Real time;
  Real bound;
  Real shift;
};

class MovingProcess {
 public:
  // Closer bounds take under 10 ns to reach, so a strip that has closed is left this wide.
  static constexpr float kNarrowest = 1e-4F;

  // Errors add up over `trials`, of which none has a decision time under `shortest`. The `level` is
  // that of level_for().
  MovingProcess(const MovingDiffusion& moving, int level, int trials, float shortest)
      : course(moving.course),
        shape(moving.bound),
        leak(moving.leak),
        drift(course.base / kNoise),
        drift_sd(moving.diffusion.drift_sd / kNoise),
        initial(std::max(moving.diffusion.a / kNoise, kNarrowest)),
        starts(moving.diffusion, initial),
        refinement(std::max(level, 0)),
        fineness((level < 0 ? kRoughFineness : 1 + 0.5F * float(level)) *
                 std::clamp(std::sqrt(float(trials) / kFewTrials), 1.0F, kMostCare)),
        most_points(kMostPoints * fineness * care_for(shortest)),
        varies_(course.varies()) {
    look_at_first_instant();
  }

  TIDERACE_INLINE Real bound(Real t) const { return bound_at(shape.share(clock(t))); }
  // What the transient has added to the evidence since the jump, before any leak.
  TIDERACE_INLINE Real shift(Real t) const {
    return varies_ ? fma(course.shift(clock(t)), 1 / kNoise, -jump) : 0.0F;
  }
  // Both at `count` times, padded to whole lanes.
  void look(const float* t, int count, float* bounds, float* shifts) const {
    for (int i = 0; i < count; i += kLanes) store(clock(load(t + i)), bounds + i);
    shape.shares(bounds, count);
    for (int i = 0; i < count; i += kLanes) {
      store(bound_at(load(bounds + i)), bounds + i);
      store(shift(load(t + i)), shifts + i);
    }
  }
  TIDERACE_INLINE Real mean_drift(Real t) const {
    return varies_ ? fma(course.slope(clock(t)), 1 / kNoise, drift) : drift;
  }

  bool leaks_transient() const { return leak.rate != 0 && varies_; }

  // The shortest step that the march can afford while its survivors fill this width.
  TIDERACE_INLINE Real shortest_step(Real width) const {
    return width * width * (1 / (most_points * most_points));
  }

  const Course& course;
  const Bound& shape;
  Leak leak;
  float drift;
  float drift_sd;
  float initial;  // the parameter `a`, to which the starts refer
  StartRange starts;
  int refinement;
  float fineness;     // divides the lengths of steps
  float most_points;  // across the strip

  // A transient or a collapse may outrun the noise faster than any affordable step, as DMC's pulse
  // does for alpha < 1.5. Whatever it does in this first instant counts as a jump at time zero.
  float instant = 0;
  float jump = 0;
  float opening = 0;        // the bound just after it
  float limit[2] = {0, 0};  // starts from this far toward a bound respond at time zero

 private:
  static constexpr float kMostPoints = 768;
  // Tuned. With longer legs, the chances of missing the two bounds no longer multiply.
  static constexpr float kRoughFineness = 0.7F;
  // Up to this many trials, the coarsest steps keep even a poor fit within about a tenth of a nat.
  // More get shorter ones, until they are so many as to earn a level of refinement.
  static constexpr float kFewTrials = 200;
  static constexpr float kMostCare = 1.4F;
  // The instant spans this many of the shortest steps, so that what follows it is smooth.
  static constexpr float kInstantSteps = 2;
  static constexpr float kBriefestInstant = 1e-6F;  // no response time is known so well
  // A jump spares the starts that noise would take over the bound which the path is leaving. So one
  // step does better, until the path leaves its chord by this many SDs of the step's noise. Tuned.
  static constexpr float kSmooth = 1;

  // Taking the instant for a jump moves what follows by about its length. That must be small beside
  // the shortest decision, and beside the time for which a pulse stays near its peak. Tuned: a
  // briefer instant costs points.
  static constexpr float kInstantsToForget = 300;
  static constexpr float kMostCareForInstant = 6;  // bounds the cost

  TIDERACE_INLINE Real bound_at(Real share) const { return max(initial * share, kNarrowest); }

  float filled_at_first() const { return std::min(starts.high - starts.low, 2 * initial); }

  // The factor on the points that makes the instant so brief.
  float care_for(float shortest) const {
    const Pulse pulse = course.brief_pulse();
    shortest =
        std::min(shortest, pulse.peak > 0 ? std::sqrt(pulse.peak * pulse.decay) : Pulse::kBrief);
    const float wanted = filled_at_first() * std::sqrt(kInstantsToForget * kInstantSteps /
                                                       std::max(shortest, kBriefestInstant));
    return std::clamp(wanted / kMostPoints, 1.0F, kMostCareForInstant);
  }

  // Runs from the instant at time zero, and is soon the true time.
  TIDERACE_INLINE Real clock(Real t) const {
    return instant > 0 ? sqrt(fma(t, t, instant * instant)) : t;
  }

  void look_at_first_instant() {
    const float length =
        std::max(kInstantSteps * shortest_step(filled_at_first())[0], kBriefestInstant);
    // Shares of the instant. The last gives way to the peak of a pulse that is over by then.
    static constexpr float kProbes[] = {0, 1, 0.5F, 0.25F, 0.1F, 0.03F, 0.003F, 0.75F};
    constexpr int kCount = 8;
    float time[kNodeBlock] = {};
    for (int i = 0; i < kCount; ++i) time[i] = kProbes[i] * length;
    const float peak = course.brief_pulse().peak;
    if (peak > 0 && peak < length) time[kCount - 1] = peak;
    float edge[kNodeBlock];
    float moved[kNodeBlock];
    for (int i = 0; i < kCount; i += kLanes) {
      store(bound(load(time + i)), edge + i);
      store(shift(load(time + i)), moved + i);
    }
    float sag = 0;
    for (int i = 2; i < kCount; ++i) {
      const float share = time[i] / length;
      sag = std::max(sag, std::abs(edge[i] - edge[0] - share * (edge[1] - edge[0])) +
                              std::abs(moved[i] - share * moved[1]));
    }
    opening = limit[0] = limit[1] = edge[0];
    if (!(sag > kSmooth * std::sqrt(length))) return;
    instant = length;
    jump = moved[1];
    opening = edge[1];
    for (int side = 0; side < 2; ++side) {
      for (int i = 1; i < kCount; ++i)
        limit[side] = std::min(limit[side], edge[i] - kSide[side] * moved[i]);
    }
  }

  bool varies_;
};

TIDERACE_LANES_END
