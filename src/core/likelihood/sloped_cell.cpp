#include "core/likelihood/sloped_cell.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

namespace tiderace {
namespace {

// In nats. The errors of cells are taken as independent, so they share the first by their squares.
// The second is about a solver's own error, which no interpolation can beat.
constexpr double kTolerance = 0.03;
constexpr double kTolerancePerTrial = 3e-5;
// Forecasts are cautious, so a tolerance this many times wider leaves a few hundredths of a nat.
constexpr double kRoughLaxity = 6;
// About the noise of a simulated density, over the root of the number of trials.
constexpr double kNoisyTolerance = 0.03;
// The most that one log density errs by where it matters, if solved and if simulated.
constexpr float kExactAnswer = 0.02F;
constexpr float kNoisyAnswer = 0.5F;
// A simulation costs a hundred solves, and its noise would swallow what more of them gain.
constexpr double kNoisyPatience = 1.0 / 16;
// A simulated density means nothing this far below that of a lapse, or below kNoisyFloor.
constexpr float kNoisyDepth = 2;
constexpr float kNoisyFloor = -12;
// An answer this far below its share from lapses changes their sum by under a twentieth of itself.
constexpr float kDepth = 3;
// Below this probability the absolute error of DensityModel::trial_mass() would matter.
constexpr double kLeastProbability = 5e-4;
// Interpolation takes about this many solves.
constexpr int kFewValues = 6;
constexpr float kEndless = std::numeric_limits<float>::infinity();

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

std::vector<int> SlopedCell::most_solves(const DensityModel& model, const Design& design,
                                         const Trials& trials, const Kernels& kernels) {
  std::vector<int> most(design.cells.size(), kFewValues);
  // Whether a kernel applies depends on what is fixed and on the clock, so any parameters will
  // tell.
  const std::vector<double> parameters(design.names.size(), 0.5);
  const Regressors one{Eigen::ArrayXXf::Ones(Observations::kPadding, design.regressors),
                       Eigen::VectorXd::Ones(design.regressors)};
  Observations none;
  for (const Recording& recording : trials.recordings) {
    none.resolution = std::max(none.resolution, float(recording.resolution));
  }
  for (int c = 0; c < int(most.size()); ++c) {
    if (design.cells[c].sloped.empty()) continue;
    const TrialInputs inputs(design, c, parameters.data(), one, kernels);
    if (model.trial_density(inputs.parameters(), design.cells[c].cell, none, nullptr)) most[c] = 1;
  }
  return most;
}

SlopedCell::SlopedCell(const Outcomes& outcomes, const Trials& trials, bool noisy,
                       const Kernels& kernels)
    : kernels_(kernels),
      blocks_{{Question::kDensity, 0, int(outcomes.weight.size())}},
      weight_(outcomes.weight),
      log_guess_(outcomes.log_guess),
      noisy_(noisy),
      trials_(double(outcomes.trials.size())),
      share_(trials_ / trials.size()),
      crude_sum_(crude_log_likelihood(outcomes, int(outcomes.observed.begin.size()))) {
  // A trial with a density has the slot of its place. Slots of padding hold any trial.
  const int anyone = outcomes.trials.at(0).index;
  std::vector<int> held(weight_.size(), anyone);
  std::vector<int> slots;
  for (const Outcomes::Trial& trial : outcomes.trials) {
    slots.push_back(trial.density >= 0 ? trial.density : int(held.size()));
    held.resize(std::max(int(held.size()), slots.back() + 1));
    held[slots.back()] = trial.index;
    rows_of_trials_.push_back({trial.density, -1});
  }
  while (held.size() % Observations::kPadding != 0) held.push_back(anyone);
  for (int place = 0; place < int(weight_.size()); ++place) {
    questions_.push_back({place, Question::kDensity});
  }
  add_events(outcomes, slots);
  Eigen::ArrayXXf& x = regressors_.values;
  x.resize(Eigen::Index(held.size()), Eigen::Index(trials.regressors.size()));
  for (int slot = 0; slot < x.rows(); ++slot) {
    for (int j = 0; j < x.cols(); ++j) x(slot, j) = float(trials.regressors[j][held[slot]]);
  }
  regressors_.size = x.abs().colwise().maxCoeff().cast<double>();
}

void SlopedCell::add_events(const Outcomes& outcomes, const std::vector<int>& slots) {
  std::vector<std::vector<int>> members(outcomes.events.size());
  for (int i = 0; i < int(slots.size()); ++i) {
    for (const int event : {outcomes.trials[i].event, outcomes.trials[i].given}) {
      if (event >= 0) members[event].push_back(i);
    }
  }
  for (int event = 0; event < int(members.size()); ++event) {
    const int begin = int(questions_.size());
    std::map<int, int> rows;  // by the kind of trial
    for (const int i : members[event]) {
      const auto [row, fresh] = rows.try_emplace(outcomes.trials[i].kind, int(questions_.size()));
      if (fresh) questions_.push_back({slots[i], event});
      weight_.resize(questions_.size());
      const bool given = outcomes.trials[i].given == event;
      weight_[row->second] += given ? -1 : 1;
      (given ? rows_of_trials_[i].given : rows_of_trials_[i].outcome) = row->second;
    }
    while (questions_.size() % Observations::kPadding != 0) questions_.push_back(questions_[begin]);
    blocks_.push_back({event, begin, int(questions_.size()) - begin});
  }
  weight_.resize(questions_.size());
  log_guess_.resize(questions_.size());
}

Accuracy SlopedCell::accuracy(const Effort& effort) const {
  const double fineness = 1 << effort.refinement;
  if (noisy_) {
    return {kNoisyTolerance * std::sqrt(trials_) / fineness, crude_sum_, kNoisyAnswer,
            kNoisyPatience * fineness};
  }
  const double tolerance = kTolerance * std::sqrt(share_) + kTolerancePerTrial * trials_;
  return {tolerance * (effort.rough ? kRoughLaxity : 1 / fineness), crude_sum_, kExactAnswer,
          fineness};
}

// One call of answer(): takes what the model's kernels give, and interpolates the rest.
class SlopedCell::Inquiry {
 public:
  Inquiry(const SlopedCell& sloped, const DensityModel& model, const Cell& cell,
          const Outcomes& outcomes, const TrialInputs& inputs, const Effort& effort)
      : sloped_(sloped),
        model_(model),
        cell_(cell),
        outcomes_(outcomes),
        inputs_(inputs),
        effort_(effort),
        onsets_(model, cell, inputs),
        // The lowest rates of lapses and omissions hide the fewest errors.
        attention_(inputs.least_attention()),
        log_lapse_(attention_.lapse > 0 ? float(std::log(attention_.lapse)) : kLowestAnswer),
        answers_{std::vector<float>(sloped.weight_.size()),
                 std::vector<bool>(sloped.blocks_.size())},
        direct_(model.trial_density(inputs.parameters(), cell, outcomes.observed,
                                    answers_.log_value.data())) {
    if (!direct_) ask(sloped.blocks_[0], log_lapse_, kEndless);
    for (std::size_t k = 1; k < sloped.blocks_.size(); ++k) ask_event(k);
    if (!asked_.empty()) interpolate_asked();
  }

