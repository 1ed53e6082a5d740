#pragma once

#include <array>
#include <memory>
#include <optional>
#include <variant>

#include "foldwise/design/study.hpp"
#include "foldwise/design/targets.hpp"
#include "foldwise/preprocess/fold_features.hpp"
#include "foldwise/solvers/row_space.hpp"

namespace foldwise {

class BundleFold;

/// How a post-hoc model came from its base.
struct Modification {
  Indices columns;  ///< the input's features that the patterns have
  Matrix base_patterns;
  Matrix modified_patterns;
  Matrix normalizer;
  Matrix settings;  ///< the values of the parameters that were averaged, one set in each row
  Vector scores;    ///< their held-out correlations
  Vector shares;
};

/// outputs = x·weightsᵀ + intercepts, in the input's units.
struct LinearFit {
  Matrix weights;  ///< outputs × features
  RowVector intercepts;
  Matrix patterns;  ///< the regression of the training features on the outputs (Haufe et al. 2014)
  /// The covariance of the training features with the outputs: patterns that grow with the effect.
  Matrix covariances;
  bool pairwise = false;  ///< one output for each pair of classes: see `pairwise_votes`
  std::optional<Modification> modification = std::nullopt;

  /// The matrices that have a column for each feature.
  std::array<Matrix*, 3> by_feature() { return {&weights, &patterns, &covariances}; }
};

/// outputs = exp(−‖z − support‖²)·coefficients + intercepts, with z the scaled x.
/// There is one output for each pair of classes.
struct KernelFit {
  Scaling scaling;
  Matrix support;
  Matrix coefficients;
  RowVector intercepts;
};

/// Independent normal features in each class.
struct GaussianFit {
  Matrix means;  ///< classes × features
  Matrix variances;
};

/// A model that can leave its fold. One that cannot gives std::monostate.
using FittedModel = std::variant<std::monostate, LinearFit, KernelFit, GaussianFit>;

class PreparedModel;

/// A split of a fold's training rows, preprocessed on its own, under a single relabelling.
struct InnerFold {
  std::shared_ptr<const PreparedModel> model;
  Targets train;
  Targets test;
};

/// A model with everything done for one fold that needs no labels. Threads may share it.
class PreparedModel {
 public:
  virtual ~PreparedModel() = default;

  /// The test rows' outputs under every relabelling, for each of the given settings. A class may
  /// be absent from the training rows; its output is then ignored.
  [[nodiscard]] virtual std::vector<Matrix> predict(const Targets& train,
                                                    const Indices& settings) const = 0;

  /// The model itself, for a single relabelling.
  [[nodiscard]] virtual FittedModel fit(const Targets& train, Index setting) const = 0;

  /// In place of the outputs: their weights in the input's units, and a last row of intercepts.
  /// See `ModelTraits::most_linear_classes`.
  [[nodiscard]] virtual Matrix weights(const Targets& /*train*/, Index /*setting*/) const {
    return {};
  }

  /// settings × relabellings: see `ModelTraits::tunes_itself`.
  [[nodiscard]] virtual Matrix leave_one_out_errors(const Targets& /*train*/) const { return {}; }

  /// This model with its continuous parameters tuned for a single relabelling: see
  /// `ModelTraits::searches`. The result may refer to this one.
  [[nodiscard]] virtual std::unique_ptr<PreparedModel> searched(
      const Targets& /*train*/, Index /*setting*/, const std::vector<InnerFold>& /*inner*/) const {
    return nullptr;
  }
};

/// All that a least-squares model needs of a batch of training targets, as stacks.
struct TargetMoments {
  const Matrix& sums;      ///< see `BundleFold::sums`
  const Matrix& counts;    ///< classes × relabellings
  const RowVector& means;  ///< in regression
};

/// A linear model with everything done for one fold of a bundle, and one setting, that needs no
/// labels.
class PreparedBundle {
 public:
  virtual ~PreparedBundle() = default;

  /// As stacks, in the input's units. A lane that it cannot solve accurately is NaN.
  [[nodiscard]] virtual LinearSolution solve(const TargetMoments& train) const = 0;
};

struct ModelTraits {
  Task task = Task::classification;
  /// Several settings are tuned in inner folds.
  Index n_settings = 1;
  /// Where rows are independent and nothing else is learned from them, a closed form serves
  /// instead.
  bool tunes_itself = false;
  /// On wide data it reads only `FoldFeatures::gram`, which folds can then compute together.
  bool takes_gram = true;
  /// A fit to all rows is worth making for its weights.
  bool may_have_weights = true;
  /// With up to this many classes, which is 0 in regression, it has `PreparedModel::weights`.
  Index most_linear_classes = -1;
  /// It has `Model::prepare_bundle`.
  bool takes_bundles = false;
  /// If not, everything runs on the calling thread.
  bool thread_safe = true;
  /// Once its setting is chosen, it needs `PreparedModel::searched`.
  bool searches = false;
  /// As `tunes_itself`, for that search and a single output.
  bool searches_itself = false;
};

class Model {
 public:
  virtual ~Model() = default;

  [[nodiscard]] virtual ModelTraits traits() const = 0;

  /// The result may refer to this model and to `features`.
  [[nodiscard]] virtual std::unique_ptr<PreparedModel> prepare(
      const FoldFeatures& features) const = 0;

  /// For a model that needs to know which of the input's features it has.
  [[nodiscard]] virtual std::unique_ptr<PreparedModel> prepare_columns(const FoldFeatures& features,
                                                                       Columns /*columns*/) const {
    return prepare(features);
  }

  [[nodiscard]] virtual std::unique_ptr<PreparedBundle> prepare_bundle(const BundleFold& /*fold*/,
                                                                       Index /*setting*/) const {
    return nullptr;
  }
};

}  // namespace foldwise
