#include "foldwise/design/serial.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/design/confound_terms.hpp"
#include "foldwise/design/surrogates.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {

double neighbor_likeness(const Matrix& values, const Indices& groups) {
  double excess = 0;
  double variance = 0;
  for (const Indices& members : sets_by_code(groups)) {
    const Index size = std::ssize(members);
    if (size < 4) {
      continue;
    }
    Matrix rows = take_rows(values, members);
    center_columns(rows);
    // Sums of the inner products between different rows: all, their squares, and squared row sums.
    const Vector norms = rows.rowwise().squaredNorm();
    const double total = -norms.sum();
    const double row_squares = norms.squaredNorm();
    const double squares =
        (size < rows.cols() ? row_products(rows, rows) : scatter(rows)).squaredNorm() - row_squares;
    // Two links of the chain are the same link, share one row, or share none.
    const double n = real(size);
    const double same = squares / n;
    const double touching = 2 * (row_squares - squares) / (n * (n - 1));
    const double apart = (total * total - 4 * row_squares + 2 * squares) / (n * (n - 1));
    const double mean = total / n;
    excess += rows.topRows(size - 1).cwiseProduct(rows.bottomRows(size - 1)).sum() - mean;
    variance += same + touching + apart - mean * mean;
  }
  return variance > 1e-20 * real(values.size()) ? excess / std::sqrt(variance) : 0;
}

double target_likeness(const Study& study) {
  Matrix columns =
      study.task == Task::regression ? study.targets : one_hot(study.labels(), study.n_classes());
  for (Index k = 0; study.task == Task::regression && k < columns.cols(); ++k) {
    columns.col(k) = normal_scores(columns.col(k));
  }
  return neighbor_likeness(columns, study.group_codes());
}

double feature_likeness(const Study& study, Matrix features) {
  const Index n = study.n_rows();
  const Matrix& confounds = study.confounds.values;
  const ConfoundTerms terms = learn_terms(confounds, study.confounds.kinds);
  Matrix columns = side_by_side(study.target_columns(), linear_columns(terms, confounds));
  if (study.task == Task::regression && study.targets.cols() == 1) {
    const Vector target = study.targets.col(0);
    columns = side_by_side(columns, spline_curvature(target, spline_knots(target)));
  }
  // Levels of groups come off first: pooled over groups, class means would leave steps behind.
  for (const Indices& rows : sets_by_code(study.group_codes())) {
    for (Matrix* matrix : {&features, &columns}) {
      Matrix part = take_rows(*matrix, rows);
      center_columns(part);
      (*matrix)(rows, Eigen::indexing::all) = part;
    }
  }
  const Matrix basis = extend_basis(constant_basis(n, n), columns, n);
  return neighbor_likeness(residuals(basis, features, n), study.group_codes());
}

Indices stretches_of_one_target(const Study& study) {
  Indices stretches(study.n_rows());
  Index last = -1;
  for (const Indices& rows : sets_by_code(study.run_codes())) {
    for (Index t = 0; t < std::ssize(rows); ++t) {
      const bool goes_on = t > 0 && study.targets.row(rows[t]) == study.targets.row(rows[t - 1]);
      stretches[rows[t]] = goes_on ? last : ++last;
    }
  }
  return stretches;
}

bool classes_follow_interactions(const Study& study, Random& random) {
  constexpr Index kShifts = 99;
  constexpr Index kMostColumns = 40;
  if (study.confounds.size() < 2) {
    return false;
  }
  const Index n = study.n_rows();
  const Matrix& confounds = study.confounds.values;
  const ConfoundTerms terms = learn_terms(confounds, study.confounds.kinds);
  Matrix linear = linear_columns(terms, confounds);
  center_columns(linear);
  const Matrix basis = extend_basis(constant_basis(n, n),
                                    side_by_side(linear, curvature_columns(terms, confounds)), n);
  const Index n_columns = std::min(linear.cols(), kMostColumns);
  Matrix products(n, n_columns * (n_columns - 1) / 2);
  for (Index a = 0, pair = 0; a < n_columns; ++a) {
    for (Index b = 0; b < a; ++b) {
      products.col(pair++) = linear.col(a).cwiseProduct(linear.col(b));
    }
  }
  const RowArray before = column_dots(products, products);
  products = residuals(basis, products, n);
  const RowArray after = column_dots(products, products);
  const Vector scales = (after > 1e-12 * before).select(after.inverse(), 0).transpose();

  const Matrix classes = residuals(basis, one_hot(study.labels(), study.n_classes()), n);
  const auto strongest = [&](const Matrix& values) {
    return cross_product(products, values).rowwise().squaredNorm().cwiseProduct(scales).maxCoeff();
  };
  const double observed = strongest(classes);
  const std::vector<Indices> runs = sets_by_code(study.group_codes());
  Index n_as_strong = 1;
  for (Index draw = 0; draw < kShifts; ++draw) {
    checkpoint();
    const Indices sources = shift_runs(runs, random_shifts(runs, random), n);
    n_as_strong += static_cast<Index>(strongest(take_rows(classes, sources)) >= observed);
  }
  return 5 * n_as_strong <= kShifts + 1;
}

bool has_same_order_in_every_group(const Study& study) {
  std::vector<Indices> orders = sets_by_code(study.group_codes());
  const auto same = [&](Index a, Index b) { return study.targets.row(a) == study.targets.row(b); };
  for (Indices& rows : orders) {
    rows.erase(std::unique(rows.begin(), rows.end(), same), rows.end());
  }
  return orders.size() > 1 && std::ranges::all_of(orders, [&](const Indices& rows) {
           return std::ranges::equal(rows, orders[0], same);
         });
}

double trend_share(const Study& study, const Indices& times) {
  const Matrix columns = study.target_columns();
  double explained = 0;
  double total = 0;
  for (const Indices& rows : sets_by_code(study.group_codes())) {
    Matrix targets = take_rows(columns, rows);
    center_columns(targets);
    Matrix time(targets.rows(), 1);
    std::ranges::transform(take(times, rows), time.data(), real);
    center_columns(time);
    explained +=
        rows.size() > 1 ? cross_product(time, targets).squaredNorm() / time.squaredNorm() : 0;
    total += targets.squaredNorm();
  }
  return explained / total;
}

}  // namespace foldwise