  Answers&& answers() && { return std::move(answers_); }

 private:
  // The rows of a block that have weight, and whose answer so far is below `least`.
  void ask(const Block& block, float log_floor, float least) {
    const float* known = answers_.log_value.data();
    if (!(Eigen::ArrayXf::Map(known + block.begin, block.size) < least).any()) return;
    std::size_t next = asked_.size();
    asked_.resize(next + block.size);
    floor_.resize(next + block.size);
    for (int row = block.begin; row < block.begin + block.size; ++row) {
      asked_[next] = row;
      floor_[next] = sloped_.log_guess_[row] + log_floor;
      next += std::size_t(sloped_.weight_[row] != 0 && known[row] < least);
    }
    asked_.resize(next);
    floor_.resize(next);
  }

  void ask_event(std::size_t k) {
    const Block& block = sloped_.blocks_[k];
    const Event& event = outcomes_.events[block.event];
    answers_.certain[k] = is_certain(event, outcomes_.observed, onsets_.earliest);
    if (answers_.certain[k]) return;
    const double floor = event.probability(0, attention_);
    const auto log_floor = float(std::log(floor + 1e-300));
    if (!direct_ || !take_masses(event, block)) return ask(block, log_floor, kEndless);
    if (floor < kLeastProbability) ask(block, log_floor, float(std::log(kLeastProbability)));
  }

