#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hierarchy/hierarchy.h"

namespace tiderace {

void Hierarchy::learn_steps(const Matrix& coordinates, int chains, const Vector& acceptance) {
  Matrix spread = covariance(coordinates);
  spread.diagonal() *= 1 + 5.0 * double(spread.rows()) / double(coordinates.cols());
  const Vector ess = Mixing(coordinates, chains).ess;
  Vector slowness(ess.size());
  for (Eigen::Index j = 0; j < ess.size(); ++j) {
    // A random walk of length s is accepted about 2 pnorm(-s) of the time, and does best near 0.35.
    const double stretch =
        normal_quantile(0.175) / normal_quantile(std::clamp(acceptance[j], 0.02, 0.75) / 2);
    // The regression of all coordinates on this one follows any ridge between parameters.
    if (spread(j, j) > 0) steps.col(j) = stretch * steps(j, j) * spread.col(j) / spread(j, j);
    slowness[j] = attention[j] / (ess[j] > 1 ? ess[j] : 1);
  }
  attention = 0.8 * slowness / slowness.sum();
  attention.array() += 0.2 / double(ess.size());
}

void HierarchyChain::iterate(const Hierarchy& hierarchy, Random& random) {
  update_population(hierarchy, random);
  Whitened whitened = update_subjects(hierarchy, random);
  for (int i = 1; i < kSweeps; ++i) carry_subjects(hierarchy, whitened, random);
}

HierarchyChain::Whitened HierarchyChain::update_subjects(const Hierarchy& hierarchy,
                                                         Random& random) {
  const Population population(hierarchy.hyperprior, coordinates);
  Whitened whitened;
  for (int i = 0; i < hierarchy.size(); ++i) {
    const Subject& subject = hierarchy.subjects[i];
    const Frame frame(subject.surrogate, population);
    Point point = subjects[i];
    Vector position = frame.whiten(point.score);
    const double current = Subject::log_density(point, population, frame);
    double proposed = 0;
    const auto density = [&](const Vector& proposal) {
      point = subject.target.evaluate(frame.score(proposal), random.key());
      return proposed = Subject::log_density(point, population, frame);
    };
    const bool moved = subject.moves.update(position, current, density, random, 0.5);
    if (moved) subjects.set(i, point);
    whitened.log_density += moved ? proposed : current;
    whitened.position.push_back(std::move(position));
  }
  return whitened;
}

// Needs no likelihood, so several steps cost next to nothing.
void HierarchyChain::update_population(const Hierarchy& hierarchy, Random& random) {
  const int d = hierarchy.dimension();
  const int n = hierarchy.size();
  const Matrix values = hierarchy.subjects[0].target.values(subjects.score);
  for (int j = 0; j < d; ++j) {
    const Prior& prior = hierarchy.hyperprior.locations[j];
    const double mean = values.row(j).mean();
    const double squares = (values.row(j).array() - mean).square().sum();
    const auto density = [&](double score, double log_scale) {
      const double hyper = hierarchy.hyperprior.log_density(j, score, log_scale);
      if (std::isinf(hyper)) return hyper;
      const Margin margin(prior, score, log_scale);
      return hyper + margin.log_density(squares + n * std::pow(mean - margin.location, 2), n);
    };
    const double score_step =
        1.7 * standard_deviation(subjects.score.row(j).transpose()) / std::sqrt(n);
    double current = density(coordinates[j], coordinates[d + j]);
    for (int i = 0; i < 4; ++i) {
      const double stretch = random.uniform() < 0.25 ? 3 : 1;
      const double score = coordinates[j] + stretch * score_step * random.normal();
      const double log_scale = coordinates[d + j] + 1.2 / std::sqrt(n) * random.normal();
      const double proposed = density(score, log_scale);
      if (!random.accept(proposed - current)) continue;
      coordinates[j] = score;
      coordinates[d + j] = log_scale;
      current = proposed;
    }
  }
}

// Moves the population while every subject keeps its whitened coordinates, and its key, so that
// the noise of a simulated likelihood largely cancels.
void HierarchyChain::carry_subjects(const Hierarchy& hierarchy, Whitened& whitened,
                                    Random& random) {
  const int step = resample(hierarchy.attention, 1, random)[0];
  const double sign = random.uniform() < 0.5 ? -1 : 1;
  const Vector proposal =
      coordinates + sign * 2 * std::pow(0.25, random.uniform()) * hierarchy.steps.col(step);
  const double prior_gain =
      hierarchy.hyperprior.log_density(proposal) - hierarchy.hyperprior.log_density(coordinates);
  ++tried[step];
  if (std::isinf(prior_gain)) return;
  const Population population(hierarchy.hyperprior, proposal);
  Points carried = subjects;
  double log_density = 0;
  for (int i = 0; i < hierarchy.size() && std::isfinite(log_density); ++i) {
    const Subject& subject = hierarchy.subjects[i];
    const Frame frame(subject.surrogate, population);
    const Point moved =
        subject.target.evaluate(frame.score(whitened.position[i]), Key(subjects.key[i]));
    log_density += Subject::log_density(moved, population, frame);
    carried.set(i, moved);
  }
  if (!random.accept(prior_gain + log_density - whitened.log_density)) return;
  ++accepted[step];
  coordinates = proposal;
  subjects = carried;
  whitened.log_density = log_density;
}

double hierarchy_log_weight(const Hierarchy& hierarchy, const Mixture& proposal, int particles,
                            Key key) {
  Random random(key);
  const Vector coordinates = proposal.draw(random);
  double total = hierarchy.hyperprior.log_density(coordinates) - proposal.log_density(coordinates);
  if (std::isinf(total)) return total;
  const Population population(hierarchy.hyperprior, coordinates);
  Vector log_weight(particles);
  for (const Subject& subject : hierarchy.subjects) {
    const Frame frame(subject.surrogate, population);
    for (int k = 0; k < particles; ++k) {
      const Vector whitened = subject.moves.mixture().draw(random);
      const Point point = subject.target.evaluate(frame.score(whitened), random.key());
      log_weight[k] = Subject::log_density(point, population, frame) -
                      subject.moves.mixture().log_density(whitened);
    }
    total += log_mean_exp(log_weight);
  }
  return total;
}

}  // namespace tiderace
