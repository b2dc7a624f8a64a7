// What a model says of the trials of a cell, when each has parameters of its own.
//
// Answers come from the model's own per-trial kernels if it has them. A change in non-decision time
// only shifts a trial's times. All else is interpolated between a few ordinary solves, before
// lapses are mixed in, since the mixture has a corner where the model's density has none.
#pragma once

#include <vector>

#include "core/likelihood/interpolation.h"
#include "core/likelihood/outcomes.h"
#include "core/likelihood/trial_inputs.h"

namespace tiderace {

class SlopedCell {
 public:
  // Trials of one kind that have an event as their outcome, or are conditioned on it.
  struct Member {
    int slot;  // a row among the inputs. Trials with a density have theirs at its place in
               // observed.rt
    std::vector<int> indices;  // in Trials
  };

  struct Answers {
    std::vector<float> log_density;  // at each place of observed.rt
    // For each event, the model's probability of it for each member; empty where that is always 1.
    std::vector<std::vector<double>> modelled;
  };

  // For each cell, the most values of its regressors for which a plain solve of each is cheaper.
  static std::vector<int> most_solves(const Model& model, const Design& design,
                                      const Trials& trials);

  SlopedCell(const Outcomes& outcomes, const Trials& trials, bool noisy);

  const Regressors& regressors() const { return regressors_; }  // a row for each slot
  const std::vector<Member>& members(int event) const { return members_[event]; }

  // `outcomes` are those that this was made from.
  Answers answer(const Model& model, const Cell& cell, const Outcomes& outcomes,
                 const TrialInputs& inputs, const Effort& effort) const;

 private:
  class Inquiry;

  Accuracy accuracy(const Effort& effort) const;

  Regressors regressors_;
  std::vector<std::vector<Member>> members_;
  bool noisy_;
  double trials_;
  double share_;      // of all the likelihood's trials
  double crude_sum_;  // the log-likelihood of a model that knows only the mean and SD of the RTs
};

}  // namespace tiderace
