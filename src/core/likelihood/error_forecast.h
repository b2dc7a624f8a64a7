// The error that each of many series still has, judged by how its last terms fell, and what those
// errors do to the series' sum. The constants were chosen on conflict models with one to three
// slopes of 0.1 to 0.3 per SD on the log scale; scripts/check-covariates.R measures the result.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace tiderace {

class ErrorForecast {
 public:
  // `floor` and `sign` are as in Questions, and must outlive this.
  ErrorForecast(const Eigen::ArrayXf& start, const Eigen::ArrayXf& floor,
                const Eigen::ArrayXf& sign)
      : floor_(floor), sign_(sign), value_(start.max(floor)) {}

  // Takes the partial sums after one more term.
  void update(const Eigen::ArrayXf& value) {
    const int known = int(totals_.size());
    Eigen::ArrayXf& envelope = envelopes_[known % 3];
    const auto change = value.max(floor_) - value_;
    if (known < 2) {
      envelope = change.abs().max(kLeast);
    } else {
      envelope = change.abs().max(kMemory * change_.abs()).max(kLeast);
    }
    change_ = sign_ * change;
    value_ = value.max(floor_);
    if (known == 0) {
      fall_.setOnes(value.size());
    } else if (known == 1) {
      fall_ = (envelope / envelopes_[0]).max(kFastestFall).min(1);
    } else {
      fall_ = (envelope / envelopes_[(known - 2) % 3]).sqrt().max(kFastestFall).min(1);
    }
    size_ = kCaution * envelope * fall_;
    totals_.push_back(total((change_ * fall_).sum(), size_.square().sum()));
  }

  double total() const { return totals_.back(); }

  // Whether the last two terms gained nothing, as at a kink or at a solver's own error.
  bool stalled() const {
    return totals_.size() >= kLeastTerms && total() > totals_[totals_.size() - 3];
  }

  // The fewest series without which the rest are within `tolerance`; none if that takes more than
  // `most`.
  std::vector<int> culprits(double tolerance, int most) const {
    const int size = int(size_.size());
    if (most < size && (size_ > float(tolerance)).count() > most) return {};
    std::vector<int> order(size);
    for (int i = 0; i < size; ++i) order[i] = i;
    most = std::min(most, size);
    std::partial_sort(order.begin(), order.begin() + most, order.end(), [&](int a, int b) {
      return size_[a] > size_[b] || (size_[a] == size_[b] && a < b);
    });
    double sum = (change_ * fall_).cast<double>().sum();
    double squares = size_.cast<double>().square().sum();
    for (int k = 0; k < most; ++k) {
      const int i = order[k];
      sum -= change_[i] * fall_[i];
      squares -= double(size_[i]) * size_[i];
      if (k + 1 == size || total(sum, squares) <= tolerance) {
        order.resize(k + 1);
        return order;
      }
    }
    return {};
  }

 private:
  static constexpr float kMemory = 0.15F;  // a term may be small by chance, so the last counts too
  static constexpr float kFastestFall = 0.2F;  // from one term to the next
  static constexpr float kCaution = 2;  // a single trial's terms fall less evenly than a sum's
  static constexpr float kLeast = 1e-12F;
  static constexpr std::size_t kLeastTerms = 5;

  // What the errors do to the sum, and what they would do with other signs.
  static double total(double sum, double squares) {
    return std::abs(sum) + std::sqrt(std::max(squares, 0.0));
  }

  const Eigen::ArrayXf& floor_;
  const Eigen::ArrayXf& sign_;
  Eigen::ArrayXf value_, change_, fall_, size_;
  std::array<Eigen::ArrayXf, 3> envelopes_;  // of the last terms' sizes, in rotation
  std::vector<double> totals_;
};

}  // namespace tiderace
