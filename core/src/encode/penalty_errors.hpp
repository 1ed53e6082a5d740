#pragma once

#include <cmath>

#include "foldwise/linalg/precision.hpp"

namespace foldwise {

/// The validation errors of all penalties, for the price of one matrix product.
///
/// With gains g_i = 1/(λ_i + α), the error is Σ_ij g_i·g_j·z_i·z_j·M_ij − 2·Σ_i g_i·z_i·b_i and a
/// constant. As g_i·g_j = (g_i − g_j)/(λ_j − λ_i), the double sum is 2·Σ_i g_i·z_i·(N·z)_i for
/// N_ij = M_ij/(λ_j − λ_i), which is free of α. Close eigenvalues would magnify rounding, and use
/// g_i·g_j ≈ (g_i² + g_j²)/2 instead. The two errors balance at a relative distance of ε^⅓.
template <class Value>
class PenaltyErrors {
 public:
  using Values = MatrixOf<Value>;

  PenaltyErrors() = default;

  /// `overlaps` is M, followed by the components without a penalty.
  PenaltyErrors(const Vector& values, const Matrix& overlaps)
      : far_(values.size(), overlaps.cols()) {
    const double ratio = 1 + std::cbrt(std::numeric_limits<Value>::epsilon());
    const Index rank = values.size();
    const auto close_to = [&](Index i) {
      const auto is_below = [&](double value) { return value * ratio < values(i); };
      const auto is_within = [&](double value) { return value <= values(i) * ratio; };
      return std::pair(
          std::partition_point(values.begin(), values.end(), is_below) - values.begin(),
          std::partition_point(values.begin(), values.end(), is_within) - values.begin());
    };
    RowVector row(overlaps.cols());
    for (Index i = 0; i < rank; ++i) {
      const auto [first, end] = close_to(i);
      if (i % kBand == 0) {
        const Index count = std::min(kBand, rank - i);
        near_.emplace_back(first, Values::Zero(count, close_to(i + count - 1).second - first));
      }
      auto& [start, band] = near_.back();
      row = overlaps.row(i);
      band.row(i % kBand).segment(first - start, end - first) =
          row.segment(first, end - first).template cast<Value>();
      row.head(rank).array() /= values.transpose().array() - values(i);
      row.segment(first, end - first).setZero();
      far_.row(i) = row.cast<Value>();
    }
  }

  /// Penalties × targets, from z, b and the gains (penalties × components).
  [[nodiscard]] Values operator()(const Values& z, Values b, const Values& gains) const {
    const Index rank = far_.rows();
    general_product<Value>(b, far_, false, z, false, 2, -2);
    b.array() *= z.topRows(rank).array();
    Values errors = product_of<Value>(gains, false, b);
    for (Index k = 0; k < std::ssize(near_); ++k) {
      const auto& [start, band] = near_[k];
      auto part = b.middleRows(k * kBand, band.rows());
      general_product<Value>(part, band, false, z.middleRows(start, band.cols()), false);
      part.array() *= z.middleRows(k * kBand, band.rows()).array();
    }
    general_product<Value>(errors, Values(gains.cwiseAbs2()), false, b, false, 1, 1);
    return errors;
  }

 private:
  static constexpr Index kBand = 16;

  Values far_;                                  ///< N
  std::vector<std::pair<Index, Values>> near_;  ///< the rest of M in bands, from their first column
};

}  // namespace foldwise
