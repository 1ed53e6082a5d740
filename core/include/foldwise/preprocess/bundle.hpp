#pragma once

#include "foldwise/design/targets.hpp"
#include "foldwise/preprocess/residualize.hpp"

/// Several small neighbourhoods at once, as stacks: see `linalg/stacks.hpp`.
///
/// A fold's moments are those of all rows, less those of the few that it holds out and of its
/// confound fit. Where that difference would lose more than five digits, as beside a gross outlier,
/// the lane gives NaN, and the neighbourhood must take the ordinary way.
namespace foldwise {

/// One split, in the numbering of a bundle's rows.
struct BundleSplit {
  BundleSplit(Indices train_rows, const Indices& test, Index n_rows, Matrix fit_basis);

  Indices train;
  Matrix basis;  ///< for the training and then the test rows
  Indices held;  ///< the test rows, and then any others that do not train
  Index n_test;
};

/// A batch as columns that are summed against the features: centred numbers, the codes of two
/// classes, or the indicators of more.
Matrix summed_columns(const Targets& targets);

/// The part of those columns that `BundleFold::sums` takes off their total.
Matrix held_columns(const BundleSplit& split, const Matrix& columns);

class Bundle {
 public:
  /// At most `n_lanes()` neighbourhoods. The smaller ones are filled up with constant features.
  Bundle(const Features& features, const Indices& rows, std::span<const Indices> neighborhoods);

  /// columnsᵀ·X over all rows.
  [[nodiscard]] Matrix total_sums(const Matrix& columns) const;

 private:
  friend class BundleFold;

  Matrix values_;  ///< less `shift_`
  RowVector shift_;
  Matrix scatter_;
  Matrix sums_;
  RowVector floors_;  ///< the least training sum of squares to be trusted; NaN for a constant
};

/// The preprocessed training rows Z of one fold, known only by their moments. References to both
/// arguments are kept.
class BundleFold {
 public:
  BundleFold(const Bundle& bundle, const BundleSplit& split, bool standardize);

  [[nodiscard]] Index n_train() const { return std::ssize(split_.train); }

  /// The lower triangle of ZᵀZ.
  [[nodiscard]] const Matrix& scatter() const { return scatter_; }

  /// For each lane: tr(ZᵀZ), ‖ZᵀZ‖², Σ_i ‖z_i‖⁴, and the number of features that vary.
  [[nodiscard]] const RowVector& traces() const { return traces_; }
  [[nodiscard]] const RowVector& squared_norms() const { return squared_norms_; }
  [[nodiscard]] RowVector fourth_powers() const;
  [[nodiscard]] const RowVector& n_varying() const { return n_varying_; }

  /// Zᵀ·columns, from `Bundle::total_sums` and `held_columns`.
  [[nodiscard]] Matrix sums(const Matrix& total, const Matrix& held) const;

  [[nodiscard]] Matrix test_rows() const;
  [[nodiscard]] Scaling scaling() const;

 private:
  void choose_factors(bool standardize);

  const Bundle& bundle_;
  const BundleSplit& split_;
  Matrix removed_;  ///< the held rows, and then the coefficients of the basis
  Matrix scatter_;
  RowVector factors_;
  RowVector traces_;
  RowVector squared_norms_;
  RowVector n_varying_;
};

}  // namespace foldwise
