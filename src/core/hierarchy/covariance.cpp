#include "core/hierarchy/covariance.h"

#include <cmath>
#include <map>
#include <utility>

#include "core/sampling/cloud.h"

namespace tiderace {
namespace {

constexpr double kDegrees = 2;
// Of any coordinate. The prior has 4e-6 of an SD's mass beyond it, where frames would lose their
// precision.
constexpr double kFarthest = 12;

bool in_range(const Vector& coordinates) { return (coordinates.array().abs() < kFarthest).all(); }

// Marsaglia and Tsang (2000), for a shape of at least 1 and a rate of 1.
double draw_gamma(double shape, Random& random) {
  const double d = shape - 1.0 / 3;
  for (;;) {
    const double x = random.normal();
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && random.accept(0.5 * x * x + d * (1 - v + std::log(v)))) return d * v;
  }
}

}  // namespace

CovarianceBlock::CovarianceBlock(Indices members, const Indices& terms, bool correlated)
    : members_(std::move(members)),
      size_(correlated ? int(members_.size()) : 1),
      copies_(int(members_.size()) / size_),
      mixing_(Matrix::Identity(size_, size_)) {
  std::map<int, Indices> by_term;
  for (int j = 0; j < size_; ++j) by_term[terms[j]].push_back(j);
  const double df = kDegrees + size_ - 1;
  // The inverse Wishart's constant, each b's integral, and the Jacobian's power of two.
  log_constant_ =
      size_ * (0.5 * df * std::log(kDegrees) + M_LN2 - 0.25 * (size_ - 1) * std::log(M_PI));
  for (int j = 0; j < size_; ++j) log_constant_ -= std::lgamma(0.5 * (df - j));
  for (const auto& [term, positions] : by_term) {
    terms_.push_back(positions);
    log_constant_ += std::lgamma(shape(positions)) - 0.5 * std::log(M_PI);
  }
}

void CovarianceBlock::pin(Matrix mixing) {
  mixing_ = std::move(mixing);
  pinned_ = true;
  log_constant_ += (kDegrees + size_ - 1) *
                   lower_root(mixing_ * mixing_.transpose()).diagonal().array().log().sum();
}

Vector CovarianceBlock::padded(const Vector& coordinates) const {
  if (!pinned_) return coordinates;
  Vector entries(coordinates.size() + 1);
  entries << coordinates.head(size_), 0, coordinates.tail(coordinates.size() - size_);
  return entries;
}

Vector CovarianceBlock::trimmed(const Vector& entries) const {
  Vector result = entries.tail(coordinates());
  result.head(size_) = entries.head(size_);
  return result;
}

double CovarianceBlock::shape(const Indices& term) const {
  return 0.5 * (double(term.size()) * (kDegrees + size_ - 1) + 1);
}

double CovarianceBlock::rate(const Indices& term, const Vector& precision) {
  double total = 1;
  for (const int j : term) total += kDegrees * precision[j];
  return total;
}

Matrix CovarianceBlock::root(const Vector& coordinates) const {
  const Vector entries = padded(coordinates);
  Matrix result = Matrix::Zero(size_, size_);
  for (int i = 0, at = size_; i < size_; ++i) {
    double left = std::exp(entries[i]);
    for (int j = 0; j < i; ++j, ++at) {
      result(i, j) = left * std::tanh(entries[at]);
      left /= std::cosh(entries[at]);
    }
    result(i, i) = left;
  }
  return result;
}

Matrix CovarianceBlock::inverse_root(const Vector& coordinates) const {
  return root(coordinates).triangularView<Eigen::Lower>().solve(Matrix::Identity(size_, size_));
}

Vector CovarianceBlock::from_root(const Matrix& root) const {
  Vector result(coordinates() + int(pinned_));
  for (int i = 0, at = size_; i < size_; ++i) {
    result[i] = std::log(root.row(i).norm());
    for (int j = 0; j < i; ++j, ++at)
      result[at] = std::asinh(root(i, j) / root.row(i).segment(j + 1, i - j).norm());
  }
  return trimmed(result);
}

Matrix CovarianceBlock::own_part(const Matrix& scatter) const {
  Matrix part = Matrix::Zero(size_, size_);
  for (int first = 0; first < size_ * copies_; first += size_) {
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j < size_; ++j)
        part(i, j) += scatter(members_[first + i], members_[first + j]);
    }
  }
  return part;
}

Vector CovarianceBlock::start(const Matrix& scatter, int n) const {
  Vector result = Vector::Zero(coordinates());
  result.head(size_) = 0.5 * (own_part(scatter).diagonal() / (n * copies_)).array().log();
  return result.cwiseMax(-0.5 * kFarthest).cwiseMin(0.5 * kFarthest);
}

