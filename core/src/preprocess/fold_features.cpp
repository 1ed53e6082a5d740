#include "foldwise/preprocess/fold_features.hpp"

#include <algorithm>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

Scaling unset_scaling(Index n_features) { return {RowVector(n_features), RowVector(n_features)}; }

void record(Scaling& all, Index first, const Scaling& block) {
  all.centers.segment(first, block.centers.size()) = block.centers;
  all.factors.segment(first, block.factors.size()) = block.factors;
}

/// How many partial sums a Gram matrix is cut into, for threads to share. This follows from the
/// sizes alone, so that the rounding does not depend on the threads.
Index count_partial_sums(Index n_blocks, Index n_entries) {
  return std::clamp<Index>(std::min(n_blocks / 16, (Index{1} << 21U) / n_entries), 1, 16);
}

}  // namespace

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
  FoldMatrix result{allocate(n_rows_, n_features_), unset_scaling(n_features_), {}};
  parallel_for(count_blocks(n_features_), [&](Index block) {
    const Index first = block * kFeatureBlock;
    const Index width = std::min(kFeatureBlock, n_features_ - first);
    record(result.scaling, first, read(first, result.values.middleCols(first, width)));
  });
  return result;
}

FoldMatrix FoldFeatures::gram(bool whole) const {
  // A few test rows cost less inside the one symmetric product than in a second one.
  const Index n_square = whole || 3 * n_test() <= n_train_ ? n_rows_ : n_train_;
  const Index n_blocks = count_blocks(n_features_);
  const Index n_parts = count_partial_sums(n_blocks, n_rows_ * n_square);
  std::vector<Matrix> sums(n_parts);
  Matrix norms = Matrix::Zero(n_parts, n_test());
  FoldMatrix result{{}, unset_scaling(n_features_), {}};
  parallel_for(n_parts, [&](Index part) {
    Matrix& sum = sums[part] = allocate(n_rows_, n_square);
    sum.setZero();
    for_blocks(part * n_blocks / n_parts, (part + 1) * n_blocks / n_parts,
               [&](Index first, MatrixView block, const Scaling& scaling) {
                 record(result.scaling, first, scaling);
                 add_gram(sum.topRows(n_square), block.topRows(n_square));
                 add_row_products(sum.bottomRows(n_rows_ - n_square),
                                  block.bottomRows(n_rows_ - n_square), block.topRows(n_square));
                 norms.row(part) += block.bottomRows(n_test()).rowwise().squaredNorm().transpose();
               });
  });
  for (Index part = 1; part < n_parts; ++part) {
    sums[0] += sums[part];
  }
  result.values = std::move(sums[0]);
  if (!whole && n_square > n_train_) {
    result.values = Matrix(result.values.leftCols(n_train_));
  }
  mirror_lower(result.values.topRows(result.values.cols()));
  result.test_norms = column_sums(norms).transpose();
  return result;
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
  return residualize(features_, fit_, columns_.subspan(first, out.cols()), standardize_, out).scaling;
}

}  // namespace foldwise
