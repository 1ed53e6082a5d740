#pragma once

#include <vector>

#include "foldwise/design/study.hpp"

namespace foldwise {

/// How one confound becomes columns of a regression.
struct ConfoundTerm {
  std::vector<double> levels;  ///< its categories, ascending; none for a number
  std::vector<double> shares;  ///< the share of the training rows in each
  std::vector<double> knots;   ///< of a number's spline
};

using ConfoundTerms = std::vector<ConfoundTerm>;

/// Learns levels and knots from the training rows' confounds, whose kinds are definite.
ConfoundTerms learn_terms(MatrixView values, const std::vector<ConfoundKind>& kinds);

/// Each number itself, and one column per category. A category that the training rows lacked is
/// given their shares, so that it counts as their average.
Matrix linear_columns(const ConfoundTerms& terms, MatrixView values);

/// The columns that bend each number's straight line into a natural cubic spline.
Matrix curvature_columns(const ConfoundTerms& terms, MatrixView values);

}  // namespace foldwise
