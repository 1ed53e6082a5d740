#include "foldwise/preprocess/transfer.hpp"

#include <algorithm>

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

Matrix transfer_rows(const Features& features, const RowFit& fit,
                     const std::vector<Indices>& neighborhoods) {
  const Index size = std::ssize(*std::ranges::max_element(neighborhoods, {}, &Indices::size));
  const Index n_test = std::ssize(fit.rows) - fit.n_train;
  Matrix rows = allocate(n_test * std::ssize(neighborhoods), size);
  Matrix all(std::ssize(fit.rows), size);
  for (Index place = 0; place < std::ssize(neighborhoods); ++place) {
    checkpoint();
    const Indices& columns = neighborhoods[place];
    MatrixSpan own = rows.middleRows(place * n_test, n_test);
    if (columns.empty()) {
      own.setZero();
    } else if (fit.basis.cols() == 1) {
      features.load(std::span(fit.rows).last(n_test), columns, RowVector::Zero(size), own);
    } else {
      const Scaling scaling = residualize(features, fit, columns, false, all).scaling;
      own = all.bottomRows(n_test).rowwise() + scaling.centers;
    }
  }
  return rows;
}

Scaling TransferFeatures::read(Index first, MatrixSpan out) const {
  Scaling scaling = source_.read(first, out.topRows(source_.n_rows()));
  for (Index i = 0; i < n_test(); ++i) {
    for (Index j = 0; j < out.cols(); ++j) {
      out(n_train() + i, j) =
          (rows_(i, positions_[first + j]) - scaling.centers(j)) * scaling.factors(j);
    }
  }
  return scaling;
}

std::optional<Matrix> TransferFeatures::original() const {
  std::optional<Matrix> rows = source_.original();
  if (rows) {
    rows->conservativeResize(n_rows(), Eigen::NoChange);
    rows->bottomRows(n_test()) = take_columns(rows_, positions_);
  }
  return rows;
}

}  // namespace foldwise
