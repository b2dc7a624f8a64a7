// The likelihood of trials under a model: its densities, mixed with lapses and cut to the window.
#pragma once

#include <memory>
#include <vector>

#include "core/likelihood/design.h"
#include "core/likelihood/likelihood.h"
#include "kernels.h"

namespace tiderace {

struct Trials {
  std::vector<double> rt;
  std::vector<int> response;
  std::vector<int> cell;
  double lower = 0;
  double upper = 0;
};

struct Scoring {
  bool noisy = false;
  bool published = false;  // no lapses or window, and a floor under the density
  int refinement = 0;
};

class TrialLikelihood final : public Likelihood {
 public:
  TrialLikelihood(std::shared_ptr<const Model> model, std::shared_ptr<const Design> design,
                  const Trials& trials, const Scoring& scoring, const Kernels& kernels);

  double operator()(const double* parameters, Key key, int refinement) const override {
    return evaluate(parameters, key, refinement, nullptr);
  }

  // Unless `pointwise` is null, also writes each trial's contribution there, in the given order.
  double evaluate(const double* parameters, Key key, int refinement, double* pointwise) const;

  bool noisy() const override { return scoring_.noisy; }
  bool thread_safe() const override { return model_->thread_safe(); }
  int finest() const override { return noisy() ? 0 : Effort::kFinest - scoring_.refinement; }
  int size() const { return size_; }

 private:
  struct Block {
    int cell;
    Observations observed;
    std::vector<int> trial;  // the trial at each position of observed.rt; -1 in the padding
  };

  double score(const Block& block, const std::vector<double>& inputs, const Effort& effort,
               float* log_density) const;

  std::shared_ptr<const Model> model_;
  std::shared_ptr<const Design> design_;
  Scoring scoring_;
  const Kernels& kernels_;
  std::vector<Block> blocks_;
  int size_;
  double window_length_;
};

}  // namespace tiderace
