#include "core/hierarchy/hierarchy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/parallel.h"

namespace tiderace {
namespace {

// In each iteration, the spread has this many moves that carry the subjects. The more coordinates
// it has, the more of them are glides, since a walk moves only one.
constexpr int kCarries = 3;
constexpr int kCoordinatesPerGlide = 30;
// The surrogates screen a move by at most this many nats, so that a poor one cannot bar the way
// (Banterle et al., 2019).
constexpr double kMostScreening = 2.5;

constexpr double kProbe = 0.4;  // in SDs: how far a coordinate moves to show its roughness

constexpr double kLeapShare = 0.4;   // of the walks
constexpr double kLeapScale = 0.85;  // in SDs

// Student's t with 2 degrees of freedom; the density is up to a constant.
double draw_t2(Random& random) {
  const double u = random.uniform();
  return (2 * u - 1) / std::sqrt(2 * u * (1 - u));
}
double log_t2(double x) { return -1.5 * std::log(2 + x * x); }

constexpr double kIdealShare = 0.35;  // of a random walk's steps that are accepted

// A random walk of length s is accepted about 2 pnorm(-s) of the time.
double stretch(double acceptance) {
  return normal_quantile(kIdealShare / 2) / normal_quantile(std::clamp(acceptance, 0.02, 0.75) / 2);
}

// Drops the correlations that are within two standard errors of zero, since their noise would
// shorten every move, and shrinks the others.
Matrix without_noise(Matrix moments, const Vector& ess) {
  for (Eigen::Index j = 0; j < moments.rows(); ++j) {
    for (Eigen::Index k = 0; k < j; ++k) {
      const double squared = std::pow(moments(k, j), 2) / (moments(j, j) * moments(k, k));
      const double kept = 1 - 4 * std::pow(1 - squared, 2) / (squared * std::max(ess[j], ess[k]));
      moments(j, k) = moments(k, j) = kept > 0 ? kept * moments(k, j) : 0;
    }
  }
  return moments;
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

Surrogates Hierarchy::surrogates() const {
  Surrogates result;
  for (const Subject& subject : subjects) result.push_back(&subject.surrogate);
  return result;
}

void Hierarchy::learn_steps(const Matrix& coordinates, std::vector<HierarchyChain>& chains,
                            int threads) {
  Vector tried = Vector::Zero(chains[0].tried.size());
  Vector accepted = tried;
  for (HierarchyChain& chain : chains) {
    tried += std::exchange(chain.tried, Vector::Zero(tried.size()));
    accepted += std::exchange(chain.accepted, Vector::Zero(tried.size()));
  }
  // Starting from the ideal share keeps a step that was rarely tried as it is.
  const Vector acceptance = (accepted.array() + 4 * kIdealShare) / (tried.array() + 4);
  Matrix moments = covariance(coordinates);
  const Eigen::Index size = moments.rows();
  centre = coordinates.rowwise().mean();
  spread = moments.diagonal().cwiseSqrt();
  const Vector ess = Mixing(coordinates, int(chains.size())).ess.unaryExpr([&](double x) {
    return std::isnan(x) ? double(coordinates.cols()) : std::max(x, 1.0);
  });
  moments = without_noise(moments, ess);
  // The regression of all coordinates on one follows any ridge between them.
  for (Eigen::Index j = 0; j < size; ++j) {
    const double length = stretch(acceptance[j]) * steps(j, j);
    steps.col(j) = length / std::max(moments(j, j), 1e-300) * moments.col(j);
    steps(j, j) = length;
  }
  const Vector slowness = attention.cwiseQuotient(ess);
  attention = 0.9 * slowness / slowness.sum();
  attention.array() += 0.1 / double(size);
  reach = std::min(1.0, reach * stretch(acceptance[size + kGuide]));
  const int gliding = population->gliding();
  if (gliding == 0) return;
  if (tried[size + kTrajectory] > 0)
    glide.learn_pace(accepted[size + kTrajectory] / tried[size + kTrajectory],
                     stretch(acceptance[size + kGlide]));
  Vector roughness(gliding);
  parallel_for(gliding, threads, [&](int k) {
    const Eigen::Index j = size - gliding + k;
    double total = 0;
    for (const HierarchyChain& chain : chains) {
      Vector proposal = chain.coordinates;
      proposal[j] += std::copysign(kProbe * spread[j], centre[j] - proposal[j]);
      total += chain.squared_error(*this, proposal);
    }
    roughness[k] = std::sqrt(total / double(chains.size())) / kProbe;
  });
  glide.learn_shape(moments.bottomRightCorner(gliding, gliding), ess.tail(gliding), roughness);
}

double HierarchyChain::squared_error(const Hierarchy& hierarchy, const Vector& proposal) const {
  constexpr double kMostSquared = 4;  // any larger error rejects a move just the same
  if (!std::isfinite(hierarchy.population->log_prior(proposal))) return kMostSquared;
  const Frames from(hierarchy, coordinates), to(hierarchy, proposal);
  double total = 0;
  for (int i = 0; i < hierarchy.size(); ++i) {
    const Subject& subject = hierarchy.subjects[i];
    const Point point = subjects[i];
    const Point moved =
        subject.target.evaluate(to.of[i].score(from.of[i].whiten(point.score)), point.key);
    const double error = moved.log_likelihood - subject.surrogate(moved.score) -
                         (point.log_likelihood - subject.surrogate(point.score));
    total += std::fmin(error * error, kMostSquared);
  }
  return total;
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
  const int wanted = std::min(kCarries, 1 + population.gliding() / kCoordinatesPerGlide);
  const int glides = hierarchy.glide.ready() ? wanted : 0;
  for (int i = 0; i < glides; ++i) glide(hierarchy, whitened, random);
  for (int i = glides; i < kCarries; ++i) walk(hierarchy, whitened, random);
}

void HierarchyChain::hop(const Hierarchy& hierarchy, Random& random) {
  const std::unique_ptr<const Distribution> population = hierarchy.population->at(coordinates);
  for (int i = 0; i < hierarchy.size(); ++i) {
    const Subject& subject = hierarchy.subjects[i];
    if (subject.hops.cols() == 0) continue;
    const auto height = [&](const Point& point) {
      return point.log_likelihood + population->log_density(i, point.score);
    };
    const double sign = random.uniform() < 0.5 ? -1 : 1;
    const Vector step = sign * subject.hops.col(random.below(int(subject.hops.cols())));
    const Point offered = subject.target.evaluate(subjects.score.col(i) + step, random.key());
    ++evaluations;
    if (random.accept(height(offered) - height(subjects[i]))) subjects.set(i, offered);
  }
}

double HierarchyChain::evaluate(const Hierarchy& hierarchy, Points& moved) {
  double total = 0;
  for (int i = 0; i < hierarchy.size() && std::isfinite(total); ++i, ++evaluations) {
    moved.set(i, hierarchy.subjects[i].target.evaluate(moved.score.col(i), moved[i].key));
    total += moved.log_likelihood[i];
  }
  return total;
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
    for (int update = 0; update < subject.updates(); ++update, ++evaluations) {
      Point offered;
      double proposed = 0;
      // A simulation that went well holds a chain in place, unless some moves keep its key.
      const Key key = update % 2 == 0 ? random.key() : point.key;
      const auto density = [&](const Vector& proposal) {
        offered = subject.target.evaluate(frame.score(proposal), key);
        return proposed = whitened.frames.log_density(i, offered);
      };
      if (!subject.moves.update(position, current, density, random, subject.fresh_share()))
        continue;
      point = std::move(offered);
      current = proposed;
    }
    subjects.set(i, point);
    whitened.exact += current;
    whitened.approximate += current - point.log_likelihood + subject.surrogate(point.score);
    whitened.position.push_back(std::move(position));
  }
  return whitened;
}

void HierarchyChain::guide(const Hierarchy& hierarchy, int toggled, Whitened& whitened,
                           Random& random) {
  Vector proposal = coordinates;
  const double correction =
      hierarchy.population->propose(proposal, whitened.frames.of, hierarchy.reach, toggled, random);
  const bool moved = carry(hierarchy, proposal, correction, whitened, random);
  if (toggled < 0) count(coordinates.size() + Hierarchy::kGuide, moved);
}

void HierarchyChain::glide(const Hierarchy& hierarchy, Whitened& whitened, Random& random) {
  Vector proposal = coordinates;
  const std::optional<double> correction =
      hierarchy.glide.propose(*hierarchy.population, hierarchy.surrogates(), proposal, random);
  count(coordinates.size() + Hierarchy::kTrajectory, correction.has_value());
  if (!correction) return;
  const bool moved = carry(hierarchy, proposal, *correction, whitened, random);
  count(coordinates.size() + Hierarchy::kGlide, moved);
}

void HierarchyChain::count(Eigen::Index move, bool moved) {
  ++tried[move];
  accepted[move] += double(moved);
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
  if (!leap) count(step, moved);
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
