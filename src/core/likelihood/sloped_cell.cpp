#include "core/likelihood/sloped_cell.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/likelihood/shifted_solver.h"

namespace tiderace {
namespace {

// In nats. The errors of cells are taken as independent, so they share the first by their squares.
// The second is about a solver's own error, which no interpolation can beat.
constexpr double kTolerance = 0.03;
constexpr double kTolerancePerTrial = 3e-5;
// About the noise of a simulated density, over the root of the number of trials.
constexpr double kNoisyTolerance = 0.03;
// A simulated density means nothing this far below that of a lapse, or below kNoisyFloor.
constexpr float kNoisyDepth = 2;
constexpr float kNoisyFloor = -12;
// An answer this far below its share from lapses changes their sum by under a twentieth of itself.
constexpr float kDepth = 3;

double crude_log_likelihood(const Outcomes& outcomes, int responses) {
  constexpr double kLeastVariance = 0.01;  // in square seconds, for a cell with few trials
  const auto size = Eigen::Index(outcomes.weight.size());
  const Eigen::ArrayXd rt = Eigen::ArrayXf::Map(outcomes.observed.rt.data(), size).cast<double>();
  const Eigen::ArrayXd weight = Eigen::ArrayXf::Map(outcomes.weight.data(), size).cast<double>() /
                                std::max(outcomes.timed, 1);
  const double variance = (weight * (rt - (weight * rt).sum()).square()).sum() + kLeastVariance;
  return -outcomes.timed * (0.5 * std::log(2 * M_PI * M_E * variance) + std::log(responses));
}

bool is_certain(const Event& event, const Observations& observed, double earliest) {
  if (event.intervals.size() != 1) return false;
  const Interval& interval = observed.intervals[event.intervals[0]];
  return interval.response == Interval::kAnyResponse && interval.from <= earliest &&
         std::isinf(interval.to);
}

}  // namespace

SlopedCell::SlopedCell(const Outcomes& outcomes, const Trials& trials, bool noisy)
    : members_(outcomes.events.size()),
      noisy_(noisy),
      trials_(double(outcomes.trials.size())),
      share_(trials_ / trials.size()),
      crude_sum_(crude_log_likelihood(outcomes, int(outcomes.observed.begin.size()))) {
  // Places of padding hold any trial.
  std::vector<int> held(outcomes.observed.rt.size(), outcomes.trials.at(0).index);
  for (const Outcomes::Trial& trial : outcomes.trials) {
    const int slot = trial.density >= 0 ? trial.density : int(held.size());
    held.resize(std::max(int(held.size()), slot + 1));
    held[slot] = trial.index;
    for (const int event : {trial.event, trial.given}) {
      if (event >= 0) members_[event].push_back({slot, trial.index});
    }
  }
  Eigen::ArrayXXf& x = regressors_.values;
  x.resize(Eigen::Index(held.size()), Eigen::Index(trials.regressors.size()));
  for (int slot = 0; slot < x.rows(); ++slot) {
    for (int j = 0; j < x.cols(); ++j) x(slot, j) = float(trials.regressors[j][held[slot]]);
  }
  regressors_.size = x.abs().colwise().maxCoeff().cast<double>();
}

Accuracy SlopedCell::accuracy(const Effort& effort) const {
  if (noisy_) return {kNoisyTolerance * std::sqrt(trials_), crude_sum_, 0.25};
  const double fineness = 1 << effort.refinement;
  return {(kTolerance * std::sqrt(share_) + kTolerancePerTrial * trials_) / fineness, crude_sum_,
          fineness};
}

SlopedCell::Answers SlopedCell::answer(const Model& model, const Cell& cell,
                                       const Outcomes& outcomes, const TrialInputs& inputs,
                                       const Effort& effort) const {
  const Observations& observed = outcomes.observed;
  Answers answers{std::vector<float>(observed.rt.size()), {}};
  answers.modelled.resize(members_.size());
  const bool direct =
      model.trial_density(inputs.parameters(), cell, observed, answers.log_density.data());
  const Onsets onsets(model, cell, inputs);
  // The lowest rates of lapses and omissions hide the fewest errors.
  Attention attention = inputs.attention(0);
  if (inputs.attention_varies()) {
    attention = {inputs.column(inputs.model_inputs()).minCoeff(),
                 inputs.column(inputs.model_inputs() + 1).minCoeff()};
  }
  const float log_lapse = attention.lapse > 0 ? float(std::log(attention.lapse)) : kLowestAnswer;

  std::vector<Question> asked;
  std::vector<float> floor, sign;
  if (!direct) {
    asked.reserve(2 * outcomes.trials.size());
    floor.reserve(asked.capacity());
  }
  for (int place = 0; !direct && place < int(observed.rt.size()); ++place) {
    if (outcomes.weight[place] == 0) continue;
    asked.push_back({place, Question::kDensity});
    floor.push_back(outcomes.log_guess[place] + log_lapse);
  }
  sign.assign(asked.size(), 1);
  for (int k = 0; k < int(members_.size()); ++k) {
    const Event& event = outcomes.events[k];
    if (is_certain(event, observed, onsets.earliest)) continue;
    for (const Member& member : members_[k]) asked.push_back({member.slot, k});
    floor.resize(asked.size(), float(std::log(event.probability(0, attention) + 1e-300)));
    sign.resize(asked.size(), event.power < 0 ? -1.0F : 1.0F);
  }
  if (asked.empty()) return answers;

  const auto size = Eigen::Index(asked.size());
  std::vector<int> slots(size);
  for (int i = 0; i < size; ++i) slots[i] = asked[i].slot;
  Questions questions{rows_of(inputs.axes(onsets.inputs.mean), slots),
                      Eigen::ArrayXf::Map(floor.data(), size),
                      Eigen::ArrayXf::Map(sign.data(), size),
                      {}};
  const Eigen::ArrayXf meaningful = (questions.floor - kNoisyDepth).max(kNoisyFloor);
  questions.floor = (questions.floor - kDepth).max(kLowestAnswer);
  questions.prepare = [&](const std::vector<int>& rows) -> Questions::Solver {
    std::vector<Question> some(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) some[i] = asked[rows[i]];
    ShiftedSolver solver(model, cell, outcomes, inputs, onsets, effort, std::move(some));
    if (!noisy_ || questions.position.cols() == 0) return solver;
    return [solver, least = rows_of(meaningful, rows)](int node, Eigen::ArrayXf& out) mutable {
      solver(node, out);
      out = out.max(least);
    };
  };
  Accuracy wanted = accuracy(effort);
  for (std::size_t place = 0; direct && place < observed.rt.size(); ++place) {
    wanted.poor_sum -= outcomes.weight[place] *
                       std::max(answers.log_density[place], outcomes.log_guess[place] + log_lapse);
  }
  const Eigen::ArrayXf values = interpolate(questions, wanted);
  for (int i = 0; i < size; ++i) {
    if (asked[i].event != Question::kDensity) {
      answers.modelled[asked[i].event].push_back(std::exp(double(values[i])));
    } else {
      answers.log_density[asked[i].slot] = values[i] == kLowestAnswer ? kLogZero : values[i];
    }
  }
  return answers;
}

}  // namespace tiderace
