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

Points rescored(const Target& target, Points points, int threads) {
  parallel_for(points.size(), threads, [&](int i) {
    points.log_likelihood[i] = target.evaluate(points.score.col(i), points[i].key).log_likelihood;
  });
  return points;
}

// The ratio of two evidences is the posterior mean of the ratio of their likelihoods.
SolverError::SolverError(const Vector& change, double information)
    : mean(change.hasNaN() ? kInfinity : log_mean_exp(change)), sd(standard_deviation(change)) {
  if (!std::isfinite(mean)) return;
  noise = standard_deviation(normalised_weights(change)) * double(change.size()) /
          std::sqrt(information);
}

SolverError::SolverError(const Target& target, const Points& draws, int threads)
    : simulated(target.likelihood->noisy()) {
  const int finest = target.likelihood->finest();
  if (finest == 0 && !simulated) return;
  // At the finest level, the step up from the one before stands in for the error.
  const int direction = simulated || target.refinement < finest ? 1 : -1;
  const Target other = target.at(target.refinement + direction);
  const Points checked = draws.pick(spaced(draws.size(), simulated ? kNoisyDraws : kExactDraws));
  Vector change(checked.size());
  parallel_for(checked.size(), threads, [&](int i) {
    const Point point = checked[i];
    Random random(derive(point.key, i));
    const double own =
        simulated ? log_mean_likelihood(target, point.score, random) : point.log_likelihood;
    change[i] = direction * (other.evaluate(point.score, random.key()).log_likelihood - own);
  });
  *this = SolverError(change, checked.size());
  simulated = target.likelihood->noisy();
}

int SolverError::problems(double tolerance) const {
  if (simulated) return size() <= std::max(tolerance, kMostSimulationBias) ? 0 : kSimulationBias;
  return matters() && !(size() <= tolerance) ? kSolverError : 0;
}

ResolutionCheck::ResolutionCheck(const Target& target, const Points& draws, int threads)
    : step(target, draws, threads), left(step) {
  if (!target.rough()) return;
  const Target usual = target.at(0);
  left = {usual, rescored(usual, draws.pick(spaced(draws.size(), kExactDraws)), threads), threads};
}

}  // namespace tiderace
