// The simulated trials of one cell.
#pragma once

#include <tiderace/lanes.h>
#include <tiderace/model.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "pda/non_decision_slices.h"

TIDERACE_LANES_BEGIN

struct Sample {
  int n;
  float horizon;            // times past it count as unfinished
  std::vector<float> time;  // both are padded with unfinished trials
  std::vector<int> response;

  Sample(const Model& model, const double* parameters, const Cell& cell,
         const Simulation& simulation)
      : n(simulation.n),
        horizon(simulation.max_time),
        time(n + kLanes),
        response(n + kLanes, kUnfinished) {
    model.simulate(parameters, cell, simulation, time.data(), response.data());
  }

  TIDERACE_INLINE Real responses_from(int first) const {
    Bits codes;
    std::memcpy(&codes.v, &response[first], sizeof codes.v);
    return to_real(codes);
  }

  TIDERACE_INLINE Mask finished(int first) const {
    return (responses_from(first) >= 0.0F) & (load(&time[first]) <= horizon);
  }

  // The share of the trials that give this response by `rt`, with no smoothing.
  double responded_by(int wanted, double rt, const NonDecisionSlices& delay) const {
    double total = 0;
    for (int i = 0; i < n; ++i) {
      if (response[i] == wanted) total += delay.below(rt - time[i]);
    }
    return total / n;
  }

  // Counts finished trials by response and, within it, by the whole part of `position(time)`.
  // The first and last bins also take what lies beyond them.
  template <class Position>
  std::vector<int> tally(int responses, int bins, Position position) const {
    constexpr int kBlock = 256;
    const int spare = responses * bins;
    std::vector<int> count(spare + kLanes);
    int index[kBlock];
    for (int block = 0; block < n; block += kBlock) {
      const int size = std::min(kBlock, n - block);
      for (int i = 0; i < size; i += kLanes) {
        const Real bin = clamp(position(load(&time[block + i])), 0.0F, bins - 1);
        const Real place = fma(responses_from(block + i), bins, to_real(to_int(bin)));
        store(to_int(select(finished(block + i), place, lane_index() + spare)), index + i);
      }
      for (int i = 0; i < size; ++i) ++count[index[i]];
    }
    count.resize(spare);
    return count;
  }
};

TIDERACE_LANES_END
