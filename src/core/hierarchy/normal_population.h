// A multivariate normal population around a regression. Its coordinates are the regression's
// coefficients, then those of each block of the covariance.
#pragma once

#include <memory>
#include <vector>

#include "core/hierarchy/covariance.h"
#include "core/hierarchy/regression.h"

namespace tiderace {

// A subject's scores are the vectors of `map`. Every score is in one of `blocks`.
std::shared_ptr<const Population> normal_population(LinkedBasis map, Regression regression,
                                                    std::vector<CovarianceBlock> blocks);

}  // namespace tiderace
