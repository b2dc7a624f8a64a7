#include "core/hierarchy/regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/sampling/algebra.h"
#include "core/sampling/cloud.h"

namespace tiderace {
namespace {

// On a link, a prior's tail may be far heavier than its bulk suggests, and a proposal that pulled
// harder than the prior would stick there.
constexpr double kLinkWidening = 1.5;

}  // namespace

double Regression::log_prior(const Vector& m) const {
  std::vector<bool> absent(size());
  for (const Indices& group : switches) {
    for (const int j : group) absent[j] = !is_on(group, m);
  }
  double total = -M_LN2 * double(switches.size());
  for (int j = 0; j < size(); ++j) {
    if (!absent[j]) total += priors[j].log_density(links[j].value(m[j])) + links[j].log_slope(m[j]);
  }
  return total;
}

Quadratic Regression::given_scores(const Matrix& precision, const Matrix& scores) const {
  const Matrix weighted = directions.transpose() * precision;
  return {(weighted * directions).cwiseProduct(covariates * covariates.transpose()),
          (weighted * scores).cwiseProduct(covariates).rowwise().sum()};
}

Quadratic Regression::given_frames(const Matrix& precision,
                                   const std::vector<Frame>& frames) const {
  const Matrix weighted = precision * directions;
  Quadratic result{Matrix::Zero(size(), size()), Vector::Zero(size())};
  for (int i = 0; i < int(frames.size()); ++i) {
    const Surrogate& surrogate = frames[i].surrogate();
    const auto x = covariates.col(i).asDiagonal();
    const Matrix followed = frames[i].solve(weighted * x);  // how far the frame's centre follows m
    result.curvature += x * (directions.transpose() * (surrogate.curvature * followed));
    result.pull += followed.transpose() * surrogate.slope;
  }
  return result;
}

RegressionMoves::RegressionMoves(const Regression& regression)
    : regression_(regression), centre_(regression.size()), spread_(regression.size()) {
  for (int j = 0; j < regression.size(); ++j) {
    const RangeLink& link = regression.links[j];
    const double low = link.link(regression.priors[j].value(-1));
    const double high = link.link(regression.priors[j].value(1));
    centre_[j] = 0.5 * (low + high);
    spread_[j] = 0.5 * (high - low) * (link.identity() ? 1 : kLinkWidening);
  }
}

Quadratic RegressionMoves::posterior(const Quadratic& likelihood, const Indices& chosen) const {
  const int n = int(chosen.size());
  Quadratic result{Matrix(n, n), Vector(n)};
  for (int a = 0; a < n; ++a) {
    const int j = chosen[a];
    for (int b = 0; b < n; ++b) result.curvature(a, b) = likelihood.curvature(j, chosen[b]);
    result.curvature(a, a) += std::pow(spread_[j], -2);
    result.pull[a] = likelihood.pull[j] + centre_[j] * std::pow(spread_[j], -2);
  }
  return result;
}

Vector RegressionMoves::mode(const Quadratic& likelihood) const {
  Indices all(regression_.size());
  std::iota(all.begin(), all.end(), 0);
  const Quadratic normal = posterior(likelihood, all);
  Vector m = solve_by_root(lower_root(normal.curvature), normal.pull);
  for (const int j : all) {
    const auto end = [&](double score) {
      return regression_.links[j].link(regression_.priors[j].value(score));
    };
    m[j] = std::clamp(m[j], end(-4), end(4));
  }
  return m;
}

// The toggled group comes last, so its whitened part is that of its marginal, and the other
// coefficients follow their regression on it when their own whitened part is kept.
double RegressionMoves::propose(Vector& m, const Quadratic& likelihood, double reach, int toggled,
                                Random& random) const {
  std::vector<bool> left_out(regression_.size());
  for (int s = 0; s < int(regression_.switches.size()); ++s) {
    const Indices& group = regression_.switches[s];
    for (const int j : group) left_out[j] = s == toggled || !is_on(group, m);
  }
  Indices chosen;
  for (int j = 0; j < regression_.size(); ++j) {
    if (!left_out[j]) chosen.push_back(j);
  }
  const Indices last = toggled < 0 ? Indices() : regression_.switches[toggled];
  chosen.insert(chosen.end(), last.begin(), last.end());
  if (chosen.empty()) return 0;

  const Quadratic normal = posterior(likelihood, chosen);
  const Matrix root = lower_root(normal.curvature);
  const Vector centre = root.triangularView<Eigen::Lower>().solve(normal.pull);
  Vector x(chosen.size());
  for (Eigen::Index a = 0; a < x.size(); ++a) x[a] = m[chosen[a]];
  Vector whitened = root.transpose() * x - centre;

  const auto k = Eigen::Index(last.size());
  const auto log_marginal = [&] {
    return log_standard_normal(whitened.tail(k)) + root.diagonal().tail(k).array().log().sum();
  };
  const bool turned_off = k > 0 && is_on(last, m);
  double correction = 0;
  if (turned_off) {
    correction = log_marginal();
    whitened.tail(k) = -centre.tail(k);  // which solves to exact zeros
  } else if (k > 0) {
    whitened.tail(k) = standard_normal(k, random);
    correction = -log_marginal();
  } else {
    correction = log_standard_normal(whitened);
    whitened = std::sqrt(1 - reach * reach) * whitened + reach * standard_normal(x.size(), random);
    correction -= log_standard_normal(whitened);
  }
  x = root.transpose().triangularView<Eigen::Upper>().solve(whitened + centre);
  for (Eigen::Index a = 0; a < x.size(); ++a) m[chosen[a]] = x[a];
  return correction;
}

}  // namespace tiderace
