#pragma once

#include "foldwise/crossval/fold_setup.hpp"
#include "foldwise/runtime/lazy.hpp"

namespace foldwise {

/// A batch of relabellings, as one fold sees it.
struct FoldTargets {
  Targets train;
  Targets test;

  [[nodiscard]] FoldTargets relabelings(const Indices& chosen) const {
    return {train.relabelings(chosen), test.relabelings(chosen)};
  }

  /// An outcome whose outputs are yet to be filled in.
  [[nodiscard]] FoldOutcome outcome() const;
};

/// Preprocessing and the model, for one split and one neighbourhood, at given settings.
///
/// The model is prepared once, unless feature selection or pseudo-trials make its input depend on
/// the labels. References to all arguments are kept.
class Pipeline {
 public:
  Pipeline(const Job& job, const FoldSetup& setup, Columns columns);

  /// This fold's part of a batch that has all of the study's rows.
  [[nodiscard]] FoldTargets targets(const Targets& all) const;

  /// The test rows' outputs for each setting. A class that is absent from the training rows loses.
  [[nodiscard]] std::vector<Matrix> predict(const FoldTargets& targets,
                                            const Indices& settings) const;

  [[nodiscard]] Matrix leave_one_out_errors(const FoldTargets& targets) const;

  /// For a single relabelling. Weights have a column for each of the neighbourhood's features.
  [[nodiscard]] FittedModel fit(const FoldTargets& targets, Index setting) const;

 private:
  class Variant;

  [[nodiscard]] std::vector<Indices> selections(const Targets& train) const;

  const Job& job_;
  const FoldSetup& setup_;
  Columns columns_;
  ResidualFeatures features_;
  Index n_selected_;
  std::unique_ptr<PreparedModel> shared_;
  Lazy<FoldGram> gram_;
};

}  // namespace foldwise
