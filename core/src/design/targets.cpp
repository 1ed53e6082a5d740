#include "foldwise/design/targets.hpp"

namespace foldwise {
namespace {

Indices columns_of(const Indices& chosen, Index n_relabelings, Index n_columns) {
  Indices columns;
  for (Index first = 0; first < n_columns; first += n_relabelings) {
    for (const Index relabeling : chosen) {
      columns.push_back(first + relabeling);
    }
  }
  return columns;
}

}  // namespace

Indices Targets::labels(Index relabeling) const {
  Indices codes(n_rows());
  for (Index row = 0; row < n_rows(); ++row) {
    codes[row] = static_cast<Index>(values(row, relabeling));
  }
  return codes;
}

Matrix Targets::indicators() const {
  Matrix members = allocate(n_rows(), n_classes * n_relabelings);
  for (Index row = 0; row < n_rows(); ++row) {
    for (Index k = 0; k < n_classes; ++k) {
      members.row(row).segment(k * n_relabelings, n_relabelings) =
          (1 - (values.row(row).array() - real(k)).abs()).max(0.0);
    }
  }
  return members;
}

Matrix Targets::class_counts() const {
  Matrix counts = Matrix::Zero(n_classes, n_relabelings);
  if (n_classes == 2) {
    counts.row(1) = column_sums(values);
    counts.row(0) = real(n_rows()) - counts.row(1).array();
    return counts;
  }
  for (Index row = 0; row < n_rows(); ++row) {
    for (Index b = 0; b < n_relabelings; ++b) {
      ++counts(static_cast<Index>(values(row, b)), b);
    }
  }
  return counts;
}

Array Targets::balanced_weights(Index relabeling) const {
  const Indices codes = labels(relabeling);
  Array counts = Array::Zero(n_classes);
  for (const Index code : codes) {
    ++counts(code);
  }
  const Array class_weights = real(n_rows()) / (real((counts > 0).count()) * counts);
  return class_weights(codes);
}

Targets Targets::rows(const Indices& rows) const {
  return {take_rows(values, rows), n_relabelings, n_classes};
}

Targets Targets::relabelings(const Indices& relabelings) const {
  return {take_columns(values, columns_of(relabelings, n_relabelings, values.cols())),
          std::ssize(relabelings), n_classes};
}

void set_relabelings(Matrix& batch, const Indices& chosen, Index n_relabelings,
                     const Matrix& outputs) {
  batch(Eigen::indexing::all, columns_of(chosen, n_relabelings, batch.cols())) = outputs;
}

}  // namespace foldwise
