// DSTP's own parameters in one design cell, shared by its simulator and its solver.
#pragma once

#include <tiderace/diffusion.h>

#include <cmath>

namespace tiderace {

struct DstpParameters {
  Diffusion response;
  float selection_bound;
  float selection_drift;
  float first_drift;     // target and flanker input together
  float first_drift_sd;  // each of the two inputs has its own draw
  float target_drift;    // after selecting the target
  float flanker_drift;   // after selecting a flanker

  DstpParameters(const double* parameters, const Cell& cell) : response(parameters) {
    const double* own = parameters + Diffusion::kParameters;
    selection_bound = own[0];
    first_drift = own[1] + cell.distractor * own[2];
    first_drift_sd = std::sqrt(2.0F) * response.drift_sd;
    selection_drift = own[3];
    target_drift = own[4];
    flanker_drift = cell.distractor * own[4];
  }

  static std::vector<std::string> names() {
    return Diffusion::names_with({"a_ss", "v_ta", "v_fl", "v_ss", "v_p2"});
  }
};

}  // namespace tiderace
