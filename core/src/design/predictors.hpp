#pragma once

#include "foldwise/design/target_model.hpp"

/// The columns from which the target is predicted, and how far each is trusted.
///
/// A fit that follows the observed targets by chance draws them again and again, and the test loses
/// its power. A fit that is shrunk where the confounds do predict them gives false positives.
namespace foldwise {

struct Predictors {
  Matrix linear;       ///< with any products that stand out, and the level of each stratum
  RowArray ridges;     ///< on each linear column, in least squares
  Matrix curved;       ///< splines and pairwise products, less what the linear columns can do
  double freedom = 0;  ///< the independent units, less one for each stratum

  /// Columns on which a penalty of 1 amounts to `curvature_penalty` on the curved ones, and to the
  /// ridges under a loss with the second derivative `loss_curvature`.
  [[nodiscard]] Matrix scaled(double loss_curvature, double curvature_penalty) const;

  /// The share of `freedom` that a fit with so many degrees of freedom leaves. It is above 0.
  [[nodiscard]] double share_left(double spent) const;
};

/// Each unit counts as `independence` of an independent one.
Predictors make_predictors(const ModeledUnits& units, const Matrix& response, double independence);

/// What a unit counts for in a regression of `response` on the confounds, if the units of each
/// stratum are a time series: (1 − ab) / (1 + ab) for lag-1 autocorrelations a, b (Bartlett 1935).
double independent_share(const ModeledUnits& units, const Matrix& response);

/// 1 − 1/size of each unit's stratum: the share of its variance that centring there leaves.
Array own_shares(const Indices& strata);

/// Centred columns of unit variance. Those that are constant to rounding are dropped.
Matrix standardized(Matrix columns);

}  // namespace foldwise
