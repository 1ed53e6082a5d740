#pragma once

#include <memory>
#include <optional>

#include "foldwise/preprocess/residualize.hpp"

namespace foldwise {

/// The inner products of a fold's preprocessed rows.
struct FoldGram {
  Matrix products;
  Vector test_norms;    ///< ‖z‖² of each test row
  Index n_varying = 0;  ///< features that vary in the training rows
};

class SharedScatter;

/// What a fold has from work that it shares with others. Either may be absent.
struct SharedProducts {
  std::shared_ptr<const FoldGram> gram;
  std::shared_ptr<const SharedScatter> scatter;
};

struct FoldMatrix {
  Matrix values;
  Scaling scaling;
};

/// Whether a linear model is better solved on the inner products of the rows than of the features.
constexpr bool is_wide(Index n_train, Index n_features) { return n_features > n_train; }

/// How many partial sums of `n_entries` a long sum is cut into, for threads to share. This follows
/// from the sizes alone, so that the rounding does not depend on the threads.
Index count_partial_sums(Index most, Index n_entries);

/// What a model sees of one fold: the training rows, centred, and then the test rows.
/// They are made on demand, block by block, so that wide data is never copied.
class FoldFeatures {
 public:
  FoldFeatures(Index n_rows, Index n_train, Index n_features)
      : n_rows_(n_rows), n_train_(n_train), n_features_(n_features) {}
  FoldFeatures(const FoldFeatures&) = delete;
  FoldFeatures& operator=(const FoldFeatures&) = delete;
  virtual ~FoldFeatures() = default;

  [[nodiscard]] Index n_rows() const { return n_rows_; }
  [[nodiscard]] Index n_train() const { return n_train_; }
  [[nodiscard]] Index n_test() const { return n_rows_ - n_train_; }
  [[nodiscard]] Index n_features() const { return n_features_; }
  [[nodiscard]] bool is_wide() const { return foldwise::is_wide(n_train_, n_features_); }

  /// Fills `out` with the features from `first` on.
  virtual Scaling read(Index first, MatrixSpan out) const = 0;

  /// Whether the centring was the only change, so that a model may want it undone.
  [[nodiscard]] virtual bool is_only_centered() const = 0;

  /// The rows before that centring, to the last bit, if it was the only change.
  [[nodiscard]] virtual std::optional<Matrix> original() const = 0;

  /// Whether every feature that varies has a training variance of 1.
  [[nodiscard]] virtual bool is_standardized() const = 0;

  /// The inner product of every row with each training row, or with every row if `whole`.
  [[nodiscard]] virtual FoldGram gram(bool whole) const;

  [[nodiscard]] FoldMatrix dense() const;

  /// A quicker way to the scatter matrix of `dense`'s training rows, if there is one.
  using ScatterShortcut = std::function<std::optional<Matrix>()>;
  [[nodiscard]] virtual ScatterShortcut scatter_shortcut(const Scaling& /*scaling*/) const {
    return {};
  }

  using BlockVisitor = std::function<void(Index first, MatrixView block, const Scaling& scaling)>;
  void for_each_block(const BlockVisitor& visit) const;

 private:
  void for_blocks(Index first_block, Index end_block, const BlockVisitor& visit) const;

  Index n_rows_;
  Index n_train_;
  Index n_features_;
};

/// Some columns of the features after confound regression and scaling. It keeps references to all
/// of its arguments.
class ResidualFeatures final : public FoldFeatures {
 public:
  ResidualFeatures(const Features& features, const RowFit& fit, Columns columns, bool standardize,
                   SharedProducts shared = {})
      : FoldFeatures(std::ssize(fit.rows), fit.n_train, std::ssize(columns)),
        features_(features),
        fit_(fit),
        columns_(columns),
        standardize_(standardize),
        shared_(std::move(shared)) {}

  Scaling read(Index first, MatrixSpan out) const override;
  [[nodiscard]] bool is_only_centered() const override {
    return !standardize_ && fit_.basis.cols() == 1;
  }
  [[nodiscard]] std::optional<Matrix> original() const override;
  [[nodiscard]] bool is_standardized() const override { return standardize_; }
  [[nodiscard]] FoldGram gram(bool whole) const override;
  [[nodiscard]] ScatterShortcut scatter_shortcut(const Scaling& scaling) const override;

 private:
  const Features& features_;
  const RowFit& fit_;
  Columns columns_;
  bool standardize_;
  SharedProducts shared_;
};

}  // namespace foldwise
