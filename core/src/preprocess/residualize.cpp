#include "foldwise/preprocess/residualize.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "foldwise/linalg/tiles.hpp"
#include "projection.hpp"

namespace foldwise {
namespace {

/// Rows are taken in bands that stay in the cache between two steps.
constexpr Index kBand = 32;

template <class Visit>
void for_each_band(Index n_rows, const Visit& visit) {
  for (Index first = 0; first < n_rows; first += kBand) {
    visit(first, std::min(kBand, n_rows - first));
  }
}

void add_band(Projection& projection, MatrixView values, const Matrix& basis, Index first,
              Index count) {
  std::array<Index, kBand> rows{};
  std::iota(rows.begin(), rows.end(), first);
  projection.add(values, std::span(rows).first(count), basis.middleRows(first, count));
}

void subtract(MatrixSpan values, const Matrix& basis, const Matrix& coefficients,
              const RowVector& factors) {
  for_each_band(values.rows(), [&](Index first, Index count) {
    kernels().subtract(tile(values.middleRows(first, count)), tile(basis.middleRows(first, count)),
                       tile(coefficients), factors.data());
  });
}

}  // namespace

Residualized residualize(const Features& features, const RowFit& fit, Columns columns,
                         bool standardize, MatrixSpan out) {
  const std::span<const Index> rows = fit.rows;
  const Index n_terms = fit.basis.cols();
  const Index width = std::ssize(columns);
  // Taking off one training row removes any offset, and makes a constant feature exactly zero.
  const RowVector shift = features.load_row(rows[0], columns);
  Projection projection(n_terms, width);
  for_each_band(fit.n_train, [&](Index first, Index count) {
    features.load(rows.subspan(first, count), columns, shift, out.middleRows(first, count));
    add_band(projection, out, fit.basis, first, count);
  });
  features.load(rows.subspan(fit.n_train), columns, shift,
                out.bottomRows(out.rows() - fit.n_train));

  Residualized result{.scaling = {.centers = projection.centers(shift, fit.n_train), .factors = {}},
                      .slopes = projection.coefficients.bottomRows(n_terms - 1)};
  const RowArray rounding = projection.rounding(features, shift, fit.n_train);
  RowArray left = projection.left_after(n_terms);
  if (!std::ranges::all_of(index_range(width),
                           [&](Index j) { return projection.is_accurate(left, j); })) {
    subtract(out, fit.basis, projection.coefficients, RowVector::Ones(width));
    projection = Projection(n_terms, width);
    for_each_band(fit.n_train, [&](Index first, Index count) {
      add_band(projection, out, fit.basis, first, count);
    });
    left = projection.left_after(n_terms);
  }
  const RowArray factors =
      standardize ? RowArray((real(fit.n_train) / left).sqrt()) : RowArray::Ones(width);
  result.scaling.factors = (left > rounding).select(factors, 0);
  subtract(out, fit.basis, projection.coefficients, result.scaling.factors);
  return result;
}

}  // namespace foldwise
