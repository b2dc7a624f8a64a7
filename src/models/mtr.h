// The multiple threshold race: an LBA whose accumulators also have a lower threshold,
// d = plogis(qD) b. The response is "don't know" when any loser is above its d as the race ends.
#pragma once

#include <memory>

#include "models/race_model.h"

TIDERACE_LANES_BEGIN

inline std::shared_ptr<const Model> mtr_model() {
  return std::make_shared<RaceModel>(/*dont_know=*/true);
}

TIDERACE_LANES_END
