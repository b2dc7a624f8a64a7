#include "core/hierarchy/bridge.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"

namespace tiderace {
namespace {

constexpr int kPilotPopulations = 8;
constexpr int kPilotParticles = 32;
constexpr double kFewestParticles = 6;

// The variance that particles may add to a log weight. Growing with the subjects, it keeps each
// one's work bounded; past its limit, more weights would cost more than more particles.
double allowed_noise(int subjects) { return std::min(1 + subjects / 40.0, 8.0); }

double particle_weight(const Subject& subject, int i, const Frames& frames, Random& random) {
  const Vector whitened = subject.moves.mixture().draw(random);
  const Point point = subject.target.evaluate(frames.of[i].score(whitened), random.key());
  return frames.log_density(i, point) - subject.moves.mixture().log_density(whitened);
}

Vector logistic(const Vector& x) {
  return x.unaryExpr([](double value) { return 1 / (1 + std::exp(-value)); });
}

}  // namespace

BridgeEstimate::BridgeEstimate(const Vector& at_posterior, const Vector& at_proposal, int chains) {
  Vector from_posterior, from_proposal;
  // The two sums cross once, since one rises with the evidence and the other falls.
  double low = at_posterior.minCoeff() - 700;
  double high = std::max(at_posterior.maxCoeff(), at_proposal.maxCoeff()) + 700;
  for (int i = 0; i < 60; ++i) {
    log_evidence = 0.5 * (low + high);
    from_posterior = logistic(log_evidence - at_posterior.array());
    from_proposal = logistic(at_proposal.array() - log_evidence);
    (from_posterior.sum() < from_proposal.sum() ? low : high) = log_evidence;
  }
  const double n = double(at_posterior.size());
  const double ess = Mixing(from_posterior.transpose(), chains).ess[0];
  const auto relative = [](const Vector& x) { return standard_deviation(x) / x.mean(); };
  se = std::hypot(relative(from_posterior) / std::sqrt(ess < n ? ess : n),
                  relative(from_proposal) / std::sqrt(n));
  // Where the two sets of weights do not overlap, the estimate could lie anywhere between them.
  const double overlap = from_proposal.sum();
  if (!(overlap >= 1)) se = overlap > 0 ? std::max(se, 1 - std::log(overlap)) : kInfinity;
}

Bridge::Bridge(const Hierarchy& hierarchy, Matrix draws, double information, Key key, int threads) {
  const std::vector<Indices> switches = hierarchy.population->switches();
  choose_particles(hierarchy, draws, key, threads);
  learn_switches(switches, draws);
  Random random(~key);
  for (Eigen::Index k = 0; k < draws.cols(); ++k)
    draws.col(k) = filled(switches, draws.col(k), random);
  proposal_ = Mixture(Weighted::equally(draws, information), random);
}

void Bridge::learn_switches(const std::vector<Indices>& switches, const Matrix& draws) {
  on_.resize(Eigen::Index(switches.size()));
  filler_centre_ = Vector::Zero(draws.rows());
  filler_spread_ = Vector::Ones(draws.rows());
  for (Eigen::Index s = 0; s < on_.size(); ++s) {
    const double present = double((draws.row(switches[s][0]).array() != 0).count());
    on_[s] = std::clamp(present / double(draws.cols()), 0.02, 0.98);
    for (const int j : switches[s]) {
      const double mean = draws.row(j).sum() / present;
      const double variance = draws.row(j).squaredNorm() / present - mean * mean;
      if (present < 10 || !(variance > 0)) continue;
      filler_centre_[j] = mean;
      filler_spread_[j] = std::sqrt(variance);
    }
  }
}

// With relative variance c in a subject's weights, k particles add about c / k to the variance of
// the log weight. The least work for a given sum has k in proportion to the root of c.
void Bridge::choose_particles(const Hierarchy& hierarchy, const Matrix& draws, Key key,
                              int threads) {
  std::vector<Frames> pilots;
  for (const int k : spaced(int(draws.cols()), kPilotPopulations))
    pilots.emplace_back(hierarchy, draws.col(k));
  Vector spread(hierarchy.size());
  parallel_for(hierarchy.size(), threads, [&](int i) {
    Random random(derive(key, i));
    Vector log_weight(kPilotParticles);
    double variance = 0;
    for (const Frames& frames : pilots) {
      for (Eigen::Index k = 0; k < log_weight.size(); ++k)
        log_weight[k] = particle_weight(hierarchy.subjects[i], i, frames, random);
      variance += kPilotParticles / effective_size(normalised_weights(log_weight)) - 1;
    }
    spread[i] = std::sqrt(std::max(variance, 0.0) / double(pilots.size()));
  });
  particles_ = (spread * spread.sum() / allowed_noise(hierarchy.size()))
                   .cwiseMax(kFewestParticles)
                   .array()
                   .ceil();
}

Vector Bridge::filled(const std::vector<Indices>& switches, Vector coordinates,
                      Random& random) const {
  for (const Indices& group : switches) {
    if (is_on(group, coordinates)) continue;
    for (const int j : group)
      coordinates[j] = filler_centre_[j] + filler_spread_[j] * random.normal();
  }
  return coordinates;
}

double Bridge::weigh_posterior(const Hierarchy& hierarchy, HierarchyChain& chain,
                               Random& random) const {
  chain.evaluations += particles_.sum() - hierarchy.size();
  const Vector full = filled(hierarchy.population->switches(), chain.coordinates, random);
  return log_weight(hierarchy, chain.coordinates, full, &chain.subjects, random);
}

double Bridge::weigh_proposal(const Hierarchy& hierarchy, HierarchyChain& chain,
                              Random& random) const {
  chain.evaluations += particles_.sum();
  const std::vector<Indices> switches = hierarchy.population->switches();
  const Vector full = proposal_.draw(random);
  Vector coordinates = full;
  for (Eigen::Index s = 0; s < on_.size(); ++s) {
    if (random.uniform() < on_[s]) continue;
    for (const int j : switches[s]) coordinates[j] = 0;
  }
  return log_weight(hierarchy, coordinates, full, nullptr, random);
}

double Bridge::log_weight(const Hierarchy& hierarchy, const Vector& coordinates,
                          const Vector& filled, const Points* own, Random& random) const {
  double total = hierarchy.population->log_prior(coordinates) - proposal_.log_density(filled);
  if (!std::isfinite(total)) return -kInfinity;
  const std::vector<Indices> switches = hierarchy.population->switches();
  for (Eigen::Index s = 0; s < on_.size(); ++s) {
    const bool on = is_on(switches[s], coordinates);
    total -= std::log(on ? on_[s] : 1 - on_[s]);
    if (on) continue;
    for (const int j : switches[s]) {
      const double score = (filled[j] - filler_centre_[j]) / filler_spread_[j];
      total += log_standard_normal(Vector::Constant(1, score)) - std::log(filler_spread_[j]);
    }
  }
  const Frames frames(hierarchy, coordinates);
  for (int i = 0; i < hierarchy.size(); ++i) {
    const Subject& subject = hierarchy.subjects[i];
    Vector log_weight(static_cast<int>(particles_[i]));
    if (own != nullptr) {
      const Point point = (*own)[i];
      log_weight[0] = frames.log_density(i, point) -
                      subject.moves.mixture().log_density(frames.of[i].whiten(point.score));
    }
    for (Eigen::Index k = own != nullptr ? 1 : 0; k < log_weight.size(); ++k)
      log_weight[k] = particle_weight(subject, i, frames, random);
    total += log_mean_exp(log_weight);
  }
  return total;
}

}  // namespace tiderace
