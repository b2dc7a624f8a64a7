// A one-to-one map from what samplers move on, where every point is possible, to the coefficients
// of a design. A prior on the coordinates therefore keeps all its mass, in a hierarchy too.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "core/likelihood/likelihood.h"
#include "core/likelihood/link.h"

namespace tiderace {

// The coordinates of one parameter. Matrices are stored by row, and are on the link's scale.
struct CoordinateBlock {
  int first = 0;  // its place among all the coordinates
  Link link;
  double lowest = 0, highest = 0;                         // the range, on the link's scale
  std::vector<bool> cell_coordinates, cell_coefficients;  // those on the parameter's own scale
  std::vector<bool> anchors;           // coordinates that their priors keep in range
  std::vector<double> basis, inverse;  // from coordinates to coefficients, and back
  // The parameter at the trials that come nearest a limit is offset + weights coordinates.
  std::vector<double> offset, weights;

  int size() const { return int(anchors.size()); }
};

// The anchors give each trial a value with some room to the limits, and the other coordinates, the
// effects, use up a share of it. Up to a share of 3/4 in the worst trial they are taken as they
// are. Beyond it they are all shrunk by one factor, smoothly, so that the share only tends to 1.
// That share is the same in any order of levels and any units of a covariate.
class Coordinates {
 public:
  Coordinates(std::vector<CoordinateBlock> blocks, int size)
      : blocks_(std::move(blocks)), size_(size) {}

  int size() const { return size_; }

  // Both convert size() values in place. Impossible coefficients get infinite coordinates.
  void to_coefficients(double* values) const;
  void to_coordinates(double* values) const;

 private:
  std::vector<CoordinateBlock> blocks_;
  int size_;
};

// The same likelihood, as a function of coordinates.
std::shared_ptr<const Likelihood> in_coordinates(std::shared_ptr<const Likelihood> likelihood,
                                                 std::shared_ptr<const Coordinates> coordinates);

}  // namespace tiderace
