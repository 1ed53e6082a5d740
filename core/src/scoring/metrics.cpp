#include "foldwise/scoring/metrics.hpp"

#include <array>
#include <cmath>

#include "foldwise/linalg/stacks.hpp"
#include "foldwise/linalg/tiles.hpp"
#include "foldwise/scoring/classes.hpp"

namespace foldwise {
namespace {

/// The first rows of a tally. The sums that pooling needs follow, a row for each class or target.
enum Head : std::uint8_t { kScoreSum, kScoredFolds, kSmallFolds, kHeadRows };
enum ClassSum : std::uint8_t { kHits, kMembers, kPredicted, kClassSums };
/// Of the truth t and the prediction p, each less the baseline.
enum NumberSum : std::uint8_t {
  kRows,
  kT,
  kP,
  kTT,
  kPP,
  kTP,
  kSquaredError,
  kAbsoluteError,
  kNumberSums
};

constexpr Index kFewestRows = 5;

using Table = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Sum number `which` of `n_sums`: (classes or targets) × relabellings.
template <class Tallies>
auto sum_of(Tallies& tallies, Index which, Index n_sums) {
  const Index height = (tallies.rows() - kHeadRows) / n_sums;
  return tallies.middleRows(kHeadRows + which * height, height).array();
}

void set_sum(Matrix& tallies, Index which, Index n_sums, const RowVector& values) {
  auto sum = sum_of(tallies, which, n_sums);
  sum = Eigen::Map<const Table>(values.data(), sum.rows(), sum.cols());
}

/// The mean of each column, over its entries that are not NaN.
RowVector mean_where_defined(const Table& values) {
  if (RowVector sums = column_sums(values.matrix()); !std::isnan(sums.sum())) {
    return sums /= real(values.rows());
  }
  const Table defined = (!values.isNaN()).cast<double>();
  const Table zeroed = values.isNaN().select(0, values);
  return column_sums(zeroed.matrix()).cwiseQuotient(column_sums(defined.matrix()));
}

RowVector class_scores(Metric metric, const Matrix& tallies, Index n_classes) {
  const auto hits = sum_of(tallies, kHits, kClassSums);
  const auto members = sum_of(tallies, kMembers, kClassSums);
  if (metric == Metric::accuracy) {
    return hits.colwise().sum() / members.colwise().sum();
  }
  if (metric == Metric::f1) {
    const Table f1 = 2 * hits / (members + sum_of(tallies, kPredicted, kClassSums));
    return n_classes == 2 ? RowVector(f1.row(1)) : mean_where_defined(f1);
  }
  return mean_where_defined(hits / members);
}

RowVector number_scores(Metric metric, const Matrix& tallies, bool pooled) {
  const auto sum = [&](NumberSum which) { return sum_of(tallies, which, kNumberSums); };
  if (metric == Metric::mean_absolute_error) {
    return mean_where_defined(sum(kAbsoluteError) / sum(kRows));
  }
  const auto spread = [&](NumberSum squares, NumberSum plain) -> Table {
    const Table centered = sum(squares) - sum(plain).square() / sum(kRows);
    return (centered > 1e-14 * sum(squares)).select(centered, kNaN);
  };
  if (metric == Metric::r2) {
    return mean_where_defined(1 -
                              sum(kSquaredError) / (pooled ? Table(sum(kTT)) : spread(kTT, kT)));
  }
  const Table covariance = sum(kTP) - sum(kT) * sum(kP) / sum(kRows);
  return mean_where_defined(covariance / (spread(kTT, kT).sqrt() * spread(kPP, kP).sqrt()));
}

Matrix class_tally(Metric metric, const Targets& truth, MatrixView outputs) {
  const auto shares_of = metric == Metric::pairwise_accuracy ? pairwise_shares : prediction_shares;
  const Matrix shares = shares_of(outputs, truth.n_classes, truth.n_relabelings);
  Matrix tallies(kHeadRows + kClassSums * truth.n_classes, truth.n_relabelings);
  kernels().sum_by_class(tile(truth.values), tile(shares),
                         tile(tallies.bottomRows(kClassSums * truth.n_classes)));
  tallies.row(kScoreSum) = class_scores(metric, tallies, truth.n_classes);
  tallies.row(kSmallFolds) =
      (sum_of(tallies, kMembers, kClassSums) == 0).colwise().any().cast<double>();
  return tallies;
}

Matrix number_tally(Metric metric, const Targets& truth, MatrixView outputs,
                    const RowVector& baseline) {
  const Matrix t = truth.values.rowwise() - baseline;
  const Matrix p = outputs.rowwise() - baseline;
  const Matrix errors = (t - p).cwiseAbs();
  Matrix tallies(kHeadRows + kNumberSums * truth.n_outputs(), truth.n_relabelings);
  const std::array<RowVector, kNumberSums> sums{RowVector::Constant(t.cols(), real(t.rows())),
                                                column_sums(t),
                                                column_sums(p),
                                                column_dots(t, t),
                                                column_dots(p, p),
                                                column_dots(t, p),
                                                column_dots(errors, errors),
                                                column_sums(errors)};
  for (Index which = 0; which < kNumberSums; ++which) {
    set_sum(tallies, which, kNumberSums, sums[which]);
  }
  tallies.row(kScoreSum) = number_scores(metric, tallies, false);
  const auto squares = sum_of(tallies, kTT, kNumberSums);
  const Table centered = squares - sum_of(tallies, kT, kNumberSums).square() / real(t.rows());
  tallies.row(kSmallFolds) = (centered <= 1e-14 * squares).colwise().all().cast<double>();
  if (t.rows() < kFewestRows) {
    tallies.row(kSmallFolds).setOnes();
  }
  return tallies;
}

}  // namespace

const char* name_of(Metric metric) {
  constexpr std::array kNames{"balanced_accuracy", "accuracy",    "roc_auc", "f1",
                              "pairwise_accuracy", "correlation", "r2",      "mean_absolute_error"};
  return kNames[static_cast<std::size_t>(metric)];
}

Task task_of(Metric metric) {
  return metric < Metric::correlation ? Task::classification : Task::regression;
}

double direction_of(Metric metric) { return metric == Metric::mean_absolute_error ? -1 : 1; }

Matrix tally(Metric metric, const Targets& truth, MatrixView outputs, const RowVector& baseline) {
  const Index n_cells = outputs.cols() / (truth.n_outputs() * truth.n_relabelings);
  Matrix tallies;
  if (metric == Metric::roc_auc) {
    tallies = Matrix::Zero(kHeadRows, truth.n_relabelings * n_cells);
    tallies.row(kScoreSum) = areas_under_curve(truth, outputs);
  } else if (n_cells > 1) {
    return tally(
        metric,
        {repeat_columns(truth.values, n_cells), truth.n_relabelings * n_cells, truth.n_classes},
        outputs, repeat_columns(baseline, n_cells));
  } else {
    tallies = task_of(metric) == Task::classification
                  ? class_tally(metric, truth, outputs)
                  : number_tally(metric, truth, outputs, baseline);
  }
  const RowArray score = tallies.row(kScoreSum);
  tallies.row(kScoredFolds) = (!score.isNaN()).cast<double>();
  tallies.row(kScoreSum) = score.isNaN().select(0, score);
  return tallies;
}

RowVector pooled_scores(Metric metric, const Matrix& tallies, Index n_classes) {
  if (metric == Metric::roc_auc) {
    return scores(metric, tallies, n_classes);
  }
  return task_of(metric) == Task::classification ? class_scores(metric, tallies, n_classes)
                                                 : number_scores(metric, tallies, true);
}

RowVector scores(Metric metric, const Matrix& tallies, Index n_classes) {
  RowVector means = tallies.row(kScoreSum).cwiseQuotient(tallies.row(kScoredFolds));
  if (tallies.row(kSmallFolds).sum() == 0) {
    return means;
  }
  return (tallies.row(kSmallFolds).array() > 0)
      .select(pooled_scores(metric, tallies, n_classes), means);
}

RowVector fold_scores(Metric metric, const Matrix& tallies, Index n_classes) {
  return is_pooled(tallies) && is_centered(metric) ? RowVector::Constant(tallies.cols(), kNaN)
                                                   : scores(metric, tallies, n_classes);
}

bool is_pooled(const Matrix& tallies) { return tallies(kSmallFolds, 0) > 0; }

FoldOutcome uninformed(const FoldOutcome& outcome) {
  Matrix outputs = Matrix::Zero(outcome.truth.n_rows(), outcome.truth.n_outputs());
  if (outcome.truth.n_classes == 0) {
    outputs.rowwise() += outcome.baseline;
  }
  return {outcome.truth, std::move(outputs), outcome.baseline};
}

}  // namespace foldwise
