#include "core/hierarchy/hierarchy.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tiderace {
namespace {

constexpr int kSubjectUpdates = 2;  // in each iteration
constexpr int kWalks = 3;
constexpr double kFreshShare = 0.6;
// The surrogates screen a move by at most this many nats, so that a poor one cannot bar the way
// (Banterle et al., 2019).
constexpr double kMostScreening = 2.5;

constexpr double kLeapShare = 0.4;   // of the walks
constexpr double kLeapScale = 0.85;  // in SDs

// Student's t with 2 degrees of freedom; the density is up to a constant.
double draw_t2(Random& random) {
  const double u = random.uniform();
  return (2 * u - 1) / std::sqrt(2 * u * (1 - u));
}
double log_t2(double x) { return -1.5 * std::log(2 + x * x); }

// A random walk of length s is accepted about 2 pnorm(-s) of the time, and does best near 0.35.
double stretch(double acceptance) {
  return normal_quantile(0.175) / normal_quantile(std::clamp(acceptance, 0.02, 0.75) / 2);
}

}  // namespace

Frames::Frames(const Hierarchy& hierarchy, const Vector& coordinates)
    : distribution(hierarchy.population->at(coordinates)) {
  of.reserve(hierarchy.size());
  for (int i = 0; i < hierarchy.size(); ++i) {
    of.emplace_back(hierarchy.subjects[i].surrogate, distribution->precision(),
                    distribution->centre(i));
  }
}

void Hierarchy::learn_steps(const Matrix& coordinates, int chains, const Vector& acceptance) {
  const Matrix moments = covariance(coordinates);
  const Eigen::Index size = moments.rows();
  centre = coordinates.rowwise().mean();
  spread = moments.diagonal().cwiseSqrt();
  const Vector ess = Mixing(coordinates, chains).ess.unaryExpr([&](double x) {
    return std::isnan(x) ? double(coordinates.cols()) : std::max(x, 1.0);
  });
  for (Eigen::Index j = 0; j < size; ++j) {
    const double length = stretch(acceptance[j]) * steps(j, j);
    // The regression of all coordinates on this one follows any ridge between them. Correlations
    // within two standard errors of zero are dropped, since their noise would shorten the step.
    for (Eigen::Index k = 0; k < size; ++k) {
      const double squared = std::pow(moments(k, j) / (spread[j] * spread[k]), 2);
      const double kept = 1 - 4 * std::pow(1 - squared, 2) / (squared * std::max(ess[j], ess[k]));
      steps(k, j) = kept > 0 ? kept * length * moments(k, j) / moments(j, j) : 0;
    }
    steps(j, j) = length;
  }
  const Vector slowness = attention.cwiseQuotient(ess);
  attention = 0.9 * slowness / slowness.sum();
  attention.array() += 0.1 / double(size);
  reach = std::min(1.0, reach * stretch(acceptance[size]));
}

void HierarchyChain::iterate(const Hierarchy& hierarchy, Random& random) {
  const Population& population = *hierarchy.population;
  population.update(coordinates, subjects.score, random);
  Whitened whitened = update_subjects(hierarchy, random);
  if (population.guided()) {
    guide(hierarchy, -1, whitened, random);
    const int switches = int(population.switches().size());
    if (switches > 0) guide(hierarchy, random.below(switches), whitened, random);
  }
  for (int i = 0; i < kWalks; ++i) walk(hierarchy, whitened, random);
  for (int i = 0; i < population.reshapes(); ++i) reshape(hierarchy, random);
}

double HierarchyChain::evaluate(const Hierarchy& hierarchy, Points& moved) {
  double total = 0;
  for (int i = 0; i < hierarchy.size() && std::isfinite(total); ++i, ++evaluations) {
    moved.set(i, hierarchy.subjects[i].target.evaluate(moved.score.col(i), moved[i].key));
    total += moved.log_likelihood[i];
  }
  return total;
}

void HierarchyChain::reshape(const Hierarchy& hierarchy, Random& random) {
  Surrogates surrogates;
  for (const Subject& subject : hierarchy.subjects) surrogates.push_back(&subject.surrogate);
  Vector proposal = coordinates;
  Points moved = subjects;
  const std::optional<double> ratio =
      hierarchy.population->reshape(proposal, moved.score, surrogates, random);
  if (!ratio || !random.accept(*ratio + evaluate(hierarchy, moved) - subjects.log_likelihood.sum()))
    return;
  coordinates = proposal;
  subjects = std::move(moved);
}

