#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "core/hierarchy/population.h"
#include "core/sampling/mixture.h"

namespace tiderace {
namespace {

double normal_density(double x) { return std::exp(-0.5 * x * x) / std::sqrt(2 * M_PI); }
double weighted_density(double x) { return std::isinf(x) ? 0 : x * normal_density(x); }

// The symmetric M that best gives y[i] = z[i]' M z[i]. Conjugate gradients need d^2 work per draw
// and step, where the normal equations would need d^4.
Matrix fit_quadratic_form(const Matrix& z, Vector residual) {
  const auto gradient_of = [&](const Vector& r) -> Matrix {
    return z * r.asDiagonal() * z.transpose();
  };
  Matrix form = Matrix::Zero(z.rows(), z.rows());
  Matrix direction = gradient_of(residual);
  double size = direction.squaredNorm();
  for (int i = 0; i < 25 && size > 1e-12; ++i) {
    const Vector change = (direction * z).cwiseProduct(z).colwise().sum();
    const double step = size / change.squaredNorm();
    form += step * direction;
    residual -= step * change;
    const Matrix gradient = gradient_of(residual);
    direction = gradient + (gradient.squaredNorm() / size) * direction;
    size = gradient.squaredNorm();
  }
  return form;
}

}  // namespace

double Hyperprior::log_density(int parameter, double score, double log_scale) const {
  // Past these, a double can no longer tell the subjects apart, or the truncation points.
  if (!(std::abs(score) < 37 && std::abs(log_scale) < 25)) return -kInfinity;
  return -0.5 * (score * score + std::log(2 * M_PI)) +
         scales[parameter].log_density(std::exp(log_scale)) + log_scale;
}

double Hyperprior::log_density(const Vector& coordinates) const {
  double total = 0;
  for (int j = 0; j < dimension(); ++j)
    total += log_density(j, coordinates[j], coordinates[dimension() + j]);
  return total;
}

Margin::Margin(const Prior& prior, double score, double log_scale)
    : location(prior.value(score)),
      scale(std::exp(log_scale)),
      lower((prior.lower() - location) / scale),
      upper((prior.upper() - location) / scale),
      mass(0.5 * (std::erf(upper * M_SQRT1_2) - std::erf(lower * M_SQRT1_2))) {}

double Margin::log_density(double squares, int n) const {
  return -0.5 * squares / (scale * scale) - n * std::log(scale * mass * std::sqrt(2 * M_PI));
}

double Margin::quantile(double normal_score) const {
  return location +
         scale * normal_quantile(normal_below(lower) + mass * normal_below(normal_score));
}

double Margin::mean() const {
  return location + scale * (normal_density(lower) - normal_density(upper)) / mass;
}

double Margin::sd() const {
  const double shift = (mean() - location) / scale;
  const double variance =
      1 + (weighted_density(lower) - weighted_density(upper)) / mass - shift * shift;
  return scale * std::sqrt(std::max(variance, 0.0));
}

Population::Population(const Hyperprior& hyperprior, const Vector& coordinates)
    : priors_(&hyperprior.locations),
      centre_(hyperprior.dimension()),
      precision_(hyperprior.dimension()) {
  const int d = hyperprior.dimension();
  for (int j = 0; j < d; ++j) {
    const Prior& prior = hyperprior.locations[j];
    margins_.emplace_back(prior, coordinates[j], coordinates[d + j]);
    const double low = prior.score(margins_[j].quantile(-1));
    const double high = prior.score(margins_[j].quantile(1));
    centre_[j] = 0.5 * (low + high);
    precision_[j] = std::pow(std::max(0.5 * (high - low), 1e-12), -2);
  }
}

double Population::log_density(const Vector& score) const {
  double total = log_standard_normal(score);
  for (Eigen::Index j = 0; j < score.size(); ++j) {
    const Prior& prior = (*priors_)[j];
    const double value = prior.value(score[j]);
    total += margins_[j].log_density(std::pow(value - margins_[j].location, 2), 1) -
             prior.log_density(value);
  }
  return total;
}

Surrogate::Surrogate(const Points& draws) {
  const Eigen::Index d = draws.score.rows();
  const Vector mean = draws.score.rowwise().mean();
  const Matrix whitening = lower_root(covariance(draws.score))
                               .triangularView<Eigen::Lower>()
                               .solve(Matrix::Identity(d, d));
  Matrix z = Matrix::Ones(d + 1, draws.size());
  z.topRows(d) = whitening * (draws.score.colwise() - mean);
  const Matrix form =
      fit_quadratic_form(z, draws.log_likelihood.array() - draws.log_likelihood.mean());
  const Eigen::SelfAdjointEigenSolver<Matrix> axes(-2 * form.topLeftCorner(d, d));
  const Matrix directions = whitening.transpose() * axes.eigenvectors();
  curvature = directions * axes.eigenvalues().cwiseMax(0).asDiagonal() * directions.transpose();
  slope = whitening.transpose() * (2 * form.col(d).head(d)) + curvature * mean;
}

Frame::Frame(const Surrogate& surrogate, const Population& population) {
  Matrix precision = surrogate.curvature;
  precision.diagonal() += population.precision();
  root_ = lower_root(precision);
  centre_ = surrogate.slope + population.precision().cwiseProduct(population.centre());
  root_.triangularView<Eigen::Lower>().solveInPlace(centre_);
  log_volume_ = -root_.diagonal().array().log().sum();
}

// centre_ is held in whitened units, which saves a triangular solve.
Vector Frame::whiten(const Vector& score) const { return root_.transpose() * score - centre_; }

Vector Frame::score(const Vector& whitened) const {
  return root_.transpose().triangularView<Eigen::Upper>().solve(whitened + centre_);
}

}  // namespace tiderace
