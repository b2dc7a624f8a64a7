// Simulates a race between ballistic accumulators. It needs no time step.
#pragma once

#include <tiderace/lane_random.h>
#include <tiderace/model.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "exact/race/accumulator.h"

TIDERACE_LANES_BEGIN

// A normal of unit SD truncated below at zero, by rejection: from the normal itself for a positive
// mean, else from an exponential (Robert, 1995). At least half of all proposals are accepted. Each
// round has its own key, so a trial's draw does not depend on the trials in the other lanes.
inline Real positive_rate(float mean, std::uint64_t key, Bits trials) {
  constexpr int kRounds = 40;
  const float decay = mean > 0 ? 0.0F : 0.5F * (std::sqrt(mean * mean + 4) - mean);
  Real rate = 0.0F;
  for (int round = 0; round < kRounds && any(rate <= 0.0F); ++round) {
    Random random(subkey(key, round), trials);
    Real proposal;
    if (mean > 0) {
      proposal = mean + random.normal();
    } else {
      const Real size = random.exponential();
      const Real excess = (size - 1.0F) / decay;
      proposal = select(0.5F * excess * excess < random.exponential(), size / decay, 0.0F);
    }
    rate = select(rate > 0.0F, rate, proposal);
  }
  return max(rate, 1e-20F);
}

// The response is accumulators.size(), "don't know", when a loser has passed its d.
inline void simulate_race(const std::vector<Accumulator>& accumulators,
                          const Simulation& simulation, float* time, int* response) {
  const int size = int(accumulators.size());
  for (int first = 0; first < simulation.n; first += kLanes) {
    const Bits trials = trial_numbers(first);
    Random starts(simulation.key, trials);
    Real finish = INFINITY;
    Real winner = 0.0F;
    Real winner_at_d = INFINITY;
    Real loser_at_d = INFINITY;
    for (int j = 0; j < size; ++j) {
      const Accumulator& accumulator = accumulators[j];
      const Real start = float(accumulator.start_range()) * starts.uniform();
      const Real pace =
          1.0F / positive_rate(accumulator.mean_rate(), subkey(~simulation.key, j), trials);
      const Real at_b = (float(accumulator.b()) - start) * pace;
      const Real at_d = (float(accumulator.d()) - start) * pace;
      const Mask leads = at_b < finish;
      loser_at_d = min(loser_at_d, select(leads, winner_at_d, at_d));
      winner_at_d = select(leads, at_d, winner_at_d);
      winner = select(leads, float(j), winner);
      finish = min(finish, at_b);
    }
    winner = select(loser_at_d < finish, float(size), winner);
    winner = select(finish > simulation.max_time, float(kUnfinished), winner);
    finish = min(finish, simulation.max_time);
    for (int lane = 0; lane < std::min(kLanes, simulation.n - first); ++lane) {
      time[first + lane] = finish[lane];
      response[first + lane] = int(winner[lane]);
    }
  }
}

TIDERACE_LANES_END
