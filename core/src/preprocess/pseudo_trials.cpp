#include "foldwise/preprocess/pseudo_trials.hpp"

#include <algorithm>

namespace foldwise {
namespace {

Index count_sets(const Indices& sets) { return sets.empty() ? 0 : std::ranges::max(sets) + 1; }

}  // namespace

Indices draw_pseudo_trials(const Indices& labels, Index size, Random& random) {
  const Indices order = random.permutation(std::ssize(labels));
  Indices sets(labels.size());
  Index first_set = 0;
  for (const Indices& members : sets_by_code(take(labels, order))) {
    const Index n_sets = members.empty() ? 0 : std::max<Index>(std::ssize(members) / size, 1);
    for (Index k = 0; k < std::ssize(members); ++k) {
      sets[order[members[k]]] = first_set + k % n_sets;
    }
    first_set += n_sets;
  }
  return sets;
}

AveragedFeatures::AveragedFeatures(const FoldFeatures& source, const Indices& train_sets,
                                   const Indices& test_sets, const Lazy<FoldGram>& source_gram)
    : FoldFeatures(count_sets(train_sets) + count_sets(test_sets), count_sets(train_sets),
                   source.n_features()),
      source_(source),
      source_gram_(source_gram) {
  Indices all = train_sets;
  for (const Index set : test_sets) {
    all.push_back(n_train() + set);
  }
  sets_ = sets_by_code(all);
}

Matrix AveragedFeatures::set_means(MatrixView rows) const {
  Matrix means = Matrix::Zero(n_rows(), rows.cols());
  for (Index set = 0; set < n_rows(); ++set) {
    for (const Index row : sets_[set]) {
      means.row(set) += rows.row(row) * (1 / real(std::ssize(sets_[set])));
    }
  }
  return means;
}

std::optional<Matrix> AveragedFeatures::original() const {
  const std::optional<Matrix> rows = source_.original();
  return rows ? std::optional(set_means(*rows)) : std::nullopt;
}

Matrix AveragedFeatures::averaged(MatrixView rows) const {
  Matrix means = set_means(rows);
  means.bottomRows(n_test()).rowwise() -= center_columns(means.topRows(n_train()));
  return means;
}

Scaling AveragedFeatures::read(Index first, MatrixSpan out) const {
  Matrix rows(source_.n_rows(), out.cols());
  Scaling scaling = source_.read(first, rows);
  out = averaged(rows);
  return scaling;
}

FoldGram AveragedFeatures::gram(bool whole) const {
  if (!source_.is_wide() || source_.n_test() > 2 * source_.n_train()) {
    return FoldFeatures::gram(whole);
  }
  const FoldGram& source = source_gram_.get([&] { return source_.gram(true); });
  const Matrix products = averaged(Matrix(averaged(source.products).transpose()));
  return {.products = products.leftCols(whole ? n_rows() : n_train()),
          .test_norms = products.diagonal().tail(n_test()),
          .n_varying = source.n_varying};
}

}  // namespace foldwise
