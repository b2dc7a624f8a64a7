// The response times of one response: its passage density, spread by the non-decision time and by
// the step of the clock.
#pragma once

#include <tiderace/model.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "exact/gauss.h"
#include "exact/interpolation.h"
#include "exact/passage/delay_sum.h"
#include "exact/passage/delay_walk.h"
#include "exact/passage/uniform.h"
#include "exact/passage/window.h"

TIDERACE_LANES_BEGIN

// Decision times by response. Log densities are finite, at least kLowestLogDensity, and smooth
// from node to node however low they go. The mass before the first node is extrapolated from the
// first three, so atoms do not include it.
struct Passage {
  static constexpr float kLowestLogDensity = -1e12F;
  alignas(64) float log_density[2][kMaxNodes];
  float atom[2] = {0, 0};  // the probability of a response at time zero
  // If positive, the distance from the nearest start to each bound in units of the noise. It makes
  // the extrapolation to time zero exact in the limit. If negative, starts reach that bound, so
  // the density begins as a power of time.
  float head_start[2] = {0, 0};

  // What the atoms leave for the densities, kept above 0 for the sake of its logarithm.
  double room() const { return std::max(1.0 - atom[0] - atom[1], 1e-30); }
};

class ResponseDensity {
 public:
  // `resolution` is as in Observations.
  ResponseDensity(const TimeGrid& grid, const NodeValues& times, const Passage& passage,
                  int response, const NonDecision& time, float resolution, int refinement)
      : curve_(grid, passage.log_density[response], passage.head_start[response]),
        pieces_(curve_, times, least_parts(time, resolution) + refinement),
        time_(time),
        resolution_(resolution),
        atom_(passage.atom[response]),
        refinement_(refinement) {}

  ResponseDensity(const ResponseDensity&) = delete;

  // The log density at increasing, padded times.
  void write(const float* rt, int count, float* result) const {
    if (count == 0) return;
    time_.sd > 0 ? write_smooth(rt, count, result) : write_uniform(rt, count, result);
  }

  // Leaves out decisions after the last node.
  double mass(const WindowWeight& weight) const {
    return spread_mass(weight) + (atom_ > 0 ? double(atom_) * weight(0.0F)[0] : 0);
  }

  // Leaves out the atom too.
  double spread_mass(const WindowWeight& weight) const {
    const float first = curve_.grid.shape.first;
    const double head = std::exp(double(curve_.head_log_mass(first)[0]));
    return weight.mass(pieces_) + head * weight(first)[0];
  }

  // The mass after the last node, from the slope and the bend of the log density there. That is
  // exact for an exponential or a power law; drift variability gives a tail between the two.
  double tail() const {
    // A power law t^-k has a bend of slope^2 / k, and no finite tail at k = 1. This admits k down
    // to 2.5, and a higher bend is taken for noise.
    constexpr double kMostBend = 0.4;
    constexpr double kLeastSlope =
        0.9;  // share of the last piece's that must be left at the last node
    const PassagePiece piece = pieces_.one(pieces_.count - 2);
    const PassagePiece before = pieces_.one(pieces_.count - 3);
    const auto middle = [](const PassagePiece& x) { return 0.5 * (x.begin[0] + x.end[0]); };
    const float last = curve_.grid.shape.last;
    if (!(piece.slope[0] < 0)) return std::numeric_limits<double>::infinity();
    const double most = kMostBend * piece.slope[0] * piece.slope[0];
    const double change = (piece.slope[0] - before.slope[0]) / (middle(piece) - middle(before));
    const double bend = std::isfinite(change) ? std::clamp(change, -most, most) : 0;
    const double decay =
        -std::min(piece.slope[0] + bend * (last - middle(piece)), kLeastSlope * piece.slope[0]);
    return std::exp(double(piece.log_density(last)[0])) / (decay - bend / decay);
  }

