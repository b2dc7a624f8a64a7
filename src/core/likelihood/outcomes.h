// Trials, arranged as the few things that a model must be asked to score them.
#pragma once

#include <tiderace/model.h>

#include <cstddef>
#include <vector>

#include "core/likelihood/design.h"
#include "core/likelihood/recording.h"

namespace tiderace {

struct Trials {
  std::vector<double> rt;      // NaN if the deadline passed with no response
  std::vector<int> response;   // not read where `rt` is NaN
  std::vector<int> cell;       // of the design
  std::vector<int> recording;  // into `recordings`
  std::vector<Recording> recordings;
  std::vector<std::vector<double>> regressors;  // for each of the design's, its value on each trial

  int size() const { return int(rt.size()); }
};

// A set of outcomes, whose probability has a part from the model, from guesses and from omissions.
struct Event {
  // `mass` is the model's, for each of Observations::intervals.
  double modelled(const double* mass) const;
  double probability(double modelled, const Attention& attention) const {
    const double attempted = (1 - attention.lapse) * modelled + attention.lapse * guessed;
    return (1 - attention.omit) * attempted + (omissions ? attention.omit : 0);
  }

  std::vector<int> intervals;
  double guessed = 0;  // the share of guesses that fall in it
  bool omissions = false;
  // If it is a trial's outcome, this turns its probability into a mean density. Otherwise it is 1.
  double width = 1;
  // The number of trials that have it as their outcome, less those that are conditioned on it.
  double power = 0;
};

// The trials of one cell that share a clock. Each contributes its density, or the probability of an
// event, over the probability of being in the data at all.
struct Outcomes {
  struct Trial {
    int index;    // in Trials
    int kind;     // the same for trials with the same regressors
    int density;  // its place in observed.rt, or -1
    int event;    // if it has no density
    int given;    // the event that it is conditioned on, or -1
  };

  // One for each cell and clock that occurs. Without `cuts`, no trial is conditioned on its window.
  // A cell with slopes is split by the values of its regressors, if it has at most `most_solves`.
  static std::vector<Outcomes> arrange(const Trials& trials, const Design& design,
                                       const std::vector<int>& most_solves, bool cuts);

  int cell = 0;
  bool sloped = false;             // each kind of trial has inputs of its own
  std::vector<double> regressors;  // of them all, unless `sloped`
  Observations observed;
  // For each of observed.rt, the number of trials there and the log density of a guess.
  std::vector<float> weight;
  std::vector<float> log_guess;
  int timed = 0;  // the sum of the weights
  bool has_deadline = false;
  std::vector<Event> events;
  std::vector<Trial> trials;
};

}  // namespace tiderace
