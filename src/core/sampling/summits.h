// A record of the separate hills of a likelihood, kept while a ladder grows.
//
// A narrow mode can hold 1% of a hot posterior and most of the cold one. Walkers visit it while it
// is hot, but leave again or are resampled away. Its best point is kept here, whatever its share.
#pragma once

#include "core/sampling/target.h"

namespace tiderace {

class Summits {
 public:
  // Looks for hills among the known summits and `draws`, which are from a little hotter than
  // `beta`, and climbs them. Returns the summits that stand above the typical draw at `beta`, or
  // nothing if only one does.
  Points survey(const Target& target, const Points& draws, double beta, double effort, Key key,
                int threads);

  double evaluations() const { return evaluations_; }

  void fields(Record& record) {
    record("points", points_);
    record("evaluations", evaluations_);
  }

 private:
  Points points_;
  double evaluations_ = 0;
};

}  // namespace tiderace
