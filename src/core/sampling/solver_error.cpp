#include "core/sampling/solver_error.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/sampling/diagnostics.h"
#include "core/sampling/problems.h"

namespace tiderace {
namespace {

constexpr int kExactDraws = 48;
constexpr int kNoisyDraws = 64;
constexpr int kRepeats = 8;  // of a noisy likelihood at each draw
// A few tenths of a nat are usual for a simulated likelihood, and the error bar holds them. Beyond
// this the posterior has moved, so its draws no longer tell how large the bias is.
constexpr double kMostSimulationBias = 1;

// The evidence is that of a noisy likelihood's mean. The value that stayed with a draw cannot show
// it, since chains avoid the simulations that went badly.
double log_mean_likelihood(const Target& target, const Vector& score, Random& random) {
  Vector values(kRepeats);
  for (int i = 0; i < kRepeats; ++i)
    values[i] = target.evaluate(score, random.key()).log_likelihood;
  return log_mean_exp(values);
}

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
    Random random(derive(point.key, i));
    const double own =
        simulated ? log_mean_likelihood(target, point.score, random) : point.log_likelihood;
    change[i] = direction * (other.evaluate(point.score, random.key()).log_likelihood - own);
  });
  // The ratio of two evidences is the posterior mean of the ratio of their likelihoods.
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
