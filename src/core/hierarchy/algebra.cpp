#include "core/hierarchy/algebra.h"

#include <Eigen/Eigenvalues>

namespace tiderace {

Axes::Axes(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  vectors = solver.eigenvectors();
  values = solver.eigenvalues();
}

Matrix solve_by_root(const Matrix& root, Matrix x) {
  root.triangularView<Eigen::Lower>().solveInPlace(x);
  root.transpose().triangularView<Eigen::Upper>().solveInPlace(x);
  return x;
}

}  // namespace tiderace
