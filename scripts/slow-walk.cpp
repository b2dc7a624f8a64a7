// The tests' slow_walk(), compiled, so that check-likelihoods.R can afford lattices that converge.
#include <Rcpp.h>

#include <algorithm>
#include <cmath>
#include <vector>

// [[Rcpp::export]]
Rcpp::List slow_walk(const Rcpp::NumericMatrix& state, const Rcpp::NumericVector& rise,
                     const Rcpp::NumericVector& own) {
  constexpr double kNegligible = 1e-18;  // the study's lapses hide a trillion times more
  const int top = state.nrow() - 1;
  const int steps = int(rise.size());
  Rcpp::NumericMatrix result(state.nrow(), state.ncol());
  Rcpp::NumericMatrix mass(steps, 2);
  std::vector<double> buffers[2] = {std::vector<double>(top + 3), std::vector<double>(top + 3)};
  for (int column = 0; column < state.ncol(); ++column) {
    double* now = buffers[0].data() + 1;
    double* next = buffers[1].data() + 1;
    std::copy_n(&state(0, column), top + 1, now);
    int low = 1;
    int high = top - 1;
    for (int k = 0; k < steps; ++k) {
      while (low <= high && now[low] < kNegligible) ++low;
      while (low <= high && now[high] < kNegligible) --high;
      if (low > high) break;
      now[low - 2] = now[low - 1] = now[high + 1] = now[high + 2] = 0;
      const double whole = std::nearbyint(rise[k]);
      const double lean = rise[k] - whole + own[column];
      const double spread = 1.0 / 3 + lean * lean;
      const auto moved = [=](int i) {
        return (1 - spread) * now[i] + (spread + lean) / 2 * now[i - 1] +
               (spread - lean) / 2 * now[i + 1];
      };
      const int slide = int(std::min(std::max(whole, -2.0 * top), 2.0 * top));
      for (--low, ++high; low <= high && low + slide <= 0; ++low) mass(k, 0) += moved(low);
      for (; low <= high && high + slide >= top; --high) mass(k, 1) += moved(high);
      for (int i = low; i <= high; ++i) next[i + slide] = moved(i);
      low += slide;
      high += slide;
      std::swap(now, next);
    }
    for (int i = low; i <= high; ++i) result(i, column) = now[i];
  }
  return Rcpp::List::create(Rcpp::Named("state") = result, Rcpp::Named("mass") = mass);
}
