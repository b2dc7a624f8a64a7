#include "bind/bindings.h"
#include "core/likelihood/trial_likelihood.h"

using tiderace::from_handle;
using tiderace::Likelihood;
using tiderace::TrialLikelihood;

SEXP cpp_likelihood(SEXP model, SEXP design, const std::vector<double>& rt,
                    const std::vector<int>& response, const std::vector<int>& cell,
                    const std::vector<double>& window, const Rcpp::List& settings,
                    const std::string& instruction_set) {
  const tiderace::Kernels& kernels = tiderace::kernels_for(instruction_set);
  auto scored = from_handle<const tiderace::Model>(model);
  tiderace::Scoring scoring{settings["simulated"], false, settings["refinement"]};
  if (scoring.noisy) {
    scoring.published = Rcpp::as<std::string>(settings["preset"]) == "published";
    scored = kernels.with_pda(scored, {settings["n"], settings["step"], scoring.published});
  }
  return tiderace::to_handle<const Likelihood>(std::make_shared<TrialLikelihood>(
      scored, from_handle<const tiderace::Design>(design),
      tiderace::Trials{rt, response, cell, window.at(0), window.at(1)}, scoring, kernels));
}

// Sums over `parts`, from cpp_likelihood(), for each column of `parameters`. The result has a row
// per set, and one column or, if `pointwise`, a column per trial.
Rcpp::NumericMatrix cpp_log_likelihood(const Rcpp::List& parts,
                                       const Rcpp::NumericMatrix& parameters,
                                       const std::string& stream, bool pointwise, int threads) {
  std::vector<const TrialLikelihood*> likelihoods;
  int trials = 0;
  for (R_xlen_t i = 0; i < parts.size(); ++i) {
    likelihoods.push_back(
        &dynamic_cast<const TrialLikelihood&>(*from_handle<const Likelihood>(parts[i])));
    trials += likelihoods.back()->size();
  }
  const std::size_t sets = parameters.ncol();
  const std::size_t free = parameters.nrow();
  Rcpp::NumericMatrix result(int(sets), pointwise ? trials : 1);
  double* const out = result.begin();
  const double* const values = parameters.begin();
  const tiderace::Key key = tiderace::key_from_name(stream);
  tiderace::interruptible_for(int(sets), likelihoods.at(0)->usable(threads), [&](int set) {
    std::vector<double> each(pointwise ? trials : 0);
    tiderace::Random random(tiderace::derive(key, set));
    double total = 0;
    int first = 0;
    for (const TrialLikelihood* part : likelihoods) {
      total +=
          part->evaluate(values + set * free, random.key(), 0, pointwise ? &each[first] : nullptr);
      first += part->size();
    }
    if (!pointwise) out[set] = total;
    for (std::size_t i = 0; i < each.size(); ++i) out[set + i * sets] = each[i];
  });
  return result;
}