  // False if the model has no kernel for one of the event's intervals.
  bool take_masses(const Event& event, const Block& block) {
    std::vector<int> slots(block.size);
    for (int i = 0; i < block.size; ++i) slots[i] = sloped_.slot(block.begin + i);
    const TrialInputs some(inputs_, slots);
    Eigen::ArrayXf mass(block.size);
    auto total = Eigen::ArrayXf::Map(&answers_.log_value[block.begin], block.size);
    for (const int k : event.intervals) {
      const Interval& interval = outcomes_.observed.intervals[k];
      if (!model_.trial_mass(some.parameters(), cell_, interval, block.size, mass.data()))
        return false;
      total += mass.max(0);
    }
    sloped_.kernels_.log_each(total.data(), block.size);
    return true;
  }

  Questions::Solver solver(const std::vector<int>& rows) const {
    std::vector<Question> some(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) some[i] = sloped_.questions_[asked_[rows[i]]];
    return ShiftedSolver(model_, cell_, outcomes_, inputs_, onsets_, effort_, std::move(some));
  }

  Questions questions() const {
    std::vector<int> slots(asked_.size());
    Questions all{{}, floor_, picked(sloped_.weight_.data(), asked_, asked_.size()), {}};
    for (std::size_t i = 0; i < asked_.size(); ++i) {
      slots[i] = sloped_.slot(asked_[i]);
      all.floor[i] = std::max(floor_[i] - kDepth, kLowestAnswer);
    }
    const Eigen::ArrayXXf axes = inputs_.axes(onsets_.inputs.mean);
    all.axes.reserve(axes.cols());
    for (Eigen::Index j = 0; j < axes.cols(); ++j) {
      all.axes.push_back(picked(axes.col(j).data(), slots, slots.size()));
    }
    const bool floored = sloped_.noisy_ && !all.axes.empty();
    all.prepare = [this, floored](const std::vector<int>& rows) {
      return floored ? floored_solver(rows) : solver(rows);
    };
    return all;
  }

  Questions::Solver floored_solver(const std::vector<int>& rows) const {
    const std::vector<float> floor = picked(floor_.data(), rows, rows.size());
    return [solve = solver(rows), floor](int node, float* out) {
      solve(node, out);
      for (std::size_t i = 0; i < floor.size(); ++i) {
        out[i] = std::max({out[i], floor[i] - kNoisyDepth, kNoisyFloor});
      }
    };
  }

  void interpolate_asked() {
    Accuracy wanted = sloped_.accuracy(effort_);
    for (std::size_t place = 0; direct_ && place < outcomes_.weight.size(); ++place) {
      wanted.poor_sum -=
          outcomes_.weight[place] *
          std::max(answers_.log_value[place], outcomes_.log_guess[place] + log_lapse_);
    }
    const std::vector<float> values = sloped_.kernels_.interpolate(questions(), wanted);
    for (std::size_t i = 0; i < values.size(); ++i) {
      answers_.log_value[asked_[i]] = values[i] == kLowestAnswer ? kLogZero : values[i];
    }
  }

  const SlopedCell& sloped_;
  const DensityModel& model_;
  const Cell& cell_;
  const Outcomes& outcomes_;
  const TrialInputs& inputs_;
  Effort effort_;
  Onsets onsets_;
  Attention attention_;
  float log_lapse_;
  Answers answers_;
  bool direct_;               // the densities are from the model's kernel
  std::vector<int> asked_;    // rows that are left to interpolate
  std::vector<float> floor_;  // for each, the log of what lapses and omissions add
};

SlopedCell::Answers SlopedCell::answer(const DensityModel& model, const Cell& cell,
                                       const Outcomes& outcomes, const TrialInputs& inputs,
                                       const Effort& effort) const {
  return Inquiry(*this, model, cell, outcomes, inputs, effort).answers();
}

}  // namespace tiderace