double CovarianceBlock::log_prior(const Vector& coordinates) const {
  if (!in_range(coordinates)) return -kInfinity;
  const Matrix inverse = inverse_root(coordinates);
  const Vector entries = padded(coordinates);
  const Vector precision = (inverse * mixing_).colwise().squaredNorm();
  double total = log_constant_ + (kDegrees + 2 * size_) * inverse.diagonal().array().log().sum();
  for (const Indices& term : terms_) total -= shape(term) * std::log(rate(term, precision));
  total += (size_ + 1) * coordinates.head(size_).sum();
  for (int i = 0, at = size_; i < size_; ++i) {
    for (int j = 0; j < i; ++j, ++at) total -= (size_ - j) * std::log(std::cosh(entries[at]));
  }
  return total;
}

Matrix CovarianceBlock::prior_scale(const Matrix& inverse_root, Random* random) const {
  const Vector precision = (inverse_root * mixing_).colwise().squaredNorm();
  Vector scale(size_);
  for (const Indices& term : terms_) {
    const double gamma = random != nullptr ? draw_gamma(shape(term), *random) : shape(term);
    for (const int j : term) scale[j] = 2 * kDegrees * gamma / rate(term, precision);
  }
  return mixing_ * scale.asDiagonal() * mixing_.transpose();
}

Vector CovarianceBlock::gradient(const Vector& coordinates, const Matrix& scatter, int n) const {
  const Matrix factor = root(coordinates);
  const Matrix inverse = inverse_root(coordinates);
  const Matrix scale = own_part(scatter) + prior_scale(inverse, nullptr);
  Matrix by_root = inverse.transpose() * (inverse * scale * inverse.transpose());
  by_root.diagonal() -= (n * copies_ + kDegrees + 2 * size_) * inverse.diagonal();
  const Vector entries = padded(coordinates);
  Vector result(entries.size());
  for (int i = 0; i < size_; ++i) {
    // An entry sets its own place in the row, and shrinks all that follow it.
    double later = by_root(i, i) * factor(i, i);
    double squares = factor(i, i) * factor(i, i);
    for (int j = i - 1; j >= 0; --j) {
      const int at = size_ + i * (i - 1) / 2 + j;
      const double whole = squares + factor(i, j) * factor(i, j);
      result[at] =
          by_root(i, j) * squares / std::sqrt(whole) - std::tanh(entries[at]) * (later + size_ - j);
      later += by_root(i, j) * factor(i, j);
      squares = whole;
    }
    result[i] = later + size_ + 1;
  }
  return trimmed(result);
}

Vector CovarianceBlock::update(const Vector& coordinates, const Matrix& scatter, int n,
                               Random& random) const {
  const Matrix scale = own_part(scatter) + prior_scale(inverse_root(coordinates), &random);
  // Bartlett's decomposition, in the order that leaves the inverse's root lower triangular.
  Matrix bartlett = Matrix::Zero(size_, size_);
  for (int i = 0; i < size_; ++i) {
    bartlett(i, i) = std::sqrt(2 * draw_gamma(0.5 * (kDegrees + n * copies_ + i), random));
    for (int j = 0; j < i; ++j) bartlett(i, j) = random.normal();
  }
  Matrix factor = lower_root(scale) *
                  bartlett.triangularView<Eigen::Lower>().solve(Matrix::Identity(size_, size_));
  if (pinned_) {
    // The first two scores' covariance is independent of the others' regression on them, which the
    // first two columns become here.
    factor.col(1) /= factor(1, 1);
    factor.col(0) = (factor.col(0) - factor(1, 0) * factor.col(1)) / factor(0, 0);
    for (int j = 0; j < 2; ++j)
      factor.col(j) *= std::sqrt(0.5 * scale(j, j) / draw_gamma(0.5 * (kDegrees + 1 + n), random));
  }
  const Vector drawn = from_root(factor);
  return in_range(drawn) ? drawn : coordinates;
}

double CovarianceBlock::whiten(const Vector& coordinates, Matrix& whitening) const {
  const Matrix inverse = inverse_root(coordinates);
  for (int first = 0; first < size_ * copies_; first += size_) {
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j <= i; ++j)
        whitening(members_[first + i], members_[first + j]) = inverse(i, j);
    }
  }
  return copies_ * inverse.diagonal().array().log().sum();
}

Vector CovarianceBlock::describe(const Vector& coordinates) const {
  const Matrix factor = root(coordinates);
  Vector result = padded(coordinates);
  result.head(size_) = factor.rowwise().norm();
  for (int i = 0, at = size_; i < size_; ++i) {
    for (int j = 0; j < i; ++j, ++at)
      result[at] = factor.row(i).dot(factor.row(j)) / (result[i] * result[j]);
  }
  return trimmed(result);
}

}  // namespace tiderace
