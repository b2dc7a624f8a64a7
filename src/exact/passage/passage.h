// From a solver's passage densities to what Model::density() returns. A solver
//   1. makes a TimeGrid from grid_shape(), with clusters of its own if it needs them;
//   2. fills a Passage at the nodes;
//   3. returns observe_passage().
#pragma once

#include <tiderace/model.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "exact/interpolation.h"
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
  // the extrapolation to time zero exact in the limit.
  float head_start[2] = {0, 0};
};

inline float shortest_non_decision(const NonDecision& time) {
  return time.sd > 0 ? std::max(time.lower, time.mean - 13 * time.sd)
                     : time.mean - 0.5F * time.width;
}

// The shortest positive decision time that any trial can have had.
inline float shortest_decision(const NonDecision& time, const Observations& observed) {
  const float edge = shortest_non_decision(time);
  float shortest = observed.slowest;
  for (int response = 0; response < 2; ++response) {
    const auto begin = observed.rt.begin() + observed.begin[response];
    const auto end = begin + observed.count[response];
    const auto next = std::upper_bound(begin, end, edge);
    if (next != end) shortest = std::min(shortest, *next - edge);
  }
  return shortest;
}

// An upper cut far beyond every trial is as good as none.
inline bool has_upper_cut(const Observations& observed) {
  return observed.upper <= 100 * std::max(observed.slowest, observed.lower) || observed.upper <= 10;
}

// A grid that covers every decision time the data ask about. `onset` is the time before which
// hardly any decision ends: when the nearest bound is about five SDs away.
inline GridShape grid_shape(const NonDecision& time, const Observations& observed, float onset) {
  const float shortest = time.sd > 0 ? time.lower : shortest_non_decision(time);
  const float slowest = std::max(std::max(observed.slowest, observed.lower) - shortest, 0.01F);
  const float last =
      has_upper_cut(observed) ? std::max(observed.upper - shortest, slowest) : slowest;
  const float latest = std::min(onset, 0.125F * last);
  const float first = std::clamp(shortest_decision(time, observed), 0.25F * latest, latest);
  return {first, last, std::sqrt(last * std::max(slowest, 0.01F * last)) / 40};
}

// One response's share of observe_passage().
class ResponseDensity {
 public:
  ResponseDensity(const TimeGrid& grid, const NodeValues& times, const Passage& passage,
                  int response, const NonDecision& time, int refinement)
      : curve_(grid, passage.log_density[response], passage.head_start[response]),
        pieces_(curve_, times, least_parts(time) + refinement),
        time_(time),
        atom_(passage.atom[response]),
        tolerance_(1e-4F / float(1 + refinement)) {}

