#include "foldwise/preprocess/residualize.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/linalg/kernels.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

/// Rows are taken in bands that stay in the first-level cache.
constexpr Index kBand = 12;

template <class Block>
auto tile(Block&& block) {
  return Tile<std::remove_pointer_t<decltype(block.data())>>{block.data(), block.rows(),
                                                             block.cols(), block.outerStride()};
}

/// basisᵀ·x and Σx² over the training rows.
struct Projection {
  Matrix coefficients;
  RowArray squares;

  Projection(Index n_terms, Index width)
      : coefficients(Matrix::Zero(n_terms, width)), squares(RowArray::Zero(width)) {}

  void add(const MatrixView& values, const MatrixView& basis) {
    kernels().project(tile(values), tile(basis), tile(coefficients), squares.data());
  }

  /// The residual sum of squares after the first columns. It cancels where they explain nearly all.
  [[nodiscard]] RowArray left_after(Index n_terms) const {
    return squares - column_dots(coefficients.topRows(n_terms), coefficients.topRows(n_terms)).array();
  }
};

template <class Visit>
void for_each_band(Index first, Index end, const Visit& visit) {
  for (; first < end; first += kBand) {
    visit(first, std::min(kBand, end - first));
  }
}

void subtract(MatrixSpan values, const Matrix& basis, const Matrix& coefficients,
              const RowVector& factors) {
  for_each_band(0, values.rows(), [&](Index first, Index count) {
    kernels().subtract(tile(values.middleRows(first, count)), tile(basis.middleRows(first, count)),
                       tile(coefficients), factors.data());
  });
}

}  // namespace

Residualized residualize(const Features& features, const RowFit& fit, Columns columns,
                         bool standardize, MatrixSpan out) {
  const auto& [rows, n_train, basis] = fit;
  const Index n_terms = basis.cols();
  const Index width = std::ssize(columns);
  // Taking off one training row removes any offset, and makes a constant feature exactly zero.
  const RowVector shift = features.load_row(rows[0], columns);
  Projection projection(n_terms, width);
  for_each_band(0, n_train, [&](Index first, Index count) {
    features.load(std::span(rows).subspan(first, count), columns, shift, out.middleRows(first, count));
    projection.add(out.middleRows(first, count), basis.middleRows(first, count));
  });
  features.load(std::span(rows).subspan(n_train), columns, shift, out.bottomRows(out.rows() - n_train));

  Residualized result{
      .scaling = {.centers = shift + projection.coefficients.row(0) * basis(0, 0), .factors = {}},
      .slopes = projection.coefficients.bottomRows(n_terms - 1)};
  const RowArray sizes = real(n_train) * result.scaling.centers.array().square() + projection.left_after(1);
  const RowArray rounding = std::pow(features.precision(), 2) * sizes + 1e-24 * projection.squares;
  RowArray left = projection.left_after(n_terms);
  if ((left < 1e-3 * projection.squares).any()) {
    subtract(out, basis, projection.coefficients, RowVector::Ones(width));
    projection = Projection(n_terms, width);
    for_each_band(0, n_train, [&](Index first, Index count) {
      projection.add(out.middleRows(first, count), basis.middleRows(first, count));
    });
    left = projection.left_after(n_terms);
  }
  const RowArray factors = standardize ? RowArray((real(n_train) / left).sqrt()) : RowArray::Ones(width);
  result.scaling.factors = (left > rounding).select(factors, 0);
  subtract(out, basis, projection.coefficients, result.scaling.factors);
  return result;
}

bool full_basis_fits_better(const Features& features, const RowFit& fit, Index n_linear,
                            Columns columns) {
  const Index n_terms = fit.basis.cols();
  if (n_terms == n_linear || n_terms >= fit.n_train) {
    return false;
  }
  const double price = 2 * std::log(real(fit.n_train - n_linear) / real(fit.n_train - n_terms));
  const double rounding = std::max(1e-12, std::pow(100 * features.precision(), 2));
  Vector gains = Vector::Zero(count_blocks(std::ssize(columns)));
  parallel_for(gains.size(), [&](Index block) {
    const Columns part = block_of(columns, block);
    const RowVector shift = features.load_row(fit.rows[0], part);
    Projection projection(n_terms, shift.size());
    Matrix band(kBand, shift.size());
    for_each_band(0, fit.n_train, [&](Index first, Index count) {
      features.load(std::span(fit.rows).subspan(first, count), part, shift, band);
      projection.add(band.topRows(count), fit.basis.middleRows(first, count));
    });
    // A feature that the straight lines leave nothing of has no say.
    const RowArray floor = rounding * projection.squares;
    const RowArray linear = projection.left_after(n_linear);
    const RowArray gain = (linear / projection.left_after(n_terms).max(floor)).log() - price;
    gains(block) = (linear > floor).select(gain, 0).sum();
  });
  return gains.sum() > 0;
}

}  // namespace foldwise
