// The schedule of a hierarchical fit: warm up, sample until converged, estimate the evidence.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hierarchy/hierarchy.h"
#include "core/parallel.h"
#include "core/sampling/samplers.h"

namespace tiderace {
namespace {

constexpr int kChains = 4;
constexpr int kWarmUpRounds = 5;
constexpr int kFirstRound = 60;    // iterations; each round of warm-up doubles it
constexpr int kMostStored = 1500;  // draws of each chain; beyond it, every other is dropped

class HierarchyJob final : public Job {
 public:
  HierarchyJob(std::vector<Target> subjects, std::vector<Points> starts,
               std::vector<Prior> scale_priors, const Goals& goals, Key key)
      : goals_(goals), key_(key), draws_(std::move(starts)) {
    hierarchy_.hyperprior = {subjects.at(0).priors, std::move(scale_priors)};
    for (Target& target : subjects) hierarchy_.subjects.push_back({std::move(target), {}, {}});
  }

  void step(int threads) override {
    const Key key = derive(key_, steps_++);
    if (stage_ == Stage::kStart) {
      start(key, threads);
    } else if (stage_ == Stage::kEvidence) {
      weigh(key, threads);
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
    record("solver_error", solver_error_);
    record("evaluations", evaluations_);
    record("hierarchy", hierarchy_);
    record("chains", chains_);
    record("coordinates", coordinates_);
    record("draws", draws_);
    record("proposal", proposal_);
    record("log_weight", log_weight_);
  }

  void report(Record& result) const override {
    const ImportanceEstimate estimate(log_weight_);
    result.put("log_evidence", estimate.log_mean);
    result.put("se", estimate.se);
    result.put("systematic", estimate.unseen + solver_error_);
    result.put("problems", problems_);
    result.put("pareto_k", estimate.pareto_k);
    result.put("pareto_limit", estimate.pareto_limit);
    result.put("evaluations", evaluations_);
    result.put("chains", kChains);
    result.put("population", population_draws().transpose());
    for (int i = 0; i < hierarchy_.size(); ++i) {
      const Target& target = hierarchy_.subjects[i].target;
      const std::string prefix = "subject." + std::to_string(i + 1) + ".";
      result.put(prefix + "draws", target.values(draws_[i].score).transpose());
      result.put(prefix + "log_likelihood", draws_[i].log_likelihood);
      result.put(prefix + "refinement", target.refinement);
    }
  }

 private:
  enum class Stage { kStart, kWarmUp, kSample, kEvidence, kDone };

  // Each chain starts from its own draw of every subject's separate posterior, so the chains
  // begin apart and wider than the population.
  void start(Key key, int threads) {
    const int d = hierarchy_.dimension();
    chains_.resize(kChains);
    for (int c = 0; c < kChains; ++c) {
      Random random(derive(~key, c));
      HierarchyChain& chain = chains_[c];
      chain.subjects = Points(d, hierarchy_.size());
      for (int i = 0; i < hierarchy_.size(); ++i) {
        const Vector score = draws_[i].score.col(random.below(draws_[i].size()));
        chain.subjects.set(i, hierarchy_.subjects[i].target.evaluate(score, random.key()));
      }
      const Matrix values = hierarchy_.subjects[0].target.values(chain.subjects.score);
      chain.coordinates.resize(2 * d);
      chain.coordinates.head(d) = chain.subjects.score.rowwise().mean();
      for (int j = 0; j < d; ++j)
        chain.coordinates[d + j] = std::log(standard_deviation(values.row(j).transpose()) + 1e-9);
      chain.tried = chain.accepted = Vector::Zero(2 * d);
    }
    parallel_for(hierarchy_.size(), threads, [&](int i) {
      Random random(derive(key, i));
      Subject& subject = hierarchy_.subjects[i];
      subject.surrogate = Surrogate(draws_[i]);
      Matrix whitened(d, 100 * d);
      for (Eigen::Index k = 0; k < whitened.cols(); ++k)
        whitened.col(k) = standard_normal(d, random);
      subject.moves = Moves(Weighted::equally(whitened, 3 * d), random);
    });
    hierarchy_.steps = 0.2 * Matrix::Identity(2 * d, 2 * d);
    hierarchy_.attention = Vector::Constant(2 * d, 0.5 / d);
    begin(Stage::kWarmUp, kFirstRound);
  }

  void begin(Stage stage, int iterations) {
    stage_ = stage;
    iteration_ = stored_ = learnt_at_ = 0;
    thinning_ = 1;
    next_look_ = iterations;
    coordinates_.setZero(2 * hierarchy_.dimension(), kChains * kMostStored);
    draws_.assign(hierarchy_.size(), Points(hierarchy_.dimension(), kChains * kMostStored));
  }

  void advance_chains(Key key, int threads) {
    // Enough work to be worth waking threads for, but never past a point where a draw is stored.
    const int longest = std::max(1, 256 / hierarchy_.size());
    int iterations = std::min(longest, next_look_ - iteration_);
    if (stored_ == kChains * kMostStored) {
      std::vector<int> kept = thinned(stored_, kChains, stored_ / 2);
      for (int& draw : kept) draw += kChains;
      keep(kept, stored_);
      thinning_ *= 2;
    }
    iterations = std::min(iterations, kMostStored * thinning_ - iteration_);
    parallel_for(kChains, threads, [&](int c) {
      Random random(derive(key, c));
      for (int at = iteration_ + 1; at <= iteration_ + iterations; ++at) {
        chains_[c].iterate(hierarchy_, random);
        if (at % thinning_ != 0) continue;
        const int column = (at / thinning_ - 1) * kChains + c;
        coordinates_.col(column) = chains_[c].coordinates;
        for (int i = 0; i < hierarchy_.size(); ++i) draws_[i].set(column, chains_[c].subjects[i]);
      }
    });
    iteration_ += iterations;
    stored_ = iteration_ / thinning_ * kChains;
    evaluations_ += double(iterations) * kChains * HierarchyChain::kSweeps * hierarchy_.size();
  }

  // Moves the chosen draws, which are in rising order, to the front of a store of `capacity`.
  void keep(std::vector<int> chosen, int capacity) {
    stored_ = int(chosen.size());
    chosen.resize(capacity, 0);
    Matrix coordinates(coordinates_.rows(), capacity);
    for (int k = 0; k < capacity; ++k) coordinates.col(k) = coordinates_.col(chosen[k]);
    coordinates_ = coordinates;
    for (Points& draws : draws_) draws = draws.pick(chosen);
  }

  // Refits every proposal to the stored draws.
  void learn(Key key, int threads) {
    const int d = hierarchy_.dimension();
    const std::vector<int> used = thinned(stored_, kChains, std::max(2000, 4 * d * d));
    std::vector<Population> populations;
    populations.reserve(used.size());
    for (const int k : used) populations.emplace_back(hierarchy_.hyperprior, coordinates_.col(k));
    parallel_for(hierarchy_.size(), threads, [&](int i) {
      Random random(derive(key, i));
      Subject& subject = hierarchy_.subjects[i];
      const Points draws = draws_[i].pick(used);
      if (draws.size() > 2 * d * d) subject.surrogate = Surrogate(draws);
      Matrix whitened(d, draws.size());
      for (int k = 0; k < draws.size(); ++k) {
        whitened.col(k) = Frame(subject.surrogate, populations[k]).whiten(draws.score.col(k));
      }
      subject.moves = Moves(
          Weighted::equally(whitened, std::min(0.05 * iteration_ * kChains, 0.6 * draws.size())),
          random);
    });
    // Starting from the ideal share keeps a step that was rarely tried as it is.
    Vector tried = Vector::Constant(2 * d, 4);
    Vector accepted = 0.35 * tried;
    for (HierarchyChain& chain : chains_) {
      tried += std::exchange(chain.tried, Vector::Zero(2 * d));
      accepted += std::exchange(chain.accepted, Vector::Zero(2 * d));
    }
    hierarchy_.learn_steps(coordinates_.leftCols(stored_), kChains, accepted.cwiseQuotient(tried));
    learnt_at_ = iteration_;
  }

  void end_warm_up_round(Key key, int threads) {
    keep(spaced(stored_, stored_), stored_);
    learn(key, threads);
    if (round_ == kWarmUpRounds - 2) check_solver(true, threads);
    if (++round_ < kWarmUpRounds) return begin(Stage::kWarmUp, kFirstRound << round_);
    begin(Stage::kSample, int(3 * goals_.ess));
  }

  // Errors of different subjects may share a sign, so they add.
  void check_solver(bool refine, int threads) {
    solver_error_ = 0;
    for (int i = 0; i < hierarchy_.size(); ++i) {
      Target& target = hierarchy_.subjects[i].target;
      const SolverError error(target, draws_[i], threads);
      solver_error_ += error.size();
      if (!refine) problems_ |= error.problems(goals_.se);
      if (!refine || !error.matters() || target.refinement == target.likelihood->finest()) continue;
      ++target.refinement;
      for (HierarchyChain& chain : chains_)
        chain.subjects.set(i, target.evaluate(chain.subjects.score.col(i), 0));
    }
  }

  // Locations, scales, means and SDs, each for every parameter in turn.
  Matrix population_draws() const {
    const int d = hierarchy_.dimension();
    Matrix draws(4 * d, stored_);
    for (int k = 0; k < stored_; ++k) {
      for (int j = 0; j < d; ++j) {
        const Margin margin(hierarchy_.hyperprior.locations[j], coordinates_(j, k),
                            coordinates_(d + j, k));
        draws(j, k) = margin.location;
        draws(d + j, k) = margin.scale;
        draws(2 * d + j, k) = margin.mean();
        draws(3 * d + j, k) = margin.sd();
      }
    }
    return draws;
  }

  bool converged() const {
    const auto settled = [&](const Points& draws) {
      return Mixing(draws.pick(thinned(stored_, kChains, 1000)).score, kChains).good(1.05, 0);
    };
    return Mixing(population_draws(), kChains).good(1.01, goals_.ess) &&
           std::all_of(draws_.begin(), draws_.end(), settled);
  }

  void look(Key key, int threads) {
    const int cap = int(10 * goals_.ess) << goals_.rounds;
    problems_ = converged() ? 0 : kPoorMixing;
    if (problems_ != 0 && iteration_ < cap) {
      if (iteration_ >= 2 * learnt_at_) learn(key, threads);
      next_look_ = std::min(cap, iteration_ * 9 / 8);
      return;
    }
    keep(spaced(stored_, stored_), stored_);
    learn(key, threads);
    check_solver(false, threads);
    Random random(derive(key, hierarchy_.size()));
    proposal_ =
        Mixture(Weighted::equally(coordinates_, std::min(0.5 * stored_, 3 * goals_.ess)), random);
    stage_ = Stage::kEvidence;
  }

  // The noise of a weight grows with the subjects and falls with the particles, while more subjects
  // make the population's posterior easier to cover. So the work per subject can stay constant.
  void weigh(Key key, int threads) {
    const int particles = std::max(16, 3 * hierarchy_.size());
    const int least = std::max(48, 8000 / particles);
    const int drawn = int(log_weight_.size()) + kChains;
    log_weight_.conservativeResize(drawn);
    parallel_for(kChains, threads, [&](int i) {
      log_weight_[drawn - 1 - i] =
          hierarchy_log_weight(hierarchy_, proposal_, particles, derive(key, i));
    });
    evaluations_ += double(kChains) * particles * hierarchy_.size();
    if (drawn < least) return;
    const ImportanceEstimate estimate(log_weight_);
    const bool precise = estimate.se <= goals_.se;
    const bool settled = precise && estimate.light_tailed();
    if (!settled && drawn < least << (goals_.rounds - 1)) return;
    problems_ |= (precise ? 0 : kImprecise) | (estimate.light_tailed() ? 0 : kHeavyTails);
    stage_ = Stage::kDone;
  }

  Goals goals_;
  Key key_;
  Stage stage_ = Stage::kStart;
  std::uint64_t steps_ = 0;
  int round_ = 0;
  int iteration_ = 0;
  int next_look_ = 0;
  int learnt_at_ = 0;
  int thinning_ = 1;
  int stored_ = 0;  // columns of coordinates_ and draws_ in use; column k is from chain k % kChains
  int problems_ = 0;
  double solver_error_ = 0;
  double evaluations_ = 0;
  Hierarchy hierarchy_;
  std::vector<HierarchyChain> chains_;
  Matrix coordinates_;
  std::vector<Points> draws_;  // of each subject; at first, from the separate fits
  Mixture proposal_;           // for the population's coordinates
  Vector log_weight_;
};

}  // namespace

std::shared_ptr<Job> hierarchy_job(std::vector<Target> subjects, std::vector<Points> starts,
                                   std::vector<Prior> scale_priors, const Goals& goals, Key key) {
  return std::make_shared<HierarchyJob>(std::move(subjects), std::move(starts),
                                        std::move(scale_priors), goals, key);
}

}  // namespace tiderace
