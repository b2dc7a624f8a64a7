// Times in geometric progression, and tables over them. Shifting an index scales a time, so one
// set of interpolation weights serves every lane.
#pragma once

#include <tiderace/lane_math.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>

TIDERACE_LANES_BEGIN
namespace dstp {

// Node n, which may be negative, is at time exp(origin + n step).
struct Lattice {
  float origin;
  float step;

  TIDERACE_INLINE Real log_times(int first) const {
    return fma(lane_index() + float(first), step, origin);
  }
  float time(int node) const { return std::exp(origin + float(node) * step); }
  int node_below(float time) const { return int(std::floor((std::log(time) - origin) / step)); }
};

// The nodes from `first` to `last`, both included.
struct NodeRange {
  int first;
  int last;

  int size() const { return last - first + 1; }
  bool empty() const { return last < first; }
  NodeRange within(NodeRange other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
};

// Rows of values over a range of nodes. Any lanes that overlap the range may be loaded, and lanes
// may be stored from any node in it.
class NodeTable {
 public:
  NodeTable() = default;
  NodeTable(NodeRange nodes, int rows, float value = 0)
      : first_(nodes.first),
        stride_((std::max(nodes.size(), 0) + 2 * kLanes - 2) / kLanes * kLanes) {
    const int blocks = rows * stride_ / kLanes + 3;
    storage_.reset(new float[std::size_t(blocks + 1) * kLanes]);
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.get()) / sizeof(float);
    values_ = storage_.get() + (2 * kLanes - address % kLanes);
    for (int i = 0; i < blocks; ++i) store(value, values_ + (i - 1) * kLanes);
  }

  TIDERACE_INLINE float* at(int node, int row = 0) const {
    return values_ + (row * stride_ + (node - first_));
  }
  TIDERACE_INLINE int stride() const { return stride_; }

 private:
  int first_ = 0;
  int stride_ = 0;
  std::unique_ptr<float[]> storage_;
  float* values_ = nullptr;  // aligned, a block into the storage
};

// Six-point Lagrange interpolation at a fixed fraction of a step past each of kLanes nodes.
class Shift {
 public:
  static constexpr int kBefore = 2;
  static constexpr int kAfter = 3;
  static constexpr int kPoints = 6;

  explicit Shift(float x) {
    const float outer = (x + 2) * (x - 3);
    const float middle = (x + 1) * (x - 2);
    const float inner = x * (x - 1);
    weights_[0] = middle * inner * (x - 3) * (-1.0F / 120);
    weights_[1] = outer * inner * (x - 2) * (1.0F / 24);
    weights_[2] = outer * middle * (x - 1) * (-1.0F / 12);
    weights_[3] = outer * middle * x * (1.0F / 12);
    weights_[4] = outer * inner * (x + 1) * (-1.0F / 24);
    weights_[5] = middle * inner * (x + 2) * (1.0F / 120);
  }

  TIDERACE_INLINE Real operator()(const float* nodes) const {
    Real value = load(nodes - kBefore) * weights_[0];
#pragma GCC unroll 5
    for (int k = 1; k < kPoints; ++k) {
      value = fma(load(nodes - kBefore + k), weights_[k], value);
    }
    return value;
  }

 private:
  float weights_[kPoints];
};

}  // namespace dstp
TIDERACE_LANES_END
