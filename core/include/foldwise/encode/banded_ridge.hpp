#pragma once

#include "foldwise/encode/lagged.hpp"
#include "foldwise/encode/nested_folds.hpp"

/// For each target y, minimises ‖y − Σ_s X_s·w_s − Z·b‖² + Σ_s (α / mix_s)·‖w_s‖² over feature
/// spaces s (Nunez-Elizalde, Huth and Gallant 2019). Each target gets the α and mix of least
/// squared error in the inner folds.
namespace foldwise {

struct PenaltyGrid {
  std::vector<double> alphas;
  Matrix mixes;  ///< candidates × spaces
  /// Whether each space's penalty is also multiplied by the total variance of its columns.
  bool relative = false;
  bool standardize = true;

  [[nodiscard]] Index size() const { return std::ssize(alphas) * mixes.rows(); }
};

/// Row-major memory of the caller's, with a column for each target. It may be null.
using TargetArray = std::variant<double*, float*>;

/// Sets out(row, columns[j]) = value(j).
template <class Value>
void write_row(TargetArray out, Index n_targets, Index row, Columns columns, const Value& value) {
  std::visit(
      [&]<class Stored>(Stored* data) {
        for (Index j = 0; data != nullptr && j < std::ssize(columns); ++j) {
          data[row * n_targets + columns[j]] = static_cast<Stored>(value(j));
        }
      },
      out);
}

/// Targets are fitted in blocks of this many. A block's fit must be the same to the last bit
/// whichever other blocks are fitted with it, since blocks are shared out among machines. So what
/// changes the rounding may depend on `n_all_targets`, but not on the values of other blocks.
constexpr Index target_block(Index n_all_targets) {
  return divide_up(n_all_targets, 64 * divide_up(n_all_targets, 512)) * 64;
}

struct RidgeProblem {
  const LaggedDesign& design;
  const Leveled& targets;
  const Matrix& nuisance;  ///< Z, with a row for every sample: ones, or the confounds' basis
  const NestedFolds& folds;
  Indices chosen;  ///< the folds to fit
  const PenaltyGrid& grid;
  bool predicts_residuals = false;               ///< leave Z·b out of the predictions
  double share = 1;                              ///< of all the work, for `advance_progress`
  Index n_all_targets = targets.view.n_columns;  ///< of which `targets` are whole blocks
};

struct RidgeFits {
  /// For each fold and target, mix · alphas + alpha. The last fold, if it has no inner ones, takes
  /// the choice of the fold whose α is the median.
  std::vector<Indices> choices;
  std::vector<Matrix> penalties;  ///< for each fold, spaces × targets
  TargetArray predictions;        ///< a row for each sample
  TargetArray weights;            ///< of the last fold: a row for each column of the design
  RowVector intercepts;           ///< of the last fold
};

/// Fills in the chosen folds' parts of `fits`. Float32 targets are computed in float32 wherever the
/// penalised design is well enough conditioned. Working memory does not grow with the targets, but
/// for a few numbers each.
void fit_banded_ridge(const RidgeProblem& problem, RidgeFits& fits);

}  // namespace foldwise
