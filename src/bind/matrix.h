// Apart from bindings.h, so that only the bindings that need Eigen compile it.
#pragma once

#include <Rcpp.h>

#include "core/record.h"

namespace tiderace {

inline Matrix as_matrix(const Rcpp::NumericMatrix& x) {
  return Matrix::Map(x.begin(), x.nrow(), x.ncol());
}

}  // namespace tiderace
