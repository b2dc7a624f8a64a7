#include <algorithm>
#include <cmath>
#include <limits>

#include "core/likelihood/trial_simulation.h"
#include "core/prior.h"
#include "core/random.h"

namespace tiderace {
namespace {

double draw_non_decision(const NonDecision& time, Random& random) {
  if (time.sd > 0) {
    const double tail = normal_below((time.mean - time.lower) / time.sd);
    const double draw = time.mean - time.sd * normal_quantile(tail * random.uniform());
    return std::max(draw, double(time.lower));
  }
  return time.width > 0 ? time.mean + time.width * (random.uniform() - 0.5) : time.mean;
}

}  // namespace

void simulate_trials(const Model& model, const std::vector<double>& inputs, const Cell& cell,
                     Simulation simulation, const std::vector<double>& window, double* rt,
                     int* response) {
  constexpr int kRounds = 40;
  constexpr int kLargestRound = 1 << 16;
  const int wanted = simulation.n;
  std::fill_n(rt, wanted, std::numeric_limits<double>::quiet_NaN());
  std::fill_n(response, wanted, kUnfinished);
  const NonDecision non_decision = model.non_decision(inputs.data(), cell);
  const bool closed = !window.empty() && std::isfinite(window[1]);
  const double lapse = closed ? inputs.back() : 0;
  if (closed) simulation.max_time = float(window[1] + 0.5 * non_decision.width) + simulation.step;
  Random random(simulation.key);
  std::vector<float> time;
  std::vector<int> choice;
  int kept = 0;
  double tried = 0;
  for (int round = 0; round < kRounds && kept < wanted; ++round) {
    if (round > 0) {
      const double needed = 1.2 * (wanted - kept) * tried / (kept + 1) + 16;
      simulation.n = int(std::min(needed, double(kLargestRound)));
    }
    simulation.key = random.key();
    time.resize(simulation.n);
    choice.resize(simulation.n);
    model.simulate(inputs.data(), cell, simulation, time.data(), choice.data());
    tried += simulation.n;
    for (int i = 0; i < simulation.n && kept < wanted; ++i) {
      double total = time[i] + draw_non_decision(non_decision, random);
      if (lapse > 0 && random.uniform() < lapse) {
        total = window[0] + (window[1] - window[0]) * random.uniform();
        choice[i] = random.below(cell.responses);
      }
      const bool finished = choice[i] != kUnfinished;
      if (finished && (window.empty() || (total > window[0] && total <= window[1]))) {
        rt[kept] = total;
        response[kept++] = choice[i];
      } else if (window.empty()) {
        ++kept;
      }
    }
  }
}

}  // namespace tiderace
