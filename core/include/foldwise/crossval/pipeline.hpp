#pragma once

#include "foldwise/crossval/fold_setup.hpp"
#include "foldwise/preprocess/transfer.hpp"
#include "foldwise/runtime/lazy.hpp"

namespace foldwise {

/// A batch of relabellings, as one fold sees it.
struct FoldTargets {
  Targets train;
  Targets test;

  [[nodiscard]] FoldTargets relabelings(const Indices& chosen) const {
    return {train.relabelings(chosen), test.relabelings(chosen)};
  }

  /// An outcome without its outputs.
  [[nodiscard]] FoldOutcome outcome() const;
};

/// One fold's part of a batch that has all of the study's rows.
FoldTargets fold_targets(const Plan& plan, const FoldSetup& setup, const Targets& all);

/// Preprocessing and the model, for one split and one neighbourhood, at given settings.
///
/// The model is prepared once, unless feature selection or pseudo-trials make its input depend on
/// the labels. References to all arguments are kept.
class Pipeline {
 public:
  /// Any `transfer_rows` take the place of the test rows.
  Pipeline(const Job& job, const FoldSetup& setup, Columns columns,
           const Matrix* transfer = nullptr);

  [[nodiscard]] FoldTargets targets(const Targets& all) const {
    return fold_targets(job_.plan, setup_, all);
  }

  /// The test rows' outputs for each setting. A class that is absent from the training rows loses.
  [[nodiscard]] std::vector<Matrix> predict(const FoldTargets& targets,
                                            const Indices& settings) const;

  /// See `PreparedModel::weights`. The preprocessing must not depend on the labels.
  [[nodiscard]] Matrix weights(const FoldTargets& targets, Index setting) const;

  [[nodiscard]] Matrix leave_one_out_errors(const FoldTargets& targets) const;

  /// For a single relabelling. Weights have a column for each of the neighbourhood's features.
  /// A model that searches does so in the `inner` folds.
  [[nodiscard]] FittedModel fit(const FoldTargets& targets, Index setting,
                                const std::vector<InnerFold>& inner = {}) const;

  /// The test rows' outputs after such a search, for a single relabelling.
  [[nodiscard]] Matrix search_and_predict(const FoldTargets& targets, Index setting,
                                          const std::vector<InnerFold>& inner) const;

  /// This split as part of another's search, for a single relabelling.
  [[nodiscard]] InnerFold as_inner_fold(const FoldTargets& targets) const;

 private:
  class Variant;

  [[nodiscard]] std::vector<Indices> selections(const Targets& train) const;
  [[nodiscard]] const FoldFeatures& input() const {
    return transferred_ ? static_cast<const FoldFeatures&>(*transferred_) : features_;
  }

  const Job& job_;
  const FoldSetup& setup_;
  Columns columns_;
  ResidualFeatures features_;
  const Matrix* transfer_;
  std::optional<TransferFeatures> transferred_;
  Index n_selected_;
  std::shared_ptr<const PreparedModel> shared_;
  Lazy<FoldGram> gram_;
};

}  // namespace foldwise
