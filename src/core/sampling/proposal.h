// Proposals for a tempered posterior, learnt twice: over normal scores and over values.
//
// Scores open up what happens close to a limit, but they bend a straight ridge that runs into one,
// as the LBA's does into ter = 0. Each move takes either at random, and whichever suits a region
// covers it.
#pragma once

#include <utility>

#include "core/sampling/bend.h"
#include "core/sampling/moves.h"

namespace tiderace {

// A point in both of the charts that proposals are learnt over, with the prior's density in each.
struct Located {
  Vector score, value;
  double log_prior_of_score, log_prior_of_value;

  Located(const Target& target, Vector scores)
      : score(std::move(scores)),
        value(target.values(score)),
        log_prior_of_score(log_standard_normal(score)),
        log_prior_of_value(target.log_prior(value)) {}
};

class Proposal {
 public:
  // Fitting can cost more than a cheap likelihood. A careful fit uses more points than a quick one,
  // and follows curves. A thorough one has twice the points again, and twice the components.
  enum class Fit { kQuick, kCareful, kThorough };

  // With more parameters than this, covariances are denoised.
  static constexpr int kMostDense = 20;

  Proposal() = default;
  Proposal(const Target& target, const Weighted& scores, Fit fit, Key key, int threads);

  // One Metropolis step on the prior times the likelihood to the power `beta`.
  bool update(Point& point, const Target& target, double beta, Random& random,
              double fresh_share) const;

  // The scores of an independent draw.
  Vector draw(const Target& target, Random& random) const;

  // The log of the density of draw() over the prior's.
  double log_ratio(const Located& point) const;

  void fields(Record& record) {
    record("over_scores", over_scores_);
    record("over_values", over_values_);
    record("value_share", value_share_);
  }

 private:
  // Moves among points whose ridge has been straightened, which changes no volume.
  struct Chart {
    Vector spread;  // the bend's units
    Bend bend;
    Moves moves;

    Chart() = default;
    Chart(Weighted draws, Fit fit, Random& random);

    Vector straightened(const Vector& x) const;
    Vector restored(const Vector& x) const;
    double log_density(const Vector& x) const;

    void fields(Record& record) {
      record("spread", spread);
      record("bend", bend);
      record("moves", moves);
    }
  };

  // As log_ratio(), for the chart over scores and for that over values.
  std::pair<double, double> each_log_ratio(const Located& point) const;
  void learn_share(const Target& target, const Weighted& scores);

  Chart over_scores_;
  Chart over_values_;
  double value_share_ = 0.5;
};

}  // namespace tiderace
