#pragma once

#include <array>
#include <cstdint>

#include "foldwise/design/study.hpp"
#include "foldwise/design/targets.hpp"

namespace foldwise {

enum class Metric : std::uint8_t {
  balanced_accuracy,
  accuracy,
  roc_auc,            ///< for several classes, the mean over all pairs
  f1,                 ///< of class 1; for several classes, the mean over them
  pairwise_accuracy,  ///< how often the true class beats another, with classes weighed equally
  correlation,
  r2,
  mean_absolute_error,
};

inline constexpr std::array kMetrics{
    Metric::balanced_accuracy, Metric::accuracy,    Metric::roc_auc, Metric::f1,
    Metric::pairwise_accuracy, Metric::correlation, Metric::r2,      Metric::mean_absolute_error};

const char* name_of(Metric metric);
Task task_of(Metric metric);

/// +1 if a greater score is better, else −1.
double direction_of(Metric metric);

/// Whether chance is 0, as the score is taken relative to the targets' mean.
constexpr bool is_centered(Metric metric) {
  return metric == Metric::correlation || metric == Metric::r2;
}

/// What a model said about the test rows of one fold, under a batch of relabellings.
struct FoldOutcome {
  Targets truth;
  /// Laid out as `Targets` describes. In a map, each of those columns is a group of columns, one
  /// for each of several cells.
  Matrix outputs;
  RowVector baseline;  ///< in regression, the training mean of each column of `truth`
};

/// One fold's contribution to a score, with a column for each relabelling and cell. Tallies add up.
Matrix tally(Metric metric, const Targets& truth, MatrixView outputs, const RowVector& baseline);

inline Matrix tally(Metric metric, const FoldOutcome& outcome) {
  return tally(metric, outcome.truth, outcome.outputs, outcome.baseline);
}

/// The mean of the folds' scores, for each column of a sum of tallies.
///
/// If a fold is too small for a score of its own, the folds are pooled instead: when one lacks a
/// class, or in regression has under five rows or a constant target. Correlation and R² are then
/// taken relative to each fold's training means. AUC is never pooled; such folds are skipped.
RowVector scores(Metric metric, const Matrix& tallies, Index n_classes);

/// The scores of one fold's tally: NaN if it is too small for a centred metric.
RowVector fold_scores(Metric metric, const Matrix& tallies, Index n_classes);

/// The pooled scores, whatever the size of the folds.
RowVector pooled_scores(Metric metric, const Matrix& tallies, Index n_classes);

/// Whether `scores` pools the first column.
bool is_pooled(const Matrix& tallies);

/// The outcome of a model that knows nothing: all classes tie, or it gives the training mean.
FoldOutcome uninformed(const FoldOutcome& outcome);

}  // namespace foldwise
