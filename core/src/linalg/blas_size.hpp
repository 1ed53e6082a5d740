#pragma once

#include <algorithm>

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// A size as Fortran takes it: by address. It lives until the end of the call that it is part of.
class BlasSize {
 public:
  explicit BlasSize(Index size) : size_(static_cast<int>(size)) {}

  /// The leading dimension of a row-major matrix, which Fortran sees transposed.
  template <class Operand>
  static BlasSize stride(const Operand& matrix) {
    return BlasSize(std::max<Index>({matrix.outerStride(), matrix.cols(), 1}));
  }

  operator const int*() const { return &size_; }

 private:
  int size_;
};

inline constexpr double kOne = 1;

}  // namespace foldwise
