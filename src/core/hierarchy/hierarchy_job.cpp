// The schedule of a hierarchical fit: approach, warm up, sample until converged, weigh.
#include "core/hierarchy/hierarchy_job.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hierarchy/approach.h"
#include "core/hierarchy/hops.h"
#include "core/hierarchy/subject_solvers.h"
#include "core/hierarchy/weighing.h"
#include "core/parallel.h"

namespace tiderace {
namespace {

constexpr int kChains = HierarchyChain::kCount;
constexpr int kFirstRound = 30;  // iterations; each round of warm-up doubles it
constexpr int kFewestWarmUps = 3;
constexpr int kMostWarmUps = 7;
constexpr double kWarmRhat = 1.15;
constexpr double kDriftRhat = 1.08;
constexpr int kStartingDraws = 1000;  // of each subject's own fit

// A quantity that never moves, such as an effect that is always absent, has nothing to mix.
bool mixed(const Matrix& draws, double most_rhat, double least_ess) {
  for (Eigen::Index row = 0; row < draws.rows(); ++row) {
    if (draws.row(row).isZero(0)) continue;
    if (!Mixing(draws.row(row), kChains).good(most_rhat, least_ess)) return false;
  }
  return true;
}

// About how many independent draws these are worth for learning a shape, after so many iterations.
// Chains that creep along a ridge have a small effective sample, and still show how it runs.
double worth(const Matrix& draws, int iterations) {
  if (iterations == 0) return kChains;
  const Vector ess = Mixing(draws, kChains).ess;
  const double least = 0.2 * kChains * iterations;
  return std::min(ess.allFinite() ? std::max(ess.minCoeff(), least) : least,
                  0.8 * double(draws.cols()));
}

class HierarchyJob final : public Job {
 public:
  HierarchyJob(std::shared_ptr<const Population> population, const std::vector<Member>& members,
               const Goals& goals, Key key)
      : goals_(goals), key_(key) {
    for (const Member& member : members) {
      const Matrix scores = population->scores(member.draws);
      hierarchy_.subjects.push_back(
          {population->target(member.likelihood), {}, {}, 0, find_hops(scores)});
      hierarchy_.subjects.back().target.refinement =
          member.refinement > 0 ? member.refinement : member.likelihood->roughest();
      Points draws(scores.rows(), int(scores.cols()));
      draws.score = scores;
      draws_.push_back(draws.pick(spaced(draws.size(), kStartingDraws)));
    }
    hierarchy_.population = std::move(population);
  }

  void step(int threads) override {
    const Key key = derive(key_, steps_++);
    if (stage_ == Stage::kStart) {
      start(key, threads);
    } else if (stage_ == Stage::kApproach) {
      if (approach_.climb(hierarchy_, chains_, key, threads))
        start_warm_up(derive(~key, kChains * hierarchy_.size()), threads);
    } else if (stage_ == Stage::kEvidence) {
      if (weighing_.extend(hierarchy_, chains_, goals_, key, threads)) stage_ = Stage::kDone;
    } else {
      advance_chains(key, threads);
      if (iteration_ >= next_look_)
        stage_ == Stage::kWarmUp ? end_warm_up_round(~key, threads) : look(~key, threads);
    }
  }

  bool done() const override { return stage_ == Stage::kDone; }
  bool thread_safe() const override {
    return hierarchy_.subjects[0].target.likelihood->thread_safe();
  }

  void fields(Record& record) override {
    record("stage", stage_);
    record("steps", steps_);
    record("round", round_);
    record("iteration", iteration_);
    record("next_look", next_look_);
    record("learnt_at", learnt_at_);
    record("thinning", thinning_);
    record("stored", stored_);
    record("problems", problems_);
    record("hierarchy", hierarchy_);
    record("approach", approach_);
    record("chains", chains_);
    record("coordinates", coordinates_);
    record("draws", draws_);
    record("solvers", solvers_);
    record("weighing", weighing_);
  }

