#include "core/hierarchy/links.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/likelihood/mapped_likelihood.h"
#include "core/sampling/algebra.h"
#include "core/sampling/cloud.h"

namespace tiderace {
namespace {

// Beyond this, on a log or a logit, a value stays where it is: a double could not tell it from a
// limit, or a model's single precision could not square it.
constexpr double kFarthest = 30;

class LinkedLikelihood final : public MappedLikelihood {
 public:
  LinkedLikelihood(std::shared_ptr<const Likelihood> likelihood, LinkedBasis map,
                   std::vector<RangeLink> inputs)
      : MappedLikelihood(std::move(likelihood)), map_(std::move(map)), inputs_(std::move(inputs)) {}

  double operator()(const double* parameters, Key key, int refinement) const override {
    Matrix vector = Matrix::Map(parameters, map_.basis.cols(), 1);
    for (int j = 0; j < int(inputs_.size()); ++j) vector(j) = inputs_[j].link(vector(j));
    if (!vector.allFinite()) return -kInfinity;
    return inner()(map_.values(vector).data(), key, refinement);
  }

 private:
  LinkedBasis map_;
  std::vector<RangeLink> inputs_;
};

}  // namespace

double RangeLink::link(double value) const {
  if (identity()) return value;
  const double linked = (std::isinf(lower) ? 0 : std::log(value - lower)) -
                        (std::isinf(upper) ? 0 : std::log(upper - value));
  return std::clamp(linked, -kFarthest, kFarthest);
}

double RangeLink::value(double linked) const {
  if (identity()) return linked;
  const double odds = std::exp(std::clamp(linked, -kFarthest, kFarthest));
  const double x = std::isinf(upper)   ? lower + odds
                   : std::isinf(lower) ? upper - 1 / odds
                                       : lower + (upper - lower) * odds / (1 + odds);
  if (x > lower && x < upper) return x;
  return x > lower ? std::nextafter(upper, lower) : std::nextafter(lower, upper);
}

double RangeLink::log_slope(double linked) const {
  if (identity()) return 0;
  if (std::abs(linked) > kFarthest) return -kInfinity;
  if (std::isinf(upper)) return linked;
  if (std::isinf(lower)) return -linked;
  return std::log(upper - lower) + linked - 2 * std::log1p(std::exp(linked));
}

Matrix LinkedBasis::values(const Matrix& vectors) const {
  Matrix result = basis.lazyProduct(vectors);
  for (Eigen::Index k = 0; k < result.cols(); ++k) {
    for (Eigen::Index j = 0; j < result.rows(); ++j) result(j, k) = links[j].value(result(j, k));
  }
  return result;
}

Matrix LinkedBasis::vectors(const Matrix& values) const {
  Matrix linked = values;
  for (Eigen::Index i = 0; i < linked.size(); ++i)
    linked(i) = links[i % linked.rows()].link(linked(i));
  return solve_by_root(lower_root(basis.transpose() * basis), basis.transpose() * linked);
}

std::shared_ptr<const Likelihood> linked_likelihood(std::shared_ptr<const Likelihood> likelihood,
                                                    LinkedBasis map,
                                                    std::vector<RangeLink> inputs) {
  return std::make_shared<LinkedLikelihood>(std::move(likelihood), std::move(map),
                                            std::move(inputs));
}

}  // namespace tiderace
