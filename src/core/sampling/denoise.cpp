#include "core/sampling/denoise.h"

#include <algorithm>
#include <cmath>

#include "core/sampling/cloud.h"

namespace tiderace {
namespace {

constexpr double kClear = 9;  // a squared t statistic that noise seldom reaches

// The share to keep of each regression slope, from its squared t statistic. Clear ones stand
// alone, and the others are shrunk together (James and Stein, 1961). Those at 0 take no part.
Vector shrinkage(const Vector& evidence) {
  const Eigen::ArrayXd weak = (evidence.array() < kClear).select(evidence, 0);
  const auto count = double((weak > 0).count());
  const double total = weak.sum();
  const double common = total > count ? 1 - count / total : 0;
  return evidence.unaryExpr([common](double t) { return t < kClear ? common : 1 - 1 / t; });
}

}  // namespace

// A Cholesky factorisation with shrunken columns. Each pivot is the variable that explains most of
// the others, so the shared parameters go first and leave the rest with little in common.
Matrix denoised(const Matrix& covariance, double information) {
  const Eigen::Index d = covariance.rows();
  const Matrix plain = lower_root(covariance);
  Matrix left = plain * plain.transpose();  // the covariance of what is not yet explained
  Matrix root = Matrix::Zero(d, d);
  Vector open = Vector::Ones(d);
  double log_volume = 0, slopes = 0;
  for (Eigen::Index step = 0; step < d; ++step) {
    const Vector precision = (open.array() > 0).select(left.diagonal().cwiseInverse(), 0);
    Eigen::Index pivot = 0;
    (left.cwiseAbs2() * precision).cwiseProduct(precision).maxCoeff(&pivot);
    const Vector column = left.col(pivot);
    const double variance = column[pivot];
    if (!(variance > 0) || open[pivot] == 0) return covariance;  // lost to rounding
    open[pivot] = 0;
    const Eigen::ArrayXd squared = column.array().square() * precision.array() / variance;
    const Vector kept = shrinkage(open.array() * information * squared / (1 - squared).max(1e-300))
                            .cwiseProduct(open);
    const Vector slope = kept.cwiseProduct(column) / variance;
    const Vector half = column - 0.5 * variance * slope;
    left -= slope.lazyProduct(half.transpose()) + half.lazyProduct(slope.transpose());
    root.col(pivot) = std::sqrt(variance) * (slope + Vector::Unit(d, pivot));
    log_volume += 0.5 * std::log(variance);
    slopes += kept.sum();
  }
  // Many weak dependences can add up to a thin ridge. Akaike's criterion then keeps them all.
  const double spared =
      (0.5 * double(d * (d - 1)) - slopes) / std::max(information - double(d), 1.0);
  if (log_volume - plain.diagonal().array().log().sum() > spared) return covariance;
  return root * root.transpose();
}

}  // namespace tiderace
