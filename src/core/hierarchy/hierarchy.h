// A hierarchical posterior, and one Markov chain on it.
#pragma once

#include <vector>

#include "core/hierarchy/population.h"
#include "core/sampling/moves.h"

namespace tiderace {

struct Subject {
  Target target;
  Surrogate surrogate;
  Moves moves;  // in the subject's whitened coordinates

  // The joint density of a point and its data, per unit of whitened space.
  static double log_density(const Point& point, const Population& population, const Frame& frame) {
    if (std::isinf(point.log_likelihood)) return -kInfinity;
    return point.log_likelihood + population.log_density(point.score) + frame.log_volume();
  }

  void fields(Record& record) {
    record("refinement", target.refinement);
    record("surrogate", surrogate);
    record("moves", moves);
  }
};

// What all chains share. It changes only at a few ever rarer points, so the chains stay valid.
struct Hierarchy {
  Hyperprior hyperprior;
  std::vector<Subject> subjects;
  Matrix steps;      // of the moves that carry the subjects: a column for each coordinate
  Vector attention;  // each column's share of those moves; slow coordinates get more

  int dimension() const { return hyperprior.dimension(); }
  int size() const { return int(subjects.size()); }

  // From draws of the population's coordinates, and the share of each step that was accepted.
  void learn_steps(const Matrix& coordinates, int chains, const Vector& acceptance);

  void fields(Record& record) {
    record("subjects", subjects);
    record("steps", steps);
    record("attention", attention);
  }
};

struct HierarchyChain {
  static constexpr int kSweeps = 3;  // likelihood evaluations per subject and iteration

  Vector coordinates;  // see Hyperprior
  Points subjects;
  Vector tried, accepted;  // counts of each step

  // Updates the population given the subjects, then each subject given the population, then the
  // population carrying the subjects with it.
  void iterate(const Hierarchy& hierarchy, Random& random);

  void fields(Record& record) {
    record("coordinates", coordinates);
    record("subjects", subjects);
    record("tried", tried);
    record("accepted", accepted);
  }

 private:
  // The subjects in the current population's frames.
  struct Whitened {
    std::vector<Vector> position;
    double log_density = 0;  // of them all, and their data
  };

  void update_population(const Hierarchy& hierarchy, Random& random);
  Whitened update_subjects(const Hierarchy& hierarchy, Random& random);
  void carry_subjects(const Hierarchy& hierarchy, Whitened& whitened, Random& random);
};

// The log of one importance weight for the evidence (Tran et al., 2021): draws a population from
// `proposal`, and integrates each subject out with `particles` draws of its own.
double hierarchy_log_weight(const Hierarchy& hierarchy, const Mixture& proposal, int particles,
                            Key key);

}  // namespace tiderace
