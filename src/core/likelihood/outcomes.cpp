#include "core/likelihood/outcomes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace tiderace {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();
constexpr int kAny = Interval::kAnyResponse;

// A window that ends this many times later than any trial, and after kNearEnd seconds, is not worth
// solving or simulating to its end. Taking it as endless can only lower the likelihood of
// parameters under which many trials are that slow.
constexpr float kFarEnd = 20;
constexpr float kNearEnd = 10;

class Arranger {
 public:
  Arranger(int cell, bool sloped, std::vector<double> regressors, double resolution, int responses,
           bool cuts)
      : responses_(responses), cuts_(cuts), timed_(responses) {
    outcomes_.cell = cell;
    outcomes_.sloped = sloped;
    outcomes_.regressors = std::move(regressors);
    outcomes_.observed.resolution = float(resolution);
  }

  void add(int index, int kind, double rt, int response, const Recording& recording) {
    Outcomes::Trial trial{index, kind, -1, -1, cuts_ ? count(recorded(recording), -1) : -1};
    const double half = 0.5 * recording.resolution;
    if (std::isnan(rt)) {
      trial.event = count(unanswered(recording), 1);
    } else if (half > 0 && rt + half > recording.deadline) {
      // The deadline has cut this step of the clock short.
      Event step = responded(response, rt - half, recording.deadline, recording);
      step.width = recording.resolution;
      trial.event = count(std::move(step), 1);
    } else {
      const Guesses& guesses = recording.guesses;
      const double guess =
          half > 0 ? guesses.between(rt - half, rt + half) / (2 * half) : guesses.density(rt);
      timed_.at(response).push_back({float(rt),
                                     std::max(float(std::log(guess / responses_)), kLogZero), kind,
                                     int(outcomes_.trials.size())});
    }
    Observations& observed = outcomes_.observed;
    observed.slowest =
        std::max(observed.slowest, float(std::isnan(rt) ? recording.deadline : rt + half));
    outcomes_.has_deadline = outcomes_.has_deadline || recording.has_deadline();
    outcomes_.trials.push_back(trial);
  }

  Outcomes finish() {
    for (std::vector<Timed>& times : timed_) place(times);
    Observations& observed = outcomes_.observed;
    observed.trials = int(outcomes_.trials.size());
    for (const Interval& interval : observed.intervals) {
      const bool needs_end = interval.response != kAny;
      observed.slowest = std::max(observed.slowest, needs_end ? interval.to : interval.from);
    }
    observed.horizon = observed.slowest;
    for (const Interval& interval : observed.intervals) {
      if (interval.to <= std::max(kFarEnd * observed.slowest, kNearEnd))
        observed.horizon = std::max(observed.horizon, interval.to);
    }
    return std::move(outcomes_);
  }

 private:
  struct Timed {
    float rt;
    float log_guess;
    int kind;
    int trial;
  };

  // Equal trials share a place.
  void place(std::vector<Timed>& times) {
    const auto key = [](const Timed& x) { return std::make_tuple(x.rt, x.log_guess, x.kind); };
    std::sort(times.begin(), times.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
    std::vector<float>& rt = outcomes_.observed.rt;
    const int begin = int(rt.size());
    const auto append = [&](const Timed& time) {
      rt.push_back(time.rt);
      outcomes_.log_guess.push_back(time.log_guess);
      outcomes_.weight.push_back(0);
    };
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (i == 0 || key(times[i]) != key(times[i - 1])) append(times[i]);
      ++outcomes_.weight.back();
      outcomes_.trials[times[i].trial].density = int(rt.size()) - 1;
    }
    outcomes_.timed += int(times.size());
    outcomes_.observed.begin.push_back(begin);
    outcomes_.observed.count.push_back(int(rt.size()) - begin);
    while (rt.size() % Observations::kPadding != 0) append(times.back());
  }

  void include(Event& event, int response, double from, double to, const Recording& recording) {
    if (!(to > from)) return;
    std::vector<Interval>& intervals = outcomes_.observed.intervals;
    const auto [known, fresh] =
        intervals_.try_emplace({response, float(from), float(to)}, int(intervals.size()));
    if (fresh) intervals.push_back({response, float(from), float(to)});
    event.intervals.push_back(known->second);
    event.guessed += recording.guesses.between(from, to) / (response == kAny ? 1 : responses_);
  }

