// Summaries of Monte Carlo output.
#pragma once

#include <vector>

#include "core/random.h"
#include "core/record.h"

namespace tiderace {

double log_add(double a, double b);
double log_mean_exp(const Vector& x);
double median(Vector x);
double standard_deviation(const Vector& x);

// Weights that sum to 1, from their logs.
Vector normalised_weights(const Vector& log_weight);
inline double effective_size(const Vector& weight) { return 1 / weight.squaredNorm(); }

// Systematic resampling of n indices, from weights that sum to 1.
std::vector<int> resample(const Vector& weight, int n, Random& random);
// At most n indices, evenly spaced below `size`.
std::vector<int> spaced(int size, int n);
// The same for draws of interleaved chains, which stay interleaved.
std::vector<int> thinned(int size, int chains, int n);

// Rank-normalised split R-hat and bulk effective sample size (Vehtari et al., 2021), as the
// posterior package defines them. They are here because samplers consult them on worker threads.
struct Mixing {
  Vector rhat;
  Vector ess;

  Mixing() = default;
  // One quantity a row. Column i is a draw of chain i % chains.
  Mixing(const Matrix& draws, int chains);

  bool good(double most_rhat, double least_ess) const {
    return (rhat.array() < most_rhat).all() && (ess.array() >= least_ess).all();
  }
};

// The mean of importance weights, on the log scale.
struct ImportanceEstimate {
  double log_mean = 0;
  double se = 0;
  double ess = 0;
  double pareto_k = 0;      // shape of the weights' tail; above the limit, `se` cannot be trusted
  double pareto_limit = 0;  // lower for fewer draws, as in the loo package
  // The nats that this tail holds beyond the largest weight drawn. A sampler that stops once its
  // weights look good has seldom drawn from there, so all its runs fall short alike.
  double unseen = 0;

  ImportanceEstimate() = default;
  explicit ImportanceEstimate(const Vector& log_weight);

  bool light_tailed() const { return pareto_k < pareto_limit; }
};

}  // namespace tiderace
