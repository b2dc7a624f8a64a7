// The resolution of each subject's likelihood in a hierarchy, and the error that it leaves.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/hierarchy/hierarchy.h"
#include "core/sampling/samplers.h"

namespace tiderace {

struct SubjectSolvers {
  SolverError roughness;  // from the rough subjects' likelihoods to their usual ones
  double error = 0;       // of the usual or refined ones, in nats
  int problems = 0;

  // Refines each likelihood that errs too much at its subject's `draws`, and returns whether any
  // did.
  static bool refine(Hierarchy& hierarchy, std::vector<HierarchyChain>& chains,
                     const std::vector<Points>& draws, int threads) {
    bool refined = false;
    for (int i = 0; i < hierarchy.size(); ++i) {
      const Target& target = hierarchy.subjects[i].target;
      if (target.likelihood->noisy() || target.refinement == target.likelihood->finest()) continue;
      const ResolutionCheck check(target, draws[i], threads);
      const bool wanted =
          check.failed() || (target.rough() && check.step.sd > fair_share(hierarchy));
      if (wanted || (target.rough() && check.step.none())) step_up(hierarchy, chains, i);
      refined = refined || wanted;
    }
    return refined;
  }

  // Gives the final `draws` of rough subjects their usual log-likelihoods. Returns false if they
  // differed so much, alone or together, that the chains must sample again. Errors of different
  // subjects may share a sign, so they add.
  bool measure(Hierarchy& hierarchy, std::vector<HierarchyChain>& chains,
               std::vector<Points>& draws, const Goals& goals, int threads) {
    *this = {};
    bool sound = true;
    Vector total = Vector::Zero(draws[0].size());
    Vector spread = Vector::Zero(hierarchy.size());
    for (int i = 0; i < hierarchy.size(); ++i) {
      const Target& target = hierarchy.subjects[i].target;
      const Target usual = target.at(std::max(target.refinement, 0));
      if (target.rough()) {
        const Vector rough = draws[i].log_likelihood;
        draws[i] = rescored(usual, draws[i], threads);
        total += draws[i].log_likelihood - rough;
        const SolverError change(draws[i].log_likelihood - rough, goals.ess);
        spread[i] = std::isnan(change.sd) ? kInfinity : change.sd;
        sound = sound && !change.distorts();
      }
      const SolverError own(usual, draws[i], threads);
      error += own.size();
      problems |= own.problems(goals.se);
    }
    roughness = SolverError(total, goals.ess);
    if (sound && roughness.sd < kMostTotal) return true;
    // Those near the limit go too, or each could cost a restart of its own.
    const double least = 0.5 * std::min(fair_share(hierarchy), spread.maxCoeff());
    for (int i = 0; i < hierarchy.size(); ++i) {
      if (spread[i] > least) step_up(hierarchy, chains, i);
    }
    return false;
  }

  void fields(Record& record) {
    record("roughness", roughness);
    record("error", error);
    record("problems", problems);
  }

 private:
  // The SD of all rough subjects' errors together, in nats. It bounds the shift of any posterior
  // mean, in that mean's own SDs, and few of the errors bear on any one.
  static constexpr double kMostTotal = 0.25;

  // The SD that one subject may have in the warm-up, with room for the doubt in measuring it.
  static double fair_share(const Hierarchy& hierarchy) {
    return 0.8 * kMostTotal / std::sqrt(std::max(hierarchy.size(), 8));
  }

  static void step_up(Hierarchy& hierarchy, std::vector<HierarchyChain>& chains, int subject) {
    Target& target = hierarchy.subjects[subject].target;
    ++target.refinement;
    for (HierarchyChain& chain : chains)
      chain.subjects.set(subject, target.evaluate(chain.subjects.score.col(subject), 0));
  }
};

}  // namespace tiderace
