// Proposals for a tempered posterior, learnt twice: over normal scores and over values.
//
// Scores open up what happens close to a limit, but they bend a straight ridge that runs into one,
// as the LBA's does into ter = 0. Each move takes either at random, and whichever suits a region
// covers it.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/parallel.h"
#include "core/sampling/moves.h"

namespace tiderace {

class Proposal {
 public:
  Proposal() = default;
  // Fitting costs more than a cheap likelihood, so it uses at most about 1,000 x `detail` points.
  Proposal(const Target& target, const Weighted& scores, int detail, Key key, int threads) {
    Random random(derive(key, 2));
    const Weighted few = scores.condensed(
        std::max(1000 * detail, (4 + 2 * detail) * target.dimension() * target.dimension()),
        random);
    parallel_for(2, threads, [&](int half) {
      Random own(derive(key, half));
      (half == 0 ? over_scores_ : over_values_) = Moves(
          half == 0 ? few : Weighted{target.values(few.points), few.weight, few.information}, own);
    });
  }

  // One Metropolis step on the prior times the likelihood to the power `beta`.
  bool update(Point& point, const Target& target, double beta, Random& random,
              double fresh_share) const {
    const bool by_value = random.uniform() < 0.5;
    const auto height = [&](const Point& at, const Vector& x) {
      return beta * at.log_likelihood + (by_value ? target.log_prior(x) : log_standard_normal(x));
    };
    Point proposed;
    const auto density = [&](const Vector& x) {
      proposed = target.evaluate(by_value ? target.scores(x) : x, random.key());
      return height(proposed, x);
    };
    Vector x = by_value ? Vector(target.values(point.score)) : point.score;
    const Moves& moves = by_value ? over_values_ : over_scores_;
    if (!moves.update(x, height(point, x), density, random, fresh_share)) return false;
    point = std::move(proposed);
    return true;
  }

  // The scores of an independent draw.
  Vector draw(const Target& target, Random& random) const {
    return random.uniform() < 0.5 ? over_scores_.mixture().draw(random)
                                  : target.scores(over_values_.mixture().draw(random));
  }

  // The log of the density of draw() over the prior's, for points in columns.
  Vector log_ratios(const Target& target, const Matrix& scores) const {
    const Matrix values = target.values(scores);
    Vector ratio = over_scores_.mixture().log_densities(scores);
    const Vector other = over_values_.mixture().log_densities(values);
    for (Eigen::Index i = 0; i < ratio.size(); ++i) {
      ratio[i] = log_add(ratio[i] - log_standard_normal(scores.col(i)),
                         other[i] - target.log_prior(values.col(i))) -
                 M_LN2;
    }
    return ratio;
  }

  void fields(Record& record) {
    record("over_scores", over_scores_);
    record("over_values", over_values_);
  }

 private:
  Moves over_scores_;
  Moves over_values_;
};

}  // namespace tiderace