  void write(const float* rt, int count, float* result) const {
    if (count == 0) return;
    if (time_.sd > 0) {
      const TruncatedNormal normal(time_);
      const NormalConvolution convolution(pieces_, normal);
      const float edge = std::max(time_.lower, std::min(rt[0], time_.mean) - 4 * time_.sd);
      read(rt, count, result, edge, [&](Real t) { return convolution.log_density(t + edge); });
      add_atom(rt, count, result, [&](Real t) { return normal.log_density(t); });
      return;
    }
    const float half = 0.5F * time_.width;
    const float log_width = std::log(std::max(time_.width, 1e-30F));
    if (is_uniform(time_)) {
      const PassageCumulative cumulative(pieces_);
      read(rt, count, result, time_.mean - half,
           [&](Real t) { return cumulative.log_mass(t - time_.width, t) - log_width; });
    } else {
      read(rt, count, result, time_.mean, [&](Real t) { return curve_.log_density(t); });
    }
    add_atom(rt, count, result,
             [&](Real t) { return select(abs(t - time_.mean) < half, -log_width, kLogZero); });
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

  // The mass after the last node, were the density to keep falling as it does there.
  double tail() const {
    const TimeGrid& grid = curve_.grid;
    const PassagePiece piece = pieces_.one(pieces_.count - 2);
    const double decay = -piece.slope[0];
    return decay > 0 ? std::exp(double(piece.log_density(grid.shape.last)[0])) / decay
                     : std::numeric_limits<double>::infinity();
  }

 private:
  // Under 0.2 ms the mean over the width is the density at its middle.
  static bool is_uniform(const NonDecision& time) { return !(time.sd > 0) && time.width > 2e-4F; }

  // A narrow width does not average out the ripple of the pieces.
  static int least_parts(const NonDecision& time) {
    if (time.sd > 0) return time.sd < 0.01F ? 4 : 2;
    return !is_uniform(time) ? 2 : time.width < 0.02F ? 8 : 3;
  }

  // `log_density` takes increasing times since `edge`, where responses begin. It is smoother on
  // their logarithm.
  template <class LogDensity>
  void read(const float* rt, int count, float* result, float edge, LogDensity log_density) const {
    const int early = int(std::upper_bound(rt, rt + count, edge) - rt);
    const int direct =
        count < 4 * Observations::kPadding ? count : round_up(early, Observations::kPadding);
    for (int i = 0; i < count; i += kLanes) {
      const Real t = load(rt + i) - edge;
      store(i < direct ? log_density(t) : log(t), result + i);
    }
    const auto exact = [&](float* x, int n) {
      for (int i = 0; i < n; i += kLanes) store(log_density(exp(load(x + i))), x + i);
    };
    const auto joins = [](float first, float last) { return last - first < 1.5F; };
    interpolate_sorted(exact, joins, tolerance_, result + direct, count - direct);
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
  float atom_;
  float tolerance_;  // of an interpolated log density; near the ripple of the pieces
};

// The mass between time zero and the last node, atoms aside.
inline double passage_mass(const TimeGrid& grid, const Passage& passage, const NonDecision& time,
                           int refinement) {
  const NodeValues times(grid.time, grid.size);
  const WindowWeight everything({}, -1, 2 * grid.shape.last);
  double mass = 0;
  for (int response = 0; response < 2; ++response) {
    mass +=
        ResponseDensity(grid, times, passage, response, time, refinement).spread_mass(everything);
  }
  return mass;
}

// Writes the log density of every observed trial and returns the mass inside the window. That mass
// is the integral of the very curve that the trials are read from, so that a solver's error cannot
// pass for extra probability.
inline double observe_passage(const TimeGrid& grid, const Passage& passage, const NonDecision& time,
                              const Observations& observed, int refinement, float* log_density) {
  constexpr float kFar = 1e9F;
  const bool cut = has_upper_cut(observed);
  const NodeValues times(grid.time, grid.size);
  const WindowWeight window(time, observed.lower, cut ? observed.upper : kFar);
  const WindowWeight too_fast(time, -kFar, observed.lower);
  double inside = 0;
  double below = 0;
  double tail = 0;
  Real highest = kLogZero;
  for (int response = 0; response < 2; ++response) {
    const ResponseDensity density(grid, times, passage, response, time, refinement);
    const int count = round_up(observed.count[response], Observations::kPadding);
    float* result = log_density + observed.begin[response];
    density.write(observed.rt.data() + observed.begin[response], count, result);
    for (int i = 0; i < count; i += kLanes) {
      const Real bounded = max(load(result + i), kLogZero);
      highest = max(bounded, highest);
      store(bounded, result + i);
    }
    inside += density.mass(window);
    if (!cut) {
      below += density.mass(too_fast);
      tail += density.tail();
    }
  }
  // The complement is exact however much lies past the grid, but cancels when little is left.
  if (!cut) inside = tail < 1e-3 * below ? inside + tail : std::max(1 - below, inside);
  // A mass that has underflowed must not make a vanishing density look high.
  if (inside < 1e-30)
    inside = std::max({inside, 1e-3 * std::exp(double(largest(highest))), 1e-300});
  return inside;
}

TIDERACE_LANES_END
