#include "foldwise/preprocess/bundle.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/stacks.hpp"
#include "foldwise/linalg/tiles.hpp"
#include "projection.hpp"

namespace foldwise {
namespace {

constexpr double kLeastShare = 1e-5;

/// An odd size keeps the rows of a stack from competing for a few sets of the cache.
Index padded_size(std::span<const Indices> neighborhoods) {
  const auto size = std::ssize(*std::ranges::max_element(neighborhoods, {}, &Indices::size));
  return size % 4 == 0 ? size + 1 : size;
}

}  // namespace

BundleSplit::BundleSplit(Indices train_rows, const Indices& test, Index n_rows, Matrix fit_basis)
    : train(std::move(train_rows)),
      basis(std::move(fit_basis)),
      held(test),
      n_test(std::ssize(test)) {
  std::vector<bool> used(n_rows);
  for (const Indices* rows : {&train, &held}) {
    for (const Index row : *rows) {
      used[row] = true;
    }
  }
  for (Index row = 0; row < n_rows; ++row) {
    if (!used[row]) {
      held.push_back(row);
    }
  }
}

Matrix summed_columns(const Targets& targets) {
  Matrix columns = targets.n_classes > 2 ? targets.indicators() : targets.values;
  if (targets.n_classes == 0) {
    center_columns(columns);
  }
  return columns;
}

Matrix held_columns(const BundleSplit& split, const Matrix& columns) {
  Matrix held(std::ssize(split.held) + split.basis.cols(), columns.cols());
  held << take_rows(columns, split.held),
      cross_product(split.basis.topRows(std::ssize(split.train)), take_rows(columns, split.train));
  return held;
}

Bundle::Bundle(const Features& features, const Indices& rows,
               std::span<const Indices> neighborhoods) {
  const Index width = n_lanes();
  const Index size = padded_size(neighborhoods);
  const Index filler = std::ranges::max_element(neighborhoods, {}, &Indices::size)->front();
  Indices columns(size * width, filler);
  std::vector<bool> filled(columns.size(), true);
  for (Index lane = 0; lane < std::ssize(neighborhoods); ++lane) {
    for (Index j = 0; j < std::ssize(neighborhoods[lane]); ++j) {
      columns[j * width + lane] = neighborhoods[lane][j];
      filled[j * width + lane] = false;
    }
  }
  values_ = allocate(std::ssize(rows), size * width);
  shift_ = load_less_typical(features, rows, columns, values_);
  for (Index j = 0; j < values_.cols(); ++j) {
    if (filled[j]) {
      values_.col(j).setZero();
    }
  }
  scatter_ = stack_scatter(values_);
  sums_ = total_sums(Matrix::Ones(values_.rows(), 1));

  // Well above this, a residual cannot be the rounding error of the input.
  const double rounding = 16 * features.precision() * features.precision();
  floors_.resize(values_.cols());
  for (Index j = 0; j < floors_.size(); ++j) {
    const double squares = scatter_(j / width, j);
    floors_(j) = squares > 0 ? kLeastShare * squares +
                                   rounding * real(values_.rows()) * shift_(j) * shift_(j)
                             : kNaN;
  }
}

Matrix Bundle::total_sums(const Matrix& columns) const {
  return shared_cross_product(columns, values_);
}

BundleFold::BundleFold(const Bundle& bundle, const BundleSplit& split, bool standardize)
    : bundle_(bundle),
      split_(split),
      removed_(std::ssize(split.held) + split.basis.cols(), bundle.values_.cols()),
      squared_norms_(n_lanes()) {
  const Index n_held = std::ssize(split.held);
  const Index n_slopes = split.basis.cols() - 1;
  for (Index i = 0; i < n_held; ++i) {
    removed_.row(i) = bundle.values_.row(split.held[i]);
  }
  removed_.row(n_held) =
      split.basis(0, 0) *
      shared_cross_product_from(bundle.sums_, Matrix::Ones(n_held, 1), removed_.topRows(n_held));
  if (n_slopes > 0) {
    Projection projection(n_slopes, removed_.cols());
    projection.add(bundle.values_, split.train, split.basis.rightCols(n_slopes));
    removed_.bottomRows(n_slopes) = projection.coefficients;
  }
  scatter_ = stack_scatter_from(bundle.scatter_, removed_);
  choose_factors(standardize);
  kernels().scale_symmetric(stack(scatter_), factors_.data(), squared_norms_.data());
}

void BundleFold::choose_factors(bool standardize) {
  const Index width = n_lanes();
  const double n = real(n_train());
  factors_.resize(scatter_.cols());
  traces_ = n_varying_ = RowVector::Zero(width);
  for (Index feature = 0; feature < scatter_.rows(); ++feature) {
    for (Index lane = 0; lane < width; ++lane) {
      const Index j = feature * width + lane;
      const double left = scatter_(feature, j);
      if (left > bundle_.floors_(j)) {
        factors_(j) = standardize ? std::sqrt(n / left) : 1;
        traces_(lane) += standardize ? n : left;
        ++n_varying_(lane);
      } else {
        factors_(j) = std::isnan(bundle_.floors_(j)) ? 0 : kNaN;
      }
    }
  }
}

RowVector BundleFold::fourth_powers() const {
  Matrix coefficients = removed_.bottomRows(split_.basis.cols()) * factors_.asDiagonal();
  coefficients.row(0) *= split_.basis(0, 0);
  RowVector sums(n_lanes());
  kernels().fourth_powers(tile(bundle_.values_), split_.train.data(),
                          tile(split_.basis.topRows(n_train())), tile(std::as_const(coefficients)),
                          factors_.data(), sums.data());
  return sums;
}

Matrix BundleFold::sums(const Matrix& total, const Matrix& held) const {
  return stack_transpose(shared_cross_product_from(total, held, removed_), factors_);
}

Matrix BundleFold::test_rows() const {
  Matrix rows = removed_.topRows(split_.n_test);
  kernels().subtract(tile(rows), tile(split_.basis.bottomRows(split_.n_test)),
                     tile(removed_.bottomRows(split_.basis.cols())), factors_.data());
  return rows;
}

Scaling BundleFold::scaling() const {
  return {.centers = bundle_.shift_ + split_.basis(0, 0) * removed_.row(std::ssize(split_.held)),
          .factors = factors_};
}

}  // namespace foldwise
