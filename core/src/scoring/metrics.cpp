#include "foldwise/scoring/metrics.hpp"

#include <array>
#include <cmath>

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
  Matrix tallies(kHeadRows + kClassSums * truth.n_classes, outputs.cols() / truth.n_outputs());
  const Matrix shares = shares_of(outputs, truth.n_classes, tallies.cols());
  kernels().sum_by_class(tile(truth.values), tile(shares),
                         tile(tallies.bottomRows(kClassSums * truth.n_classes)));
  tallies.row(kScoreSum) = class_scores(metric, tallies, truth.n_classes);
  tallies.row(kSmallFolds).setZero();
  for (const auto members : sum_of(tallies, kMembers, kClassSums).rowwise()) {
    tallies.row(kSmallFolds) = tallies.row(kSmallFolds).array().max(1 - members);
  }
  return tallies;
}

Matrix number_tally(Metric metric, const Targets& truth, MatrixView outputs,
                    const RowVector& baseline) {
  const Index n_targets = truth.n_outputs();
  Matrix tallies(kHeadRows + kNumberSums * n_targets, outputs.cols() / n_targets);
  sum_of(tallies, kRows, kNumberSums).setConstant(real(truth.n_rows()));
  kernels().sum_errors(tile(truth.values), baseline.data(), tile(outputs),
                       &tallies(kHeadRows + kT * n_targets, 0));
  tallies.row(kScoreSum) = number_scores(metric, tallies, false);
  const auto squares = sum_of(tallies, kTT, kNumberSums);
  const Table centered = squares - sum_of(tallies, kT, kNumberSums).square() / real(truth.n_rows());
  tallies.row(kSmallFolds) = (centered <= 1e-14 * squares).colwise().all().cast<double>();
  if (truth.n_rows() < kFewestRows) {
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
  Matrix tallies;
  if (metric == Metric::roc_auc) {
    tallies = Matrix::Zero(kHeadRows, outputs.cols() / truth.n_outputs());
    tallies.row(kScoreSum) = areas_under_curve(truth, outputs);
  } else {
    tallies = task_of(metric) == Task::classification
                  ? class_tally(metric, truth, outputs)
                  : number_tally(metric, truth, outputs, baseline);
  }
  double* const score = &tallies(kScoreSum, 0);
  double* const scored = &tallies(kScoredFolds, 0);
  for (Index column = 0; column < tallies.cols(); ++column) {
    scored[column] = std::isnan(score[column]) ? 0 : 1;
    score[column] = std::isnan(score[column]) ? 0 : score[column];
  }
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
