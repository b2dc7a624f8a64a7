// A hierarchical posterior, and one Markov chain on it.
#pragma once

#include <memory>
#include <vector>

#include "core/hierarchy/glide.h"
#include "core/hierarchy/subject.h"

namespace tiderace {

struct HierarchyChain;

// What all chains share. It changes only at a few ever rarer points, so the chains stay valid.
struct Hierarchy {
  std::shared_ptr<const Population> population;
  std::vector<Subject> subjects;
  Matrix steps;      // of the random walks that carry the subjects: a column for each coordinate
  Vector attention;  // each column's share of those walks; slow coordinates get more
  Vector centre, spread;  // of each coordinate, once learnt
  double reach = 1;       // of the population's guided proposal
  Glide glide;

  // The moves whose acceptance is counted follow the steps, in this order.
  enum Move { kGuide, kTrajectory, kGlide, kMoves };

  int size() const { return int(subjects.size()); }
  Surrogates surrogates() const;

  // From draws of the population's coordinates, and from the chains, whose counts start again.
  void learn_steps(const Matrix& coordinates, std::vector<HierarchyChain>& chains, int threads);

  void fields(Record& record) {
    record("subjects", subjects);
    record("steps", steps);
    record("attention", attention);
    record("centre", centre);
    record("spread", spread);
    record("reach", reach);
    record("glide", glide);
  }
};

// Every subject's frame at one value of the population's coordinates.
struct Frames {
  std::unique_ptr<const Distribution> distribution;
  std::vector<Frame> of;

  Frames(const Hierarchy& hierarchy, const Vector& coordinates);

  // The population's density of a subject's scores, per unit of whitened space.
  double log_density(int subject, const Vector& score) const {
    return distribution->log_density(subject, score) + of[subject].log_volume();
  }
  // The same for the scores and the data together.
  double log_density(int subject, const Point& point) const {
    if (std::isinf(point.log_likelihood)) return -kInfinity;
    return point.log_likelihood + log_density(subject, point.score);
  }
};

struct HierarchyChain {
  static constexpr int kCount = 4;

  Vector coordinates;
  Points subjects;
  Vector tried, accepted;  // counts of each step, then of each Hierarchy::Move
  double evaluations = 0;

  // Updates the population given the subjects, then each subject given the population, then the
  // population carrying the subjects with it.
  void iterate(const Hierarchy& hierarchy, Random& random);

  // Offers each subject one of its hops, forward or back.
  void hop(const Hierarchy& hierarchy, Random& random);

  // The sum of the squared errors that the surrogates make when the subjects are carried to
  // `proposal`.
  double squared_error(const Hierarchy& hierarchy, const Vector& proposal) const;

  void fields(Record& record) {
    record("coordinates", coordinates);
    record("subjects", subjects);
    record("tried", tried);
    record("accepted", accepted);
    record("evaluations", evaluations);
  }

 private:
  // The subjects in the current population's frames.
  struct Whitened {
    Frames frames;
    std::vector<Vector> position;
    double approximate = 0;  // log density of the population and them all, under the surrogates
    double exact = 0;        // and under the likelihoods
  };

  Whitened update_subjects(const Hierarchy& hierarchy, Random& random);
  void guide(const Hierarchy& hierarchy, int toggled, Whitened& whitened, Random& random);
  void glide(const Hierarchy& hierarchy, Whitened& whitened, Random& random);
  void count(Eigen::Index move, bool moved);
  void walk(const Hierarchy& hierarchy, Whitened& whitened, Random& random);
  // Evaluates `moved` with the keys that it has, and returns the sum.
  double evaluate(const Hierarchy& hierarchy, Points& moved);
  bool carry(const Hierarchy& hierarchy, const Vector& proposal, double correction,
             Whitened& whitened, Random& random);
};

}  // namespace tiderace
