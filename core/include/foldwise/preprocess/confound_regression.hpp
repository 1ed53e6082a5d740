#pragma once

#include "foldwise/design/confound_terms.hpp"
#include "foldwise/preprocess/residualize.hpp"

/// Regression of each feature on the confounds, learned from training rows and applied to all
/// (Snoek, Miletić and Scholte 2019).
namespace foldwise {

enum class ConfoundModel : std::uint8_t {
  automatic,  ///< splines if the training rows show curvature: see `drop_needless_splines`
  linear,
  spline,
};

struct ConfoundFit {
  RowFit fit;
  Index n_linear = 1;  ///< the first columns of the basis; any others are of splines

  [[nodiscard]] bool uses_splines() const { return fit.basis.cols() > n_linear; }
};

/// The regression for the given rows of the features. `confounds` has one row for each of them.
/// It has splines unless the model is linear.
ConfoundFit fit_confounds(Indices rows, Index n_train, const Confounds& confounds,
                          ConfoundModel model);

/// Lets each fit keep its splines only if they lower the mean over features of
/// log(residual sum of squares) − 2·log(n − columns), in its training rows.
void drop_needless_splines(const Features& features, Columns columns,
                           std::span<ConfoundFit* const> fits);

/// The same regression in a form that applies to rows that were not known when it was learned.
struct ConfoundRegression {
  ConfoundTerms terms;
  /// A row for the intercept, for each linear column, and for each spline column if they are used.
  Matrix weights;
  RowVector kept;  ///< 0 for a feature that the confounds explain entirely, else 1
};

ConfoundRegression learn_confound_regression(const FeatureView& features,
                                             const Confounds& confounds, ConfoundModel model);

Matrix remove_confounds(const ConfoundRegression& regression, const FeatureView& features,
                        MatrixView confounds);

}  // namespace foldwise
