// The default sampler: tempering finds the modes, importance sampling gives the evidence and the
// draws, and each checks the other.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/sampling/importance.h"
#include "core/sampling/ladder.h"
#include "core/sampling/policy.h"
#include "core/sampling/samplers.h"
#include "core/sampling/summits.h"

namespace tiderace {
namespace {

constexpr int kAdaptations = 3;            // before the estimate may count
constexpr int kAttempts = 4;               // further ones, in each round
constexpr double kAmpleEfficiency = 0.45;  // leaves too little to gain from another adaptation
constexpr int kGuides = 100;
constexpr int kRecent = 3;  // discarded estimates
// Importance sampling cannot overshoot by this many nats, so it has met a mode that the ladder
// lost.
constexpr double kDecisiveGap = 8;
constexpr int kMostStoredDraws = 4000;

class TemperedJob final : public Job {
 public:
  TemperedJob(const Target& target, const Goals& goals, Key key)
      : target_(target.at(target.likelihood->roughest())),
        hot_target_(target_),
        goals_(goals),
        key_(key) {}

  void step(int threads) override {
    const Key key = derive(key_, steps_++);
    if (stage_ == Stage::kGrow) {
      grow(key, threads);
    } else if (stage_ == Stage::kTemper) {
      if (ladder_.sweep(hot_target_, key, threads)) start_importance(derive(~key, 0), threads);
    } else {
      importance_.extend(target_, key, threads);
      if (importance_.size() >= next_look_) look(derive(~key, 0), threads);
    }
  }

  bool done() const override { return stage_ == Stage::kDone; }
  bool thread_safe() const override { return target_.likelihood->thread_safe(); }

  void fields(Record& record) override {
    record("stage", stage_);
    record("steps", steps_);
    record("round", round_);
    record("ladders", ladders_);
    record("adaptations", adaptations_);
    record("next_look", next_look_);
    record("refinement", target_.refinement);
    record("hot_refinement", hot_target_.refinement);
    record("shift", shift_);
    record("solver_error", solver_error_);
    record("roughness", roughness_);
    record("rescored", rescored_);
    record("discarded", discarded_);
    record("problems", problems_);
    record("spent", spent_);
    record("guides", guides_);
    record("summits", summits_);
    record("ladder", ladder_);
    record("importance", importance_);
  }

  void report(Record& result) const override {
    const ImportanceEstimate estimate = importance_.estimate();
    const Points draws = stored_draws();
    const double missed = std::max(estimate.unseen, distance_to_discarded(estimate));
    result.put("log_evidence", estimate.log_mean + roughness_.mean);
    result.put("se", estimate.se);
    result.put("systematic", missed + solver_error_.size() + roughness_.noise);
    result.put("problems", problems_ | solver_error_.problems(goals_.se));
    result.put("pareto_k", estimate.pareto_k);
    result.put("pareto_limit", estimate.pareto_limit);
    result.put("stepping_stone", ladder_.log_evidence() + shift_ + roughness_.mean);
    result.put("stepping_stone_se", ladder_.se());
    result.put("refinement", std::max(target_.refinement, 0));
    result.put("evaluations",
               spent_ + summits_.evaluations() + ladder_.evaluations() + importance_.evaluations());
    result.put("chains", Importance::kChains);
    result.put("draws", target_.values(draws.score).transpose());
    result.put("log_likelihood", target_.rough() ? rescored_ : draws.log_likelihood);
    ladder_.report(result);
  }

 private:
  enum class Stage { kGrow, kTemper, kImportance, kDone };

  int batch() const {
    const int d = target_.dimension();
    return (500 + 20 * d + 10 * d * std::min(d, 10)) << round_;
  }

  int counted_batch() const { return std::max(2 * batch(), int(10 * goals_.ess)); }

  void grow(Key key, int threads) {
    const double effort = goals_.effort * (1 << ladders_);
    Points guides;
    if (ladder_.between_rungs()) {
      guides = summits_.survey(hot_target_, ladder_.newest_draws(), ladder_.next_beta(), effort,
                               derive(~key, 1), threads);
      // As many of each kind, so that neither crowds the other out.
      const int count = guides.size() > 0 ? guides.size() : kGuides;
      if (guides_.size() > 0) guides.append(guides_.pick(spaced(guides_.size(), count)));
    }
    if (ladder_.grow(hot_target_, guides, effort, key, threads))
      start_sweeps(derive(~key, 0), threads);
  }

