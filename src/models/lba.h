// The linear ballistic accumulator (Brown & Heathcote, 2008), with rates truncated at zero: one
// accumulator per response, and the first to reach its threshold b gives the response.
#pragma once

#include <memory>

#include "models/race_model.h"

TIDERACE_LANES_BEGIN

inline std::shared_ptr<const Model> lba_model() {
  return std::make_shared<RaceModel>(/*dont_know=*/false);
}

TIDERACE_LANES_END
