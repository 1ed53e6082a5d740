#include "foldwise/preprocess/cleaning.hpp"

#include <algorithm>

#include "foldwise/preprocess/residualize.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {

Indices times_in_runs(const Indices& runs) {
  Indices times(runs.size());
  for (const Indices& rows : sets_by_code(runs)) {
    for (Index time = 0; time < std::ssize(rows); ++time) {
      times[rows[time]] = time;
    }
  }
  return times;
}

Features cleaned_features(const FeatureView& view, const Cleaning& cleaning, Columns columns) {
  Features raw(view);
  if (!cleaning.any()) {
    return raw;
  }
  const std::vector<Indices> runs = sets_by_code(cleaning.runs);
  const Matrix zeros = Matrix::Zero(std::ssize(runs), view.n_columns);
  RunTrends trends{cleaning.runs, Vector::Zero(view.n_rows), zeros, zeros, zeros};
  parallel_for(std::ssize(runs), [&](Index run) {
    const Index n = std::ssize(runs[run]);
    if (n == 0) {
      return;
    }
    RowFit fit{.rows = runs[run], .n_train = n, .basis = constant_basis(n, n)};
    if (cleaning.detrend && n > 1) {
      fit.basis = extend_basis(fit.basis, Matrix(Vector::LinSpaced(n, 0, 1)), n);
      trends.time_of_row(fit.rows) = fit.basis.col(1);
    }
    Matrix scratch(n, kFeatureBlock);
    for (Index block = 0; block < count_blocks(std::ssize(columns)); ++block) {
      checkpoint();
      const Columns part = block_of(columns, block);
      const auto [scaling, slopes] =
          residualize(raw, fit, part, cleaning.scale, scratch.leftCols(std::ssize(part)));
      for (Index j = 0; j < std::ssize(part); ++j) {
        trends.levels(run, part[j]) = scaling.centers(j);
        trends.slopes(run, part[j]) = slopes.rows() > 0 ? slopes(0, j) : 0;
        trends.factors(run, part[j]) = scaling.factors(j);
      }
    }
  });
  return Features(view, std::move(trends));
}

}  // namespace foldwise