  Event responded(int response, double from, double to, const Recording& recording) {
    Event event;
    include(event, response, from, to, recording);
    return event;
  }

  // Any outcome after `time`, and a withheld response before it.
  Event unseen_by(double time, const Recording& recording) {
    Event event = responded(kAny, time, kEndless, recording);
    if (recording.withheld != Recording::kNone)
      include(event, recording.withheld, 0, time, recording);
    event.omissions = recording.has_deadline();
    return event;
  }

  Event unanswered(const Recording& recording) { return unseen_by(recording.deadline, recording); }

  Event recorded(const Recording& recording) {
    if (recording.upper >= recording.deadline) return unseen_by(recording.lower, recording);
    Event event = recording.has_deadline() ? unanswered(recording) : Event();
    if (recording.withheld == Recording::kNone) {
      include(event, kAny, recording.lower, recording.upper, recording);
      return event;
    }
    for (int r = 0; r < responses_; ++r) {
      if (r != recording.withheld) include(event, r, recording.lower, recording.upper, recording);
    }
    return event;
  }

  int count(Event event, int power) {
    std::vector<Event>& events = outcomes_.events;
    const auto [known, fresh] = events_.try_emplace(
        {event.intervals, event.guessed, event.omissions, power}, int(events.size()));
    if (fresh) events.push_back(std::move(event));
    events[known->second].power += power;
    return known->second;
  }

  int responses_;
  bool cuts_;
  Outcomes outcomes_;
  std::vector<std::vector<Timed>> timed_;  // by response
  std::map<std::tuple<int, float, float>, int> intervals_;
  std::map<std::tuple<std::vector<int>, double, bool, int>, int> events_;
};

// The regressors of a trial, with 0 for those that its cell does not use.
std::vector<double> used_regressors(const Trials& trials, const Design& design, int trial) {
  std::vector<double> values(design.regressors);
  for (const int j : design.cells[trials.cell[trial]].regressors)
    values[j] = trials.regressors.at(j)[trial];
  return values;
}

// For each cell, whether its trials have more values of the regressors than `most_solves` allows.
std::vector<bool> sloped_cells(const Trials& trials, const Design& design,
                               const std::vector<int>& most_solves) {
  std::vector<std::set<std::vector<double>>> values(design.cells.size());
  std::vector<bool> sloped(design.cells.size());
  for (int i = 0; design.regressors > 0 && i < trials.size(); ++i) {
    const int cell = trials.cell[i];
    if (sloped[cell]) continue;
    values[cell].insert(used_regressors(trials, design, i));
    sloped[cell] = int(values[cell].size()) > most_solves[cell];
  }
  return sloped;
}

}  // namespace

double Event::modelled(const double* mass) const {
  double total = 0;
  for (const int interval : intervals) total += std::max(mass[interval], 0.0);
  return total;
}

std::vector<Outcomes> Outcomes::arrange(const Trials& trials, const Design& design,
                                        const std::vector<int>& most_solves, bool cuts) {
  const std::vector<bool> sloped = sloped_cells(trials, design, most_solves);
  std::map<std::tuple<int, double, std::vector<double>>, Arranger> groups;
  // The order of the rows must not decide which trials are solved exactly.
  std::vector<int> order(trials.size());
  std::iota(order.begin(), order.end(), 0);
  for (const std::vector<double>& x : trials.regressors) {
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return x[a] < x[b]; });
  }
  std::map<std::vector<double>, int> kinds;
  for (const int i : order) {
    const Recording& recording = trials.recordings.at(trials.recording[i]);
    const int cell = trials.cell[i];
    const std::vector<double> own = used_regressors(trials, design, i);
    const std::vector<double> shared = sloped[cell] ? std::vector<double>() : own;
    const int kind = kinds.try_emplace(own, int(kinds.size())).first->second;
    const auto group =
        groups.try_emplace({cell, recording.resolution, shared}, cell, sloped[cell], shared,
                           recording.resolution, design.cells[cell].cell.responses, cuts);
    group.first->second.add(i, kind, trials.rt[i], trials.response[i], recording);
  }
  std::vector<Outcomes> all;
  all.reserve(groups.size());
  for (auto& group : groups) all.push_back(group.second.finish());
  return all;
}

}  // namespace tiderace
