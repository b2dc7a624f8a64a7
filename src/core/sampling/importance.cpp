#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/sampling/importance.h"
#include "core/sampling/solver_error.h"

namespace tiderace {
namespace {

constexpr int kOffers = 5;        // importance draws between two stored draws of a chain
constexpr int kDrawsPerStep = 4;  // of each chain
constexpr int kFewestSeeds = 1000;
// In independent draws, for learning a shape: a draw of the ladder, of a chain and of an explorer.
constexpr double kSeedWorth = 0.25, kChainWorth = 0.1, kExplorerWorth = 0.15;
constexpr double kPoorEfficiency = 0.1;  // calls for explorers, and twice this for a thorough fit
constexpr double kRenewedShare =
    0.3;  // of the explorers, which each adapt() sends to weighty draws

// The proposal is fitted to the likelihood to this power, which lengthens it along its own ridges
// and gives minor modes more than their share. Beyond ten parameters it nears 1, so that it never
// wastes more than about two fifths of the draws.
double flattening(int dimension) { return 1 - 0.3 * std::sqrt(std::min(1.0, 10.0 / dimension)); }

}  // namespace

void Importance::seed(const Target& target, const Points& draws, const Vector& weight,
                      Random& random) {
  const auto some = [&](int count) { return draws.pick(resample(weight, count, random)); };
  walkers_ = rescored(target, some(kChains), 1);
  explorers_ = rescored(target, some(std::max(100, 5 * target.dimension())), 1);
  explored_.resize(target.dimension(), 0);
  evaluations_ += walkers_.size() + explorers_.size();
  seed_information_ = kSeedWorth * effective_size(weight);
  seed_scores_ = some(std::max(kFewestSeeds, int(effective_size(weight)))).score;
}

double Importance::efficiency() const {
  return size() > 0 ? effective_size(normalised_weights(log_weight_)) / size() : 1;
}

void Importance::extend(const Target& target, Key key, int threads) {
  const int count = kChains * kDrawsPerStep * kOffers;
  if (exploring_) explore(target, derive(key, count + kChains), threads);
  const auto log_weight_of = [&](const Point& point) {
    if (std::isinf(point.log_likelihood)) return point.log_likelihood;
    return point.log_likelihood - proposal_.log_ratio(Located(target, point.score));
  };
  Points offered(target.dimension(), count);
  Vector log_weight(count);
  parallel_for(count, threads, [&](int i) {
    Random random(derive(key, i));
    const Vector score = proposal_.draw(target, random);
    const Point point = target.evaluate(score, random.key());
    offered.set(i, point);
    log_weight[i] = log_weight_of(point);
  });
  Points stored(target.dimension(), kChains * kDrawsPerStep);
  parallel_for(kChains, threads, [&](int chain) {
    Random random(derive(key, count + chain));
    Point point = walkers_[chain];
    for (int draw = chain; draw < stored.size(); draw += kChains) {
      double current = log_weight_of(point);
      for (int i = draw * kOffers; i < (draw + 1) * kOffers; ++i) {
        if (!random.accept(log_weight[i] - current)) continue;
        point = offered[i];
        current = log_weight[i];
      }
      // A local move frees a chain from a point that the proposal covers badly.
      proposal_.update(point, target, 1, random, 0);
      stored.set(draw, point);
    }
    walkers_.set(chain, point);
  });
  std::vector<int> possible;
  for (int i = 0; i < count; ++i) {
    if (std::isfinite(log_weight[i])) possible.push_back(i);
  }
  pool_.append(offered.pick(possible));
  draws_.append(stored);
  log_weight_.conservativeResize(size() + count);
  log_weight_.tail(count) = log_weight;
  evaluations_ += count + stored.size();
}

void Importance::explore(const Target& target, Key key, int threads) {
  constexpr double kFreshShare = 0.1;
  const double beta = flattening(target.dimension());
  parallel_for(explorers_.size(), threads, [&](int i) {
    Random random(derive(key, i));
    Point point = explorers_[i];
    proposal_.update(point, target, beta, random, kFreshShare);
    explorers_.set(i, point);
  });
  explored_.conservativeResize(Eigen::NoChange, explored_.cols() + explorers_.size());
  explored_.rightCols(explorers_.size()) = explorers_.score;
  evaluations_ += explorers_.size();
}

// Weighting against all proposals together keeps an early, poor one from making wild weights.
Vector Importance::pool_weights(const Target& target, int threads) {
  const int known = int(pool_log_ratio_.size());
  const std::size_t counted = earlier_.size();  // in the ratios of the known points
  if (size() > 0) {
    earlier_.push_back(proposal_);
    drawn_.push_back(size());
  }
  pool_log_ratio_.conservativeResize(pool_.size());
  parallel_for(pool_.size(), threads, [&](int i) {
    const Located point(target, pool_.score.col(i));
    double total = i < known ? pool_log_ratio_[i] : -kInfinity;
    for (std::size_t k = i < known ? counted : 0; k < earlier_.size(); ++k)
      total = log_add(total, earlier_[k].log_ratio(point) + std::log(drawn_[k]));
    pool_log_ratio_[i] = total;
  });
  Vector weight =
      normalised_weights(flattening(target.dimension()) * pool_.log_likelihood - pool_log_ratio_);
  // What all proposals so far have under-covered counts for more, up to a limit per point.
  const Vector excess = pool_.size() * normalised_weights(pool_.log_likelihood - pool_log_ratio_);
  weight = weight.cwiseProduct(excess.cwiseMax(1).cwiseSqrt());
  weight = (weight / weight.sum()).cwiseMin(1 / std::sqrt(pool_.size()));
  return weight / weight.sum();
}

void Importance::adapt(const Target& target, Key key, int threads) {
  // Each source counts for the independent draws that it is worth, so the seeds and the chains
  // carry the fit while the pool's weights are still degenerate.
  Matrix points = seed_scores_;
  Vector worth = Vector::Constant(points.cols(), seed_information_ / double(points.cols()));
  const auto include = [&](const Matrix& scores, const Vector& each) {
    points.conservativeResize(Eigen::NoChange, points.cols() + scores.cols());
    points.rightCols(scores.cols()) = scores;
    worth.conservativeResize(points.cols());
    worth.tail(each.size()) = each;
  };
  if (draws_.size() > 0) include(draws_.score, Vector::Constant(draws_.size(), kChainWorth));
  if (explored_.cols() > 0) include(explored_, Vector::Constant(explored_.cols(), kExplorerWorth));
  if (pool_.size() > 0) {
    const Vector weight = pool_weights(target, threads);
    const double perplexity = std::exp(-(weight.array() * (weight.array() + 1e-300).log()).sum());
    include(pool_.score, weight * perplexity);
    Random random(~key);
    for (const int i : resample(weight, int(kRenewedShare * explorers_.size()), random))
      explorers_.set(random.below(explorers_.size()), pool_[i]);
  }
  const double last = efficiency();
  exploring_ = last < kPoorEfficiency;
  const auto fit = last < 2 * kPoorEfficiency ? Proposal::Fit::kThorough : Proposal::Fit::kCareful;
  proposal_ = Proposal(target, {points, worth / worth.sum(), worth.sum()}, fit, key, threads);
  draws_ = Points();
  log_weight_.resize(0);
}

void Importance::restart(const Target& target, Key key, int threads) {
  walkers_ = rescored(target, walkers_, threads);
  adapt(target, key, threads);
  explorers_ = rescored(target, explorers_, threads);
}

void Importance::fields(Record& record) {
  record("proposal", proposal_);
  record("walkers", walkers_);
  record("exploring", exploring_);
  record("explorers", explorers_);
  record("explored", explored_);
  record("draws", draws_);
  record("log_weight", log_weight_);
  record("pool", pool_);
  record("pool_log_ratio", pool_log_ratio_);
  record("earlier", earlier_);
  record("drawn", drawn_);
  record("seed_scores", seed_scores_);
  record("seed_information", seed_information_);
  record("evaluations", evaluations_);
}

}  // namespace tiderace
