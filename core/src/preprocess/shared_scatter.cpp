#include "foldwise/preprocess/shared_scatter.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/linalg/products.hpp"
#include "projection.hpp"

namespace foldwise {

template <class Visit>
void SharedScatter::for_each_band(std::span<const Index> rows, const RowVector& shift,
                                  const Visit& visit) const {
  constexpr Index kBand = 256;
  Matrix band(std::min(kBand, std::ssize(rows)), shift.size());
  for (Index first = 0; first < std::ssize(rows); first += kBand) {
    const Index count = std::min(kBand, std::ssize(rows) - first);
    features_.load(rows.subspan(first, count), columns_, shift, band);
    visit(first, band.topRows(count));
  }
}

Matrix SharedScatter::scatter_of(const Indices& rows, const RowVector& shift) const {
  Matrix sum = allocate(shift.size(), shift.size());
  sum.setZero();
  for_each_band(rows, shift, [&](Index, MatrixView band) { add_scatter(sum, band); });
  return sum;
}

std::optional<Matrix> SharedScatter::of(const RowFit& fit, const Scaling& scaling) const {
  const Total& total = total_.get([&] {
    RowVector shift = typical_row(features_, rows_, columns_);
    Matrix scatter = scatter_of(rows_, shift);
    return Total{std::move(shift), std::move(scatter)};
  });
  const auto train = std::span(fit.rows).first(fit.n_train);
  std::vector<bool> trains(features_.view().n_rows);
  for (const Index row : train) {
    trains[row] = true;
  }
  Indices held_out = rows_;
  std::erase_if(held_out, [&](Index row) { return trains[row]; });
  if (held_out.size() + train.size() != rows_.size()) {  // A user's fold may repeat a row.
    return std::nullopt;
  }
  Matrix own = scatter_of(held_out, total.shift);

  // The centres alone would serve a fit without confounds, but a large offset has rounded them.
  Matrix coefficients = Matrix::Zero(fit.basis.cols(), own.cols());
  for_each_band(train, total.shift, [&](Index first, MatrixView band) {
    coefficients += cross_product(fit.basis.middleRows(first, band.rows()), band);
  });
  add_scatter(own, coefficients);

  const auto factors = scaling.factors.array();
  for (Index j = 0; j < own.rows(); ++j) {
    const double whole = total.scatter(j, j);
    if (factors(j) > 0 && !(whole - own(j, j) >= kLeastShareLeft * whole)) {
      return std::nullopt;
    }
    auto row = own.row(j).head(j + 1).array();
    row = (total.scatter.row(j).head(j + 1).array() - row) * factors.head(j + 1) * factors(j);
  }
  mirror_lower(own);
  return own;
}

}  // namespace foldwise
