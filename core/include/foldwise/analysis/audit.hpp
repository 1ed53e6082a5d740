#pragma once

#include "foldwise/analysis/decode.hpp"
#include "foldwise/audit/controls.hpp"

namespace foldwise {

struct AuditOptions {
  DecodeOptions decoding;
  /// What else is known about the input's rows: possible confounds and subclasses. May have NaN.
  Confounds columns;
  /// The model for design variables, if the audited one needs the real features. It is not owned.
  const Model* plain_model = nullptr;
};

/// The controls of confounds that need only held-out predictions.
struct OutputChecks {
  std::vector<std::string> confounds;
  OutputControl control;
  ConfounderTests tests;
};

struct AuditResult {
  DecodeResult decoding;  ///< of noise, if there are no data
  Verdict verdict;
  Confounds order;         ///< see `order_columns`
  RowVector correlations;  ///< see `Sketch`
  Confounds controlled;    ///< the declared confounds, and any that were found
  Controls controls;       ///< only if there are some
  std::optional<OutputChecks> outputs;
};

/// Runs the decoding, and again on variables of the design and on altered data, to find why its
/// score is too low or too high. Without features it audits the design alone. A courier
/// carries the first decoding.
AuditResult audit(const std::optional<FeatureView>& features, const Study& study,
                  const Model& model, const AuditOptions& options = {}, Execution execution = {},
                  Courier* courier = nullptr);

/// For any model's held-out predictions (rows × outputs). Rows that lack a value are left out.
OutputChecks check_outputs(const Study& study, const Matrix& predictions,
                           Index n_permutations = 1000, std::uint64_t seed = 0,
                           const Execution& execution = {});

}  // namespace foldwise