  void report(Record& result) const override {
    const BridgeEstimate estimate = weighing_.estimate();
    const ImportanceEstimate check = weighing_.check();
    double evaluations = 0;  // by the chains and the bridge; fitting the proposals takes more
    for (const HierarchyChain& chain : chains_) evaluations += chain.evaluations;
    result.put("log_evidence", estimate.log_evidence + solvers_.roughness.mean);
    result.put("se", estimate.se);
    result.put("systematic", solvers_.error + solvers_.roughness.noise);
    result.put("problems", problems_ | solvers_.problems | weighing_.problems(goals_.se));
    result.put("importance", check.log_mean + solvers_.roughness.mean);
    result.put("importance_se", check.se);
    result.put("pareto_k", check.pareto_k);
    result.put("pareto_limit", check.pareto_limit);
    result.put("iterations", iteration_);
    result.put("evaluations", evaluations);
    result.put("chains", kChains);
    result.put("population", population_draws().transpose());
    for (int i = 0; i < hierarchy_.size(); ++i) {
      const std::string prefix = "subject." + std::to_string(i + 1) + ".";
      result.put(prefix + "draws", hierarchy_.population->values(draws_[i].score).transpose());
      result.put(prefix + "log_likelihood", draws_[i].log_likelihood);
      result.put(prefix + "refinement", std::max(hierarchy_.subjects[i].target.refinement, 0));
    }
  }

 private:
  enum class Stage { kStart, kApproach, kWarmUp, kSample, kEvidence, kDone };

  int dimension() const { return int(draws_[0].score.rows()); }
  // Draws of each chain; beyond it, every other is dropped.
  int most_stored() const { return 2 * std::max(500, int(goals_.ess)); }

  void start(Key key, int threads) {
    hierarchy_.steps = hierarchy_.population->steps().asDiagonal();
    const Eigen::Index size = hierarchy_.steps.rows();
    hierarchy_.attention = Vector::Constant(size, 1 / double(size));
    chains_.resize(kChains);
    for (HierarchyChain& chain : chains_) {
      chain.subjects = Points(dimension(), hierarchy_.size());
      chain.tried = chain.accepted = Vector::Zero(size + Hierarchy::kMoves);
    }
    approach_ = Approach(hierarchy_, draws_, chains_, key, threads);
    stage_ = Stage::kApproach;
  }

  void start_warm_up(Key key, int threads) {
    begin(Stage::kWarmUp, kFirstRound);
    for (; stored_ < kChains; ++stored_) store(stored_, stored_);
    teach_subjects(key, threads);
    stored_ = 0;
  }

  void begin(Stage stage, int iterations) {
    stage_ = stage;
    iteration_ = stored_ = learnt_at_ = 0;
    thinning_ = 1;
    next_look_ = iterations;
    const int capacity =
        kChains * (stage == Stage::kWarmUp ? std::min(iterations, most_stored()) : most_stored());
    coordinates_.setZero(hierarchy_.steps.rows(), capacity);
    draws_.assign(hierarchy_.size(), Points(dimension(), capacity));
  }

  void advance_chains(Key key, int threads) {
    // Enough work to be worth waking threads for, but never past a point where a draw is stored.
    const int longest = std::max(2, 64 / hierarchy_.size());
    int iterations = std::min(longest, next_look_ - iteration_);
    if (stored_ == kChains * most_stored()) {
      Indices kept = thinned(stored_, kChains, stored_ / 2);
      for (int& draw : kept) draw += kChains;
      keep(kept, stored_);
      thinning_ *= 2;
    }
    iterations = std::min(iterations, most_stored() * thinning_ - iteration_);
    parallel_for(kChains, threads, [&](int c) {
      Random random(derive(key, c));
      for (int at = iteration_ + 1; at <= iteration_ + iterations; ++at) {
        if (stage_ == Stage::kWarmUp) chains_[c].hop(hierarchy_, random);
        chains_[c].iterate(hierarchy_, random);
        if (at % thinning_ == 0) store(c, (at / thinning_ - 1) * kChains + c);
      }
    });
    iteration_ += iterations;
    stored_ = iteration_ / thinning_ * kChains;
  }

  void store(int chain, int column) {
    coordinates_.col(column) = chains_[chain].coordinates;
    for (int i = 0; i < hierarchy_.size(); ++i) draws_[i].set(column, chains_[chain].subjects[i]);
  }

  // Moves the chosen draws, which are in rising order, to the front of a store of `capacity`.
  void keep(Indices chosen, int capacity) {
    stored_ = int(chosen.size());
    chosen.resize(capacity, 0);
    Matrix coordinates(coordinates_.rows(), capacity);
    for (int k = 0; k < capacity; ++k) coordinates.col(k) = coordinates_.col(chosen[k]);
    coordinates_ = coordinates;
    for (Points& draws : draws_) draws = draws.pick(chosen);
  }

