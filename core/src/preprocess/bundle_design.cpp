#include "foldwise/preprocess/bundle_design.hpp"

#include <algorithm>

#include "foldwise/linalg/products.hpp"

namespace foldwise {

BundleDesign::BundleDesign(const Indices& rows, std::span<const Split* const> splits,
                           std::span<const Matrix* const> bases) {
  sort_rows(splits, std::ssize(rows));
  rows_ = take(rows, order_);
  Index n_terms = 0;
  for (Index k = 0; k < std::ssize(splits); ++k) {
    splits_.push_back(renumbered(*splits[k], *bases[k]));
    splits_.back().first_term = n_terms;
    n_terms += bases[k]->cols();
  }
  slopes_.resize(std::ssize(rows), n_terms - std::ssize(splits));
  for (Index k = 0; k < std::ssize(splits); ++k) {
    const Index count = splits_[k].basis.cols() - 1;
    slopes_.middleCols(splits_[k].first_term - k, count) = splits_[k].basis.rightCols(count);
  }
}

void BundleDesign::sort_rows(std::span<const Split* const> splits, Index n_rows) {
  // The products of a few rows are made again faster than they are read back.
  constexpr Index kFewestRows = 6;
  constexpr Index kMostParts = 32;
  positions_.assign(n_rows, -1);
  const auto is_placed = [&](Index row) { return positions_[row] >= 0; };
  const auto place = [&](const Indices& part) {
    for (const Index row : part) {
      positions_[row] = std::ssize(order_);
      order_.push_back(row);
    }
    bounds_.push_back(std::ssize(order_));
  };
  for (const Split* split : splits) {
    if (std::ssize(split->test) >= kFewestRows && std::ssize(bounds_) < kMostParts &&
        std::ranges::none_of(split->test, is_placed)) {
      place(split->test);
    }
  }
  Indices rest = index_range(n_rows);
  std::erase_if(rest, is_placed);
  if (!rest.empty()) {
    place(rest);
  }
}

BundleSplit BundleDesign::renumbered(const Split& split, const Matrix& basis) const {
  BundleSplit own;
  own.n_train = std::ssize(split.train);
  own.test = take(positions_, split.test);
  own.level = basis(0, 0);
  own.test_basis = basis.bottomRows(std::ssize(split.test));
  own.basis = Matrix::Zero(std::ssize(order_), basis.cols());
  for (Index i = 0; i < own.n_train; ++i) {
    own.basis.row(positions_[split.train[i]]) = basis.row(i);
  }
  const auto size_of = [&](Index part) { return bounds_[part + 1] - bounds_[part]; };
  for (Index part = 1; part + 1 < std::ssize(bounds_); ++part) {
    if (size_of(part) > size_of(own.part) &&
        own.basis.col(0).segment(bounds_[part], size_of(part)).isZero(0)) {
      own.part = part;
    }
  }
  Indices inside;
  for (Index position = 0; position < own.basis.rows(); ++position) {
    if (own.basis(position, 0) == 0) {
      (position >= bounds_[own.part] && position < bounds_[own.part + 1] ? inside : own.loose)
          .push_back(position);
    }
  }
  own.tests_part = own.test == inside;
  return own;
}

Matrix BundleDesign::summed_columns(const Targets& targets) const {
  Matrix columns = take_rows(targets.n_classes > 2 ? targets.indicators() : targets.values, order_);
  if (targets.n_classes == 0) {
    center_columns(columns);
  }
  return columns;
}

Matrix BundleDesign::held_columns(Index split, const Matrix& columns) const {
  const BundleSplit& own = splits_[split];
  const Index n_inside = bounds_[own.part + 1] - bounds_[own.part];
  Matrix held(n_inside + std::ssize(own.loose) + own.basis.cols(), columns.cols());
  held << columns.middleRows(bounds_[own.part], n_inside), take_rows(columns, own.loose),
      cross_product(own.basis, columns);
  return held;
}

}  // namespace foldwise
