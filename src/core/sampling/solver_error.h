// The error that a likelihood's own approximation puts into the evidence. No further sampling
// reduces it.
#pragma once

#include "core/sampling/target.h"

namespace tiderace {

// The same points, with this target's log-likelihoods.
Points rescored(const Target& target, Points points, int threads);

// How the log-likelihood at posterior draws changes, in nats, at an exact likelihood's next
// resolution, or when a noisy one simulates more trials. Either step removes at least half of the
// error, so twice the change bounds it, as twice a standard error does.
struct SolverError {
  double mean = 0;   // the change in the log evidence
  double sd = 0;     // over the draws
  double noise = 0;  // the standard error of `mean`
  bool simulated = false;

  SolverError() = default;
  SolverError(const Target& target, const Points& draws, int threads);
  // From the changes at posterior draws, which are worth `information` independent ones.
  SolverError(const Vector& change, double information);

  // The part of a result's systematic error.
  double size() const { return std::hypot(mean, noise); }

  // Is a finer resolution called for? The mean shifts the log evidence, and the spread distorts
  // the posterior.
  bool matters() const { return !simulated && (distorts() || !(std::abs(mean) < 0.04)); }
  bool distorts() const { return !(sd < 0.1); }
  bool none() const { return mean == 0 && sd == 0; }

  // The Problem, if any, for a result that was to be good to `tolerance` nats.
  int problems(double tolerance) const;

  void fields(Record& record) {
    record("mean", mean);
    record("sd", sd);
    record("noise", noise);
    record("simulated", simulated);
  }
};

// Whether an exact target's resolution serves at some posterior draws.
struct ResolutionCheck {
  ResolutionCheck(const Target& target, const Points& draws, int threads);

  // A rough target may shift the evidence, since rescoring its final draws measures that.
  bool failed() const { return step.distorts() || left.matters(); }

  SolverError step;  // to the next resolution
  SolverError left;  // in the result: the same, but for a rough target that of the usual resolution
};

}  // namespace tiderace
