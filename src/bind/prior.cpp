#include "bind/bindings.h"
#include "core/random.h"

std::vector<tiderace::Prior> tiderace::as_priors(const Rcpp::List& priors) {
  std::vector<Prior> converted;
  for (R_xlen_t i = 0; i < priors.size(); ++i) {
    const Rcpp::List prior = priors[i];
    const std::vector<double> arguments = prior["arguments"];
    converted.emplace_back(Rcpp::as<std::string>(prior["family"]), arguments, prior["lower"],
                           prior["upper"]);
  }
  return converted;
}

namespace {

using Method = double (tiderace::Prior::*)(double) const;

Rcpp::NumericMatrix by_column(const Rcpp::List& priors, const Rcpp::NumericMatrix& x,
                              Method method) {
  const std::vector<tiderace::Prior> converted = tiderace::as_priors(priors);
  Rcpp::NumericMatrix result(x.nrow(), x.ncol());
  for (int j = 0; j < x.ncol(); ++j) {
    for (int i = 0; i < x.nrow(); ++i) result(i, j) = (converted.at(j).*method)(x(i, j));
  }
  return result;
}

}  // namespace

double cpp_prior_mass(const Rcpp::List& prior) {
  return tiderace::as_priors(Rcpp::List::create(prior))[0].mass();
}

Rcpp::NumericMatrix cpp_prior_values(const Rcpp::List& priors, const Rcpp::NumericMatrix& scores) {
  return by_column(priors, scores, &tiderace::Prior::value);
}

Rcpp::NumericMatrix cpp_prior_log_density(const Rcpp::List& priors,
                                          const Rcpp::NumericMatrix& values) {
  return by_column(priors, values, &tiderace::Prior::log_density);
}

Rcpp::NumericMatrix cpp_normal_draws(int rows, int columns, const std::string& stream) {
  tiderace::Random random(tiderace::key_from_name(stream));
  Rcpp::NumericMatrix draws(rows, columns);
  for (double& x : draws) x = random.normal();
  return draws;
}
