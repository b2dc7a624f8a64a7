// Gives moving bounds and a leak to any diffusion whose drift is a function of time.
#pragma once

#include <tiderace/diffusion.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "exact/moving/density.h"
#include "kernels.h"
#include "models/bounds.h"
#include "models/course_model.h"
#include "models/moving_simulator.h"

TIDERACE_LANES_BEGIN

// The parameters are those of the plain model, then those of the bound's shape, then the leak. It
// offers no kernel for trials with parameters of their own, as the plain DDM's needs a fixed strip.
class MovingModel final : public DiffusionModel {
 public:
  MovingModel(std::shared_ptr<const AnyCourseModel> plain, BoundSettings settings)
      : plain_(std::move(plain)),
        settings_(std::move(settings)),
        shape_(ShapedBound::named(settings_.shape)),
        names_(plain_->parameter_names(2)),
        first_(int(names_.size())) {
    for (const std::string& name : ShapedBound::parameter_names(shape_)) names_.push_back(name);
    if (settings_.leak) names_.emplace_back("leak");
  }

  std::vector<std::string> parameter_names(int /*responses*/) const override { return names_; }

  void simulate(const double* parameters, const Cell& cell, const Simulation& simulation,
                float* time, int* response) const override {
    with_parts(parameters, cell, [&](const MovingDiffusion& moving) {
      simulate_moving(moving, simulation, time, response);
    });
  }

  void density(const double* parameters, const Cell& cell, const Observations& observed,
               const Effort& effort, float* log_density, double* mass) const override {
    with_parts(parameters, cell, [&](const MovingDiffusion& moving) {
      if (moving.bound.moves() || moving.leak.rate != 0) {
        moving_density(moving, observed, effort, {log_density, mass});
      } else {
        plain_->density(parameters, cell, observed, effort, log_density, mass);
      }
    });
  }

  void trace(const double* parameters, const Cell& cell, const Simulation& simulation, int steps,
             const Traces& traces) const override {
    with_parts(parameters, cell, [&](const MovingDiffusion& moving) {
      trace_moving(moving, simulation, steps, traces);
    });
  }

  bool thread_safe() const override { return plain_->thread_safe() && !settings_.share; }

 private:
  template <class Use>
  void with_parts(const double* parameters, const Cell& cell, Use use) const {
    const Leak leak{settings_.leak ? float(parameters[names_.size() - 1]) : 0};
    const auto with_bound = [&](const Bound& bound) {
      plain_->with_course(parameters, cell, [&](const Course& course) {
        use(MovingDiffusion{Diffusion(parameters), course, bound, leak});
      });
    };
    if (!settings_.share) return with_bound(ShapedBound(shape_, parameters + first_));
    with_bound(SampledBound([&](const std::vector<double>& t, double* values) {
      settings_.share(parameters + Diffusion::kParameters, cell, t, values);
    }));
  }

  std::shared_ptr<const AnyCourseModel> plain_;
  BoundSettings settings_;
  ShapedBound::Shape shape_;
  std::vector<std::string> names_;
  int first_;  // of the shape's parameters
};

inline std::shared_ptr<const Model> moving_model(const std::shared_ptr<const Model>& model,
                                                 BoundSettings settings) {
  auto plain = std::dynamic_pointer_cast<const AnyCourseModel>(model);
  if (!plain) throw std::logic_error("This model's bounds cannot move.");
  return std::make_shared<MovingModel>(std::move(plain), std::move(settings));
}

TIDERACE_LANES_END
