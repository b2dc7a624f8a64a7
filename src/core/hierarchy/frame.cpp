#include "core/hierarchy/frame.h"

#include "core/hierarchy/algebra.h"
#include "core/sampling/mixture.h"

namespace tiderace {
namespace {

// The symmetric M that best gives y[i] = z[i]' M z[i]. Conjugate gradients need d^2 work per draw
// and step, where the normal equations would need d^4.
Matrix fit_quadratic_form(const Matrix& z, Vector residual) {
  const auto gradient_of = [&](const Vector& r) -> Matrix {
    return z * r.asDiagonal() * z.transpose();
  };
  Matrix form = Matrix::Zero(z.rows(), z.rows());
  Matrix direction = gradient_of(residual);
  double size = direction.squaredNorm();
  for (int i = 0; i < 25 && size > 1e-12; ++i) {
    const Vector change = (direction * z).cwiseProduct(z).colwise().sum();
    const double step = size / change.squaredNorm();
    form += step * direction;
    residual -= step * change;
    const Matrix gradient = gradient_of(residual);
    direction = gradient + (gradient.squaredNorm() / size) * direction;
    size = gradient.squaredNorm();
  }
  return form;
}

}  // namespace

Surrogate::Surrogate(const Points& draws) : bend(draws.score) {
  const Eigen::Index d = draws.score.rows();
  Matrix points = draws.score;
  for (int k = 0; k < draws.size(); ++k) points.col(k) = bend.straighten(points.col(k));
  const Vector mean = points.rowwise().mean();
  const Matrix root = lower_root(covariance(points));
  const Matrix whitening = root.transpose() * solve_by_root(root, Matrix::Identity(d, d));
  Matrix z = Matrix::Ones(d + 1, draws.size());
  z.topRows(d) = whitening * (points.colwise() - mean);
  const Matrix form =
      fit_quadratic_form(z, draws.log_likelihood.array() - draws.log_likelihood.mean());
  const Axes axes(-2 * form.topLeftCorner(d, d));
  const Matrix directions = whitening.transpose() * axes.vectors;
  curvature = directions * axes.values.cwiseMax(0).asDiagonal() * directions.transpose();
  slope = whitening.transpose() * (2 * form.col(d).head(d)) + curvature * mean;
  if (!bend.straight()) turned = bend.axes().transpose() * curvature * bend.axes();
}

Frame::Frame(const Surrogate& surrogate, const Matrix& precision, const Vector& centre)
    : surrogate_(&surrogate), centre_(surrogate.slope + precision.lazyProduct(centre)) {
  if (surrogate.bend.straight()) {
    root_ = lower_root(surrogate.curvature + precision);
  } else {
    const Matrix& axes = surrogate.bend.axes();
    const Matrix half = precision.transpose().lazyProduct(axes);
    root_ = lower_root(surrogate.turned + axes.transpose().lazyProduct(half));
    centre_ = axes.transpose() * centre_;
  }
  root_.triangularView<Eigen::Lower>().solveInPlace(centre_);
  log_volume_ = -root_.diagonal().array().log().sum();
}

Vector Frame::shear(const Vector& soft) const {
  const Eigen::Index stiff = surrogate_->bend.stiff();
  Vector pull = surrogate_->turned.topLeftCorner(stiff, stiff) * surrogate_->bend(soft);
  root_.topLeftCorner(stiff, stiff).triangularView<Eigen::Lower>().solveInPlace(pull);
  return pull;
}

Vector Frame::whiten(const Vector& score) const {
  const Bend& bend = surrogate_->bend;
  if (bend.straight()) return root_.transpose() * score - centre_;
  const Vector turned = bend.axes().transpose() * score;
  Vector whitened = root_.transpose() * turned - centre_;
  whitened.head(bend.stiff()) -= shear(turned.tail(bend.soft()));
  return whitened;
}

// The soft coordinates come last, so the shear leaves them as the first solve finds them.
Vector Frame::score(const Vector& whitened) const {
  const Bend& bend = surrogate_->bend;
  const auto upper = root_.transpose().triangularView<Eigen::Upper>();
  Vector shifted = whitened + centre_;
  Vector plain = upper.solve(shifted);
  if (bend.straight()) return plain;
  shifted.head(bend.stiff()) += shear(plain.tail(bend.soft()));
  upper.solveInPlace(shifted);
  return bend.axes() * shifted;
}

Matrix Frame::solve(const Matrix& x) const {
  const Bend& bend = surrogate_->bend;
  if (bend.straight()) return solve_by_root(root_, x);
  return bend.axes() * solve_by_root(root_, bend.axes().transpose() * x);
}

}  // namespace tiderace
