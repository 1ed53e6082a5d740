#pragma once

#include "foldwise/crossval/pipeline.hpp"

namespace foldwise {

/// A pipeline that chooses the model's setting from its training rows, anew for each relabelling:
/// by the plan's first metric for classes, and by squared error for numbers. The first of equally
/// good settings wins.
class TunedPipeline {
 public:
  TunedPipeline(const Job& job, const FoldSetup& setup, const std::vector<FoldSetup>& inner,
                Columns columns);

  struct Prediction {
    FoldOutcome outcome;
    Indices settings;  ///< for each relabelling
  };

  /// `all` has all of the study's rows.
  [[nodiscard]] Prediction predict(const Targets& all) const;

  struct Fit {
    FittedModel model;
    Index setting = 0;
  };

  [[nodiscard]] Fit fit(const Targets& all) const;

 private:
  [[nodiscard]] Matrix inner_scores(const Targets& all) const;
  [[nodiscard]] Indices choose(const Targets& all, const FoldTargets& targets) const;

  const Job& job_;
  std::unique_ptr<Pipeline> outer_;
  std::vector<std::unique_ptr<Pipeline>> inner_;
};

/// Fits the observed targets on the first neighbourhood, for the setup of `whole_split`.
TunedPipeline::Fit fit_whole(const Job& job, const FoldSetup& setup);

}  // namespace foldwise
