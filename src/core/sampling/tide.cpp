// Thermodynamic integration by differential evolution (Evans and Annis, 2019), as Evans and
// Servant ran it: one chain per temperature on the natural scale, no swaps, the trapezoid rule.
#include <cmath>
#include <optional>
#include <utility>

#include "core/parallel.h"
#include "core/sampling/diagnostics.h"
#include "core/sampling/ladder.h"
#include "core/sampling/samplers.h"

namespace tiderace {
namespace {

constexpr double kJitter = 0.001;
constexpr int kRecomputeEvery = 5;
constexpr double kStartingEffort = 0.5;
constexpr double kTolerance = 1;  // nats, of each systematic error
constexpr double kMostRhat = 1.05;
constexpr double kLeastEss = 100;
constexpr int kMostChecked = 1000;  // draws offered to SolverError

class TideJob final : public Job {
 public:
  TideJob(Target target, int chains, int burn_in, int iterations, Key key)
      : target_(std::move(target)),
        burn_in_(burn_in),
        iterations_(iterations),
        key_(key),
        beta_(chains) {
    for (int j = 0; j < chains; ++j) beta_[j] = std::pow(j / (chains - 1.0), 1 / 0.3);
  }

  void step(int threads) override {
    if (iteration_ == burn_in_ + iterations_) {
      solver_error_ = SolverError(target_, posterior_draws(), threads);
      return;
    }
    const Key key = derive(key_, steps_++);
    if (position_.size() == 0) {
      if (ladder_.grow(target_, {}, kStartingEffort, key, threads)) start(~key);
      return;
    }
    // Halves move in turn, each by differences from the other, which makes the update valid
    // however many threads share it.
    const int kept = iteration_ - burn_in_;
    for (int half = 0; half < 2; ++half) {
      parallel_for((chains() + 1 - half) / 2, threads, [&](int i) {
        const int j = 2 * i + half;
        const bool moved = update(j, derive(key, j));
        if (kept >= 0) accepted_[j] += double(moved);
      });
    }
    if (kept >= 0) {
      trace_.col(kept) = log_likelihood_;
      draws_.col(kept) = position_.col(chains() - 1);
    }
    ++iteration_;
  }

  bool done() const override { return solver_error_.has_value(); }
  bool thread_safe() const override { return target_.likelihood->thread_safe(); }

  void fields(Record& record) override {
    record("steps", steps_);
    record("ladder", ladder_);
    record("iteration", iteration_);
    record("position", position_);
    record("log_likelihood", log_likelihood_);
    record("accepted", accepted_);
    record("trace", trace_);
    record("draws", draws_);
  }

  void report(Record& result) const override {
    // The integral starts from the part of the prior where the likelihood is not zero, so the
    // share of that part multiplies the evidence.
    const auto possible = trace_.row(0).array().isFinite();
    const double share = double(possible.count()) / iterations_;
    Matrix trace = trace_;
    const double prior_mean = possible.select(trace_.row(0), 0).mean() / share;
    trace.row(0) = possible.select(trace_.row(0), prior_mean);
    Vector integral = Vector::Zero(iterations_);
    double stepping_stone = 0;
    for (int j = 0; j + 1 < chains(); ++j) {
      const double width = beta_[j + 1] - beta_[j];
      integral += 0.5 * width * (trace.row(j) + trace.row(j + 1)).transpose();
      stepping_stone += log_mean_exp(width * trace_.row(j).transpose());
    }
    const double log_evidence = integral.mean() + std::log(share);
    const bool finite = std::isfinite(log_evidence);
    const Mixing mixing(finite ? integral.transpose() : Matrix::Zero(1, iterations_).eval(), 1);
    result.put("log_evidence", log_evidence);
    result.put("se", standard_deviation(integral) / std::sqrt(mixing.ess[0]));
    // The stepping-stone estimate from the same draws has no error from the spacing of the rungs.
    const double trapezoid_bias = finite ? std::abs(stepping_stone - log_evidence) : kInfinity;
    const SolverError solver_error = solver_error_.value_or(SolverError());
    result.put("systematic", trapezoid_bias + solver_error.size());
    result.put("problems", (mixing.good(kMostRhat, kLeastEss) ? 0 : kSlowIntegral) |
                               (Mixing(draws_, 1).good(kMostRhat, kLeastEss) ? 0 : kPoorMixing) |
                               (trapezoid_bias < kTolerance ? 0 : kCoarseLadder) |
                               solver_error.problems(kTolerance));
    result.put("stepping_stone", stepping_stone);
    result.put("refinement", 0);
    result.put("chains", 1);
    result.put("draws", draws_.transpose());
    result.put("log_likelihood", trace_.row(chains() - 1).transpose());
    Matrix ladder(chains(), 4);
    ladder << beta_, trace.rowwise().mean(), accepted_ / iterations_,
        Vector::Constant(chains(), std::nan(""));
    result.put("ladder", ladder);
  }

