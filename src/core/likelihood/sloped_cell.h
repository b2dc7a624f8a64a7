// What a model says of the trials of a cell, when each has parameters of its own.
//
// Densities come from the model's own per-trial kernel if it has one. A change in non-decision time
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
  // A trial that has an event as its outcome, or is conditioned on it.
  struct Member {
    int slot;   // its row among the inputs. Those with a density have the same place in observed.rt
    int index;  // in Trials
  };

  struct Answers {
    std::vector<float> log_density;  // at each place of observed.rt
    // For each event, the model's probability of it for each member; empty where that is always 1.
    std::vector<std::vector<double>> modelled;
  };

  // `outcomes` must give each trial a place of its own.
  SlopedCell(const Outcomes& outcomes, const Trials& trials, bool noisy);

  const Regressors& regressors() const { return regressors_; }  // a row for each slot
  const std::vector<Member>& members(int event) const { return members_[event]; }

  // `outcomes` are those that this was made from.
  Answers answer(const Model& model, const Cell& cell, const Outcomes& outcomes,
                 const TrialInputs& inputs, const Effort& effort) const;

 private:
  Accuracy accuracy(const Effort& effort) const;

  Regressors regressors_;
  std::vector<std::vector<Member>> members_;
  bool noisy_;
  double trials_;
  double share_;      // of all the likelihood's trials
  double crude_sum_;  // the log-likelihood of a model that knows only the mean and SD of the RTs
};

}  // namespace tiderace
