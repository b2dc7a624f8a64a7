// The population of a hierarchical model: an independent truncated normal for each parameter.
#pragma once

#include <vector>

#include "core/sampling/target.h"

namespace tiderace {

// The priors of a population. Its coordinates are the locations' normal scores under the subjects'
// priors, then the logs of the scales.
struct Hyperprior {
  std::vector<Prior> locations;  // their ranges also truncate the population
  std::vector<Prior> scales;

  int dimension() const { return int(locations.size()); }
  double log_density(int parameter, double score, double log_scale) const;
  double log_density(const Vector& coordinates) const;
};

// One parameter's distribution over subjects.
struct Margin {
  double location, scale;
  double lower, upper;  // the truncation points, standardised
  double mass;          // between them

  Margin(const Prior& prior, double score, double log_scale);

  // Of n values with this sum of squared distances from the location.
  double log_density(double squares, int n) const;
  double quantile(double normal_score) const;
  double mean() const;
  double sd() const;
};

class Population {
 public:
  Population(const Hyperprior& hyperprior, const Vector& coordinates);

  // The density of a subject's normal scores.
  double log_density(const Vector& score) const;

  // A normal approximation to that density, one value per parameter.
  const Vector& centre() const { return centre_; }
  const Vector& precision() const { return precision_; }

 private:
  const std::vector<Prior>* priors_;
  std::vector<Margin> margins_;
  Vector centre_, precision_;
};

// A quadratic approximation to one subject's log-likelihood over normal scores.
struct Surrogate {
  Matrix curvature;  // positive semi-definite
  Vector slope;      // at zero

  Surrogate() = default;
  explicit Surrogate(const Points& draws);

  void fields(Record& record) {
    record("curvature", curvature);
    record("slope", slope);
  }
};

// The normal that a surrogate and a population give for a subject. Whitened by it, a subject's
// posterior hardly depends on the population: it is centred where the data are strong and
// non-centred where they are weak, which removes the funnel. Only efficiency rests on the
// approximation.
class Frame {
 public:
  Frame() = default;
  Frame(const Surrogate& surrogate, const Population& population);

  Vector whiten(const Vector& score) const;
  Vector score(const Vector& whitened) const;
  double log_volume() const { return log_volume_; }  // of scores per unit of whitened space

 private:
  Vector centre_;
  Matrix root_;  // of the precision
  double log_volume_ = 0;
};

}  // namespace tiderace
