#include "core/prior.h"

#include <algorithm>
#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/uniform.hpp>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace tiderace {

class Prior::Family {
 public:
  virtual ~Family() = default;
  virtual double below(double x) const = 0;
  virtual double above(double x) const = 0;
  virtual double with_below(double p) const = 0;
  virtual double with_above(double p) const = 0;
  virtual double log_density(double x) const = 0;
};

namespace {

namespace math = boost::math;
namespace policies = boost::math::policies;
using Policy = policies::policy<policies::promote_double<false>,
                                policies::overflow_error<policies::ignore_error>,
                                policies::evaluation_error<policies::ignore_error>>;
using Normal = math::normal_distribution<double, Policy>;

constexpr double kTiny = 1e-300;

template <class Distribution>
double log_pdf(const Distribution& distribution, double x) {
  return std::log(math::pdf(distribution, x));
}

double log_pdf(const Normal& normal, double x) {
  const double z = (x - normal.mean()) / normal.standard_deviation();
  return -0.5 * z * z - std::log(normal.standard_deviation() * std::sqrt(2 * M_PI));
}

template <class Distribution>
class BoostFamily final : public Prior::Family {
 public:
  BoostFamily(double first, double second) : distribution_(first, second) {}
  double below(double x) const override {
    return std::isinf(x) ? double(x > 0) : math::cdf(distribution_, x);
  }
  double above(double x) const override {
    return std::isinf(x) ? double(x < 0) : math::cdf(math::complement(distribution_, x));
  }
  double with_below(double p) const override { return math::quantile(distribution_, p); }
  double with_above(double p) const override {
    return math::quantile(math::complement(distribution_, p));
  }
  double log_density(double x) const override { return log_pdf(distribution_, x); }

 private:
  Distribution distribution_;
};

class StudentFamily final : public Prior::Family {
 public:
  StudentFamily(double location, double scale, double df)
      : location_(location), scale_(scale), standard_(df) {}
  double below(double x) const override { return math::cdf(standard_, (x - location_) / scale_); }
  double above(double x) const override { return math::cdf(standard_, (location_ - x) / scale_); }
  double with_below(double p) const override { return location_ + scale_ * quantile(p); }
  double with_above(double p) const override { return location_ - scale_ * quantile(p); }
  double log_density(double x) const override {
    return log_pdf(standard_, (x - location_) / scale_) - std::log(scale_);
  }

 private:
  // The far tail would overflow the single precision in which models work.
  double quantile(double p) const {
    constexpr double kFarthest = 1e12;
    return std::clamp(math::quantile(standard_, p), -kFarthest, kFarthest);
  }

  double location_, scale_;
  math::students_t_distribution<double, Policy> standard_;
};

template <template <class, class> class Distribution>
std::shared_ptr<const Prior::Family> make(double first, double second) {
  return std::make_shared<BoostFamily<Distribution<double, Policy>>>(first, second);
}

std::shared_ptr<const Prior::Family> find_family(const std::string& name,
                                                 const std::vector<double>& arguments) {
  const double a = arguments.at(0);
  const double b = arguments.at(1);
  if (name == "t") return std::make_shared<StudentFamily>(a, b, arguments.at(2));
  if (name == "normal") return make<math::normal_distribution>(a, b);
  if (name == "lognormal") return make<math::lognormal_distribution>(a, b);
  if (name == "gamma") return make<math::gamma_distribution>(a, 1 / b);
  if (name == "beta") return make<math::beta_distribution>(a, b);
  if (name == "uniform") return make<math::uniform_distribution>(a, b);
  throw std::invalid_argument("Unknown prior family: " + name);
}

}  // namespace

double normal_below(double x) { return 0.5 * std::erfc(-x * M_SQRT1_2); }

double normal_quantile(double p) { return math::quantile(Normal(), std::clamp(p, kTiny, 1.0)); }

Prior::Prior(const std::string& family, const std::vector<double>& arguments, double lower,
             double upper)
    : family_(find_family(family, arguments)),
      lower_(lower),
      upper_(upper),
      below_lower_(family_->below(lower)),
      above_lower_(family_->above(lower)),
      below_upper_(family_->below(upper)),
      above_upper_(family_->above(upper)),
      mass_(below_lower_ < above_upper_ ? below_upper_ - below_lower_
                                        : above_lower_ - above_upper_) {}

// Both directions work in whichever tail is smaller, where doubles are dense.
double Prior::value(double score) const {
  const double tail = normal_below(-std::abs(score));
  const double below = below_lower_ + mass_ * (score < 0 ? tail : 1 - tail);
  const double above = above_upper_ + mass_ * (score < 0 ? 1 - tail : tail);
  const double x = below < above ? family_->with_below(std::max(below, kTiny))
                                 : family_->with_above(std::max(above, kTiny));
  const auto gap = [](double end) {
    return std::isinf(end) ? 0 : std::max(std::abs(end) * 1e-15, 1e-30);
  };
  return std::min(std::max(x, lower_ + gap(lower_)), upper_ - gap(upper_));
}

double Prior::score(double value) const {
  const double below = family_->below(value);
  const double above = family_->above(value);
  const double left = below < above ? below - below_lower_ : above_lower_ - above;
  const double right = below < above ? below_upper_ - below : above - above_upper_;
  return left < right ? normal_quantile(left / mass_) : -normal_quantile(right / mass_);
}

double Prior::log_density(double value) const {
  if (!(value > lower_ && value < upper_)) return -std::numeric_limits<double>::infinity();
  return family_->log_density(value) - std::log(mass_);
}

}  // namespace tiderace
