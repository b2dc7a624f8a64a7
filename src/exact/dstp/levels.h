// The levels of evidence at which DSTP's two phases meet.
#pragma once

#include <tiderace/lane_math.h>

#include "exact/dstp/lattice.h"
#include "exact/passage/driftless.h"

TIDERACE_LANES_BEGIN
namespace dstp {

// Levels of evidence, as distances from a bound, at the Chebyshev points. They are symmetric, and
// crowd toward the bounds at the rate at which passage times sharpen there.
class Levels {
 public:
  // `count` is a multiple of 4.
  Levels(float span, int count) : span(span), count(count), table_({0, count - 1}, 4) {
    for (int k = 0; k < count; k += kLanes) {
      const Real turn = min((lane_index() + (float(k) + 0.5F)) * (1.0F / float(count)), 1.0F);
      const Real root = sin_pi(0.5F * turn);
      store(span * root * root, table_.at(k, 0));
      store(0.5F * kPi * span / float(count) * sin_pi(turn), table_.at(k, 1));
      store(sin_pi(root * root), table_.at(k, 2));
      store(sin_pi(0.5F - root * root), table_.at(k, 3));
    }
  }

  TIDERACE_INLINE float distance(int k) const { return *table_.at(k, 0); }
  TIDERACE_INLINE float weight(int k) const { return *table_.at(k, 1); }
  // Of pi times the distance over the span.
  TIDERACE_INLINE float sine(int k) const { return *table_.at(k, 2); }
  TIDERACE_INLINE float cosine(int k) const { return *table_.at(k, 3); }

  float span;
  int count;

 private:
  NodeTable table_;
};

// A function of level (rows) and time (nodes). Each node has a log scale of its own, which keeps
// the values within single precision.
struct Phase {
  Phase() = default;
  Phase(NodeRange nodes, const Levels& levels)
      : value(nodes, levels.count), log_scale(nodes, 1), depth(nodes, 1, float(levels.count)) {}

  NodeTable value;
  NodeTable log_scale;
  NodeTable depth;  // the number of leading levels that count, at this node and all before it
};

}  // namespace dstp
TIDERACE_LANES_END
