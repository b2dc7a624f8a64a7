// A mixture of multivariate t distributions fitted to weighted draws, as a proposal.
#pragma once

#include <vector>

#include "core/sampling/cloud.h"

namespace tiderace {

struct MixtureStyle {
  int most_components = 12;
  bool denoised = false;  // their covariances; see denoised()
};

class Mixture {
 public:
  Mixture() = default;

  // The draws' information sets the number of components and how far their shapes are pooled. One
  // more component, wide and light, covers what the draws have missed.
  Mixture(const Weighted& draws, Random& random, const MixtureStyle& style = {});

  Vector draw(Random& random) const;

  // A move from x that is reversible under the mixture (preconditioned Crank-Nicolson within one
  // component). `reach` runs from 0, staying put, to 1.
  Vector wander(const Vector& x, double reach, Random& random) const;

  // To about 1e-5, since the components are summed in single precision.
  double log_density(const Vector& x) const;

  void fields(Record& record) {
    record("components", components_);
    if (record.loading() && !components_.empty()) stack();
  }

 private:
  struct Component {
    Vector centre;
    Matrix root, inverse_root;
    double share = 0;
    double log_height = 0;  // of share times density, at the centre

    Component() = default;
    Component(Vector mean, const Matrix& scale, double weight);
    void fields(Record& record) {
      record("centre", centre);
      record("root", root);
      record("inverse_root", inverse_root);
      record("share", share);
      record("log_height", log_height);
    }
  };

  void fit(const Weighted& draws, const Vector& mean, const Matrix& root,
           const std::vector<int>& starts);
  Eigen::ArrayXXf split(const Eigen::ArrayXXf& points, const Eigen::ArrayXf& weight) const;
  void improve(const Eigen::ArrayXXf& points, const Eigen::ArrayXf& weight, double information);
  void stack();
  // Squared Mahalanobis, from each component.
  Eigen::ArrayXf distances(const Vector& x) const;
  // Turns a point's distances into the components' shares of it; returns its log density.
  double to_shares(Eigen::ArrayXf& distance) const;

  std::vector<Component> components_;  // the wide one is last
  // From the wide component's whitened coordinates to those of all the components, with a row for
  // each coordinate of each. The first whitening keeps narrow ridges within single precision.
  Eigen::MatrixXf whitenings_;
  Eigen::VectorXf origins_;
  Eigen::ArrayXf log_heights_;  // over the wide component's
};

}  // namespace tiderace
