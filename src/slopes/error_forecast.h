// The error that each of some Polynomials still has, judged by how its last terms fell, and what
// those errors do to their sum. The constants were chosen on conflict models with one to three
// slopes of 0.1 to 0.3 per SD on the log scale; scripts/check-covariates.R measures the result.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "slopes/polynomials.h"

TIDERACE_LANES_BEGIN

class ErrorForecast {
 public:
  // The `polynomials`, of those `rows` of the questions, are of degree 0 and must outlive this.
  ErrorForecast(const Polynomials& polynomials, const Questions& questions,
                const std::vector<int>& rows)
      : polynomials_(polynomials),
        count_(int(rows.size())),
        stride_(polynomials.stride()),
        floor_(picked(questions.floor.data(), rows, stride_)),
        weight_(picked(questions.weight.data(), rows, stride_)),
        storage_(std::size_t(stride_) * kArrays) {
    std::fill(weight_.begin() + count_, weight_.end(), 0.0F);
    std::copy_n(polynomials.value(), stride_, array(kValue));
  }

  // Call after each rise in degree.
  void update() {
    const int known = int(totals_.size());
    float* older = array(kEnvelopes + known % 2);
    const float* last = array(kEnvelopes + (known + 1) % 2);
    Real sizes = 0.0F, squares = 0.0F, top = 0.0F, estimate = 0.0F;
    for (int i = 0; i < stride_; i += kLanes) {
      const Real value = load(polynomials_.value() + i), highest = load(polynomials_.highest() + i);
      const Real floor = load(&floor_[i]), weight = load(&weight_[i]);
      // With several axes a degree has many terms, which may cancel by chance.
      const Real change =
          max(abs(value - load(array(kValue) + i)), sqrt(load(polynomials_.squares() + i)));
      const Real earlier = load(array(kChange) + i);
      const Real envelope = max(max(change, (known < 2 ? 0 : kMemory) * earlier), kLeast);
      Real fall = 1.0F;
      if (known > 0)
        fall = known == 1 ? envelope / load(last + i) : sqrt(envelope / load(older + i));
      // A series that swings about below its floor has not settled there.
      const Real room = min(fma(max(change, earlier), kSwing, value), max(highest, value)) - floor;
      const Real error =
          min(envelope * clamp(fall, kFastestFall, 1.0F), max(room, highest - floor));
      Real size = select(room > 0.0F, error, 0.0F);
      // The first two nodes lie on one side. What divides the likelihood must be seen from both.
      if (known == 0) size = select((weight < 0.0F) & (value < floor), -floor, size);
      size *= abs(weight);
      store(value, array(kValue) + i);
      store(change, array(kChange) + i);
      store(envelope, older + i);
      store(size, array(kSize) + i);
      sizes += size;
      squares = fma(size, size, squares);
      top = max(size, top);
      const Real likely = clamp(value, load(polynomials_.lowest() + i), highest);
      estimate = fma(max(likely, floor), weight, estimate);
    }
    sizes_ = sum(sizes);
    largest_ = largest(top);
    estimate_ = sum(estimate);
    totals_.push_back(total(sizes_, sum(squares)));
  }

  double total() const { return totals_.back(); }

  // The sum, if every error had lowered it.
  double most_hopeful() const { return estimate_ + sizes_; }

  // The error of one series, times its weight.
  float size(int i) const { return storage_[std::size_t(stride_) * kSize + i]; }

  // Whether the last two terms gained nothing, as at a kink or at a solver's own error.
  bool stalled() const {
    return totals_.size() >= kLeastTerms && total() > totals_[totals_.size() - 3];
  }

  // The fewest series without which the rest are within `tolerance`; none if that takes more than
  // `most`.
  std::vector<int> culprits(double tolerance, int most) const {
    // A quick way to see that it would, which spares the sorting.
    if (most < count_ && total(sizes_ - most * largest_, 0) > tolerance) return {};
    std::vector<std::pair<float, int>> heap(count_);  // minus the index, so that ties go in order
    double sizes = 0, squares = 0;
    int above = 0;
    for (int i = 0; i < count_; ++i) {
      heap[i] = {size(i), -i};
      sizes += size(i);
      squares += double(size(i)) * size(i);
      above += int((kAlike + kCaution) * size(i) > tolerance);
    }
    if (above > most) return {};
    std::make_heap(heap.begin(), heap.end());
    std::vector<int> found;
    while (int(found.size()) < std::min(most, count_)) {
      std::pop_heap(heap.begin(), heap.end());
      const double own = heap.back().first;
      found.push_back(-heap.back().second);
      heap.pop_back();
      sizes -= own;
      squares -= own * own;
      if (heap.empty() || total(sizes, squares) <= tolerance) return found;
    }
    return {};
  }

 private:
  static constexpr float kMemory = 0.15F;  // a term may be small by chance, so the last counts too
  static constexpr float kFastestFall = 0.2F;  // from one term to the next
  static constexpr double kAlike = 0.5;  // the share of the errors' sizes that fails to cancel
  static constexpr double kCaution = 2;  // for a single series, which falls less evenly than a sum
  static constexpr float kSwing = 10;    // how far the next terms may go, over the last two
  static constexpr float kLeast = 1e-12F;
  static constexpr std::size_t kLeastTerms = 5;

  // The envelopes are of the last two terms' sizes, in rotation.
  enum Array { kValue, kChange, kSize, kEnvelopes, kArrays = kEnvelopes + 2 };
  float* array(int which) { return storage_.data() + std::size_t(stride_) * which; }

  // Signs are not trusted: a term's may cancel over a symmetric covariate where the next one's do
  // not.
  static double total(double sizes, double squares) {
    return kAlike * sizes + kCaution * std::sqrt(std::max(squares, 0.0));
  }

  const Polynomials& polynomials_;
  int count_;
  int stride_;
  std::vector<float> floor_, weight_, storage_;
  double sizes_ = 0, largest_ = 0, estimate_ = 0;
  std::vector<double> totals_;
};

TIDERACE_LANES_END
