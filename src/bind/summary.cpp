// Statistics of response times in many small groups at once. `group` counts from 1, and results
// have a column per group. A trial whose time or group is missing is left out. No result depends
// on the order of the trials.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "exports.h"

namespace {

// A statistic sets one kind of trial (outcome 1) against another (2). The caller says what they
// are.
constexpr int kOutcomes = 2;

struct Trial {
  double rt;
  int outcome;  // from 0
};

using Trials = std::vector<Trial>::const_iterator;

// Calls visit(group from 0, first, last) on the trials of each group that has any, fastest first.
// `outcome` counts from 1, and may be empty.
template <class Visit>
void for_sorted_groups(const Rcpp::NumericVector& rt, const Rcpp::IntegerVector& outcome,
                       const Rcpp::IntegerVector& group, int groups, Visit visit) {
  const R_xlen_t n = rt.size();
  const bool coded = outcome.size() > 0;
  if (group.size() != n || (coded && outcome.size() != n)) Rcpp::stop("Lengths differ.");
  const double* const times = rt.begin();
  const int* const outcomes = outcome.begin();
  const int* const ids = group.begin();
  const auto counts = [&](R_xlen_t i) {
    return std::isfinite(times[i]) && ids[i] >= 1 && ids[i] <= groups &&
           (!coded || (outcomes[i] >= 1 && outcomes[i] <= kOutcomes));
  };
  std::vector<R_xlen_t> start(groups + 1);
  for (R_xlen_t i = 0; i < n; ++i) {
    if (counts(i)) ++start[ids[i]];
  }
  std::partial_sum(start.begin(), start.end(), start.begin());
  std::vector<Trial> trials(start.back());
  std::vector<R_xlen_t> next = start;
  for (R_xlen_t i = 0; i < n; ++i) {
    if (counts(i)) trials[next[ids[i] - 1]++] = {times[i], coded ? outcomes[i] - 1 : 0};
  }
  for (int g = 0; g < groups; ++g) {
    const auto first = trials.begin() + start[g];
    const auto last = trials.begin() + start[g + 1];
    std::sort(first, last, [](const Trial& a, const Trial& b) { return a.rt < b.rt; });
    if (first != last) visit(g, first, last);
  }
}

using Counts = std::array<double, kOutcomes>;

double total(const Counts& counts) { return std::accumulate(counts.begin(), counts.end(), 0.0); }

// Calls visit(rt, counts by outcome) on each run of equal times.
template <class Visit>
void for_ties(Trials first, Trials last, Visit visit) {
  while (first != last) {
    const double rt = first->rt;
    Counts counts{};
    for (; first != last && first->rt == rt; ++first) ++counts[first->outcome];
    visit(rt, counts);
  }
}

Rcpp::NumericMatrix missing_matrix(int rows, int columns) {
  Rcpp::NumericMatrix matrix = Rcpp::no_init_matrix(rows, columns);
  std::fill(matrix.begin(), matrix.end(), NA_REAL);
  return matrix;
}

}  // namespace

// The quantiles of R's default type, and the mean.
Rcpp::List cpp_group_quantiles(const Rcpp::NumericVector& rt, const Rcpp::IntegerVector& group,
                               int groups, const std::vector<double>& probs) {
  Rcpp::NumericMatrix quantiles = missing_matrix(int(probs.size()), groups);
  Rcpp::NumericVector mean(groups, NA_REAL);
  for_sorted_groups(
      rt, Rcpp::IntegerVector(0), group, groups, [&](int g, Trials first, Trials last) {
        const auto n = last - first;
        for (int k = 0; k < quantiles.nrow(); ++k) {
          const double position = std::clamp(probs[k], 0.0, 1.0) * double(n - 1);
          const auto below = first + R_xlen_t(position);
          const auto above = std::min(below + 1, last - 1);
          quantiles(k, g) = below->rt + (position - std::floor(position)) * (above->rt - below->rt);
        }
        const auto add = [](double sum, const Trial& trial) { return sum + trial.rt; };
        mean[g] = std::accumulate(first, last, 0.0, add) / double(n);
      });
  return Rcpp::List::create(Rcpp::_["quantiles"] = quantiles, Rcpp::_["mean"] = mean);
}