  void start_sweeps(Key key, int threads) {
    // The variance of the ladder's estimate grows with its rungs, and falls with these.
    const int sweeps = std::max(64, std::min(8 * target_.dimension(), 3 * ladder_.size() + 32));
    ladder_.start_sweeps(hot_target_, int(std::ceil(goals_.effort * sweeps)) << ladders_, key,
                         threads);
    stage_ = Stage::kTemper;
  }

  void start_importance(Key key, int threads) {
    Random random(~key);
    Vector weight;
    const Points draws = ladder_.posterior_draws(weight);
    importance_.seed(target_, draws, weight, random);
    importance_.adapt(target_, key, threads);
    adaptations_ = 0;
    next_look_ = batch();
    stage_ = Stage::kImportance;
  }

  void look(Key key, int threads) {
    if (adaptations_ == 1 && refine(key, threads)) return;
    if (adaptations_ < kAdaptations) {
      if (adaptations_ == 0 || importance_.efficiency() < kAmpleEfficiency)
        return adapt(key, threads);
      importance_.stop_exploring();
      adaptations_ = kAdaptations;
      next_look_ = counted_batch();
      return;
    }
    const ImportanceEstimate estimate = importance_.estimate();
    problems_ = diagnose(estimate);
    switch (next_action(findings(estimate))) {
      case Action::kFinish:
        finish(key, threads);
        break;
      case Action::kDrawMore:
        importance_.stop_exploring();
        next_look_ = importance_.size() * 5 / 4;
        break;
      case Action::kAdapt:
        discard(estimate);
        adapt(key, threads);
        break;
      case Action::kPersist:
        ++round_;
        discard(estimate);
        adaptations_ = kAdaptations - 1;
        adapt(key, threads);
        break;
      case Action::kRegrow:
        ++ladders_;
        ++round_;
        discard(estimate);
        regrow();
        break;
      case Action::kStartOver:
        ++ladders_;
        ++round_;
        start_over(importance_.draws().pick(spaced(importance_.draws().size(), kGuides)));
        break;
    }
  }

  // The problems that more sampling could cure.
  int diagnose(const ImportanceEstimate& estimate) const {
    const double gap = std::abs(estimate.log_mean - shift_ - ladder_.log_evidence());
    const bool agree = ladder_.se() < 1 && gap < 0.2 + 4 * std::hypot(ladder_.se(), estimate.se);
    const bool hopeless = estimate.ess < 0.5 * goals_.ess;  // spares the sorting
    const bool mixed =
        !hopeless && Mixing(target_.values(stored_draws().score), Importance::kChains)
                         .good(kMostRhat, goals_.ess);
    // Within twice its own error, an estimate's distance from others is no sign of a mode.
    const bool settled = distance_to_discarded(estimate) <= std::max(goals_.se, 2 * estimate.se);
    return (estimate.se <= goals_.se ? 0 : kImprecise) |
           (estimate.light_tailed() ? 0 : kHeavyTails) | (mixed ? 0 : kPoorMixing) |
           (agree ? 0 : kDisagreement) | (settled ? 0 : kUnsettled);
  }

  Findings findings(const ImportanceEstimate& estimate) const {
    const int most = 6 * batch() + int(30 * goals_.ess);
    Findings found{};
    found.problems = problems_;
    found.outdone = estimate.log_mean > ladder_.log_evidence() + shift_ + kDecisiveGap;
    found.efficiency = importance_.efficiency();
    found.needed = 2 * goals_.ess / most;
    found.may_draw = importance_.size() < most;
    found.may_adapt = adaptations_ + 1 < kAdaptations + kAttempts;
    found.rounds_left = goals_.rounds - round_ - 1;
    return found;
  }

  void adapt(Key key, int threads) {
    importance_.adapt(target_, key, threads);
    next_look_ = ++adaptations_ < kAdaptations ? batch() : counted_batch();
  }

