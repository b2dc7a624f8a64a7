// Clouds of points: their shapes, their distances and their weights.
#pragma once

#include <vector>

#include "core/random.h"
#include "core/record.h"

namespace tiderace {

// The lower Cholesky factor, with just enough added to the diagonal for it to exist.
Matrix lower_root(const Matrix& covariance);

// Of points in columns, about a centre. Those with next to no weight are skipped.
Matrix scatter(const Matrix& points, const Vector& centre, const Vector& weight);

// Of points in columns.
Matrix covariance(const Matrix& points);

// From one of some points in rows to the first `count` of them.
Eigen::ArrayXf squared_distances(const Eigen::ArrayXXf& points, Eigen::Index count, int from);

// Picks up to n weighted points in turn, each likelier the farther it is from those before, as in
// k-means++: by its squared distance to `power`. A small, distant mode gets more than its share.
std::vector<int> spread_out(const Matrix& points, const Vector& weight, int n, int power,
                            Random& random);

// Draws to learn from.
struct Weighted {
  Matrix points;       // in columns
  Vector weight;       // sums to 1
  double information;  // about how many independent draws they are worth

  static Weighted equally(const Matrix& points, double information) {
    return {points, Vector::Constant(points.cols(), 1.0 / double(points.cols())), information};
  }

  // The distinct points of a resample of this size, weighted by how often each was drawn.
  Weighted condensed(int size, Random& random) const;
  // As many points again, all of one weight.
  Matrix resampled(Random& random) const;
};

}  // namespace tiderace
