// From a solver's passage densities to what DensityModel::density() returns. A solver
//   1. makes a TimeGrid from grid_shape(), with clusters of its own if it needs them;
//   2. fills a Passage at the nodes;
//   3. returns observe_passage().
#pragma once

#include <tiderace/model.h>
#include <tiderace/non_decision.h>

#include <algorithm>
#include <cmath>

#include "exact/passage/response.h"

TIDERACE_LANES_BEGIN

// Where DensityModel::density() wants its results.
struct Answers {
  float* log_density;
  double* mass;
};

// The shortest positive decision time that any trial can have had.
inline float shortest_decision(const NonDecision& time, const Observations& observed) {
  const float edge = shortest_non_decision(time) - 0.5F * observed.resolution;
  float shortest = observed.slowest;
  for (int response = 0; response < 2; ++response) {
    const auto begin = observed.rt.begin() + observed.begin[response];
    const auto end = begin + observed.count[response];
    const auto next = std::upper_bound(begin, end, edge);
    if (next != end) shortest = std::min(shortest, *next - edge);
  }
  return shortest;
}

// A grid that covers every decision time the data ask about. `onset` is the time before which
// hardly any decision ends: when the nearest bound is about five SDs away.
inline GridShape grid_shape(const NonDecision& time, const Observations& observed, float onset) {
  constexpr float kLeastSpan =
      0.01F;  // in seconds, for trials that all come before the non-decision time
  constexpr float kLatestFirst =
      0.125F;  // of the last node, so that a grid inside the leading edge has a span
  // Tuned. A trial before the onset draws the first node toward it, but only to this share, since
  // by then the density is some 50 nats down. Less would cost nodes.
  constexpr float kEarliestFirst = 0.25F;
  // The knee (see GridShape) is the geometric mean of the last node and the slowest trial, over
  // kKneeDivisor. That trial counts as at least kLeastSlowest of the node. Tuned: a later knee
  // saves nodes, and an earlier one resolves the tail.
  constexpr float kKneeDivisor = 40, kLeastSlowest = 0.01F;
  const float shortest = shortest_non_decision(time);
  const float slowest = std::max(observed.slowest - shortest, kLeastSpan);
  const float last = std::max(observed.horizon - shortest, slowest);
  const float latest = std::min(onset, kLatestFirst * last);
  const float first =
      std::clamp(shortest_decision(time, observed), kEarliestFirst * latest, latest);
  return {first, last, std::sqrt(last * std::max(slowest, kLeastSlowest * last)) / kKneeDivisor};
}

// The mass between time zero and the last node, atoms aside.
inline double passage_mass(const TimeGrid& grid, const Passage& passage, const NonDecision& time,
                           int refinement) {
  const NodeValues times(grid.time, grid.size);
  const WindowWeight everything({}, -1, 2 * grid.shape.last);
  double mass = 0;
  for (int response = 0; response < 2; ++response) {
    mass += ResponseDensity(grid, times, passage, response, time, 0, refinement)
                .spread_mass(everything);
  }
  return mass;
}

// Scales that mass to the room that the atoms leave: down if it is too high, and up if the strip
// has been `emptied`. Returns the mass that is lacking if it is too much to be made up for.
inline double conserve_mass(const TimeGrid& grid, const NonDecision& time, int refinement,
                            bool emptied, Passage& passage) {
  constexpr double kRounding = 1e-6;
  constexpr double kLeastFound = 0.7;  // of the room. Tuned
  const double room = passage.room();
  const double mass = passage_mass(grid, passage, time, refinement);
  if (!emptied && mass < room + kRounding) return 0;
  if (!(mass >= kLeastFound * room)) return room - mass;
  const auto change = float(std::log(room / mass));
  for (float* side : passage.log_density) {
    for (int i = 0; i < grid.size; i += kLanes) store(load(side + i) + change, side + i);
  }
  return 0;
}

// The probability of a response time above `from`, however late.
inline double mass_above(const ResponseDensity (&responses)[2], const NonDecision& time,
                         float from) {
  constexpr float kFar = 1e9F;  // seconds, which stand for no end
  // A solver's total errs by about 1e-4, and a tail's extrapolation by a few percent of itself.
  constexpr double kSmallTail = 1e-3;
  const WindowWeight later(time, from, kFar);
  const WindowWeight sooner(time, -kFar, from);
  double inside = 0;
  double below = 0;
  double tail = 0;
  for (const ResponseDensity& response : responses) {
    inside += response.mass(later);
    below += response.mass(sooner);
    tail += response.tail();
  }
  // The complement is exact however much lies past the grid, but cancels when little is left.
  return tail < kSmallTail * below ? inside + tail : std::max(1 - below, inside);
}

// A mass that has underflowed must not make a vanishing density inside it look high.
inline double with_floor(double mass, const Interval& interval, const Observations& observed,
                         const float* log_density) {
  constexpr double kSteepest = 1e3;      // a density over its interval's mass, per second
  constexpr double kLeastSound = 1e-30;  // a smaller sum of floats may have underflowed
  constexpr double kLeastMass = 1e-300;  // keeps a log finite
  if (mass >= kLeastSound) return mass;
  for (std::size_t i = 0; i < observed.rt.size(); ++i) {
    if (observed.rt[i] >= interval.from && observed.rt[i] <= interval.to)
      mass = std::max(mass, std::exp(double(log_density[i])) / kSteepest);
  }
  return std::max(mass, kLeastMass);
}

// Each mass is the integral of the very curve that the trials are read from, so that a solver's
// error cannot pass for extra probability.
inline void observe_passage(const TimeGrid& grid, const Passage& passage, const NonDecision& time,
                            const Observations& observed, int refinement, const Answers& answers) {
  const NodeValues times(grid.time, grid.size);
  const ResponseDensity responses[] = {
      {grid, times, passage, 0, time, observed.resolution, refinement},
      {grid, times, passage, 1, time, observed.resolution, refinement}};
  for (int r = 0; r < 2; ++r) {
    const int count = observed.padded_count(r);
    float* result = answers.log_density + observed.begin[r];
    responses[r].write(observed.rt.data() + observed.begin[r], count, result);
    for (int i = 0; i < count; i += kLanes) store(max(load(result + i), kLogZero), result + i);
  }
  double* next = answers.mass;
  for (const Interval& interval : observed.intervals) {
    double mass = 0;
    if (interval.response == Interval::kAnyResponse && observed.may_be_endless(interval)) {
      mass = mass_above(responses, time, interval.from);
    } else {
      const WindowWeight inside(time, interval.from, interval.to);
      for (int r = 0; r < 2; ++r) mass += interval.includes(r) ? responses[r].mass(inside) : 0;
    }
    *next++ = with_floor(mass, interval, observed, answers.log_density);
  }
}

// For when every response comes at time zero.
inline void observe_atoms(const GridShape& shape, Passage& passage, const NonDecision& time,
                          const Observations& observed, const Answers& answers) {
  for (float* side : passage.log_density) std::fill_n(side, kNodeBlock, Passage::kLowestLogDensity);
  observe_passage(TimeGrid(shape, kNodeBlock), passage, time, observed, 0, answers);
}

// The refinement of a solution, where -1 is rough. Errors add up over trials, so a large cell gets
// a finer one.
inline int level_for(const Observations& observed, const Effort& effort) {
  constexpr int kMany = 2000;  // at 1e-4 a trial, their errors could reach a fifth of a nat
  return (effort.rough ? -1 : effort.refinement) + int(observed.trials > kMany) +
         int(observed.trials > 10 * kMany);
}

TIDERACE_LANES_END