HierarchyChain::Whitened HierarchyChain::update_subjects(const Hierarchy& hierarchy,
                                                         Random& random) {
  const double prior = hierarchy.population->log_prior(coordinates);
  Whitened whitened{Frames(hierarchy, coordinates), {}, prior, prior};
  for (int i = 0; i < hierarchy.size(); ++i) {
    const Subject& subject = hierarchy.subjects[i];
    const Frame& frame = whitened.frames.of[i];
    Point point = subjects[i];
    Vector position = frame.whiten(point.score);
    double current = whitened.frames.log_density(i, point);
    for (int update = 0; update < kSubjectUpdates; ++update) {
      Point offered;
      double proposed = 0;
      const auto density = [&](const Vector& proposal) {
        offered = subject.target.evaluate(frame.score(proposal), random.key());
        return proposed = whitened.frames.log_density(i, offered);
      };
      if (!subject.moves.update(position, current, density, random, kFreshShare)) continue;
      point = std::move(offered);
      current = proposed;
    }
    subjects.set(i, point);
    whitened.exact += current;
    whitened.approximate += current - point.log_likelihood + subject.surrogate(point.score);
    whitened.position.push_back(std::move(position));
  }
  evaluations += kSubjectUpdates * hierarchy.size();
  return whitened;
}

void HierarchyChain::guide(const Hierarchy& hierarchy, int toggled, Whitened& whitened,
                           Random& random) {
  Vector proposal = coordinates;
  const double correction =
      hierarchy.population->propose(proposal, whitened.frames.of, hierarchy.reach, toggled, random);
  const bool moved = carry(hierarchy, proposal, correction, whitened, random);
  if (toggled >= 0) return;
  ++tried[coordinates.size()];
  accepted[coordinates.size()] += double(moved);
}

// Along one column of the steps: a random walk, or a leap to a fresh value of that coordinate,
// which leaves the neck of a funnel at once.
void HierarchyChain::walk(const Hierarchy& hierarchy, Whitened& whitened, Random& random) {
  const int step = resample(hierarchy.attention, 1, random)[0];
  const double scale = hierarchy.spread.size() > 0 ? kLeapScale * hierarchy.spread[step] : 0;
  const bool leap = random.uniform() < kLeapShare && scale > 0;
  double length = (random.uniform() < 0.5 ? -2 : 2) * std::pow(0.25, random.uniform());
  double correction = 0;
  if (leap) {
    const double from = (coordinates[step] - hierarchy.centre[step]) / scale;
    const double to = draw_t2(random);
    length = (to - from) * scale / hierarchy.steps(step, step);
    correction = log_t2(from) - log_t2(to);
  }
  Vector proposal = coordinates + length * hierarchy.steps.col(step);
  for (const Indices& group : hierarchy.population->switches()) {
    if (is_on(group, coordinates)) continue;
    if (std::find(group.begin(), group.end(), step) != group.end()) return;
    for (const int j : group) proposal[j] = 0;
  }
  const bool moved = carry(hierarchy, proposal, correction, whitened, random);
  if (leap) return;
  ++tried[step];
  accepted[step] += double(moved);
}

// Moves the population while every subject keeps its whitened coordinates, and its key, so that
// the noise of a simulated likelihood largely cancels. Acceptance is delayed: only a move that
// passes under the surrogates costs any likelihood.
bool HierarchyChain::carry(const Hierarchy& hierarchy, const Vector& proposal, double correction,
                           Whitened& whitened, Random& random) {
  const double prior = hierarchy.population->log_prior(proposal);
  if (!std::isfinite(prior)) return false;
  Frames frames(hierarchy, proposal);
  Points carried = subjects;
  double exact = prior;
  double surrogates = 0;
  for (int i = 0; i < hierarchy.size(); ++i) {
    const Vector score = frames.of[i].score(whitened.position[i]);
    exact += frames.log_density(i, score);
    surrogates += hierarchy.subjects[i].surrogate(score);
    carried.score.col(i) = score;
  }
  const double approximate = exact + surrogates;
  const double screening =
      std::clamp(approximate - whitened.approximate + correction, -kMostScreening, kMostScreening);
  if (!random.accept(screening)) return false;
  exact += evaluate(hierarchy, carried);
  if (!random.accept(exact - whitened.exact + correction - screening)) return false;
  coordinates = proposal;
  subjects = std::move(carried);
  whitened.frames = std::move(frames);
  whitened.approximate = approximate;
  whitened.exact = exact;
  return true;
}

}  // namespace tiderace
