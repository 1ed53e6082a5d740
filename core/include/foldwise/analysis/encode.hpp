#pragma once

#include <optional>

#include "foldwise/crossval/courier.hpp"
#include "foldwise/encode/banded_ridge.hpp"
#include "foldwise/preprocess/confound_regression.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/scoring/metrics.hpp"

namespace foldwise {

struct FeatureSpace {
  std::string name;
  FeatureView values;
};

struct EncodeOptions {
  /// The spaces of each model. One with several is banded. By default each space is a model.
  std::vector<Indices> models;
  Lags lags;
  /// A code for each row, or none for one trial. Lags stop wherever the code changes.
  Indices trials;
  FoldOptions folds;
  /// Samples left out of training beside a tested span. By default the lags' reach, and at least 1%
  /// of the samples when the folds test. Custom folds have none by default.
  std::optional<Index> gap;
  Metric metric = Metric::correlation;  ///< or R²
  /// By default `relative_alphas`, times the total variance of a space's columns.
  std::vector<double> alphas;
  Matrix mixes;       ///< candidates × spaces, for all banded models
  Index n_mixes = 0;  ///< to make if `mixes` is empty; 0 leaves it to the number of spaces
  bool standardize = true;
  ConfoundModel confound_model = ConfoundModel::automatic;
  /// If not, the folds only tune a fit to all rows, and nothing is predicted or scored.
  bool tests = true;
  std::uint64_t seed = 0;
};

/// Half decades from 10⁻⁴. For R² they end at 10⁴. For correlation they end at 10²: squared error
/// would take more just to shrink a weak prediction, which correlation does not reward, and would
/// blur its shape.
std::vector<double> relative_alphas(Metric metric);

/// Where the large results go. Rows that are never tested are not written.
struct EncodeOutputs {
  std::vector<TargetArray> predictions;  ///< for each model, a row for each sample
  std::vector<TargetArray> weights;  ///< for each model, a row for each lag and feature; optional
  TargetArray observed;              ///< with confounds: what they leave of the responses
};

struct EncodedModel {
  Matrix scores;                  ///< folds × targets
  std::vector<Matrix> penalties;  ///< spaces × targets, for each fold and then for all rows
  RowVector intercepts;

  /// Each target's mean over the folds in which it has a score, or NaN.
  [[nodiscard]] RowVector mean_scores() const;
};

struct EncodeResult {
  std::vector<EncodedModel> models;
  Indices fold_of_row;  ///< from 1, or 0 if no fold tests it
  Index n_samples = 0;  ///< that are complete
  FoldKind fold_kind = FoldKind::custom;
  Index gap = 0;
  Index n_spline_folds = 0;
  std::vector<Finding> findings;
};

/// Predicts the responses from each model's spaces by ridge regression, in held-out folds.
///
/// Only the study's confounds and groups are used. A row is left out if it lacks one of those, or
/// all responses. Each fold regresses the confounds out of both sides, with splines if either
/// shows curvature. Weights come from all rows, and are in the input's units.
EncodeResult encode(const std::vector<FeatureSpace>& spaces, const FeatureView& responses,
                    Study study, EncodeOptions options, const EncodeOutputs& outputs,
                    const Execution& execution = {}, Courier* courier = nullptr);

/// The far end of that courier: fits one model to some of the targets.
std::string run_encoding_chunk(const std::vector<FeatureSpace>& spaces,
                               const FeatureView& responses, std::string_view plan_bytes,
                               const Ticket& ticket, const Execution& execution = {});

/// The predictions of such weights and intercepts for other samples.
Matrix predict_responses(const FeatureView& features, const Indices& trials, Lags lags,
                         MatrixView weights, const RowVector& intercepts);

}  // namespace foldwise
