// A user's diffusion model, described by its drift as a function of time.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "exact/course/table.h"
#include "kernels.h"
#include "models/course_model.h"

TIDERACE_LANES_BEGIN

class SampledCourse final : public Course {
 public:
  explicit SampledCourse(DriftTable::Sampler sampler) : Course(0), table_(std::move(sampler)) {
    // Any split into constant and transient is valid, but one that dies out is solved faster.
    const double usual = table_.drift(0.5);
    const double late = table_.drift(4);
    base = float(std::abs(late - usual) < 0.2 ? late : usual);
  }

  bool varies() const override { return true; }

  Real shift(Real t) const override {
    return by_lane(t, [&](double time) { return table_.integral(time) - base * time; });
  }

  Real slope(Real t) const override {
    return by_lane(t, [&](double time) { return table_.drift(time) - base; });
  }

  // Nothing is known of this drift, so later times get twice the usual nodes. A cluster goes
  // wherever panels had to be split more often than those on both sides.
  void mark_turns(GridShape& shape) const override {
    shape.root_weight *= 2;
    table_.cover(shape.last);
    const std::vector<DriftTable::Panel>& panels = table_.panels();
    const auto bend = [&](std::size_t k) {
      return std::abs(panels[k].c[2]) + std::abs(panels[k].c[3]);
    };
    for (std::size_t i = 1; i + 1 < panels.size() && panels[i].begin < shape.last; ++i) {
      const int splits = panels[i].splits;
      if (splits <= panels[i - 1].splits) continue;
      std::size_t sharpest = i;
      for (; i + 1 < panels.size() && panels[i + 1].splits == splits; ++i) {
        if (bend(i + 1) > bend(sharpest)) sharpest = i + 1;
      }
      const bool deepest = i + 1 == panels.size() || panels[i + 1].splits < splits;
      const DriftTable::Panel& turn = panels[sharpest];
      if (deepest && turn.begin > shape.first) {
        shape.add({float(turn.begin), float(std::max(8 * turn.width, 2e-4)), 1.4F});
      }
    }
  }

 private:
  template <class Function>
  Real by_lane(Real t, Function function) const {
    table_.cover(largest(t));
    float values[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) values[lane] = float(function(t[lane]));
    return load(values);
  }

  mutable DriftTable table_;  // grows to the latest time asked for; a course has one user
};

struct FunctionDrift {
  static constexpr bool kThreadSafe = false;
  std::vector<std::string> names() const { return own_names; }
  SampledCourse course(const double* own, const Cell& cell) const {
    return SampledCourse([this, own, cell](const std::vector<double>& t, double* values) {
      drift(own, cell, t, values);
    });
  }

  std::vector<std::string> own_names;
  DriftFunction drift;
};

inline std::shared_ptr<const Model> drift_function_model(std::vector<std::string> own_names,
                                                         DriftFunction drift) {
  return std::make_shared<CourseModel<FunctionDrift>>(
      FunctionDrift{std::move(own_names), std::move(drift)});
}

TIDERACE_LANES_END
