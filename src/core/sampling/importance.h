// Adaptive importance sampling of a posterior whose modes are already known.
//
// Each draw from the proposal serves twice: its weight estimates the evidence, and it is offered
// to a Metropolis chain, which gives unweighted posterior draws at no further cost.
//
// Draws seldom fall where a proposal has missed a thin branch of the posterior, so they alone would
// be slow to teach it. While it is poor, Metropolis walkers explore beside them.
#pragma once

#include <vector>

#include "core/sampling/proposal.h"

namespace tiderace {

class Importance {
 public:
  static constexpr int kChains = 4;

  // Takes weighted posterior draws from elsewhere, for this and every later adapt().
  void seed(const Target& target, const Points& draws, const Vector& weight, Random& random);

  // Refits the proposal to all weighted draws so far. The estimate and the chains' draws start
  // afresh, since draws that shaped a proposal would flatter it.
  void adapt(const Target& target, Key key, int threads);

  void extend(const Target& target, Key key, int threads);
  // For when this proposal is likely to be the last.
  void stop_exploring() { exploring_ = false; }

  // After a small change to the likelihood, under which earlier draws still serve to adapt.
  void restart(const Target& target, Key key, int threads);

  int size() const { return int(log_weight_.size()); }  // since the last adapt()
  ImportanceEstimate estimate() const { return ImportanceEstimate(log_weight_); }
  double efficiency() const;                      // the weights' effective sample size, per draw
  const Points& draws() const { return draws_; }  // draw i is from chain i % kChains
  double evaluations() const { return evaluations_; }

  void fields(Record& record);

 private:
  void explore(const Target& target, Key key, int threads);
  Vector pool_weights(const Target& target, int threads);

  Proposal proposal_;
  Points walkers_;
  bool exploring_ = false;
  Points explorers_;
  Matrix explored_;  // their scores after every step
  Points draws_;
  Vector log_weight_;
  Points pool_;                    // every possible draw from every proposal
  Vector pool_log_ratio_;          // of all earlier proposals together, where already known
  std::vector<Proposal> earlier_;  // but for the current one
  std::vector<double> drawn_;      // from each of them
  Matrix seed_scores_;
  double seed_information_ = 0;
  double evaluations_ = 0;
};

}  // namespace tiderace
