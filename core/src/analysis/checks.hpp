#pragma once

#include "foldwise/analysis/planning.hpp"

/// What stops a decoding, and what its reader is told.
namespace foldwise {

/// Throws if a target is the same in every row.
void check_variation(const Matrix& targets);

/// Throws if the options do not suit each other, the study or the model.
/// Refuses at once what even a single fit to these features could not hold.
void check_room(Index n_rows, Index n_features, const ModelTraits& model);
void check_permutations(Index count, Index least);
void check_options(const DecodeOptions& options, const Study& study, const ModelTraits& model);

/// Throws if the confounds leave nothing of the target, or of a fold's training rows.
void check_confounds(const Plan& plan);

/// Throws if the folds are too small for the metrics or the pseudo-trials.
void check_fold_sizes(const Plan& plan);

/// Folds that leak, and categories that a fold never learned.
std::vector<Finding> fold_findings(const Plan& plan);

}  // namespace foldwise
