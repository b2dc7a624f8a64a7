// Truncated priors. Samplers move on normal scores, u = qnorm(F(x)), where every prior is a
// standard normal and no proposal falls out of range.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace tiderace {

double normal_below(double x);
double normal_quantile(double p);

class Prior {
 public:
  class Family;

  // `family` is normal, lognormal, gamma, beta or uniform, with R's two arguments; or t, with a
  // location, a scale and degrees of freedom.
  Prior(const std::string& family, const std::vector<double>& arguments, double lower,
        double upper);

  double value(double score) const;  // strictly inside the range
  double score(double value) const;
  double log_density(double value) const;

  double mass() const { return mass_; }  // of the range, before truncation
  double lower() const { return lower_; }
  double upper() const { return upper_; }

 private:
  std::shared_ptr<const Family> family_;
  double lower_, upper_;
  double below_lower_, above_lower_, below_upper_, above_upper_, mass_;
};

}  // namespace tiderace
