#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/sampling/denoise.h"
#include "core/sampling/diagnostics.h"
#include "core/sampling/mixture.h"
#include "core/sampling/target.h"

namespace tiderace {
namespace {

constexpr int kIterations = 12;
// Of the information that chains are credited with. Their draws were worth 0.16 each, not 0.25, on
// the DDM with 22 and 52 parameters, and noise that passes for a dependence is not removed.
constexpr double kSureShare = 0.6;
constexpr double kWideShare = 0.04;
constexpr float kLeastWeight = 1e-12F;  // products of smaller ones would be slow denormals

// EM takes this many points at a time, whose sums stay in registers.
constexpr int kBlock = 16;
using Block = Eigen::Array<float, kBlock, 1>;

// Of whole blocks.
float dot(const Eigen::Ref<const Eigen::ArrayXf>& x, const Eigen::Ref<const Eigen::ArrayXf>& y) {
  Block total = Block::Zero();
  for (Eigen::Index first = 0; first < x.size(); first += kBlock)
    total += x.segment<kBlock>(first) * y.segment<kBlock>(first);
  return total.sum();
}

// Heavy enough to cover skewed tails; a fixed number would waste most draws in high dimensions.
int degrees_of_freedom(Eigen::Index dimension) { return std::max(8, int(dimension)); }

// The log of a component's density over that at its centre, from squared distances.
auto log_fall(const Eigen::ArrayXf& distance, Eigen::Index dimension) {
  const auto df = float(degrees_of_freedom(dimension));
  return -0.5F * (df + float(dimension)) * (1 + distance * (1 / df)).log();
}

double chi_square(int degrees, Random& random) {
  double total = degrees % 2 == 1 ? std::pow(random.normal(), 2) : 0;
  for (int i = 0; i < degrees / 2; ++i) total -= 2 * std::log(random.uniform());
  return total;
}

// log(gamma(twice / 2)). std::lgamma writes a global, so threads may not share it.
double log_gamma_of_half(int twice) {
  double total = twice % 2 == 1 ? 0.5 * std::log(M_PI) : 0;
  for (int k = twice - 2; k > 0; k -= 2) total += std::log(0.5 * k);
  return total;
}

}  // namespace

Mixture::Component::Component(Vector mean, const Matrix& scale, double weight)
    : centre(std::move(mean)), root(lower_root(scale)), share(weight) {
  const int d = int(centre.size());
  const int df = degrees_of_freedom(d);
  inverse_root = root.triangularView<Eigen::Lower>().solve(Matrix::Identity(d, d));
  log_height = std::log(share) + log_gamma_of_half(df + d) - log_gamma_of_half(df) -
               0.5 * d * std::log(df * M_PI) - root.diagonal().array().log().sum();
}

Mixture::Mixture(const Weighted& draws, Random& random, const MixtureStyle& style) {
  const auto& [points, weight, information] = draws;
  const double d = double(points.rows());
  const Vector mean = points * weight;
  Matrix overall = scatter(points, mean, weight);
  // Few draws overstate correlations, and a flat ellipsoid would never grow back.
  overall.diagonal() *= 1 + std::pow(d / (d + information), 3);
  const int count = std::clamp(int(information / (d * (d + 6) / 2 + 20)), 1, style.most_components);
  if (count > 1) {
    fit(draws, mean, lower_root(overall), spread_out(points, weight, count, 1, random));
  } else {
    components_.emplace_back(mean, overall, 1);
  }
  if (style.denoised) {
    const double sure = kSureShare * information;
    overall = denoised(overall, sure);
    for (Component& component : components_) {
      const Matrix own = count == 1 ? overall
                                    : denoised(component.root * component.root.transpose(),
                                               component.share * sure + d);
      component = Component(component.centre, own, component.share);
    }
  }
  for (Component& component : components_) {
    component.share *= 1 - kWideShare;
    component.log_height += std::log1p(-kWideShare);
  }
  components_.emplace_back(mean, 2.5 * overall, kWideShare);
  stack();
}

// EM costs as much as a cheap likelihood, so it runs in single precision with points in rows, where
// it is vectorised in any dimension. Whitening them first keeps narrow ridges within that
// precision.
void Mixture::fit(const Weighted& draws, const Vector& mean, const Matrix& root,
                  const std::vector<int>& starts) {
  const Matrix whitened = root.triangularView<Eigen::Lower>().solve(draws.points.colwise() - mean);
  // Weightless points fill the last block.
  const Eigen::Index size = (whitened.cols() + kBlock - 1) / kBlock * kBlock;
  Eigen::ArrayXXf points = Eigen::ArrayXXf::Zero(size, whitened.rows());
  points.topRows(whitened.cols()) = whitened.transpose().cast<float>();
  Eigen::ArrayXf weight = Eigen::ArrayXf::Zero(size);
  weight.head(whitened.cols()) = draws.weight.cast<float>().array().max(kLeastWeight);
  for (const int start : starts) {
    components_.emplace_back(whitened.col(start), Matrix::Identity(mean.size(), mean.size()),
                             1.0 / double(starts.size()));
  }
  for (int i = 0; i < kIterations; ++i) improve(points, weight, draws.information);
  for (Component& component : components_) {
    const Matrix own = root * component.root;
    component = Component(mean + root * component.centre, own * own.transpose(), component.share);
  }
}

// Each point's weight, split between the components in columns.
Eigen::ArrayXXf Mixture::split(const Eigen::ArrayXXf& points, const Eigen::ArrayXf& weight) const {
  const auto d = int(points.cols());
  Eigen::ArrayXXf shares(points.rows(), components_.size());
  Eigen::ArrayXf distance(points.rows());
  Eigen::ArrayXf top = Eigen::ArrayXf::Constant(points.rows(), -std::numeric_limits<float>::max());
  for (Eigen::Index k = 0; k < shares.cols(); ++k) {
    const Component& component = components_[k];
    const Eigen::MatrixXf axes = component.inverse_root.transpose().cast<float>();
    const Eigen::VectorXf origin = (component.inverse_root * component.centre).cast<float>();
    for (Eigen::Index first = 0; first < points.rows(); first += kBlock) {
      Block total = Block::Zero();
      for (int j = 0; j < d; ++j) {
        Block along = Block::Constant(-origin[j]);
        for (int i = 0; i <= j; ++i) along += axes(i, j) * points.col(i).segment<kBlock>(first);
        total += along.square();
      }
      distance.segment<kBlock>(first) = total;
    }
    shares.col(k) = float(component.log_height) + log_fall(distance, d);
    top = top.max(shares.col(k));
  }
  Eigen::ArrayXf scale = Eigen::ArrayXf::Zero(points.rows());
  for (Eigen::Index k = 0; k < shares.cols(); ++k) {
    shares.col(k) = (shares.col(k) - top).max(std::log(kLeastWeight)).exp();
    scale += shares.col(k);
  }
  scale = weight / scale;
  shares.colwise() *= scale;
  return shares;
}

// One EM step. Scales are plain covariances, which leaves each t a little wider than its draws.
void Mixture::improve(const Eigen::ArrayXXf& points, const Eigen::ArrayXf& weight,
                      double information) {
  const Eigen::Index d = points.cols();
  const Eigen::ArrayXXf shares = split(points, weight);
  const Vector mass = shares.colwise().sum().cast<double>();
  std::vector<Eigen::Index> kept;
  std::vector<Matrix> scatters;
  Matrix pooled = Matrix::Zero(d, d);
  Matrix centres(d, mass.size());
  Eigen::ArrayXXf centred(points.rows(), d);
  Eigen::ArrayXf weighted(points.rows());
  double kept_mass = 0;
  for (Eigen::Index k = 0; k < mass.size(); ++k) {
    if (mass[k] * information < 1) continue;
    kept.push_back(k);
    kept_mass += mass[k];
    Matrix& own = scatters.emplace_back(d, d);
    for (Eigen::Index j = 0; j < d; ++j) {
      centres(j, k) = dot(shares.col(k), points.col(j)) / mass[k];
      centred.col(j) = points.col(j) - float(centres(j, k));
      weighted = shares.col(k) * centred.col(j);
      for (Eigen::Index i = 0; i <= j; ++i) own(i, j) = own(j, i) = dot(weighted, centred.col(i));
    }
    pooled += own;
  }
  pooled.diagonal() *= 1 + 1e-6;
  const double pooling = double(d) / information;  // worth one draw per dimension
  components_.clear();
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const double own = mass[kept[i]];
    components_.emplace_back(centres.col(kept[i]),
                             (scatters[i] + pooling * pooled) / (own + pooling), own / kept_mass);
  }
}

