#pragma once

#include <algorithm>

#include "foldwise/linalg/matrix.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {

/// A size as Fortran takes it: by address. It lives until the end of the call that it is part of.
class BlasSize {
 public:
  explicit BlasSize(Index size) : size_(static_cast<int>(size)) {
    if (size_ != size) {
      throw InputError(
          "The problem needs a length of ", size,
          ", which is beyond the BLAS's 32-bit integers. Use fewer samples or features.");
    }
  }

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
