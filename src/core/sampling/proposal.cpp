#include "core/sampling/proposal.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/parallel.h"

namespace tiderace {

Proposal::Chart::Chart(Weighted draws, Fit fit, Random& random) {
  if (fit != Fit::kQuick) {
    const Matrix even = draws.resampled(random);
    spread = covariance(even).diagonal().cwiseMax(1e-300).cwiseSqrt();
    bend = Bend(spread.cwiseInverse().asDiagonal() * even, draws.information);
    for (Eigen::Index i = 0; !bend.straight() && i < draws.points.cols(); ++i)
      draws.points.col(i) = straightened(draws.points.col(i));
  }
  MixtureStyle style;
  style.most_components *= fit == Fit::kThorough ? 2 : 1;
  style.denoised = draws.points.rows() > kMostDense;
  moves = Moves(draws, random, style);
}

Vector Proposal::Chart::straightened(const Vector& x) const {
  return bend.straight() ? x : x - spread.cwiseProduct(bend.displacement(x.cwiseQuotient(spread)));
}

Vector Proposal::Chart::restored(const Vector& x) const {
  return bend.straight() ? x : x + spread.cwiseProduct(bend.displacement(x.cwiseQuotient(spread)));
}

double Proposal::Chart::log_density(const Vector& x) const {
  return moves.mixture().log_density(straightened(x));
}

Proposal::Proposal(const Target& target, const Weighted& scores, Fit fit, Key key, int threads) {
  constexpr int kShareDraws = 200;
  Random random(derive(key, 2));
  const int pairs = target.dimension() * target.dimension();
  const Weighted few = scores.condensed(
      fit == Fit::kQuick ? std::max(1000, 6 * pairs)
                         : std::max(fit == Fit::kCareful ? 4000 : 8000, 12 * pairs),
      random);
  parallel_for(2, threads, [&](int half) {
    Random own(derive(key, half));
    (half == 0 ? over_scores_ : over_values_) =
        Chart(half == 0 ? few : Weighted{target.values(few.points), few.weight, few.information},
              fit, own);
  });
  learn_share(target, few.condensed(kShareDraws, random));
}

// By EM. The worse chart keeps a share, for the regions that these draws do not show.
void Proposal::learn_share(const Target& target, const Weighted& scores) {
  constexpr int kIterations = 8;
  constexpr double kLeastShare = 0.15;
  Eigen::ArrayXd against(scores.points.cols());
  for (Eigen::Index i = 0; i < against.size(); ++i) {
    const auto [by_score, by_value] = each_log_ratio(Located(target, scores.points.col(i)));
    against[i] = std::exp(by_score - by_value);
  }
  for (int i = 0; i < kIterations; ++i) {
    const double share =
        (scores.weight.array() * value_share_ / (value_share_ + (1 - value_share_) * against))
            .sum();
    if (std::isfinite(share)) value_share_ = std::clamp(share, kLeastShare, 1 - kLeastShare);
  }
}

bool Proposal::update(Point& point, const Target& target, double beta, Random& random,
                      double fresh_share) const {
  const bool by_value = random.uniform() < value_share_;
  const Chart& chart = by_value ? over_values_ : over_scores_;
  const auto height = [&](const Point& at, const Vector& x) {
    return beta * at.log_likelihood + (by_value ? target.log_prior(x) : log_standard_normal(x));
  };
  Point proposed;
  const auto density = [&](const Vector& straight) {
    const Vector x = chart.restored(straight);
    proposed = target.evaluate(by_value ? target.scores(x) : x, random.key());
    return height(proposed, x);
  };
  const Vector x = by_value ? Vector(target.values(point.score)) : point.score;
  Vector straight = chart.straightened(x);
  if (!chart.moves.update(straight, height(point, x), density, random, fresh_share)) return false;
  point = std::move(proposed);
  return true;
}

Vector Proposal::draw(const Target& target, Random& random) const {
  const bool by_value = random.uniform() < value_share_;
  const Chart& chart = by_value ? over_values_ : over_scores_;
  const Vector x = chart.restored(chart.moves.mixture().draw(random));
  return by_value ? target.scores(x) : x;
}

std::pair<double, double> Proposal::each_log_ratio(const Located& point) const {
  return {over_scores_.log_density(point.score) - point.log_prior_of_score,
          over_values_.log_density(point.value) - point.log_prior_of_value};
}

double Proposal::log_ratio(const Located& point) const {
  const auto [by_score, by_value] = each_log_ratio(point);
  return log_add(by_score + std::log1p(-value_share_), by_value + std::log(value_share_));
}

}  // namespace tiderace
