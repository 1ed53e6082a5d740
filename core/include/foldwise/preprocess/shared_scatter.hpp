#pragma once

#include <optional>

#include "foldwise/preprocess/residualize.hpp"
#include "foldwise/runtime/lazy.hpp"

namespace foldwise {

/// The scatter matrices of fits that train on most of the same rows.
///
/// Each is that of all those rows, less that of the rows which it holds out, less CᵀC for its
/// coefficients C on its orthonormal basis. References to the features and columns are kept.
class SharedScatter {
 public:
  /// `rows` include every fit's training rows.
  SharedScatter(const Features& features, Indices rows, Columns columns)
      : features_(features), rows_(std::move(rows)), columns_(columns) {}

  /// ZᵀZ of the fit's training rows, which `residualize` scaled so. There is none if the
  /// differences would cancel more than three digits, as when a held-out row is an outlier.
  [[nodiscard]] std::optional<Matrix> of(const RowFit& fit, const Scaling& scaling) const;

 private:
  struct Total {
    RowVector shift;
    Matrix scatter;
  };

  template <class Visit>
  void for_each_band(std::span<const Index> rows, const RowVector& shift, const Visit& visit) const;
  [[nodiscard]] Matrix scatter_of(const Indices& rows, const RowVector& shift) const;

  const Features& features_;
  Indices rows_;
  Columns columns_;
  Lazy<Total> total_;
};

}  // namespace foldwise
