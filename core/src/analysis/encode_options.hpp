#pragma once

#include "foldwise/analysis/encode.hpp"

/// The limits and defaults of `EncodeOptions`.
namespace foldwise {

void check_lags(const Lags& lags, const Indices& trials, Index n_rows);

void check_options(const std::vector<FeatureSpace>& spaces, Index n_rows,
                   const EncodeOptions& options);

Index default_gap(const EncodeOptions& options, Index n_samples);

/// The candidates of a model with this many spaces.
PenaltyGrid make_grid(const EncodeOptions& options, Index n_spaces);

/// Throws if the model would take absurd memory or time.
void check_size(double n_columns, const NestedFolds& folds, const PenaltyGrid& grid);

}  // namespace foldwise
