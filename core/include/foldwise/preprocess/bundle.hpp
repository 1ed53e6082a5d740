#pragma once

#include "foldwise/linalg/stacks.hpp"
#include "foldwise/preprocess/bundle_design.hpp"
#include "foldwise/preprocess/features.hpp"
#include "foldwise/runtime/lazy.hpp"

/// Several small neighbourhoods at once, as stacks: see `linalg/stacks.hpp`.
///
/// A fold's moments are those of all rows, less those of the few that it holds out and of its
/// confound fit. Where that difference would lose more than five digits, as beside a gross outlier,
/// the lane gives NaN, and the neighbourhood must take the ordinary way.
namespace foldwise {

class Bundle {
 public:
  /// At most `n_lanes()` neighbourhoods. The smaller ones are filled up with constant features.
  /// A reference to the design is kept.
  Bundle(const Features& features, const BundleDesign& design,
         std::span<const Indices> neighborhoods, bool standardize);

  /// Xᵀ·columns over all rows, for `BundleDesign::summed_columns`. If those are few, the same over
  /// the rows before each part comes first.
  [[nodiscard]] Matrix total_sums(const Matrix& columns) const;

 private:
  friend class BundleFold;

  /// What a split learns of each feature alone.
  struct Learned {
    MatrixView coefficients;                ///< of its basis
    Eigen::Ref<const RowVector> variances;  ///< the units that scaling gives; 1 for a constant
    Eigen::Ref<const RowVector> factors;    ///< as in `Scaling`
    Eigen::Ref<const RowVector> totals;     ///< packs of tr(ZᵀZ) and of the features that vary
  };

  void add_parts(const Features& features, Columns columns, const Indices& filling);
  void learn(double precision, bool standardize);
  [[nodiscard]] Learned learned(Index split) const;
  [[nodiscard]] Matrix all_fourth_powers() const;

  const BundleDesign& design_;
  RowVector shift_;
  Matrix values_;  ///< less the shift
  /// A row for each part, over its rows and all before: packed scatters, sums, and sums of squares.
  Matrix scatters_;
  Matrix sums_;
  Matrix squares_;
  Matrix coefficients_;
  Matrix scalings_;
  Lazy<Matrix> fourth_powers_;
};

/// One split of a bundle. R stands for its training rows less their confound fit, and Z for those
/// after scaling. A reference to the bundle is kept.
class BundleFold {
 public:
  BundleFold(const Bundle& bundle, Index split);

  [[nodiscard]] Index n_train() const { return split_.n_train; }

  /// The lower triangle of RᵀR.
  [[nodiscard]] const Matrix& scatter() const { return scatter_; }

  /// For each lane: tr(ZᵀZ), the number of features that vary, ‖ZᵀZ‖², and Σ_i ‖z_i‖⁴.
  [[nodiscard]] double trace(Index lane) const { return learned_.totals(lane); }
  [[nodiscard]] double n_varying(Index lane) const { return learned_.totals(n_lanes() + lane); }
  [[nodiscard]] Pack squared_norms() const;
  [[nodiscard]] Pack fourth_powers() const;

  /// scale · ZᵀZ + penalty · I, in the units of R: it takes Rᵀy to the weights of R.
  [[nodiscard]] StackCholesky system(const Pack& scales, const Pack& penalties) const;

  /// Rᵀ·columns, from `Bundle::total_sums` and `BundleDesign::held_columns`.
  [[nodiscard]] Matrix sums(const Matrix& total, const Matrix& held) const;

  /// The test rows, less their confound fit, times the weights plus the intercepts.
  [[nodiscard]] Matrix test_outputs(const Matrix& weights, const RowVector& intercepts) const;

  /// The training means.
  [[nodiscard]] RowVector centers() const;

 private:
  [[nodiscard]] MatrixView part_rows() const;

  const Bundle& bundle_;
  const BundleSplit& split_;
  Index number_;
  Bundle::Learned learned_;
  Matrix removed_;  ///< the loose rows, and then the coefficients of the basis
  Matrix scatter_;
  Matrix test_rows_;  ///< unless they are the part
};

}  // namespace foldwise
