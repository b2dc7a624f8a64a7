#include "core/sampling/solver_error.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/sampling/diagnostics.h"
#include "core/sampling/problems.h"

namespace tiderace {
namespace {

constexpr int kExactDraws = 48;
constexpr int kNoisyDraws = 96;
// A few tenths of a nat are usual for a simulated likelihood, and the error bar holds them. Beyond
// this the posterior has moved, so its draws no longer tell how large the bias is.
constexpr double kMostSimulationBias = 1;

}  // namespace

SolverError::SolverError(const Target& target, const Points& draws, int threads)
    : simulated(target.likelihood->noisy()) {
  const int finest = target.likelihood->finest();
  if (finest == 0 && !simulated) return;
  // At the finest level, the step up from the one before stands in for the error.
  Target other = target;
  const int direction = simulated || target.refinement < finest ? 1 : -1;
  other.refinement += direction;
  const Points checked = draws.pick(spaced(draws.size(), simulated ? kNoisyDraws : kExactDraws));
  Vector change(checked.size());
  parallel_for(checked.size(), threads, [&](int i) {
    const Point point = checked[i];
    change[i] =
        direction * (other.evaluate(point.score, point.key).log_likelihood - point.log_likelihood);
  });
  // The ratio of two evidences is the posterior mean of the ratio of their likelihoods. Noise that
  // stayed with its draw cancels from that mean, as it does from the evidence.
  mean = change.hasNaN() ? kInfinity : log_mean_exp(change);
  noise = std::isfinite(mean)
              ? standard_deviation(normalised_weights(change)) * std::sqrt(checked.size())
              : 0;
  sd = standard_deviation(change);
}

int SolverError::problems(double tolerance) const {
  if (simulated) return size() <= std::max(tolerance, kMostSimulationBias) ? 0 : kSimulationBias;
  return matters() && !(size() <= tolerance) ? kSolverError : 0;
}

}  // namespace tiderace