  // Rechecks posterior draws at a finer resolution, and moves to it if they differ.
  bool refine(Key key, int threads) {
    if (target_.likelihood->noisy()) return false;
    const ResolutionCheck check(target_, importance_.draws(), threads);
    solver_error_ = check.left;
    const bool wanted = check.failed() || solver_error_.size() > 0.5 * goals_.se;
    if (!wanted || target_.refinement == target_.likelihood->finest()) return false;
    step_up(check.step, key, threads);
    return true;
  }

  void step_up(const SolverError& error, Key key, int threads) {
    ++target_.refinement;
    discarded_.resize(0);
    // An error of a nat may have drawn the ladder to a spurious mode.
    if (!(std::abs(error.mean) + error.sd < 1)) return start_over({});
    shift_ += error.mean;
    importance_.restart(target_, key, threads);
    adaptations_ = 1;
    next_look_ = batch();
  }

  void finish(Key key, int threads) {
    // Not in refine(), since only settled draws of a noisy likelihood show its bias.
    if (target_.likelihood->noisy())
      solver_error_ = SolverError(target_, importance_.draws(), threads);
    if (target_.rough()) {
      const Points draws = stored_draws();
      rescored_ = rescored(target_.at(0), draws, threads).log_likelihood;
      spent_ += draws.size();
      const SolverError error(rescored_ - draws.log_likelihood, goals_.ess);
      if (error.distorts()) return step_up(error, key, threads);
      roughness_ = error;
    }
    stage_ = Stage::kDone;
  }

  void start_over(Points guides) {
    guides_ = std::move(guides);
    discarded_.resize(0);
    spent_ += importance_.evaluations();
    importance_ = Importance();
    regrow();
  }

  // A fresh ladder is an independent search for modes.
  void regrow() {
    spent_ += summits_.evaluations() + ladder_.evaluations();
    summits_ = Summits();
    ladder_ = Ladder();
    hot_target_ = target_;
    shift_ = 0;
    stage_ = Stage::kGrow;
  }

  void discard(const ImportanceEstimate& estimate) {
    if (!(estimate.se <= goals_.se)) return;
    discarded_.conservativeResize(discarded_.size() + 1);
    discarded_[discarded_.size() - 1] = estimate.log_mean;
  }

  // Weights say nothing of a minor mode that their proposal has missed. The distance to the
  // estimates from other proposals does. A missed mode can only lower an estimate, so a low one
  // ceases to count once several proposals have followed it.
  double distance_to_discarded(const ImportanceEstimate& estimate) const {
    std::vector<double> distances;
    for (Eigen::Index i = 0; i < discarded_.size(); ++i) {
      const double excess = discarded_[i] - estimate.log_mean;
      if (excess > 0 || i + kRecent >= discarded_.size()) distances.push_back(std::abs(excess));
    }
    if (distances.empty()) return 0;
    return median(Vector::Map(distances.data(), Eigen::Index(distances.size())));
  }

  Points stored_draws() const {
    const int most = std::max(kMostStoredDraws, int(4 * goals_.ess));
    return importance_.draws().pick(thinned(importance_.draws().size(), Importance::kChains, most));
  }

  Target target_;
  Target hot_target_;  // the ladder's; it keeps its resolution while a refinement changes little
  Goals goals_;
  Key key_;
  Stage stage_ = Stage::kGrow;
  std::uint64_t steps_ = 0;
  int round_ = 0;
  int ladders_ = 0;  // rounds that began with a new one
  int adaptations_ = 0;
  int next_look_ = 0;
  double shift_ = 0;  // of the log evidence, from the ladder's resolution to the current one
  SolverError solver_error_;
  SolverError roughness_;  // from a rough target to the usual one, once done
  Vector rescored_;        // the stored draws' log-likelihoods under the latter
  Vector discarded_;       // earlier estimates that were precise, but failed another check
  int problems_ = 0;
  double spent_ = 0;  // evaluations in stages that were started afresh
  Points guides_;     // in a mode that an earlier ladder lost
  Summits summits_;
  Ladder ladder_;
  Importance importance_;
};

}  // namespace

std::shared_ptr<Job> tempered_job(const Target& target, const Goals& goals, Key key) {
  return std::make_shared<TemperedJob>(target, goals, key);
}

}  // namespace tiderace
