// The drift diffusion model: a constant drift toward the correct response.
#pragma once

#include <memory>

#include "exact/wiener.h"
#include "models/course_model.h"

TIDERACE_LANES_BEGIN

struct DdmDrift {
  static constexpr bool kThreadSafe = true;
  std::vector<std::string> names() const { return {"v"}; }
  Course course(const double* own, const Cell& /*cell*/) const { return Course(float(own[0])); }
};

class DdmModel final : public CourseModel<DdmDrift> {
 public:
  bool trial_density(const TrialParameters& parameters, const Cell& /*cell*/,
                     const Observations& observed, float* log_density) const override {
    return WienerTrials::log_density(parameters, observed, log_density);
  }

  bool trial_mass(const TrialParameters& parameters, const Cell& /*cell*/, const Interval& interval,
                  int count, float* mass) const override {
    return WienerTrials::mass(parameters, interval, count, mass);
  }
};

inline std::shared_ptr<const Model> ddm_model() { return std::make_shared<DdmModel>(); }

TIDERACE_LANES_END
