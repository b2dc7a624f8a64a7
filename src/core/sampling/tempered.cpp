// The default sampler: tempering finds the modes, importance sampling gives the evidence and the
// draws, and each checks the other.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/sampling/importance.h"
#include "core/sampling/ladder.h"
#include "core/sampling/samplers.h"

namespace tiderace {
namespace {

constexpr double kMostRhat = 1.01;
constexpr int kAdaptations = 3;  // before the estimate may count
constexpr int kAttempts = 4;     // further ones, in each round
constexpr int kGuides = 100;
constexpr double kDecisiveGap = 8;  // nats
constexpr int kMostStoredDraws = 4000;

class TemperedJob final : public Job {
 public:
  TemperedJob(Target target, const Goals& goals, Key key)
      : target_(std::move(target)), hot_target_(target_), goals_(goals), key_(key) {}

  void step(int threads) override {
    const Key key = derive(key_, steps_++);
    if (stage_ == Stage::kGrow) {
      if (ladder_.grow(hot_target_, guides_, goals_.effort * (1 << round_), key, threads))
        start_sweeps(derive(~key, 0), threads);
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
    record("adaptations", adaptations_);
    record("next_look", next_look_);
    record("refinement", target_.refinement);
    record("hot_refinement", hot_target_.refinement);
    record("shift", shift_);
    record("solver_error", solver_error_);
    record("discarded", discarded_);
    record("problems", problems_);
    record("spent", spent_);
    record("guides", guides_);
    record("ladder", ladder_);
    record("importance", importance_);
  }

  void report(Record& result) const override {
    const ImportanceEstimate estimate = importance_.estimate();
    const Points draws = stored_draws();
    result.put("log_evidence", estimate.log_mean);
    result.put("se", se(estimate));
    result.put("problems", problems_);
    result.put("pareto_k", estimate.pareto_k);
    result.put("stepping_stone", ladder_.log_evidence() + shift_);
    result.put("stepping_stone_se", ladder_.se());
    result.put("refinement", target_.refinement);
    result.put("evaluations", spent_ + ladder_.evaluations() + importance_.evaluations());
    result.put("chains", Importance::kChains);
    result.put("draws", target_.values(draws.score).transpose());
    result.put("log_likelihood", draws.log_likelihood);
    ladder_.report(result);
  }

 private:
  enum class Stage { kGrow, kTemper, kImportance, kDone };

  int batch() const {
    return (20 * target_.dimension() + 10 * int(std::pow(target_.dimension(), 2)) + 500) << round_;
  }

  void start_sweeps(Key key, int threads) {
    ladder_.start_sweeps(
        hot_target_,
        int(std::ceil(goals_.effort * std::max(64, 8 * target_.dimension()))) << round_, key,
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
    if (adaptations_ == 1 && refine(threads)) return;
    if (adaptations_ >= kAdaptations) {
      const ImportanceEstimate estimate = importance_.estimate();
      diagnose(estimate);
      if ((problems_ & ~kDisagreement) == 0 || (outdone() && round_ + 1 < goals_.rounds))
        return end_round();
      // More draws help if the proposal is sound; one that has missed a region must learn it.
      const bool last_attempt = adaptations_ + 1 >= kAdaptations + kAttempts;
      const int most = 6 * batch() + int(30 * goals_.ess);
      const double efficiency = estimate.ess / importance_.size();
      const bool sound = last_attempt
                             ? efficiency * most > 2 * goals_.ess || round_ + 1 == goals_.rounds
                             : estimate.light_tailed() && efficiency > 0.12;
      if (sound && importance_.size() < most) {
        next_look_ = importance_.size() * 5 / 4;
        return;
      }
      if (last_attempt) return end_round();
      discard_estimate();
    }
    importance_.adapt(target_, key, threads);
    next_look_ =
        ++adaptations_ < kAdaptations ? batch() : std::max(2 * batch(), int(10 * goals_.ess));
  }

  // Rechecks posterior draws at a finer resolution, and moves to it if they differ.
  bool refine(int threads) {
    const SolverError error(target_, importance_.draws(), threads);
    solver_error_ = error.mean;
    if (!error.matters() || target_.refinement == target_.likelihood->finest()) return false;
    ++target_.refinement;
    discarded_.resize(0);
    if (std::abs(error.mean) + error.sd < 1) {
      shift_ += error.mean;
      importance_.restart(target_);
      return true;
    }
    // An error this large may have drawn the ladder to a spurious mode.
    guides_ = Points();
    start_over();
    return true;
  }

  void start_over() {
    spent_ += importance_.evaluations();
    importance_ = Importance();
    regrow();
  }

  // A fresh ladder is an independent search for modes; the importance sampler keeps those it knows.
  void regrow() {
    spent_ += ladder_.evaluations();
    ladder_ = Ladder();
    hot_target_ = target_;
    shift_ = 0;
    stage_ = Stage::kGrow;
  }

  void end_round() {
    if (problems_ == 0 || ++round_ == goals_.rounds) {
      stage_ = Stage::kDone;
      return;
    }
    if (outdone()) {
      guides_ = importance_.draws().pick(spaced(importance_.draws().size(), kGuides));
      discarded_.resize(0);
      return start_over();
    }
    discard_estimate();
    regrow();
  }

  // Importance sampling cannot overshoot by this much, so it has met a mode that the ladder lost.
  bool outdone() const {
    return importance_.estimate().log_mean > ladder_.log_evidence() + shift_ + kDecisiveGap;
  }

  void discard_estimate() {
    const ImportanceEstimate estimate = importance_.estimate();
    if (!(estimate.se <= goals_.se)) return;
    discarded_.conservativeResize(discarded_.size() + 1);
    discarded_[discarded_.size() - 1] = estimate.log_mean;
  }

  // Weights say nothing of a minor mode that their proposal has missed. The distance to the
  // estimates from other proposals does.
  double se(const ImportanceEstimate& estimate) const {
    const double distance =
        discarded_.size() == 0 ? 0 : median((discarded_.array() - estimate.log_mean).abs());
    return std::hypot(std::max(estimate.se, distance), solver_error_);
  }

  void diagnose(const ImportanceEstimate& estimate) {
    const double gap = std::abs(estimate.log_mean - shift_ - ladder_.log_evidence());
    const bool agree = ladder_.se() < 1 && gap < 0.2 + 4 * std::hypot(ladder_.se(), estimate.se);
    problems_ = (se(estimate) <= goals_.se ? 0 : kImprecise) |
                (estimate.light_tailed() ? 0 : kHeavyTails) | (agree ? 0 : kDisagreement);
    const bool hopeless = estimate.ess < 0.5 * goals_.ess;  // spares the sorting
    if (hopeless || !Mixing(target_.values(stored_draws().score), Importance::kChains)
                         .good(kMostRhat, goals_.ess)) {
      problems_ |= kPoorMixing;
    }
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
  int adaptations_ = 0;
  int next_look_ = 0;
  double shift_ = 0;  // of the log evidence, from the ladder's resolution to the current one
  double solver_error_ = 0;
  Vector discarded_;  // earlier estimates that were precise, but failed another check
  int problems_ = 0;
  double spent_ = 0;  // evaluations in stages that were started afresh
  Points guides_;     // in a mode that an earlier ladder lost
  Ladder ladder_;
  Importance importance_;
};

}  // namespace

std::shared_ptr<Job> tempered_job(Target target, const Goals& goals, Key key) {
  return std::make_shared<TemperedJob>(std::move(target), goals, key);
}

}  // namespace tiderace
