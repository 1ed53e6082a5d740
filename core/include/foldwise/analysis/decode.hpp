#pragma once

#include "foldwise/analysis/planning.hpp"
#include "foldwise/audit/quick_checks.hpp"
#include "foldwise/crossval/driver.hpp"
#include "foldwise/models/models.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

struct MetricResult {
  Metric metric = Metric::balanced_accuracy;
  double score = kNaN;
  double chance = kNaN;  ///< of a guess among the classes, or of the training mean
  /// How often the null does as well or better, and as badly or worse. NaN without a null.
  double p_value = kNaN;
  double p_worse = kNaN;
  Vector null;
  double null_mean = kNaN;
  Vector fold_scores;    ///< NaN for a fold that is too small for one
  Vector target_scores;  ///< in regression, the score of each target
  bool pooled = false;   ///< see `scores`
};

struct DecodeResult {
  Planned planned;
  std::vector<MetricResult> metrics;
  std::vector<FoldReport> folds;  ///< rows are numbered as in the plan's study
  Indices settings;               ///< the number of the setting that each fold chose

  Indices tested;  ///< the input's rows that were held out, ascending
  Matrix outputs;  ///< for each of those, averaged if it was held out several times
  Indices predicted_classes;
  Matrix confusion;  ///< true × predicted class, summed over the folds

  /// Of a linear model fitted to all training rows, with a column for each of the input's features.
  std::optional<LinearFit> linear;
};

/// Cross-validates the model, with confounds regressed out inside each fold, and tests the score
/// against relabellings that follow the design. Throws `InputError` for input that it cannot use.
DecodeResult decode(const FeatureView& features, const Study& study, const Model& model,
                    const DecodeOptions& options = {}, Execution execution = {},
                    Courier* courier = nullptr);

/// The far end of a courier: runs chunks of a decoding or a map that was planned elsewhere. Threads
/// may share it. It refers to the features and the model.
class ChunkRunner {
 public:
  ChunkRunner(const FeatureView& features, std::string_view plan, const Model& model);

  [[nodiscard]] std::string run(const Ticket& ticket, Execution execution = {}) const;

 private:
  Plan plan_;
  Features features_;
  const Model& model_;
};

/// The last step of `decode`, for a plan whose chunks were run elsewhere.
DecodeResult summarize(Planned planned, ChunkResult merged);

Scored first_scored(const DecodeResult& result);

}  // namespace foldwise
