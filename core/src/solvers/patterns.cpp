#include "foldwise/solvers/patterns.hpp"

#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/products.hpp"

namespace foldwise {

Matrix pattern_mixing(const Matrix& output_scatter) {
  const Array sizes = output_scatter.diagonal();
  Vector scales = (sizes > 0).select(sizes.rsqrt(), 0);
  Spectrum spectrum =
      positive_spectrum(Matrix(scales.asDiagonal() * output_scatter * scales.asDiagonal()), 1e-10);
  if (spectrum.values.size() < sizes.size()) {
    spectrum = positive_spectrum(output_scatter, 1e-10);
    scales.setOnes();
  }
  const Matrix vectors = scales.asDiagonal() * spectrum.vectors;
  return row_products(vectors * spectrum.values.cwiseInverse().asDiagonal(), vectors);
}

}  // namespace foldwise
