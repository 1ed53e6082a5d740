#include "foldwise/preprocess/shared_grams.hpp"

#include <algorithm>
#include <utility>

#include "foldwise/linalg/panels.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "projection.hpp"

namespace foldwise {
namespace {

/// From this many rows on, one block of one fit is enough work for a task.
constexpr Index kManyRows = 400;

/// One fit's share of X·W²·Xᵀ, from some of the features.
struct PartialSum {
  Matrix products;  ///< the lower triangle; empty while it is zero
  Index n_varying = 0;
  Indices deferred;  ///< the columns that take the direct way
};

class Pass {
 public:
  Pass(const Features& features, std::span<const RowFit* const> fits, bool standardize)
      : features_(features), fits_(fits), rows_(features, fits), standardize_(standardize) {}

  [[nodiscard]] Index n_rows() const { return rows_.size(); }

  /// A sum for each fit, and last the unweighted sum that all share if nothing is standardised.
  [[nodiscard]] std::vector<PartialSum> sum_over(Columns columns) const {
    std::vector<PartialSum> sums(fits_.size() + 1);
    const Index width = std::min(kGramWidth, std::ssize(columns));
    Matrix block = padded_block(n_rows(), width);
    Panels panels(n_rows(), width);
    for (Index first = 0; first < std::ssize(columns); first += kGramWidth) {
      checkpoint();
      const Columns part =
          columns.subspan(first, std::min(kGramWidth, std::ssize(columns) - first));
      const MatrixSpan values = block.leftCols(std::ssize(part));
      const RowVector shift = rows_.load(part, values);
      std::vector<RowArray> weights(fits_.size());
      for (Index fit = 0; fit < std::ssize(fits_); ++fit) {
        weights[fit] = weights_of(fit, values, shift, part, sums[fit]);
      }
      panels.pack(values);
      add_all(sums, panels, weights);
    }
    return sums;
  }

  [[nodiscard]] FoldGram finish(Index number, const PartialSum& own,
                                const PartialSum& common) const {
    const RowFit& fit = *fits_[number];
    const Indices& positions = rows_.positions(number);
    Matrix whole = allocate(std::ssize(positions), std::ssize(positions));
    whole.setZero();
    for (const Matrix* products : {&own.products, &common.products}) {
      for (Index i = 0; i < whole.rows() && products->size() > 0; ++i) {
        for (Index j = 0; j < whole.cols(); ++j) {
          whole(i, j) += (*products)(positions[i], positions[j]);
        }
      }
    }
    whole -= product(fit.basis,
                     cross_product(fit.basis.topRows(fit.n_train), whole.topRows(fit.n_train)));
    add_row_products(whole, product(whole.leftCols(fit.n_train), fit.basis.topRows(fit.n_train)),
                     fit.basis, -1);
    Index n_varying = own.n_varying;
    if (!own.deferred.empty()) {
      const FoldGram direct =
          ResidualFeatures(features_, fit, own.deferred, standardize_).gram(true);
      whole += direct.products;
      n_varying += direct.n_varying;
    }
    return {.products = whole.leftCols(fit.n_train),
            .test_norms = whole.diagonal().tail(whole.rows() - fit.n_train),
            .n_varying = n_varying};
  }

 private:
  [[nodiscard]] RowArray weights_of(Index number, MatrixView values, const RowVector& shift,
                                    Columns columns, PartialSum& sum) const {
    const RowFit& fit = *fits_[number];
    const Projection projection = rows_.project(values, number);
    const RowArray left = projection.left_after(fit.basis.cols());
    const RowArray rounding = projection.rounding(features_, shift, fit.n_train);
    RowArray weights = RowArray::Zero(values.cols());
    for (Index j = 0; j < values.cols(); ++j) {
      if (!projection.is_accurate(left, j)) {
        sum.deferred.push_back(columns[j]);
      } else if (left(j) > rounding(j)) {
        weights(j) = standardize_ ? real(fit.n_train) / left(j) : 1;
        ++sum.n_varying;
      }
    }
    return weights;
  }

  void add_all(std::vector<PartialSum>& sums, const Panels& panels,
               const std::vector<RowArray>& weights) const {
    const auto like_first = [&](const RowArray& own) { return (own == weights[0]).all(); };
    const auto add = [&](Index fit) { panels.add_gram(sums[fit].products, weights[fit].data()); };
    if (!standardize_ && std::ranges::all_of(weights, like_first)) {
      panels.add_gram(sums.back().products, weights[0].data());
    } else if (n_rows() >= kManyRows) {
      parallel_for(std::ssize(fits_), add);
    } else {
      std::ranges::for_each(index_range(std::ssize(fits_)), add);
    }
  }

  const Features& features_;
  std::span<const RowFit* const> fits_;
  SharedRows rows_;
  bool standardize_;
};

/// Adds the other parts' sums to the first's, in their order, and completes the square.
void merge_parts(std::vector<std::vector<PartialSum>>& parts, Index number) {
  PartialSum& total = parts[0][number];
  for (Index part = 1; part < std::ssize(parts); ++part) {
    PartialSum sum = std::move(parts[part][number]);
    add_to(total.products, sum.products);
    total.n_varying += sum.n_varying;
    total.deferred.insert(total.deferred.end(), sum.deferred.begin(), sum.deferred.end());
  }
  mirror_lower(total.products);
}

}  // namespace

std::vector<FoldGram> shared_grams(const Features& features, std::span<const RowFit* const> fits,
                                   Columns columns, bool standardize) {
  const Pass pass(features, fits, standardize);
  const Index n_blocks = divide_up(std::ssize(columns), kGramWidth);
  const Index n_parts = count_partial_sums(n_blocks / 2, 8 * pass.n_rows() * pass.n_rows());
  std::vector<std::vector<PartialSum>> parts(n_parts);
  parallel_for(n_parts, [&](Index part) {
    const Index first = part * n_blocks / n_parts * kGramWidth;
    const Index end = std::min((part + 1) * n_blocks / n_parts * kGramWidth, std::ssize(columns));
    parts[part] = pass.sum_over(columns.subspan(first, end - first));
  });
  merge_parts(parts, std::ssize(fits));
  std::vector<FoldGram> grams(fits.size());
  parallel_for(std::ssize(fits), [&](Index fit) {
    merge_parts(parts, fit);
    grams[fit] = pass.finish(fit, std::exchange(parts[0][fit], {}), parts[0].back());
  });
  return grams;
}

}  // namespace foldwise
