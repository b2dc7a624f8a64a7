// One subject of a hierarchy: its likelihood, and the proposals that are learnt for it.
#pragma once

#include <memory>
#include <vector>

#include "core/hierarchy/population.h"
#include "core/sampling/moves.h"

namespace tiderace {

using Distributions = std::vector<std::unique_ptr<const Distribution>>;

struct Subject {
  Target target;
  Surrogate surrogate;
  Moves moves;            // in the subject's whitened coordinates
  double efficiency = 0;  // of its independent proposals, as an effective sample size per draw
  Matrix hops;            // see find_hops(); not saved, as they follow from the job's request

  // With proposals that take this surrogate at its word.
  void start(Surrogate first, Random& random);

  // Refits the proposals of subject `index` to the chains' `draws`, one under each of `populations`
  // and together worth `worth` independent ones, and to `count` fresh importance draws. A chain
  // that is stuck can teach a proposal nothing, and those can.
  void learn(int index, const Distributions& populations, const Points& draws, double worth,
             int count, Random& random);

  // A subject whose proposals are poor is updated more often, and more locally.
  int updates() const;
  double fresh_share() const;

  void fields(Record& record) {
    record("refinement", target.refinement);
    record("surrogate", surrogate);
    record("moves", moves);
    record("efficiency", efficiency);
  }
};

}  // namespace tiderace
