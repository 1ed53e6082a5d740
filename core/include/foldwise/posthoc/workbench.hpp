#pragma once

#include <memory>

#include "foldwise/posthoc/precision.hpp"

namespace foldwise {

/// A linear model of centred rows, taken apart. Its covariance is that of the rows.
struct Parts {
  Matrix pattern;     ///< outputs × features
  Matrix normalizer;  ///< outputs × outputs
  RowVector means;    ///< of the outputs
  /// Optional. They matter where they leave the span of the rows, as the lasso's do.
  Matrix weights;
  Matrix targets;  ///< rows × outputs, centred: what the least-squares normalizer fits
  /// The outputs are decision values, whose zero has to stay between the classes.
  bool classifies = false;
};

/// The columns of one model among several: output k of model b is in column k · n_models + b.
Indices outputs_of_model(Index model, Index n_models, Index n_columns);

/// Takes several models apart at once, from their centred outputs. This sets the pattern and the
/// normalizer, and the targets to the outputs.
std::vector<Parts> decompose(MatrixView rows, const Matrix& outputs, Index n_models = 1);

/// Settings whose filters are added up, with shares that sum to 1.
struct Ensemble {
  Matrix settings;  ///< one in each row
  Vector shares;

  static Ensemble of(const Vector& setting) { return {setting.transpose(), Vector::Ones(1)}; }
};

/// pattern ↦ pattern·diag(gains) + offsets: the form of every built-in modifier, and of any chain.
struct PatternMap {
  RowVector gains;
  Matrix offsets;

  [[nodiscard]] Matrix operator()(const Matrix& pattern) const;
};

/// A recipe, applied to one set of rows. A reference to the recipe is kept.
class Workbench {
 public:
  /// `rows` has the centred training rows first. They are the input's `columns` times `factors`.
  /// Throws if those columns lack the axes that a modifier needs.
  Workbench(const Recipe& recipe, Matrix rows, Index n_train, Indices columns, RowVector factors,
            RowSpace::Shortcut scatter = {});
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const RowSpace& space() const { return space_; }
  [[nodiscard]] const Indices& columns() const { return columns_; }
  [[nodiscard]] const Covariance& covariance() const { return covariance_; }
  [[nodiscard]] std::vector<Parameter> parameters() const;
  [[nodiscard]] std::shared_ptr<const Precision> precision(const Vector& setting) const;

  /// Times the factors: patterns into the rows' units, and weights out of them.
  [[nodiscard]] Matrix scaled(Matrix vectors) const;
  [[nodiscard]] Matrix unscaled(Matrix vectors) const;

  /// The chain of built-in modifiers, or its derivative by entry `by` of the setting.
  [[nodiscard]] PatternMap pattern_map(const Vector& setting, Index n_outputs, Index by = -1) const;
  [[nodiscard]] Matrix modified_pattern(const Parts& parts, const Vector& setting) const;

  /// V = Σ̃⁺·P̃, for equally many rows of `patterns` from each of the models. Where Σ is left as it
  /// is, the part of a model's weights that the rows cannot see is carried along.
  [[nodiscard]] static Matrix filters(const Precision& precision, const Matrix& patterns,
                                      const std::vector<const Parts*>& models);

  /// The modified models, with all of their parts but the targets.
  [[nodiscard]] std::vector<Parts> reassemble(const std::vector<Parts>& models,
                                              const Ensemble& ensemble) const;

 private:
  [[nodiscard]] PatternMap step(Index modifier, const Vector& values, Index n_outputs,
                                Index by) const;
  [[nodiscard]] Matrix normalizer(const Parts& base, const Matrix& filters,
                                  const Matrix& pattern) const;
  [[nodiscard]] Parts finish(const Parts& base, const Matrix& filters, Matrix pattern) const;

  const Recipe& recipe_;
  RowSpace space_;
  Indices columns_;
  RowVector factors_;
  Indices times_;  ///< the positions of the times that the columns have
  Covariance covariance_;
  Lazy<std::shared_ptr<const Precision>> fixed_precision_;
};

}  // namespace foldwise
