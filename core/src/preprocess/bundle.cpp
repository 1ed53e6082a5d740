#include "foldwise/preprocess/bundle.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "foldwise/linalg/tiles.hpp"
#include "projection.hpp"

namespace foldwise {
namespace {

/// The rows of `Bundle::scalings_` for one split.
enum ScalingRow : std::uint8_t { kVariances, kFactors, kTotals, kScalingRows };

/// Where entry (j, j) is in a packed triangle.
constexpr Index packed_diagonal(Index j) {
  const Index block = j / kBlock;
  return block * (block + 3) / 2 * kBlock * kBlock + j % kBlock * (kBlock + 1);
}

}  // namespace

Bundle::Bundle(const Features& features, const BundleDesign& design,
               std::span<const Indices> neighborhoods, bool standardize)
    : design_(design) {
  const Index width = n_lanes();
  const Indices& largest = *std::ranges::max_element(neighborhoods, {}, &Indices::size);
  // Rows whose length is a multiple of a high power of two compete for a few sets of the cache.
  Index size = divide_up(std::ssize(largest), kBlock) * kBlock;
  size += size % 16 == 0 ? kBlock : 0;
  Indices columns(size * width, largest[0]);
  Indices filling;
  for (Index lane = 0; lane < width; ++lane) {
    const Index n_own = lane < std::ssize(neighborhoods) ? std::ssize(neighborhoods[lane]) : 0;
    for (Index j = 0; j < size; ++j) {
      if (j < n_own) {
        columns[j * width + lane] = neighborhoods[lane][j];
      } else {
        filling.push_back(j * width + lane);
      }
    }
  }
  shift_ = typical_row(features, design.rows(), columns);
  add_parts(features, columns, filling);
  learn(features.precision(), standardize);
}

void Bundle::add_parts(const Features& features, Columns columns, const Indices& filling) {
  const Indices& bounds = design_.bounds();
  const Index width = n_lanes();
  const Index size = shift_.size() / width;
  values_ = allocate(bounds.back(), shift_.size());
  features.load(design_.rows(), columns, shift_, values_);
  for (const Index column : filling) {
    values_.col(column).setZero();
  }
  scatters_ = allocate(std::ssize(bounds) - 1, (size + kBlock) * size / 2 * width);
  scatters_.row(0).setZero();
  for (Matrix* sums : {&sums_, &squares_}) {
    sums->resize(scatters_.rows(), shift_.size());
    sums->row(0).setZero();
  }
  for (Index part = 1; part < scatters_.rows(); ++part) {
    sums_.row(part) = sums_.row(part - 1);
    // In bands that stay in the cache.
    const Index n_bands = divide_up(bounds[part + 1] - bounds[part], 40);
    for (Index band = 0, first = bounds[part]; band < n_bands; ++band) {
      const MatrixView rows =
          values_.middleRows(first, (bounds[part + 1] - first) / (n_bands - band));
      kernels().add_packed_scatter(stack(rows), &scatters_(band == 0 ? part - 1 : part, 0),
                                   &scatters_(part, 0));
      kernels().add_column_sums(tile(rows), &sums_(part, 0));
      first += rows.rows();
    }
    for (Index j = 0; j < size; ++j) {
      squares_.row(part).segment(j * width, width) =
          scatters_.row(part).segment(packed_diagonal(j) * width, width);
    }
  }
}

void Bundle::learn(double precision, bool standardize) {
  constexpr double kLeastShare = 1e-5;
  const std::vector<BundleSplit>& splits = design_.splits();
  const Index last = sums_.rows() - 1;
  // Well above this, a residual cannot be the rounding error of the input.
  const double rounding = 16 * precision * precision * real(values_.rows());
  const RowVector floors =
      (squares_.row(last).array() > 0)
          .select(kLeastShare * squares_.row(last) + rounding * shift_.cwiseAbs2(), 0);

  const Matrix slopes = shared_cross_product(design_.slopes(), values_);
  coefficients_.resize(slopes.rows() + std::ssize(splits), values_.cols());
  scalings_.resize(kScalingRows * std::ssize(splits), values_.cols());
  RowVector left(values_.cols());
  for (Index k = 0; k < std::ssize(splits); ++k) {
    const BundleSplit& split = splits[k];
    const Index before = std::max<Index>(split.part - 1, 0);
    auto own = coefficients_.middleRows(split.first_term, split.basis.cols());
    own.row(0) = sums_.row(last) - sums_.row(split.part) + sums_.row(before);
    left = squares_.row(last) - squares_.row(split.part) + squares_.row(before);
    for (const Index row : split.loose) {
      own.row(0) -= values_.row(row);
      left -= values_.row(row).cwiseAbs2();
    }
    own.row(0) *= split.level;
    own.bottomRows(own.rows() - 1) = slopes.middleRows(split.first_term - k, own.rows() - 1);
    for (Index term = 0; term < own.rows(); ++term) {
      left -= own.row(term).cwiseAbs2();
    }
    kernels().choose_scaling(left.data(), floors.data(), standardize ? real(split.n_train) : 0,
                             tile(scalings_.middleRows(kScalingRows * k, kScalingRows)));
  }
}

Bundle::Learned Bundle::learned(Index split) const {
  const BundleSplit& own = design_.splits()[split];
  return {coefficients_.middleRows(own.first_term, own.basis.cols()),
          scalings_.row(kScalingRows * split + kVariances),
          scalings_.row(kScalingRows * split + kFactors),
          scalings_.row(kScalingRows * split + kTotals)};
}

/// All splits take each band of rows while it is in the first-level cache.
Matrix Bundle::all_fourth_powers() const {
  const std::vector<BundleSplit>& splits = design_.splits();
  Matrix scaled = coefficients_;
  for (Index k = 0; k < std::ssize(splits); ++k) {
    const Index first = splits[k].first_term;
    scaled.row(first) *= splits[k].level;
    kernels().scale_columns(tile(scaled.middleRows(first, splits[k].basis.cols())),
                            &scalings_(kScalingRows * k + kFactors, 0));
  }
  const Kernels& simd = kernels();
  Matrix sums = Matrix::Zero(std::ssize(splits), n_lanes());
  const Index band =
      kFourthPowerRows * std::max<Index>(2700 / kFourthPowerRows / values_.cols(), 1);
  for (Index first = 0; first < values_.rows(); first += band) {
    const Index count = std::min(band, values_.rows() - first);
    const Tile<const double> rows = tile(values_.middleRows(first, count));
    for (Index k = 0; k < std::ssize(splits); ++k) {
      const Matrix& basis = splits[k].basis;
      simd.add_fourth_powers(
          rows, {&basis(first, 0), count, basis.cols(), basis.cols()},
          {&scaled(splits[k].first_term, 0), basis.cols(), scaled.cols(), scaled.cols()},
          &scalings_(kScalingRows * k + kFactors, 0), &sums(k, 0));
    }
  }
  return sums;
}

Matrix Bundle::total_sums(const Matrix& columns) const {
  constexpr Index kFewColumns = 8;
  const Index size = values_.cols() / n_lanes();
  const Indices bounds =
      columns.cols() <= kFewColumns ? design_.bounds() : Indices{0, values_.rows()};
  Matrix sums((std::ssize(bounds) - 1) * size, columns.cols() * n_lanes());
  for (Index part = 0; part + 1 < std::ssize(bounds); ++part) {
    const Index count = bounds[part + 1] - bounds[part];
    multiply({.left = transposed(stack(values_.middleRows(bounds[part], count))),
              .right = shared(columns.middleRows(bounds[part], count)),
              .start = part > 0 ? stack(std::as_const(sums).middleRows((part - 1) * size, size))
                                : Stack<const double>{},
              .result = stack(sums.middleRows(part * size, size)),
              .shared = Shared::right});
  }
  return sums;
}

BundleFold::BundleFold(const Bundle& bundle, Index split)
    : bundle_(bundle),
      split_(bundle.design_.splits()[split]),
      number_(split),
      learned_(bundle.learned(split)),
      removed_(std::ssize(split_.loose) + split_.basis.cols(), bundle.values_.cols()),
      scatter_(removed_.cols() / n_lanes(), removed_.cols()) {
  for (Index i = 0; i < std::ssize(split_.loose); ++i) {
    std::ranges::copy(bundle.values_.row(split_.loose[i]), removed_.row(i).data());
  }
  if (!split_.tests_part) {
    test_rows_ = take_rows(bundle.values_, split_.test);
  }
  std::copy_n(learned_.coefficients.data(), learned_.coefficients.size(),
              removed_.row(std::ssize(split_.loose)).data());
  const Matrix& scatters = bundle.scatters_;
  kernels().unpack_scatter(&scatters(scatters.rows() - 1, 0), &scatters(split_.part, 0),
                           &scatters(std::max<Index>(split_.part - 1, 0), 0),
                           stack(std::as_const(removed_)), stack(scatter_));
}

MatrixView BundleFold::part_rows() const {
  const Indices& bounds = bundle_.design_.bounds();
  return bundle_.values_.middleRows(bounds[split_.part],
                                    bounds[split_.part + 1] - bounds[split_.part]);
}

Pack BundleFold::squared_norms() const {
  Pack norms(n_lanes());
  kernels().scaled_norm(stack(scatter_), learned_.factors.data(), norms.data());
  return norms;
}

Pack BundleFold::fourth_powers() const {
  return bundle_.fourth_powers_.get([&] { return bundle_.all_fourth_powers(); }).row(number_);
}

StackCholesky BundleFold::system(const Pack& scales, const Pack& penalties) const {
  return {scatter_, scales, penalties, learned_.variances};
}

Matrix BundleFold::sums(const Matrix& total, const Matrix& held) const {
  const Index size = scatter_.rows();
  Matrix sums(size, total.cols());
  const auto take_off = [&](const Matrix& start, const MatrixView& columns,
                            const MatrixView& rows) {
    multiply({.left = transposed(stack(rows)),
              .right = shared(columns),
              .start = stack(start),
              .result = stack(sums),
              .shared = Shared::right,
              .subtracts = true});
  };
  if (total.rows() == size) {
    take_off(total, held.topRows(held.rows() - removed_.rows()), part_rows());
  } else {
    const auto after = [&](Index part) {
      return RowVector::Map(&total(part * size, 0), sums.size());
    };
    RowVector::Map(sums.data(), sums.size()) = after(total.rows() / size - 1) - after(split_.part) +
                                               after(std::max<Index>(split_.part - 1, 0));
  }
  take_off(sums, held.bottomRows(removed_.rows()), removed_);
  return sums;
}

Matrix BundleFold::test_outputs(const Matrix& weights, const RowVector& intercepts) const {
  Matrix outputs =
      stack_product(split_.tests_part ? part_rows() : MatrixView(test_rows_), weights, intercepts);
  const Matrix fitted = stack_product(learned_.coefficients, weights);
  multiply({.left = shared(split_.test_basis),
            .right = stack(fitted),
            .start = stack(std::as_const(outputs)),
            .result = stack(outputs),
            .shared = Shared::left,
            .subtracts = true});
  return outputs;
}

RowVector BundleFold::centers() const {
  return bundle_.shift_ + split_.level * learned_.coefficients.row(0);
}

}  // namespace foldwise