  // Refits the subjects' proposals.
  void teach_subjects(Key key, int threads) {
    const int d = dimension();
    const Indices used = thinned(stored_, kChains, std::max(2000, 4 * d * d));
    Distributions populations;
    for (const int k : used) populations.push_back(hierarchy_.population->at(coordinates_.col(k)));
    // Three for each coefficient of a quadratic, and more once the chains have cost more.
    const int fresh = 3 * Surrogate::terms(d) + std::clamp(iteration_, 100, 10 * d * d + 100);
    parallel_for(hierarchy_.size(), threads, [&](int i) {
      Random random(derive(key, i));
      const Points draws = draws_[i].pick(used);
      hierarchy_.subjects[i].learn(i, populations, draws, worth(draws.score, iteration_), fresh,
                                   random);
    });
  }

  // Refits every proposal to the stored draws.
  void learn(Key key, int threads) {
    teach_subjects(key, threads);
    hierarchy_.learn_steps(coordinates_.leftCols(stored_), chains_, threads);
    learnt_at_ = iteration_;
  }

  void end_warm_up_round(Key key, int threads) {
    keep(spaced(stored_, stored_), stored_);
    learn(key, threads);
    const bool refined =
        ++round_ > 1 && SubjectSolvers::refine(hierarchy_, chains_, draws_, threads);
    const bool warm =
        round_ >= kFewestWarmUps && !refined && mixed(population_draws(), kWarmRhat, 0);
    if (warm || round_ == kMostWarmUps)
      return begin(Stage::kSample, std::max(200, int(goals_.ess)));
    begin(Stage::kWarmUp, kFirstRound << round_);
  }

  Matrix population_draws() const {
    const Population& population = *hierarchy_.population;
    Matrix draws(population.describe(coordinates_.col(0)).size(), stored_);
    for (int k = 0; k < stored_; ++k) draws.col(k) = population.describe(coordinates_.col(k));
    return draws;
  }

  bool converged(int threads) const {
    if (!mixed(population_draws(), kMostRhat, goals_.ess)) return false;
    const Indices used = thinned(stored_, kChains, 1000);
    std::vector<char> settled(draws_.size());
    parallel_for(hierarchy_.size(), threads,
                 [&](int i) { settled[i] = char(mixed(draws_[i].pick(used).score, 1.05, 0)); });
    return std::count(settled.begin(), settled.end(), 0) == 0;
  }

  void look(Key key, int threads) {
    const int cap = int(5 * goals_.ess) << goals_.rounds;
    problems_ = converged(threads) ? 0 : kPoorMixing;
    if (problems_ != 0 && iteration_ < cap) {
      next_look_ = std::min(cap, iteration_ * 9 / 8);
      if (iteration_ < 2 * learnt_at_) return;
      learn(key, threads);
      // Chains that are still far apart were not warm, and their past would hold R-hat up for long.
      if (4 * iteration_ <= cap && !mixed(population_draws(), kDriftRhat, 0))
        begin(Stage::kSample, 2 * iteration_);
      return;
    }
    keep(spaced(stored_, stored_), stored_);
    learn(key, threads);
    if (!solvers_.measure(hierarchy_, chains_, draws_, goals_, threads))
      return begin(Stage::kSample, iteration_);
    weighing_ = Weighing(Bridge(hierarchy_, coordinates_, std::min(0.5 * stored_, 3 * goals_.ess),
                                derive(key, hierarchy_.size()), threads),
                         iteration_);
    stage_ = Stage::kEvidence;
  }

  Goals goals_;
  Key key_;
  Stage stage_ = Stage::kStart;
  std::uint64_t steps_ = 0;
  int round_ = 0;  // of the warm-up
  int iteration_ = 0;
  int next_look_ = 0;
  int learnt_at_ = 0;
  int thinning_ = 1;
  int stored_ = 0;  // columns of coordinates_ and draws_ in use; column k is from chain k % kChains
  int problems_ = 0;
  Hierarchy hierarchy_;
  Approach approach_;
  std::vector<HierarchyChain> chains_;
  Matrix coordinates_;
  std::vector<Points> draws_;  // of each subject; at first, from the separate fits
  SubjectSolvers solvers_;
  Weighing weighing_;
};

}  // namespace

std::shared_ptr<Job> hierarchy_job(std::shared_ptr<const Population> population,
                                   const std::vector<Member>& members, const Goals& goals,
                                   Key key) {
  return std::make_shared<HierarchyJob>(std::move(population), members, goals, key);
}

}  // namespace tiderace
