#include "projection.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/linalg/tiles.hpp"

namespace foldwise {

void Projection::add(MatrixView values, std::span<const Index> rows, MatrixView basis) {
  constexpr Index kBand = 64;
  for (Index first = 0; first < std::ssize(rows); first += kBand) {
    const Index count = std::min(kBand, std::ssize(rows) - first);
    kernels().project(tile(values), &rows[first], tile(basis.middleRows(first, count)),
                      tile(coefficients), squares.data());
  }
}

RowArray Projection::left_after(Index n_terms) const {
  RowArray left = squares;
  for (Index term = 0; term < n_terms; ++term) {
    left -= coefficients.row(term).array().square();
  }
  return left;
}

RowVector Projection::centers(const RowVector& shift, Index n_train) const {
  return shift + coefficients.row(0) * (1 / std::sqrt(real(n_train)));
}

RowArray Projection::rounding(const Features& features, const RowVector& shift,
                              Index n_train) const {
  const RowArray sizes = real(n_train) * centers(shift, n_train).array().square() + left_after(1);
  return features.precision() * features.precision() * sizes + 1e-24 * squares;
}

SharedRows::SharedRows(const Features& features, std::span<const RowFit* const> fits)
    : features_(features), fits_(fits) {
  Indices position_of(features.view().n_rows, -1);
  for (const RowFit* fit : fits) {
    for (const Index row : fit->rows) {
      position_of[row] = 0;
    }
  }
  for (Index row = 0; row < std::ssize(position_of); ++row) {
    if (position_of[row] == 0) {
      position_of[row] = size();
      rows_.push_back(row);
    }
  }
  for (const RowFit* fit : fits) {
    positions_.push_back(take(position_of, fit->rows));
  }
}

RowVector typical_row(const Features& features, const Indices& rows, Columns columns) {
  // The median of three rows: one alone could be an outlier, which would cost the others' digits.
  const RowVector a = features.load_row(rows.front(), columns);
  const RowVector b = features.load_row(rows[rows.size() / 2], columns);
  const RowVector c = features.load_row(rows.back(), columns);
  return a.cwiseMin(b).cwiseMax(a.cwiseMax(b).cwiseMin(c));
}

RowVector SharedRows::load(Columns columns, MatrixSpan out) const {
  RowVector shift = typical_row(features_, rows_, columns);
  features_.load(rows_, columns, shift, out);
  return shift;
}

Projection SharedRows::project(MatrixView block, Index fit) const {
  const RowFit& own = *fits_[fit];
  Projection projection(own.basis.cols(), block.cols());
  projection.add(block, std::span(positions_[fit]).first(own.n_train), own.basis);
  return projection;
}

}  // namespace foldwise
