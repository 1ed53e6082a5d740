#include "foldwise/crossval/held_out.hpp"

namespace foldwise {

Chance chance_of(Metric metric, const std::vector<FoldReport>& folds, Index n_classes) {
  Matrix sum;
  for (const FoldReport& fold : folds) {
    add_to(sum, tally(metric, uninformed(fold.outcome)));
  }
  return {.score = is_centered(metric) ? 0 : scores(metric, sum, n_classes)(0),
          .pooled = is_pooled(sum)};
}

HeldOut held_out_outputs(const Plan& plan, const std::vector<FoldReport>& folds) {
  Matrix sums = Matrix::Zero(plan.study.n_rows(), folds[0].outcome.outputs.cols());
  Vector counts = Vector::Zero(sums.rows());
  for (const FoldReport& fold : folds) {
    for (Index k = 0; k < std::ssize(fold.split.test); ++k) {
      sums.row(fold.split.test[k]) += fold.outcome.outputs.row(k);
      ++counts(fold.split.test[k]);
    }
  }
  Indices tested = index_range(sums.rows());
  std::erase_if(tested, [&](Index row) { return counts(row) == 0; });
  return {.rows = take(plan.rows, tested),
          .outputs = take_rows(counts.cwiseInverse().asDiagonal() * sums, tested)};
}

}  // namespace foldwise
