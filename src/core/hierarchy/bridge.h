// The evidence of a hierarchy, by bridge sampling over the population's coordinates alone.
//
// A weight integrates each subject out with particles of its own, as in importance sampling squared
// (Tran et al., 2021). Its noise is part of an extended posterior, whose draws are those of the
// chains with their subject as one of the particles. Where the log weights have variance v, plain
// importance sampling needs about exp(v) draws and a bridge exp(v / 8), so few particles will do.
#pragma once

#include "core/hierarchy/hierarchy.h"

namespace tiderace {

// The optimal bridge of Meng and Wong (1996), from equally many log weights at draws of the
// posterior, with chains interleaved, and of the proposal.
struct BridgeEstimate {
  double log_evidence = 0;
  double se = 0;

  BridgeEstimate(const Vector& at_posterior, const Vector& at_proposal, int chains);
};

class Bridge {
 public:
  Bridge() = default;
  // `draws` of the coordinates are worth `information` independent ones. No weight may be taken at
  // any of them.
  Bridge(const Hierarchy& hierarchy, Matrix draws, double information, Key key, int threads);

  // Each adds its likelihood evaluations to the chain's.
  double weigh_posterior(const Hierarchy& hierarchy, HierarchyChain& chain, Random& random) const;
  double weigh_proposal(const Hierarchy& hierarchy, HierarchyChain& chain, Random& random) const;

  void fields(Record& record) {
    record("proposal", proposal_);
    record("on", on_);
    record("filler_centre", filler_centre_);
    record("filler_spread", filler_spread_);
    record("particles", particles_);
  }

 private:
  void learn_switches(const std::vector<Indices>& switches, const Matrix& draws);
  void choose_particles(const Hierarchy& hierarchy, const Matrix& draws, Key key, int threads);
  Vector filled(const std::vector<Indices>& switches, Vector coordinates, Random& random) const;
  // `own` holds the first particle of each subject, or is null.
  double log_weight(const Hierarchy& hierarchy, const Vector& coordinates, const Vector& filled,
                    const Points* own, Random& random) const;

  // An absent coordinate is filled from a normal like its posterior when present (Carlin and Chib,
  // 1995), so one proposal serves every setting of the switches.
  Mixture proposal_;
  Vector on_;  // the proposal's probability for each switch
  Vector filler_centre_, filler_spread_;
  Vector particles_;  // of each subject
};

}  // namespace tiderace
