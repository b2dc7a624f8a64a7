// Whole trials from a model: its decisions, plus non-decision time, as a Recording describes them.
#pragma once

#include <tiderace/model.h>

#include <functional>
#include <vector>

#include "core/likelihood/recording.h"

namespace tiderace {

// Fills simulation.n response times and responses, where trial i follows recording(i). `inputs` are
// the model's and then those of Attention; without `lapses` nobody guesses. A trial has time NaN
// and response kUnfinished if it has no RT, or if many attempts all fall outside its window.
void simulate_trials(const Model& model, const std::vector<double>& inputs, const Cell& cell,
                     Simulation simulation, const std::function<const Recording&(int)>& recording,
                     bool lapses, double* rt, int* response);

}  // namespace tiderace
