#include "core/sampling/cloud.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/sampling/diagnostics.h"
#include "core/sampling/target.h"

namespace tiderace {

Matrix scatter(const Matrix& points, const Vector& centre, const Vector& weight) {
  const double negligible = 1e-3 * weight.mean();
  Matrix scaled(points.rows(), (weight.array() > negligible).count());
  for (Eigen::Index i = 0, n = 0; i < weight.size(); ++i) {
    if (weight[i] > negligible) scaled.col(n++) = std::sqrt(weight[i]) * (points.col(i) - centre);
  }
  return scaled * scaled.transpose();
}

Matrix lower_root(const Matrix& covariance) {
  Matrix padded = covariance;
  for (int digits = 12; digits >= 0; digits -= 2) {
    const Eigen::LLT<Matrix> factor(padded);
    if (factor.info() == Eigen::Success && padded.allFinite()) return factor.matrixL();
    padded.diagonal().array() += std::pow(10.0, -digits) * (covariance.diagonal().array() + 1e-8);
  }
  throw std::runtime_error("The sampler's draws have no finite covariance.");
}

Matrix covariance(const Matrix& points) {
  const Eigen::Index n = points.cols();
  return scatter(points, points.rowwise().mean(), Vector::Constant(n, 1.0 / double(n)));
}

Eigen::ArrayXf squared_distances(const Eigen::ArrayXXf& points, Eigen::Index count, int from) {
  Eigen::ArrayXf total = Eigen::ArrayXf::Zero(count);
  for (Eigen::Index j = 0; j < points.cols(); ++j) {
    total += (points.col(j).head(count) - points(from, j)).square();
  }
  return total;
}

std::vector<int> spread_out(const Matrix& points, const Vector& weight, int n, int power,
                            Random& random) {
  const Matrix whitened = lower_root(scatter(points, points * weight, weight))
                              .triangularView<Eigen::Lower>()
                              .solve(points);
  const Eigen::ArrayXXf rows = whitened.transpose().cast<float>();
  Eigen::ArrayXd nearest = Eigen::ArrayXd::Constant(points.cols(), kInfinity);
  Vector chance = weight;
  std::vector<int> picked;
  while (int(picked.size()) < n && chance.sum() > 0) {
    picked.push_back(resample(chance / chance.sum(), 1, random)[0]);
    nearest = nearest.min(squared_distances(rows, rows.rows(), picked.back()).cast<double>());
    chance = weight;
    for (int i = 0; i < power; ++i) chance.array() *= nearest;
  }
  return picked;
}

Weighted Weighted::condensed(int size, Random& random) const {
  if (points.cols() <= size) return *this;
  const std::vector<int> picked = resample(weight, size, random);
  Matrix distinct(points.rows(), size);
  Vector counts = Vector::Zero(size);
  int n = 0;
  for (int i = 0; i < size; ++i) {
    if (i == 0 || picked[i] != picked[i - 1]) distinct.col(n++) = points.col(picked[i]);
    ++counts[n - 1];
  }
  return {distinct.leftCols(n), counts.head(n) / size, std::min(information, 0.75 * size)};
}

Matrix Weighted::resampled(Random& random) const {
  const std::vector<int> picked = resample(weight, int(weight.size()), random);
  Matrix result(points.rows(), points.cols());
  for (Eigen::Index k = 0; k < result.cols(); ++k) result.col(k) = points.col(picked[k]);
  return result;
}

}  // namespace tiderace
