#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/likelihood/trial_likelihood.h"

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace tiderace {
namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();
constexpr double kPublishedFloor = 1e-10;

// Far tails underflow all the time, and many x86 processors take a hundred cycles over a denormal.
class FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | 0x8040U); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

double without_stand_in(double log_value) {
  return log_value > 0.5 * kLogZero ? log_value : kImpossible;
}

}  // namespace

TrialLikelihood::TrialLikelihood(std::shared_ptr<const Model> model,
                                 std::shared_ptr<const Design> design, const Trials& trials,
                                 const Scoring& scoring, const Kernels& kernels)
    : model_(std::move(model)),
      design_(std::move(design)),
      scoring_(scoring),
      kernels_(kernels),
      size_(int(trials.rt.size())) {
  const int responses = design_->cells.at(0).cell.responses;
  std::vector<std::vector<std::vector<int>>> members(design_->cells.size());
  for (int i = 0; i < size_; ++i) {
    members.at(trials.cell[i]).resize(responses);
    members[trials.cell[i]].at(trials.response[i]).push_back(i);
  }
  for (std::size_t cell = 0; cell < members.size(); ++cell) {
    if (members[cell].empty()) continue;
    Block block{int(cell), {}, {}};
    Observations& observed = block.observed;
    for (std::vector<int>& group : members[cell]) {
      std::sort(group.begin(), group.end(),
                [&](int a, int b) { return trials.rt[a] < trials.rt[b]; });
      observed.begin.push_back(int(observed.rt.size()));
      observed.count.push_back(int(group.size()));
      for (std::size_t i = 0; i < group.size() || i % Observations::kPadding != 0; ++i) {
        observed.rt.push_back(float(trials.rt[group[std::min(i, group.size() - 1)]]));
        block.trial.push_back(i < group.size() ? group[i] : -1);
      }
    }
    observed.fastest = *std::min_element(observed.rt.begin(), observed.rt.end());
    observed.slowest = *std::max_element(observed.rt.begin(), observed.rt.end());
    observed.lower = float(trials.lower);
    observed.upper = float(trials.upper);
    blocks_.push_back(std::move(block));
  }
  const double slowest = *std::max_element(trials.rt.begin(), trials.rt.end());
  window_length_ =
      std::max((std::isinf(trials.upper) ? slowest : trials.upper) - trials.lower, 1e-6);
}

double TrialLikelihood::evaluate(const double* parameters, Key key, int refinement,
                                 double* pointwise) const {
  std::vector<double> inputs;
  std::vector<float> log_density;
  double total = 0;
  for (const Block& block : blocks_) {
    log_density.resize(block.observed.rt.size());
    if (design_->inputs(block.cell, parameters, inputs)) {
      const Effort effort{scoring_.refinement + refinement, noisy() ? derive(key, block.cell) : 0};
      total += design_->with_context(
          parameters, [&] { return score(block, inputs, effort, log_density.data()); });
    } else {
      std::fill(log_density.begin(), log_density.end(), kLogZero);
      total = kImpossible;
    }
    for (std::size_t i = 0; pointwise != nullptr && i < block.trial.size(); ++i) {
      if (block.trial[i] >= 0) pointwise[block.trial[i]] = without_stand_in(log_density[i]);
    }
  }
  return without_stand_in(total);
}

double TrialLikelihood::score(const Block& block, const std::vector<double>& inputs,
                              const Effort& effort, float* log_density) const {
  std::optional<FlushDenormals> flush;
  if (model_->thread_safe()) flush.emplace();  // a model in R must get R's own arithmetic
  const Cell& cell = design_->cells[block.cell].cell;
  const Observations& observed = block.observed;
  const double mass = model_->density(inputs.data(), cell, observed, effort, log_density);
  double log_scale = 0;
  double log_floor = kLogZero;
  if (scoring_.published) {
    const float floor = float(std::log(kPublishedFloor));
    for (std::size_t i = 0; i < observed.rt.size(); ++i)
      log_density[i] = std::max(log_density[i], floor);
  } else {
    const double lapse = inputs.back();
    const double normaliser = (1 - lapse) * std::max(mass, 0.0) + lapse;
    log_scale = normaliser > 0 ? std::log((1 - lapse) / normaliser) : kLogZero;
    if (lapse > 0) log_floor = std::log(lapse / (cell.responses * window_length_ * normaliser));
  }
  double total = 0;
  for (int r = 0; r < cell.responses; ++r) {
    total += kernels_.mix_and_sum(log_density + observed.begin[r], observed.count[r],
                                  float(log_scale), float(log_floor));
  }
  return total;
}

}  // namespace tiderace
