// Any non-decision time as a mixture of adjacent uniforms of equal width.
#pragma once

#include <tiderace/model.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace tiderace {

struct NonDecisionSlices {
  double earliest;
  double width;  // of one slice; zero for a constant
  std::vector<double> weight = {1};

  explicit NonDecisionSlices(const NonDecision& time)
      : earliest(time.mean - 0.5 * time.width), width(time.width) {
    if (time.sd > 0) slice_normal(time);
  }

  double edge(double slices) const { return earliest + slices * width; }

  // The probability of a non-decision time of at most `time`.
  double below(double time) const {
    if (width == 0) return time >= earliest ? 1 : 0;
    double total = 0;
    for (std::size_t slice = 0; slice < weight.size(); ++slice)
      total += weight[slice] * std::clamp((time - edge(double(slice))) / width, 0.0, 1.0);
    return total;
  }

  double quantile(double p) const {
    std::size_t slice = 0;
    while (slice + 1 < weight.size() && p > weight[slice]) p -= weight[slice++];
    return edge(double(slice) + std::min(p / weight[slice], 1.0));
  }

 private:
  // Covers the range over which the density is above exp(-12.5) of its peak.
  void slice_normal(const NonDecision& time) {
    constexpr int kSlices = 48;
    const double from = std::max(double(time.lower - time.mean) / time.sd, -5.0);
    const double peak = std::max(from, 0.0);
    const double step = (std::hypot(peak, 5.0) - from) / kSlices;
    earliest = time.mean + from * time.sd;
    width = step * time.sd;
    weight.resize(kSlices);
    double total = 0;
    for (int i = 0; i < kSlices; ++i) {
      const double z = from + (i + 0.5) * step;
      total += weight[i] = std::exp(0.5 * (peak - z) * (peak + z));
    }
    for (double& share : weight) share /= total;
  }
};

}  // namespace tiderace