 private:
  // Under this width, in seconds, the mean over it is the density at its middle.
  static constexpr float kNoWidth = 2e-4F;
  // A log density or mass too low to matter beside the lapses.
  static constexpr float kLogRare = -10;
  // A narrow width does not average out the ripple of the pieces. On a clock, what one step gains
  // by it the next step loses.
  static int least_parts(const NonDecision& time, float resolution) {
    // Tuned. The ripple falls as the square of the parts, and the cost of a mass rises with them.
    // These are the widths, in seconds, at which they change.
    constexpr double kSharpScale = 0.002, kNarrowScale = 0.01;
    constexpr float kWideUniform = 0.02F, kCoarseClock = 0.008F;
    if (time.sd > 0) {
      const DelayScale scale(time);
      const double at_mode = scale.rate * std::exp(-scale.shape * scale.shape);
      return at_mode < kSharpScale ? 8 : at_mode < kNarrowScale ? 4 : 2;
    }
    if (time.width >= kWideUniform) return 3;
    return resolution >= kCoarseClock ? 4 : std::max(time.width, resolution) > kNoWidth ? 8 : 2;
  }

  void write_smooth(const float* rt, int count, float* result) const {
    // The edge is at least this many SDs before the mean, so that a normal's rise is smooth on the
    // log of the time since.
    constexpr float kEdgeSds = 4;
    const SmoothDelay delay(time_);
    const float half = 0.5F * resolution_;
    const DelaySum quick(curve_, delay, rt[count - 1] + half, pieces_.sharpness, refinement_);
    std::unique_ptr<DelayWalk> sure;  // g++ would clear all of an optional's 33 kB
    const auto density = [&](Real x) {
      Real value = kLogZero;
      const Mask trusted = quick.log_density(x, value);
      if (all(trusted | (x - delay.origin <= delay.least))) return select(trusted, value, kLogZero);
      if (!sure) sure = std::make_unique<DelayWalk>(pieces_, delay, refinement_);
      return select(trusted, value, sure->log_density(x));
    };
    const float edge = std::max(delay.shortest, std::min(rt[0], time_.mean) - kEdgeSds * time_.sd);
    const float smooth = delay.resolving_step();
    const float corner = delay.truncated ? half : -1;
    read(rt, count, result, edge - half, [&](Real t) {
      return mean_before(t + edge, resolution_, smooth, density, t + (edge - half),
                         abs(t + (edge - half - delay.shortest)) < corner);
    });
    add_atom(rt, count, result, [&](Real t) {
      return half > 0 ? log_or_zero(delay.mass(t - half, t + half) / resolution_)
                      : delay.log_density(t);
    });
  }

  // The non-decision time and the rounding error are both uniform. The wider is integrated exactly,
  // so no spike of the passage density, however narrow, can count for more than its mass.
  void write_uniform(const float* rt, int count, float* result) const {
    constexpr float kTiny = 1e-12F;  // a width that stands for none in a division
    // A step is near a corner from when it meets it until half a step after it has passed.
    constexpr float kCornerReach = 0.75F;
    const float wide = std::max(time_.width, resolution_);
    const float narrow = std::min(time_.width, resolution_);
    const float reach = 0.5F * (wide + narrow);
    constexpr float kLeastWidth = 1e-30F;  // keeps a log finite
    const float log_width = std::log(std::max(wide, kLeastWidth));
    if (wide > kNoWidth) {
      const PassageCumulative cumulative(pieces_);
      // Decisions that take next to no time give the density a corner at each end of `wide`.
      const bool corners = narrow > kNoWidth && cumulative.log_mass(0.0F, narrow)[0] > kLogRare;
      const float near = corners ? kCornerReach * narrow : -1;
      read(rt, count, result, time_.mean - reach, [&](Real t) {
        const auto density = [&](Real x) { return cumulative.log_mass(x - wide, x) - log_width; };
        return mean_before(t, narrow, 0, density, t + (time_.mean - reach),
                           (abs(t - near) < near) | (abs(t - (wide + near)) < near));
      });
    } else {
      // A grid may end early, where the bounds have closed. The density then goes on falling.
      const Real fall = min(pieces_.one(pieces_.count - 2).slope, 0.0F);
      read(rt, count, result, time_.mean, [&](Real t) {
        return fma(max(t - curve_.grid.shape.last, 0.0F), fall, curve_.log_density(t));
      });
    }
    add_atom(rt, count, result, [&](Real t) {
      const Real overlap = (reach - abs(t - time_.mean)) / std::max(narrow, kTiny);
      return log_or_zero(min(overlap, 1.0F)) - log_width;
    });
  }

  static TIDERACE_INLINE Real log_or_zero(Real x) { return select(x > 0.0F, log(x), kLogZero); }

