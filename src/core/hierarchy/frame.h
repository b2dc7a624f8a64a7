// Normal approximations to a subject. Only efficiency rests on them.
#pragma once

#include <vector>

#include "core/sampling/bend.h"
#include "core/sampling/cloud.h"
#include "core/sampling/target.h"

namespace tiderace {

// An approximation to one subject's log-likelihood over scores, up to a constant: a quadratic, once
// its bend is undone.
struct Surrogate {
  Bend bend;
  Matrix curvature;  // positive semi-definite
  Vector slope;      // at zero
  Matrix turned;     // the curvature along the bend's axes

  Surrogate() = default;
  // By weighted least squares. Draws without information give it no bend.
  Surrogate(const Weighted& draws, const Vector& log_likelihood);

  // Of a quadratic in d dimensions.
  static int terms(int d) { return (d + 1) * (d + 2) / 2; }

  double operator()(const Vector& score) const {
    const Vector x = bend.straighten(score);
    return x.dot(slope - 0.5 * curvature.lazyProduct(x));
  }

  void fields(Record& record) {
    record("bend", bend);
    record("curvature", curvature);
    record("turned", turned);
    record("slope", slope);
  }
};

using Surrogates = std::vector<const Surrogate*>;

// The normal that a surrogate and a normal prior give for a subject. Whitened by it, a subject's
// posterior hardly depends on the population: it is centred where the data are strong and
// non-centred where they are weak, which removes the funnel. The frame follows the bend as far as
// the likelihood outweighs the prior, by a shear that changes no volume.
class Frame {
 public:
  // Keeps a reference to the surrogate.
  Frame(const Surrogate& surrogate, const Matrix& precision, const Vector& centre);

  Vector whiten(const Vector& score) const;
  Vector score(const Vector& whitened) const;
  double log_volume() const { return log_volume_; }  // of scores per unit of whitened space

  const Surrogate& surrogate() const { return *surrogate_; }
  // The frame's covariance times x.
  Matrix solve(const Matrix& x) const;

 private:
  // Of the stiff coordinates, in whitened units.
  Vector shear(const Vector& soft) const;

  const Surrogate* surrogate_;
  Matrix root_;    // of the precision, along the bend's axes if there is one
  Vector centre_;  // in whitened units, which saves a triangular solve
  double log_volume_;
};

}  // namespace tiderace
