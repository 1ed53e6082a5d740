#pragma once

#include "foldwise/linalg/precision.hpp"

namespace foldwise {

/// A matrix X in single precision, laid out for repeated products with a few vectors. Those are
/// good to about six digits, and over twice as fast as exact ones. Any unit of X will do.
class RoughMatrix {
 public:
  /// X is `values`, or their transpose.
  RoughMatrix(MatrixView values, bool transposed);

  /// few·X
  [[nodiscard]] Matrix after(MatrixView few) const;

 private:
  Index n_columns_;
  double unit_;
  MatrixOf<float> panels_;
};

}  // namespace foldwise
