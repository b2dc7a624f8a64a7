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

double log_or_zero(double x) { return x > 0 ? std::log(x) : kLogZero; }

}  // namespace

TrialLikelihood::TrialLikelihood(std::shared_ptr<const Model> model,
                                 std::shared_ptr<const Design> design, const Trials& trials,
                                 const Scoring& scoring, const Kernels& kernels)
    : model_(std::move(model)),
      design_(std::move(design)),
      scoring_(scoring),
      kernels_(kernels),
      cells_(Outcomes::arrange(trials, design_->cells.at(0).cell.responses, !scoring.published)),
      size_(trials.size()) {}

double TrialLikelihood::evaluate(const double* parameters, Key key, int refinement,
                                 double* pointwise) const {
  Scratch scratch;
  double total = 0;
  for (const Outcomes& outcomes : cells_) {
    if (design_->inputs(outcomes.cell, parameters, scratch.inputs)) {
      const Effort effort{scoring_.refinement + refinement,
                          noisy() ? derive(key, outcomes.cell) : 0};
      total += design_->with_context(parameters,
                                     [&] { return score(outcomes, effort, scratch, pointwise); });
      continue;
    }
    total = kImpossible;
    for (const Outcomes::Trial& trial : outcomes.trials) {
      if (pointwise != nullptr) pointwise[trial.index] = kImpossible;
    }
  }
  return without_stand_in(total);
}

double TrialLikelihood::score(const Outcomes& outcomes, const Effort& effort, Scratch& scratch,
                              double* pointwise) const {
  std::optional<FlushDenormals> flush;
  if (model_->thread_safe()) flush.emplace();  // a model in R must get R's own arithmetic
  const Observations& observed = outcomes.observed;
  std::vector<float>& log_density = scratch.log_density;
  log_density.resize(observed.rt.size());
  scratch.mass.resize(observed.intervals.size());
  model_->density(scratch.inputs.data(), design_->cells[outcomes.cell].cell, observed, effort,
                  log_density.data(), scratch.mass.data());
  Attention attention(scratch.inputs);
  if (!outcomes.has_deadline) attention.omit = 0;
  if (scoring_.published) {
    attention.lapse = 0;
    for (float& value : log_density) value = std::max(value, float(std::log(kPublishedFloor)));
  }
  const auto log_probability = [&](int index) {
    const Event& event = outcomes.events[index];
    const double probability = event.probability(scratch.mass.data(), attention) / event.width;
    // Trials cannot be conditioned on what is impossible.
    if (event.power < 0 && !(probability > 0)) return -double(kLogZero);
    return log_or_zero(std::max(probability, scoring_.published ? kPublishedFloor : 0));
  };
  const double log_attempted = log_or_zero(1 - attention.omit);
  double total =
      outcomes.timed * log_attempted +
      kernels_.mix_and_sum(log_density.data(), outcomes.log_guess.data(), outcomes.weight.data(),
                           int(log_density.size()), float(log_or_zero(1 - attention.lapse)),
                           float(log_or_zero(attention.lapse)));
  std::vector<double> each(pointwise != nullptr ? outcomes.events.size() : 0);
  for (int k = 0; k < int(outcomes.events.size()); ++k) {
    const double value = log_probability(k);
    total += outcomes.events[k].power * value;
    if (pointwise != nullptr) each[k] = value;
  }
  if (pointwise == nullptr) return total;
  for (const Outcomes::Trial& trial : outcomes.trials) {
    const double own =
        trial.density >= 0 ? log_density[trial.density] + log_attempted : each[trial.event];
    pointwise[trial.index] = without_stand_in(own - (trial.given >= 0 ? each[trial.given] : 0));
  }
  return total;
}

}  // namespace tiderace
