// The centre of a normal population: a regression of the subjects' scores on their covariates.
#pragma once

#include <vector>

#include "core/hierarchy/links.h"
#include "core/hierarchy/population.h"

namespace tiderace {

// A log-likelihood of the coefficients m that is pull' m - m' curvature m / 2, up to a constant.
struct Quadratic {
  Matrix curvature;
  Vector pull;

  double operator()(const Vector& m) const { return m.dot(pull - 0.5 * curvature * m); }
};

// Coefficient j adds its value times covariates(j, i) times directions.col(j) to the centre of
// subject i. Its prior is on the natural scale of its link.
struct Regression {
  Matrix directions;
  Matrix covariates;
  std::vector<Prior> priors;
  std::vector<RangeLink> links;
  std::vector<Indices> switches;  // each is as likely absent as present

  int size() const { return int(priors.size()); }
  Matrix centres(const Vector& m) const { return directions * m.asDiagonal() * covariates; }
  double log_prior(const Vector& m) const;

  // When the subjects' scores are known, and when they are integrated out of their frames.
  Quadratic given_scores(const Matrix& precision, const Matrix& scores) const;
  Quadratic given_frames(const Matrix& precision, const std::vector<Frame>& frames) const;
};

// Proposals from a quadratic log-likelihood and a normal stand-in for the priors.
class RegressionMoves {
 public:
  // Keeps a reference to the regression.
  explicit RegressionMoves(const Regression& regression);

  const Vector& spread() const { return spread_; }  // of each prior

  // The mode, but well within each prior, and with every switch on.
  Vector mode(const Quadratic& likelihood) const;
  // As Population::propose().
  double propose(Vector& m, const Quadratic& likelihood, double reach, int toggled,
                 Random& random) const;

 private:
  Quadratic posterior(const Quadratic& likelihood, const Indices& chosen) const;

  const Regression& regression_;
  Vector centre_, spread_;
};

}  // namespace tiderace
