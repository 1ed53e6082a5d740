#pragma once

#include "foldwise/preprocess/fold_features.hpp"

/// Testing a neighbourhood's model on other neighbourhoods, whose features correspond by position.
namespace foldwise {

/// The fit's test rows of each neighbourhood in turn, in the input's units. Each feature loses what
/// the confounds explain of it, by its own weights: a confound's effect at one time says nothing of
/// its effect at another. An empty neighbourhood gives zeros.
Matrix transfer_rows(const Features& features, const RowFit& fit,
                     const std::vector<Indices>& neighborhoods);

/// The source's training rows, and then the given columns of `transfer_rows`, centred and scaled as
/// the source is. References to the source and the rows are kept.
class TransferFeatures final : public FoldFeatures {
 public:
  TransferFeatures(const FoldFeatures& source, const Matrix& rows, Indices positions)
      : FoldFeatures(source.n_train() + rows.rows(), source.n_train(), source.n_features()),
        source_(source),
        rows_(rows),
        positions_(std::move(positions)) {}

  Scaling read(Index first, MatrixSpan out) const override;
  [[nodiscard]] bool is_only_centered() const override { return source_.is_only_centered(); }
  [[nodiscard]] std::optional<Matrix> original() const override;
  [[nodiscard]] bool is_standardized() const override { return source_.is_standardized(); }

 private:
  const FoldFeatures& source_;
  const Matrix& rows_;
  Indices positions_;
};

}  // namespace foldwise
