#include "core/hierarchy/hops.h"

#include <algorithm>
#include <cmath>

namespace tiderace {
namespace {

// In SDs of the main mode. A score that differs by less than the second stays put, since its
// population may be too narrow for the noise of one draw.
constexpr double kFar = 5, kMoved = 2;
// Of each score's draws. A long tail would otherwise crowd out a mode.
constexpr int kFarthest = 3;

struct Core {
  double centre;
  double sd;
};

// From the shortest interval that holds half of the values, which a minor mode does not widen.
Core main_mode(Vector x) {
  constexpr double kSdsInHalf = 1.349;
  std::sort(x.data(), x.data() + x.size());
  const Eigen::Index starts = (x.size() + 1) / 2;
  Eigen::Index first = 0;
  const double width = (x.tail(starts) - x.head(starts)).minCoeff(&first);
  return {x[first] + width / 2, width / kSdsInHalf};
}

}  // namespace

Matrix find_hops(const Matrix& draws) {
  Matrix steps = draws;
  Eigen::ArrayXd sd(draws.rows());
  for (Eigen::Index j = 0; j < draws.rows(); ++j) {
    const Core core = main_mode(draws.row(j));
    steps.row(j).array() -= core.centre;
    sd[j] = core.sd;
  }
  Matrix hops(draws.rows(), kFarthest * draws.rows());
  Eigen::Index count = 0;
  for (Eigen::Index j = 0; j < draws.rows(); ++j) {
    Eigen::ArrayXd distance = steps.row(j).cwiseAbs();
    Eigen::Index k = 0;
    for (int n = 0; n < kFarthest && distance.maxCoeff(&k) > kFar * sd[j]; ++n) {
      const Eigen::ArrayXd step = steps.col(k);
      hops.col(count++) = (step.abs() > kMoved * sd).select(step, 0);
      distance = (distance < std::abs(step[j])).select(distance, 0);
    }
  }
  return hops.leftCols(count);
}

}  // namespace tiderace
