// What the LBA and the MTR share: the LBA is the MTR with every d at its b.
#pragma once

#include <tiderace/model.h>

#include <cstddef>
#include <string>
#include <vector>

#include "exact/race/intervals.h"
#include "exact/race/trials.h"
#include "models/race_simulator.h"

TIDERACE_LANES_BEGIN

class RaceModel final : public Model {
 public:
  explicit RaceModel(bool dont_know) : dont_know_(dont_know) {}

  std::vector<std::string> parameter_names(int responses) const override {
    static const char* const kOwn[] = {"A", "B", "v", "sv", "qD"};
    std::vector<std::string> names;
    for (int j = 1; j <= size(responses); ++j) {
      for (std::size_t k = 0; k < stride(); ++k) {
        names.push_back(std::string(kOwn[k]) + "[" + std::to_string(j) + "]");
      }
    }
    names.emplace_back("ter");
    return names;
  }

  NonDecision non_decision(const double* parameters, const Cell& cell) const override {
    return {float(parameters[size(cell.responses) * stride()])};
  }

  UniformDelay uniform_delay(const double* /*parameters*/, const Cell& cell) const override {
    return {int(size(cell.responses) * stride())};
  }

  void simulate(const double* parameters, const Cell& cell, const Simulation& simulation,
                float* time, int* response) const override {
    simulate_race(accumulators(parameters, cell), simulation, time, response);
  }

  // Any refinement turns interpolation off.
  void density(const double* parameters, const Cell& cell, const Observations& observed,
               const Effort& effort, float* log_density, double* mass) const override {
    const std::vector<Accumulator> runners = accumulators(parameters, cell);
    const RaceDensity race(runners, non_decision(parameters, cell).mean, dont_know_);
    for (int r = 0; r < cell.responses; ++r) {
      const float* rt = observed.rt.data() + observed.begin[r];
      float* out = log_density + observed.begin[r];
      if (observed.resolution > 0) {
        rounded_log_density(race, r, rt, observed.count[r], observed.resolution, effort.refinement,
                            out);
      } else {
        race.log_density(r, rt, observed.padded_count(r), effort.refinement == 0, out);
      }
    }
    for (const Interval& interval : observed.intervals) *mass++ = interval_mass(race, interval);
  }

  bool trial_density(const TrialParameters& parameters, const Cell& cell,
                     const Observations& observed, float* log_density) const override {
    return RaceTrials::log_density(parameters, size(cell.responses), dont_know_, observed,
                                   log_density);
  }

  bool trial_mass(const TrialParameters& parameters, const Cell& cell, const Interval& interval,
                  int count, float* mass) const override {
    return RaceTrials::mass(parameters, size(cell.responses), dont_know_, interval, count, mass);
  }

 private:
  int size(int responses) const { return dont_know_ ? responses - 1 : responses; }
  std::size_t stride() const { return Accumulator::inputs(dont_know_); }

  std::vector<Accumulator> accumulators(const double* parameters, const Cell& cell) const {
    std::vector<Accumulator> all;
    all.reserve(cell.responses);
    for (int j = 0; j < size(cell.responses); ++j) {
      const Accumulator accumulator(parameters + j * stride(), dont_know_);
      all.push_back(accumulator);
    }
    return all;
  }

  bool dont_know_;
};

TIDERACE_LANES_END
