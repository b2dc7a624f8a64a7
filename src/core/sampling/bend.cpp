#include "core/sampling/bend.h"

#include <algorithm>
#include <cmath>

#include "core/sampling/algebra.h"
#include "core/sampling/cloud.h"

namespace tiderace {
namespace {

constexpr Eigen::Index kMostSoft = 6;
constexpr Eigen::Index kCubic = 2;   // the softest coordinates, which also get cubic terms
constexpr double kFarthest = 4;      // SDs; beyond the draws, a polynomial says nothing
constexpr double kDrawsPerTerm = 4;  // independent ones
constexpr double kLeastGain = 0.1;   // in the log of the stiff coordinates' volume

constexpr Eigen::Index term_count(Eigen::Index soft) {
  const Eigen::Index cubic = std::min(soft, kCubic);
  return (soft + 1) * (soft + 2) / 2 + cubic * (cubic + 1) * (cubic + 2) / 6;
}

// Off the heap, since every move of a chain needs them.
using Soft = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMostSoft>;
using Terms = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, term_count(kMostSoft)>;

// The constant and the linear terms come first.
Terms terms(const Soft& standardised) {
  const Eigen::Index n = standardised.size();
  Terms result(term_count(n));
  result[0] = 1;
  auto t = result.segment(1, n);
  t = standardised.cwiseMax(-kFarthest).cwiseMin(kFarthest);
  for (Eigen::Index i = 0, at = n + 1; i < n; ++i) {
    for (Eigen::Index j = 0; j <= i; ++j) {
      result[at++] = t[i] * t[j];
      for (Eigen::Index k = std::max<Eigen::Index>(n - kCubic, 0); k <= j; ++k)
        result[at++] = t[i] * t[j] * t[k];
    }
  }
  return result;
}

struct LeastSquares {
  Matrix coefficients;
  double log_volume;  // of the residuals

  LeastSquares(const Matrix& y, const Matrix& x) {
    Matrix gram = x * x.transpose();
    gram.diagonal().array() += 1;  // one draw's worth toward zero
    coefficients = solve_by_root(lower_root(gram), x * y.transpose()).transpose();
    log_volume = lower_root(covariance(y - coefficients * x)).diagonal().array().log().sum();
  }
};

}  // namespace

Bend::Bend(const Matrix& points, double information) {
  const Eigen::Index d = points.rows();
  const Axes principal(covariance(points));
  const Matrix rotated = principal.vectors.transpose() * points;
  const Vector centre = rotated.rowwise().mean();
  const Vector spread = principal.values.cwiseMax(1e-300).cwiseSqrt();
  const Matrix standardised = spread.cwiseInverse().asDiagonal() * (rotated.colwise() - centre);
  double best = kLeastGain;
  for (Eigen::Index soft = 1; soft <= std::min(d - 1, kMostSoft); ++soft) {
    const Eigen::Index count = term_count(soft);
    if (kDrawsPerTerm * double(count) > information) break;
    Matrix x(count, points.cols());
    for (Eigen::Index k = 0; k < x.cols(); ++k) x.col(k) = terms(standardised.col(k).tail(soft));
    const Matrix y = standardised.topRows(d - soft);
    const LeastSquares linear(y, x.topRows(soft + 1));
    LeastSquares curved(y, x);
    // Akaike's criterion, for each draw.
    const double gain = linear.log_volume - curved.log_volume -
                        double((count - soft - 1) * (d - soft)) / information;
    if (!(gain > best)) continue;
    best = gain;
    curved.coefficients.leftCols(soft + 1) -= linear.coefficients;
    coefficients_ = spread.head(d - soft).asDiagonal() * curved.coefficients;
    axes_ = principal.vectors;
    centre_ = centre.tail(soft);
    spread_ = spread.tail(soft);
  }
}

Vector Bend::operator()(const Vector& soft) const {
  return coefficients_ * terms((soft - centre_).cwiseQuotient(spread_));
}

Vector Bend::displacement(const Vector& point) const {
  return axes_.leftCols(stiff()) * (*this)(axes_.rightCols(soft()).transpose() * point);
}

Vector Bend::straighten(const Vector& point) const {
  return straight() ? point : point - displacement(point);
}

}  // namespace tiderace
