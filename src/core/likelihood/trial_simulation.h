// Whole trials from a model: its decisions, plus non-decision time, a window and lapses.
#pragma once

#include <tiderace/model.h>

#include <vector>

namespace tiderace {

// Fills simulation.n response times and responses; an unfinished trial has time NaN. `inputs`
// ends with the lapse rate. `window` is empty, or the two ends that every trial must fall between;
// a trial for which many attempts all fall outside is left unfinished.
void simulate_trials(const Model& model, const std::vector<double>& inputs, const Cell& cell,
                     Simulation simulation, const std::vector<double>& window, double* rt,
                     int* response);

}  // namespace tiderace
