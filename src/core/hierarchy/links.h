// Unbounded scales for bounded parameters, and likelihoods over combinations of them.
#pragma once

#include <memory>
#include <vector>

#include "core/sampling/target.h"

namespace tiderace {

// The identity, the log of the distance from one finite limit, or the logit between two.
struct RangeLink {
  double lower, upper;

  bool identity() const { return std::isinf(lower) && std::isinf(upper); }
  double link(double value) const;
  double value(double linked) const;      // strictly inside the limits
  double log_slope(double linked) const;  // of value()
};

// A likelihood's parameters, each on its link, are `basis` times a vector, which may be shorter.
struct LinkedBasis {
  std::vector<RangeLink> links;
  Matrix basis;

  // For points in columns. The second is by least squares.
  Matrix values(const Matrix& vectors) const;
  Matrix vectors(const Matrix& values) const;
};

// A likelihood over the vectors of `map`. With `inputs`, it takes each entry on the natural scale
// of that link.
std::shared_ptr<const Likelihood> linked_likelihood(std::shared_ptr<const Likelihood> likelihood,
                                                    LinkedBasis map,
                                                    std::vector<RangeLink> inputs = {});

}  // namespace tiderace