  // The log of the mean of exp(log_density) from t - width to t, for the clock's step around `rt`.
  // A Gauss rule serves unless it finds the density rough or there is a `corner`; such a step is
  // integrated exactly, at many times the cost.
  template <class LogDensity>
  TIDERACE_INLINE Real mean_before(Real t, float width, float smooth, const LogDensity& log_density,
                                   Real rt, Mask corner) const {
    constexpr int kMostPoints = 15;         // reached at a step of 0.24 s
    constexpr float kWidthPerPair = 0.04F;  // of further points, for a coarse clock
    // Within these changes of the log density, three points err by under 1e-4.
    constexpr float kMostRise = 1.5F;
    constexpr float kMostBend = 0.1F;
    // Two are enough where the non-decision time has left no detail narrower than `smooth`.
    constexpr float kTwoPointShare = 0.75F;  // about an SD of a normal, where they err by 2e-4
    const int usual = width < kTwoPointShare * smooth ? 2 : 3 + 2 * int(width / kWidthPerPair);
    const int points = width > kNoWidth ? std::min(usual + 2 * refinement_, kMostPoints) : 1;
    const GaussRules::Point* rule = GaussRules::get(points);
    Real values[kMostPoints];
    Real top = kLogZero;
    for (int k = 0; k < points; ++k) {
      values[k] = log_density(t - width * rule[k].at);
      top = max(values[k], top);
    }
    if (points == 1) return top;
    Real total = 0.0F;
    for (int k = 0; k < points; ++k) total = fma(exp(values[k] - top), rule[k].weight, total);
    const Real first = values[0], last = values[points - 1];
    const Real bend = first + last - values[(points - 1) / 2] - values[points / 2];
    const Mask rough = (abs(last - first) > kMostRise) | (abs(bend) > kMostBend);
    const unsigned lanes = lane_bits(corner | (rough & (top > kLogRare * float(1 + refinement_))));
    const Real mean = top + log(total);
    return lanes == 0 ? mean : with_exact_steps(mean, rt, lanes);
  }

  Real with_exact_steps(Real log_density, Real rt, unsigned lanes) const {
    float result[kLanes];
    store(log_density, result);
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lane > 0 && rt[lane] == rt[lane - 1]) {
        result[lane] = result[lane - 1];
      } else if ((lanes >> lane & 1U) != 0) {
        const float half = 0.5F * resolution_;
        const double mass = spread_mass(WindowWeight(time_, rt[lane] - half, rt[lane] + half));
        if (mass > 0) result[lane] = float(std::log(mass / resolution_));
      }
    }
    return load(result);
  }

  // `log_density` takes increasing times since `edge`, where responses begin. It is smoother on
  // their logarithm.
  template <class LogDensity>
  void read(const float* rt, int count, float* result, float edge, LogDensity log_density) const {
    constexpr int kFewest =
        4 * Observations::kPadding;  // times, to repay an interpolant's own nodes
    // Tuned. The widest run, in log time. Wider ones fail to converge, and narrower save less.
    constexpr float kWidestRun = 1.5F;
    constexpr float kTolerance = 1e-4F;  // near the ripple of the pieces
    const int early = int(std::upper_bound(rt, rt + count, edge) - rt);
    const int direct = count < kFewest ? count : round_up(early, Observations::kPadding);
    for (int i = 0; i < count; i += kLanes) {
      const Real t = load(rt + i) - edge;
      if (i > 0 && i < direct && rt[i - 1] == rt[count - 1]) {  // nothing but padding
        store(Real(result[i - 1]), result + i);
      } else {
        store(i < direct ? log_density(t) : log(t), result + i);
      }
    }
    const auto exact = [&](float* x, int n) {
      for (int i = 0; i < n; i += kLanes) store(log_density(exp(load(x + i))), x + i);
    };
    const auto joins = [](float first, float last) { return last - first < kWidestRun; };
    const float tolerance = kTolerance / float(1 + refinement_);
    interpolate_sorted(exact, joins, tolerance, result + direct, count - direct);
  }

  template <class LogDensity>
  void add_atom(const float* rt, int count, float* result, LogDensity log_density) const {
    if (!(atom_ > 0)) return;
    const float log_atom = std::log(atom_);
    for (int i = 0; i < count; i += kLanes) {
      const Real added = log_density(load(rt + i));
      if (any(added > kLogZero)) store(log_add(load(result + i), added + log_atom), result + i);
    }
  }

  PassageCurve curve_;
  PassagePieces pieces_;
  NonDecision time_;
  float resolution_;
  float atom_;
  int refinement_;
};

TIDERACE_LANES_END
