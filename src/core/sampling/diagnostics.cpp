#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/sampling/diagnostics.h"
#include "core/sampling/target.h"

namespace tiderace {
namespace {

constexpr double kMostParetoShape = 0.7;

// Eigen's own exp() clamps its argument, so it would give a weight to minus infinity.
Vector exponential(const Vector& x, double shift) {
  return x.unaryExpr([shift](double value) { return std::exp(value - shift); });
}

// Ties share their mean rank.
Matrix rank_scores(const Matrix& x) {
  const int n = int(x.size());
  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return x(a) < x(b); });
  Matrix scores(x.rows(), x.cols());
  for (int first = 0, last = 0; first < n; first = last) {
    for (last = first + 1; last < n && x(order[last]) == x(order[first]);) ++last;
    const double score = normal_quantile((0.5 * (first + last + 1) - 0.375) / (n + 0.25));
    for (int i = first; i < last; ++i) scores(order[i]) = score;
  }
  return scores;
}

// For chains in columns.
struct Variances {
  Matrix centred;
  double within, total;

  explicit Variances(const Matrix& chains) : centred(chains.rowwise() - chains.colwise().mean()) {
    const double n = double(chains.rows());
    const double between = std::pow(standard_deviation(chains.colwise().mean().transpose()), 2);
    within = centred.squaredNorm() / ((n - 1) * double(chains.cols()));
    total = within * (n - 1) / n + between;
  }

  double rhat() const { return std::sqrt(total / within); }

  double correlation(Eigen::Index lag) const {
    const Eigen::Index overlap = centred.rows() - lag;
    const double products =
        centred.topRows(overlap).cwiseProduct(centred.bottomRows(overlap)).sum();
    return lag == 0 ? 1 : 1 - (within - products / double(centred.size())) / total;
  }

  // Geyer's initial monotone sequence.
  double ess() const {
    double time = -1;
    double ceiling = kInfinity;
    for (Eigen::Index lag = 0;; lag += 2) {
      const double even = correlation(lag);
      const double pair = even + correlation(lag + 1);
      if (!(pair > 0) || lag + 5 >= centred.rows()) {
        time += std::max(even, 0.0);
        break;
      }
      ceiling = std::min(ceiling, pair);
      time += 2 * ceiling;
    }
    const double size = double(centred.size());
    return size / std::max(time, 1 / std::log10(size));
  }
};

// The shape of a generalised Pareto fit to sorted exceedances (Zhang and Stephens, 2009), shrunk
// toward 0.5 as in the loo package.
double pareto_shape(const Vector& x) {
  const int n = int(x.size());
  const int points = 30 + int(std::sqrt(n));
  const double quartile = x[int(std::lround(n / 4.0)) - 1];
  if (!(quartile > 0)) return x[n - 1] > 1e-6 ? kInfinity : 0;  // degenerate, or all equal
  const auto shape_at = [&](double theta) { return (-theta * x.array()).log1p().mean(); };
  Vector theta(points), profile(points);
  for (int j = 0; j < points; ++j) {
    theta[j] = 1 / x[n - 1] + (1 - std::sqrt(points / (j + 0.5))) / (3 * quartile);
    const double shape = shape_at(theta[j]);
    profile[j] = n * (std::log(-theta[j] / shape) - shape - 1);
  }
  return (n * shape_at(theta.dot(normalised_weights(profile))) + 5) / (n + 10);
}

}  // namespace

double median(Vector x) {
  std::sort(x.data(), x.data() + x.size());
  return 0.5 * (x[(x.size() - 1) / 2] + x[x.size() / 2]);
}

double log_add(double a, double b) {
  const double top = std::max(a, b);
  return std::isinf(top) ? top : top + std::log1p(std::exp(-std::abs(a - b)));
}

double log_mean_exp(const Vector& x) {
  const double top = x.maxCoeff();
  return std::isinf(top) ? top : top + std::log(exponential(x, top).mean());
}

double standard_deviation(const Vector& x) {
  return std::sqrt((x.array() - x.mean()).square().sum() / double(x.size() - 1));
}

Vector normalised_weights(const Vector& log_weight) {
  const double top = log_weight.maxCoeff();
  const Vector weight =
      std::isinf(top) ? Vector::Ones(log_weight.size()) : exponential(log_weight, top);
  return weight / weight.sum();
}

std::vector<int> resample(const Vector& weight, int n, Random& random) {
  std::vector<int> picked(n);
  const double start = random.uniform();
  double reached = weight[0];
  for (int i = 0, at = 0; i < n; ++i) {
    while (reached < (i + start) / n && at + 1 < weight.size()) reached += weight[++at];
    picked[i] = at;
  }
  return picked;
}

std::vector<int> spaced(int size, int n) {
  std::vector<int> picked(std::min(size, n));
  for (std::size_t i = 0; i < picked.size(); ++i) picked[i] = int(i * size / picked.size());
  return picked;
}

std::vector<int> thinned(int size, int chains, int n) {
  std::vector<int> picked;
  for (const int draw : spaced(size / chains, n / chains)) {
    for (int chain = 0; chain < chains; ++chain) picked.push_back(draw * chains + chain);
  }
  return picked;
}

Mixing::Mixing(const Matrix& draws, int chains) : rhat(draws.rows()), ess(draws.rows()) {
  const Eigen::Index length = draws.cols() / chains;
  Matrix split(length / 2, 2 * chains);
  for (Eigen::Index row = 0; row < draws.rows(); ++row) {
    const Vector flat = draws.row(row);
    const Matrix by_chain = Matrix::Map(flat.data(), chains, length).transpose();
    split << by_chain.topRows(length / 2), by_chain.bottomRows(length / 2);
    const Variances bulk(rank_scores(split));
    const Variances tails(rank_scores((split.array() - median(flat)).abs()));
    rhat[row] = std::max(bulk.rhat(), tails.rhat());
    ess[row] = bulk.ess();
  }
}

ImportanceEstimate::ImportanceEstimate(const Vector& log_weight)
    : log_mean(log_mean_exp(log_weight)) {
  const Vector weight = normalised_weights(log_weight);
  const double n = double(weight.size());
  ess = effective_size(weight);
  se = std::isfinite(log_mean) ? standard_deviation(weight) * std::sqrt(n) : kInfinity;
  pareto_limit = std::min(1 - 1 / std::log10(n), kMostParetoShape);
  std::vector<double> sorted(weight.data(), weight.data() + weight.size());
  std::sort(sorted.begin(), sorted.end());
  const int tail = int(std::ceil(std::min(0.2 * n, 3 * std::sqrt(n))));
  const Eigen::Map<const Vector> heaviest(&sorted[sorted.size() - tail - 1], tail + 1);
  pareto_k = pareto_shape(heaviest.tail(tail).array() - heaviest[0]);
  // One draw in n exceeds the largest, on average by k / (1 - k) times its size.
  const double shape = pareto_k > 0 ? std::min(pareto_k, kMostParetoShape) : 0;
  unseen = std::log1p(heaviest[tail] * shape / (1 - shape));
  // From k = 1/2 the weights have no variance, and most estimates fall short alike: by about twice
  // their `se`, on the hardest posterior that scripts/check-evidence.R tries.
  const double highest_k = pareto_k + 2 * (1 + pareto_k) / std::sqrt(tail);
  if (highest_k >= 0.5) unseen = std::max(unseen, 2 * se);
}

}  // namespace tiderace
