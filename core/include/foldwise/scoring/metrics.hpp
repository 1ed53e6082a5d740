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

/// What a model said about the test rows of one fold, under a batch of relabellings.
struct FoldOutcome {
  Targets truth;
  Matrix outputs;      ///< laid out as `Targets` describes
  RowVector baseline;  ///< in regression, the training mean of each column of `truth`
};

/// One fold's contribution to a score, with a column for each relabelling. Tallies add up.
Matrix tally(Metric metric, const FoldOutcome& outcome);

/// The mean of the folds' scores, for each column of a sum of tallies.
///
/// If a fold is too small for a score of its own, the folds are pooled instead: when one lacks a
/// class, or in regression has under five rows or a constant target. Correlation and R² are then
/// taken relative to each fold's training means. AUC is never pooled; such folds are skipped.
RowVector scores(Metric metric, const Matrix& tallies, Index n_classes);

/// The pooled scores, whatever the size of the folds.
RowVector pooled_scores(Metric metric, const Matrix& tallies, Index n_classes);

/// Whether `scores` pools the first column.
bool is_pooled(const Matrix& tallies);

/// The outcome of a model that knows nothing: all classes tie, or it gives the training mean.
FoldOutcome uninformed(FoldOutcome outcome);

}  // namespace foldwise
