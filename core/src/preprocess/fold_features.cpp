#include "foldwise/preprocess/fold_features.hpp"

#include <algorithm>
#include <bit>

#include "foldwise/linalg/products.hpp"
#include "foldwise/preprocess/shared_scatter.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

Index count_partial_sums(Index most, Index n_entries) {
  const Index count = std::clamp<Index>(std::min(most, (Index{1} << 21U) / n_entries), 1, 16);
  return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(count)));
}

void FoldFeatures::for_blocks(Index first_block, Index end_block, const BlockVisitor& visit) const {
  Matrix scratch = allocate(n_rows_, std::min(kFeatureBlock, n_features_));
  for (Index block = first_block; block < end_block; ++block) {
    checkpoint();
    const Index first = block * kFeatureBlock;
    const MatrixSpan values = scratch.leftCols(std::min(kFeatureBlock, n_features_ - first));
    const Scaling scaling = read(first, values);
    visit(first, values, scaling);
  }
}

void FoldFeatures::for_each_block(const BlockVisitor& visit) const {
  for_blocks(0, count_blocks(n_features_), visit);
}

FoldMatrix FoldFeatures::dense() const {
  FoldMatrix result{allocate(n_rows_, n_features_),
                    {RowVector(n_features_), RowVector(n_features_)}};
  parallel_for(count_blocks(n_features_), [&](Index block) {
    const Index first = block * kFeatureBlock;
    const Index width = std::min(kFeatureBlock, n_features_ - first);
    const Scaling scaling = read(first, result.values.middleCols(first, width));
    result.scaling.centers.segment(first, width) = scaling.centers;
    result.scaling.factors.segment(first, width) = scaling.factors;
  });
  return result;
}

FoldGram FoldFeatures::gram(bool whole) const {
  // A few test rows cost less inside the one symmetric product than in a second one.
  const Index n_square = whole || 3 * n_test() <= n_train_ ? n_rows_ : n_train_;
  const Index n_blocks = count_blocks(n_features_);
  const Index n_parts = count_partial_sums(n_blocks / 16, n_rows_ * n_square);
  std::vector<FoldGram> sums(n_parts);
  parallel_for(n_parts, [&](Index part) {
    FoldGram& sum = sums[part] = {allocate(n_rows_, n_square), Vector::Zero(n_test()), 0};
    sum.products.setZero();
    for_blocks(part * n_blocks / n_parts, (part + 1) * n_blocks / n_parts,
               [&](Index, MatrixView block, const Scaling& scaling) {
                 add_gram(sum.products.topRows(n_square), block.topRows(n_square));
                 add_row_products(sum.products.bottomRows(n_rows_ - n_square),
                                  block.bottomRows(n_rows_ - n_square), block.topRows(n_square));
                 sum.test_norms += block.bottomRows(n_test()).rowwise().squaredNorm();
                 sum.n_varying += scaling.n_varying();
               });
  });
  FoldGram& total = sums[0];
  for (Index part = 1; part < n_parts; ++part) {
    total.products += sums[part].products;
    total.test_norms += sums[part].test_norms;
    total.n_varying += sums[part].n_varying;
  }
  if (!whole) {
    total.products.conservativeResize(Eigen::NoChange, n_train_);
  }
  mirror_lower(total.products.topRows(total.products.cols()));
  return std::move(total);
}

FoldGram ResidualFeatures::gram(bool whole) const {
  return shared_.gram && !whole ? *shared_.gram : FoldFeatures::gram(whole);
}

FoldFeatures::ScatterShortcut ResidualFeatures::scatter_shortcut(const Scaling& scaling) const {
  if (!shared_.scatter) {
    return {};
  }
  return [this, scaling] { return shared_.scatter->of(fit_, scaling); };
}

std::optional<Matrix> ResidualFeatures::original() const {
  if (!is_only_centered()) {
    return std::nullopt;
  }
  Matrix rows = allocate(n_rows(), n_features());
  features_.load(fit_.rows, columns_, RowVector::Zero(n_features()), rows);
  return rows;
}

Scaling ResidualFeatures::read(Index first, MatrixSpan out) const {
  return residualize(features_, fit_, columns_.subspan(first, out.cols()), standardize_, out)
      .scaling;
}

}  // namespace foldwise
