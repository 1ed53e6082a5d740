#pragma once

#include "foldwise/analysis/encode.hpp"

/// The half of `encode` that treats each model and block of targets on its own.
namespace foldwise {

/// Every decision, and so all that depends on several targets.
struct EncodePlan {
  CompleteStudy complete;
  NestedFolds folds;
  Indices trials;
  Lags lags;
  std::vector<Indices> models;
  std::vector<PenaltyGrid> grids;
  ConfoundModel confound_model = ConfoundModel::automatic;
  Indices curved_folds;  ///< those that keep their splines
  Index n_targets = 0;
  bool predicts = true;
  bool keeps_weights = true;
  bool writes_floats = false;
};

/// A fold's confound regression for its training and then its test rows, with any splines.
ConfoundFit fit_fold_confounds(const EncodePlan& plan, Index fold);

std::vector<Leveled> level_spaces(const EncodePlan& plan, const std::vector<FeatureSpace>& spaces);

/// Each model's fits, with their large parts in `outputs`.
std::vector<RidgeFits> fit_models(const EncodePlan& plan, const std::vector<Leveled>& features,
                                  const Leveled& targets, const EncodeOutputs& outputs,
                                  Courier* courier);

}  // namespace foldwise