 private:
  int chains() const { return int(beta_.size()); }

  Points posterior_draws() const {
    const std::vector<int> kept = spaced(iterations_, kMostChecked);
    Points draws(target_.dimension(), int(kept.size()));
    for (int i = 0; i < draws.size(); ++i) {
      const Vector score = target_.scores(draws_.col(kept[i]));
      draws.set(i, {score, trace_(chains() - 1, kept[i]), Random(derive(~key_, i)).key()});
    }
    return draws;
  }

  double evaluate(const Vector& x, Random& random) const {
    const double value = (*target_.likelihood)(x.data(), random.key(), 0);
    return std::isnan(value) ? -kInfinity : value;
  }

  // The paper does not say where its chains start. From prior draws they are still 100 nats short
  // after its burn-in, so they start from a short annealing run.
  void start(Key key) {
    position_.setZero(target_.dimension(), chains());
    log_likelihood_.setZero(chains());
    accepted_.setZero(chains());
    trace_.setZero(chains(), iterations_);
    draws_.setZero(target_.dimension(), iterations_);
    Random random(key);
    for (int j = 0; j < chains(); ++j) {
      const Point point = ladder_.draw(beta_[j], random);
      position_.col(j) = target_.values(point.score);
      log_likelihood_[j] = point.log_likelihood;
    }
    ladder_ = Ladder();
  }

  bool update(int j, Key key) {
    Random random(key);
    if (target_.likelihood->noisy() && (iteration_ + 1) % kRecomputeEvery == 0) {
      log_likelihood_[j] = evaluate(position_.col(j), random);
    }
    const int other_half = 1 - j % 2;
    const int others = (chains() + 1 - other_half) / 2;
    const int first = random.below(others);
    const int second = (first + 1 + random.below(others - 1)) % others;
    const double gamma = 2.38 / std::sqrt(2.0 * target_.dimension());
    Vector proposal = position_.col(j) + gamma * (position_.col(2 * first + other_half) -
                                                  position_.col(2 * second + other_half));
    for (int i = 0; i < target_.dimension(); ++i)
      proposal[i] += kJitter * (2 * random.uniform() - 1);
    const double prior_gain = target_.log_prior(proposal) - target_.log_prior(position_.col(j));
    if (std::isinf(prior_gain)) return false;
    const double proposed = evaluate(proposal, random);
    if (!random.accept(prior_gain + (j > 0 ? beta_[j] * (proposed - log_likelihood_[j]) : 0)))
      return false;
    position_.col(j) = proposal;
    log_likelihood_[j] = proposed;
    return true;
  }

  Target target_;
  int burn_in_, iterations_;
  Key key_;
  Vector beta_;
  std::uint64_t steps_ = 0;
  Ladder ladder_;  // until the chains have started
  int iteration_ = 0;
  Matrix position_;
  Vector log_likelihood_, accepted_;
  Matrix trace_;  // log-likelihoods: chains in rows, kept iterations in columns
  Matrix draws_;  // of the chain at temperature 1
  // A function of the fields, which the last step computes. A restored job takes that step again.
  std::optional<SolverError> solver_error_;
};

}  // namespace

std::shared_ptr<Job> tide_job(Target target, int chains, int burn_in, int iterations, Key key) {
  return std::make_shared<TideJob>(std::move(target), chains, burn_in, iterations, key);
}

}  // namespace tiderace
