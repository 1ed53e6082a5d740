#include "foldwise/solvers/kernel_matrix.hpp"

#include <algorithm>

#include "foldwise/linalg/kernels.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

void to_gaussian_kernel(MatrixSpan products, const Vector& row_norms, const Vector& column_norms,
                        double gamma) {
  for (Index i = 0; i < products.rows(); ++i) {
    auto row = products.row(i).array();
    row = (gamma * (2 * row - row_norms(i) - column_norms.transpose().array())).min(0.0);
    kernels().exponentiate(products.row(i).data(), products.cols());
  }
}

Matrix gaussian_kernel_times(MatrixView rows, MatrixView support, double gamma,
                             const Matrix& coefficients) {
  constexpr Index kBand = 64;
  const Vector support_norms = support.rowwise().squaredNorm();
  Matrix outputs(rows.rows(), coefficients.cols());
  parallel_for(divide_up(rows.rows(), kBand), [&](Index k) {
    const MatrixView band = rows.middleRows(k * kBand, std::min(kBand, rows.rows() - k * kBand));
    Matrix kernel = row_products(band, support);
    to_gaussian_kernel(kernel, band.rowwise().squaredNorm(), support_norms, gamma);
    outputs.middleRows(k * kBand, band.rows()) = product(kernel, coefficients);
  });
  return outputs;
}

GaussianKernelCache::GaussianKernelCache(Matrix rows, double gamma)
    : rows_(std::move(rows)),
      norms_(rows_.rowwise().squaredNorm()),
      gamma_(gamma),
      slots_(allocate(std::max<Index>(std::min((Index{1} << 25U) / rows_.rows(), rows_.rows()), 2),
                      rows_.rows())),
      slot_of_row_(rows_.rows(), -1),
      row_of_slot_(slots_.rows(), -1),
      last_use_(slots_.rows(), 0) {}

const double* GaussianKernelCache::row(Index index) {
  Index& slot = slot_of_row_[index];
  if (slot < 0) {
    checkpoint();
    slot = std::ranges::min_element(last_use_) - last_use_.begin();
    if (row_of_slot_[slot] >= 0) {
      slot_of_row_[row_of_slot_[slot]] = -1;
    }
    row_of_slot_[slot] = index;
    slots_.row(slot) = row_products(rows_, rows_.middleRows(index, 1)).transpose();
    to_gaussian_kernel(slots_.middleRows(slot, 1), norms_.segment(index, 1), norms_, gamma_);
  }
  last_use_[slot] = ++clock_;
  return slots_.row(slot).data();
}

}  // namespace foldwise
