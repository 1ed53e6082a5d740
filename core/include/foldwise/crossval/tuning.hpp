#pragma once

#include "foldwise/crossval/pipeline.hpp"

namespace foldwise {

/// Settings are judged by the plan's first metric for classes, and by squared error for numbers.
Metric tuning_metric(const Plan& plan);

/// How good each column is of the inner folds' summed tallies of that metric.
RowVector tuning_merits(const Plan& plan, const Matrix& tallies);

/// The best row of each column. The first of equally good ones wins.
Indices best_settings(const Matrix& merits);

enum class Yield : std::uint8_t { outputs, weights };

struct Prediction {
  Matrix values;     ///< see `Pipeline::predict` and `Pipeline::weights`
  Indices settings;  ///< for each relabelling
};

/// A pipeline that chooses the model's setting from its training rows, anew for each relabelling.
class TunedPipeline {
 public:
  TunedPipeline(const Job& job, const FoldSetup& setup, const std::vector<FoldSetup>& inner,
                Columns columns, const Matrix* transfer = nullptr);

  /// `all` has all of the study's rows, and `targets` is this fold's part of it.
  [[nodiscard]] Prediction predict(const Targets& all, const FoldTargets& targets,
                                   Yield yield) const;

  struct Fit {
    FittedModel model;
    Index setting = 0;
  };

  [[nodiscard]] Fit fit(const Targets& all) const;

 private:
  [[nodiscard]] Matrix inner_scores(const Targets& all) const;
  [[nodiscard]] std::vector<InnerFold> inner_folds(const Targets& all) const;
  [[nodiscard]] Indices choose(const Targets& all, const FoldTargets& targets) const;

  const Job& job_;
  std::unique_ptr<Pipeline> outer_;
  std::vector<std::unique_ptr<Pipeline>> inner_;
};

/// Fits the observed targets on the first neighbourhood, for the setup of `whole_split`.
TunedPipeline::Fit fit_whole(const Job& job, const FoldSetup& setup);

}  // namespace foldwise
