#include "foldwise/encode/fold_scores.hpp"

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

Matrix score_folds(Metric metric, const FeatureView& predicted, const FeatureView& observed,
                   const std::vector<Indices>& folds) {
  constexpr Index kBand = 32;
  const Indices all = index_range(observed.n_columns);
  const Index n_blocks = count_blocks(observed.n_columns);
  const Features guesses(predicted);
  const Features truths(observed);
  Matrix scores(folds.size(), all.size());
  parallel_for(std::ssize(folds) * n_blocks, [&](Index task) {
    const std::span<const Index> rows = folds[task / n_blocks];
    const Columns columns = block_of(all, task % n_blocks);
    const Index width = std::ssize(columns);
    const RowVector x_shift = guesses.load_row(rows[0], columns);
    const RowVector y_shift = truths.load_row(rows[0], columns);
    Matrix sums = Matrix::Zero(5, width);
    for (Index first = 0; first < std::ssize(rows); first += kBand) {
      const Index count = std::min(kBand, std::ssize(rows) - first);
      Matrix x(count, width);
      Matrix y(count, width);
      guesses.load(rows.subspan(first, count), columns, x_shift, x);
      truths.load(rows.subspan(first, count), columns, y_shift, y);
      sums.row(0) += column_sums(x);
      sums.row(1) += column_sums(y);
      sums.row(2) += column_dots(x, x);
      sums.row(3) += column_dots(y, y);
      sums.row(4) += column_dots(x, y);
    }
    const double n = real(std::ssize(rows));
    const RowArray x_mean = sums.row(0) / n;
    const RowArray y_mean = sums.row(1) / n;
    const RowArray xx = sums.row(2).array() / n - x_mean.square();
    const RowArray yy = sums.row(3).array() / n - y_mean.square();
    const RowArray xy = sums.row(4).array() / n - x_mean * y_mean;
    const RowArray bias = (x_shift - y_shift).array() + x_mean - y_mean;
    auto own = scores.row(task / n_blocks).segment(columns[0], width);
    if (metric == Metric::r2) {
      own = (yy > 0).select((2 * xy - xx - bias.square()) / yy, kNaN);
    } else {
      own = (xx > 0 && yy > 0).select((xy / xx.sqrt() / yy.sqrt()).max(-1.0).min(1.0), kNaN);
    }
  });
  return scores;
}

}  // namespace foldwise
