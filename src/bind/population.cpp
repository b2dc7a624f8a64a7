// Populations, from the layouts of R/population*.R. Indices arrive counted from 1.
#include "bind/bindings.h"
#include "bind/matrix.h"
#include "core/hierarchy/bridge.h"
#include "core/hierarchy/normal_population.h"

using tiderace::as_matrix;
using tiderace::as_priors;
using tiderace::Indices;
using tiderace::RangeLink;
using tiderace::to_handle;

namespace {

Indices as_indices(SEXP x) {
  auto indices = Rcpp::as<Indices>(x);
  for (int& i : indices) --i;
  return indices;
}

// `table` has the columns lower and upper.
std::vector<RangeLink> as_links(const Rcpp::List& table) {
  const Rcpp::NumericVector lower = table["lower"];
  const Rcpp::NumericVector upper = table["upper"];
  std::vector<RangeLink> links;
  for (R_xlen_t i = 0; i < lower.size(); ++i) links.push_back({lower[i], upper[i]});
  return links;
}

}  // namespace

SEXP cpp_truncated_population(const Rcpp::List& locations, const Rcpp::List& scales) {
  return to_handle(tiderace::truncated_population(as_priors(locations), as_priors(scales)));
}

// `blocks` has the `members`, their `terms` and `correlated` for each, and `mixing` if it is
// pinned.
SEXP cpp_normal_population(const Rcpp::List& ranges, const Rcpp::NumericMatrix& basis,
                           const Rcpp::List& means, const Rcpp::NumericMatrix& directions,
                           const Rcpp::NumericMatrix& covariates, const Rcpp::List& switches,
                           const Rcpp::List& blocks) {
  tiderace::Regression regression{
      as_matrix(directions), as_matrix(covariates), as_priors(means["prior"]), as_links(means), {}};
  for (R_xlen_t i = 0; i < switches.size(); ++i)
    regression.switches.push_back(as_indices(switches[i]));
  std::vector<tiderace::CovarianceBlock> covariance;
  for (R_xlen_t i = 0; i < blocks.size(); ++i) {
    const Rcpp::List block = blocks[i];
    covariance.emplace_back(as_indices(block["members"]), as_indices(block["terms"]),
                            Rcpp::as<bool>(block["correlated"]));
    if (block.containsElementNamed("mixing")) covariance.back().pin(as_matrix(block["mixing"]));
  }
  return to_handle(tiderace::normal_population({as_links(ranges), as_matrix(basis)},
                                               std::move(regression), std::move(covariance)));
}

// A likelihood over `means`, which `columns` takes to its own parameters on their links.
SEXP cpp_linked_likelihood(SEXP likelihood, const Rcpp::List& ranges,
                           const Rcpp::NumericMatrix& columns, const Rcpp::List& means) {
  tiderace::LinkedBasis map;
  map.links = as_links(ranges);
  map.basis = as_matrix(columns);
  return to_handle(
      tiderace::linked_likelihood(tiderace::from_handle<const tiderace::Likelihood>(likelihood),
                                  std::move(map), as_links(means)));
}

// `x` has a column for each of `ranges`.
Rcpp::NumericMatrix cpp_range_link(const Rcpp::List& ranges, const Rcpp::NumericMatrix& x,
                                   bool inverse) {
  const std::vector<RangeLink> links = as_links(ranges);
  Rcpp::NumericMatrix result = Rcpp::clone(x);
  double* entry = result.begin();
  for (int j = 0, rows = x.nrow(); j < x.ncol(); ++j) {
    const RangeLink& link = links.at(j);
    for (int i = 0; i < rows; ++i, ++entry)
      *entry = inverse ? link.value(*entry) : link.link(*entry);
  }
  return result;
}

Rcpp::List cpp_bridge(const Rcpp::NumericVector& at_posterior,
                      const Rcpp::NumericVector& at_proposal, int chains) {
  const tiderace::BridgeEstimate estimate(
      tiderace::Vector::Map(at_posterior.begin(), at_posterior.size()),
      tiderace::Vector::Map(at_proposal.begin(), at_proposal.size()), chains);
  return Rcpp::List::create(Rcpp::_["log_evidence"] = estimate.log_evidence,
                            Rcpp::_["se"] = estimate.se);
}