void Mixture::stack() {
  const Component& wide = components_.back();
  const auto count = Eigen::Index(components_.size());
  const Eigen::Index d = wide.centre.size();
  whitenings_.resize(count * d, d);
  origins_.resize(count * d);
  log_heights_.resize(count);
  for (Eigen::Index k = 0; k < count; ++k) {
    const Component& component = components_[k];
    const Matrix whitening = component.inverse_root * wide.root;
    const Vector origin = component.inverse_root * (component.centre - wide.centre);
    for (Eigen::Index j = 0; j < d; ++j) {
      whitenings_.row(j * count + k) = whitening.row(j).cast<float>();
      origins_[j * count + k] = -float(origin[j]);
    }
    log_heights_[k] = float(component.log_height - wide.log_height);
  }
}

Eigen::ArrayXf Mixture::distances(const Vector& x) const {
  constexpr float kFarthest = 1e30F;  // keeps a log finite
  const Component& wide = components_.back();
  const Eigen::Index count = log_heights_.size();
  const Eigen::VectorXf whitened = (wide.inverse_root * (x - wide.centre)).cast<float>();
  Eigen::VectorXf along = origins_;
  along.noalias() += whitenings_ * whitened;
  Eigen::ArrayXf total = Eigen::ArrayXf::Zero(count);
  for (Eigen::Index j = 0; j < x.size(); ++j)
    total += along.segment(j * count, count).array().square();
  total = total.min(kFarthest);
  return total;
}

double Mixture::to_shares(Eigen::ArrayXf& distance) const {
  const Component& wide = components_.back();
  distance = log_heights_ + log_fall(distance, wide.centre.size());
  const float top = distance.maxCoeff();
  distance = (distance - top).max(std::log(kLeastWeight)).exp();
  const float total = distance.sum();
  distance /= total;
  return wide.log_height + top + std::log(total);
}

double Mixture::log_density(const Vector& x) const {
  Eigen::ArrayXf distance = distances(x);
  return to_shares(distance);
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
  const Eigen::ArrayXf distance = distances(x);
  Eigen::ArrayXf shares = distance;
  to_shares(shares);
  const int k = resample(shares.cast<double>(), 1, random)[0];
  const Component& component = components_[k];
  const int df = degrees_of_freedom(x.size());
  const double stretch =
      std::sqrt((df + double(distance[k])) / chi_square(df + int(x.size()), random));
  return component.centre + std::sqrt(1 - reach * reach) * (x - component.centre) +
         reach * stretch * (component.root * standard_normal(x.size(), random));
}

}  // namespace tiderace