// The mean time and the share of outcome 1 in bins of exactly equal weight. Trials with one time
// that straddle a boundary are shared between the bins in proportion.
Rcpp::List cpp_group_bins(const Rcpp::NumericVector& rt, const Rcpp::IntegerVector& outcome,
                          const Rcpp::IntegerVector& group, int groups, int bins) {
  Rcpp::NumericMatrix mean = missing_matrix(bins, groups);
  Rcpp::NumericMatrix share = missing_matrix(bins, groups);
  for_sorted_groups(rt, outcome, group, groups, [&](int g, Trials first, Trials last) {
    // A trial weighs `bins` and a bin holds n, so that all weights are whole numbers.
    const auto n = double(last - first);
    int bin = 0;
    double room = n, time_sum = 0, share_sum = 0;
    for_ties(first, last, [&](double time, const Counts& counts) {
      const double tied = total(counts);
      for (double left = tied * bins; left > 0;) {
        const double weight = std::min(left, room);
        time_sum += weight * time;
        share_sum += weight * counts[0] / tied;
        left -= weight;
        room -= weight;
        if (room > 0) continue;
        mean(bin, g) = time_sum / n;
        share(bin++, g) = share_sum / n;
        room = n;
        time_sum = share_sum = 0;
      }
    });
  });
  return Rcpp::List::create(Rcpp::_["rt"] = mean, Rcpp::_["share"] = share);
}

// The chance that a trial with outcome 2 is faster than one with outcome 1, with a tie counting
// half.
Rcpp::NumericMatrix cpp_group_locations(const Rcpp::NumericVector& rt,
                                        const Rcpp::IntegerVector& outcome,
                                        const Rcpp::IntegerVector& group, int groups) {
  Rcpp::NumericMatrix index = missing_matrix(1, groups);
  for_sorted_groups(rt, outcome, group, groups, [&](int g, Trials first, Trials last) {
    Counts faster{};
    double wins = 0;
    for_ties(first, last, [&](double /*time*/, const Counts& counts) {
      wins += counts[0] * (faster[1] + 0.5 * counts[1]);
      for (int k = 0; k < kOutcomes; ++k) faster[k] += counts[k];
    });
    if (faster[0] > 0 && faster[1] > 0) index(0, g) = wins / (faster[0] * faster[1]);
  });
  return index;
}

// The sum of the trials' Gaussian kernels at from, from + step, ..., cut at five bandwidths.
Rcpp::NumericMatrix cpp_group_kernels(const Rcpp::NumericVector& rt,
                                      const Rcpp::IntegerVector& group, int groups, double from,
                                      double step, int points, double bandwidth) {
  Rcpp::NumericMatrix sums(points, groups);
  const double stride = step / bandwidth;
  const double decay = std::exp(-stride * stride);
  const double peak = M_1_SQRT_2PI / bandwidth;
  for_sorted_groups(
      rt, Rcpp::IntegerVector(0), group, groups, [&](int g, Trials first, Trials last) {
        double* const column = &sums(0, g);
        for (; first != last; ++first) {
          const double centre = (first->rt - from) / step;
          const double lowest = std::max(std::ceil(centre - 5 / stride), 0.0);
          const double highest = std::min(std::floor(centre + 5 / stride), points - 1.0);
          if (!(lowest <= highest)) continue;
          // On an even grid, successive ratios of a Gaussian form a geometric series.
          const double z = (lowest - centre) * stride;
          double height = peak * std::exp(-0.5 * z * z);
          double ratio = std::exp(-stride * (z + 0.5 * stride));
          for (int k = int(lowest); k <= int(highest); ++k) {
            column[k] += height;
            height *= ratio;
            ratio *= decay;
          }
        }
      });
  return sums;
}
