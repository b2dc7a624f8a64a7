#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "core/sampling/diagnostics.h"
#include "core/sampling/mixture.h"
#include "core/sampling/target.h"

namespace tiderace {
namespace {

constexpr int kMostComponents = 12;
constexpr int kIterations = 12;
constexpr double kWideShare = 0.04;

// Heavy enough to cover skewed tails; a fixed number would waste most draws in high dimensions.
int degrees_of_freedom(Eigen::Index dimension) { return std::max(8, int(dimension)); }

double chi_square(int degrees, Random& random) {
  double total = degrees % 2 == 1 ? std::pow(random.normal(), 2) : 0;
  for (int i = 0; i < degrees / 2; ++i) total -= 2 * std::log(random.uniform());
  return total;
}

// Most points have next to no weight in any one component, and are skipped.
Matrix scatter(const Matrix& points, const Vector& centre, const Vector& weight) {
  const double negligible = 1e-3 * weight.mean();
  Matrix scaled(points.rows(), (weight.array() > negligible).count());
  for (Eigen::Index i = 0, n = 0; i < weight.size(); ++i) {
    if (weight[i] > negligible) scaled.col(n++) = std::sqrt(weight[i]) * (points.col(i) - centre);
  }
  return scaled * scaled.transpose();
}

// log(gamma(twice / 2)). std::lgamma writes a global, so threads may not share it.
double log_gamma_of_half(int twice) {
  double total = twice % 2 == 1 ? 0.5 * std::log(M_PI) : 0;
  for (int k = twice - 2; k > 0; k -= 2) total += std::log(0.5 * k);
  return total;
}

}  // namespace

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

std::vector<int> spread_out(const Matrix& points, const Vector& weight, int n, int power,
                            Random& random) {
  const Matrix whitened = lower_root(scatter(points, points * weight, weight))
                              .triangularView<Eigen::Lower>()
                              .solve(points);
  Vector nearest = Vector::Constant(points.cols(), kInfinity);
  Vector chance = weight;
  std::vector<int> picked;
  while (int(picked.size()) < n && chance.sum() > 0) {
    picked.push_back(resample(chance / chance.sum(), 1, random)[0]);
    nearest = nearest.cwiseMin(
        (whitened.colwise() - whitened.col(picked.back())).colwise().squaredNorm().transpose());
    chance = weight;
    for (int i = 0; i < power; ++i) chance = chance.cwiseProduct(nearest);
  }
  return picked;
}

Mixture::Component::Component(Vector mean, const Matrix& scale, double weight)
    : centre(std::move(mean)), root(lower_root(scale)), share(weight) {
  const int d = int(centre.size());
  const int df = degrees_of_freedom(d);
  inverse_root = root.triangularView<Eigen::Lower>().solve(Matrix::Identity(d, d));
  log_height = std::log(share) + log_gamma_of_half(df + d) - log_gamma_of_half(df) -
               0.5 * d * std::log(df * M_PI) - root.diagonal().array().log().sum();
}

double Mixture::Component::distance(const Vector& x) const {
  return (inverse_root * (x - centre)).squaredNorm();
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

Mixture::Mixture(const Weighted& draws, Random& random) {
  const auto& [points, weight, information] = draws;
  const double d = double(points.rows());
  const Vector mean = points * weight;
  Matrix overall = scatter(points, mean, weight);
  // Few draws overstate correlations, and a flat ellipsoid would never grow back.
  overall.diagonal() *= 1 + std::pow(d / (d + information), 3);
  const int count = std::clamp(int(information / (d * (d + 6) / 2 + 20)), 1, kMostComponents);
  for (const int centre : spread_out(points, weight, count, 1, random)) {
    components_.emplace_back(count > 1 ? Vector(points.col(centre)) : mean, overall, 1.0 / count);
  }
  for (int i = 0; count > 1 && i < kIterations; ++i) improve(points, weight, information);
  for (Component& component : components_) {
    component.share *= 1 - kWideShare;
    component.log_height += std::log1p(-kWideShare);
  }
  components_.emplace_back(mean, 2.5 * overall, kWideShare);
}

// One EM step. Scales are plain covariances, which leaves each t a little wider than its draws.
void Mixture::improve(const Matrix& points, const Vector& weight, double information) {
  Matrix shares = distances(points);
  for (Eigen::Index i = 0; i < shares.cols(); ++i) to_shares(shares.col(i));
  shares = shares * weight.asDiagonal();
  const Vector mass = shares.rowwise().sum();
  std::vector<Eigen::Index> kept;
  std::vector<Matrix> scatters;
  Matrix pooled = Matrix::Zero(points.rows(), points.rows());
  const Matrix centres = points * shares.transpose();
  double kept_mass = 0;
  for (Eigen::Index k = 0; k < mass.size(); ++k) {
    if (mass[k] * information < 1) continue;
    kept.push_back(k);
    kept_mass += mass[k];
    scatters.push_back(scatter(points, centres.col(k) / mass[k], shares.row(k).transpose()));
    pooled += scatters.back();
  }
  pooled.diagonal() *= 1 + 1e-6;
  const double pooling = double(points.rows()) / information;  // worth one draw per dimension
  components_.clear();
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const double own = mass[kept[i]];
    components_.emplace_back(centres.col(kept[i]) / own,
                             (scatters[i] + pooling * pooled) / (own + pooling), own / kept_mass);
  }
}

Matrix Mixture::distances(const Matrix& points) const {
  Matrix result(components_.size(), points.cols());
  for (Eigen::Index k = 0; k < result.rows(); ++k) {
    const Component& component = components_[k];
    const Matrix whitened = component.inverse_root * (points.colwise() - component.centre);
    result.row(k) = whitened.colwise().squaredNorm();
  }
  return result;
}

Vector Mixture::distances(const Vector& x) const {
  Vector result(components_.size());
  for (Eigen::Index k = 0; k < result.size(); ++k) result[k] = components_[k].distance(x);
  return result;
}

double Mixture::to_shares(Eigen::Ref<Vector> distance) const {
  const int d = int(components_[0].centre.size());
  const double df = degrees_of_freedom(d);
  for (Eigen::Index k = 0; k < distance.size(); ++k) {
    distance[k] = components_[k].log_height - 0.5 * (df + d) * std::log(1 + distance[k] / df);
  }
  const double top = distance.maxCoeff();
  for (Eigen::Index k = 0; k < distance.size(); ++k) distance[k] = std::exp(distance[k] - top);
  const double total = distance.sum();
  distance /= total;
  return top + std::log(total);
}

double Mixture::log_density(const Vector& x) const {
  Vector distance = distances(x);
  return to_shares(distance);
}

Vector Mixture::log_densities(const Matrix& points) const {
  Matrix distance = distances(points);
  Vector result(points.cols());
  for (Eigen::Index i = 0; i < result.size(); ++i) result[i] = to_shares(distance.col(i));
  return result;
}

Vector Mixture::draw(Random& random) const {
  std::size_t k = 0;
  for (double left = random.uniform(); k + 1 < components_.size(); ++k) {
    left -= components_[k].share;
    if (left < 0) break;
  }
  const Component& component = components_[k];
  const int df = degrees_of_freedom(component.centre.size());
  const double stretch = std::sqrt(df / chi_square(df, random));
  return component.centre +
         stretch * (component.root * standard_normal(component.centre.size(), random));
}

// A t is a normal with a random scale. Drawing the component and the scale given x, and moving
// reversibly under that normal, leaves the whole mixture invariant.
Vector Mixture::wander(const Vector& x, double reach, Random& random) const {
  Vector shares = distances(x);
  to_shares(shares);
  const Component& component = components_[resample(shares, 1, random)[0]];
  const int df = degrees_of_freedom(x.size());
  const double stretch =
      std::sqrt((df + component.distance(x)) / chi_square(df + int(x.size()), random));
  return component.centre + std::sqrt(1 - reach * reach) * (x - component.centre) +
         reach * stretch * (component.root * standard_normal(x.size(), random));
}

}  // namespace tiderace
