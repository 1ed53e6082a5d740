#include "spline_choice.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/runtime/parallel.hpp"
#include "projection.hpp"

namespace foldwise {
namespace {

constexpr Index kWidth = 128;

/// How much the criterion falls, summed over a block's features, when all columns are used. A
/// feature of which the straight lines leave only `rounding` has no say.
double gain_of(const Projection& projection, Index n_train, Index n_linear,
               const RowArray& rounding) {
  constexpr double kLeastRatio = 1e-12;
  const Index n_terms = projection.coefficients.rows();
  const double price = 2 * std::log(real(n_train - n_linear) / real(n_train - n_terms));
  const RowArray linear = projection.left_after(n_linear);
  const RowArray ratios =
      linear / projection.left_after(n_terms).max(rounding).max(kLeastRatio * linear);
  const RowVector counted = (linear > rounding).select(ratios, 1);
  return sum_of_logs(counted) - price * real((linear > rounding).count());
}

/// The same from the residuals of the straight lines, for which only training rows are read.
double gain_of_residuals(const Features& features, const RowFit& fit, Index n_linear,
                         Columns columns) {
  const Index n = fit.n_train;
  const RowFit straight{
      {fit.rows.begin(), fit.rows.begin() + n}, n, fit.basis.topLeftCorner(n, n_linear)};
  Matrix left = allocate(n, std::ssize(columns));
  residualize(features, straight, columns, false, left);
  Projection projection(fit.basis.cols(), left.cols());
  projection.add(left, index_range(n), fit.basis);
  return gain_of(projection, n, n_linear, RowArray::Zero(left.cols()));
}

}  // namespace

std::vector<bool> full_bases_fit_better(const Features& features,
                                        std::span<const RowFit* const> fits,
                                        const Indices& n_linear, Columns columns) {
  const SharedRows rows(features, fits);
  Matrix gains(divide_up(std::ssize(columns), kWidth), std::ssize(fits));
  parallel_for(gains.rows(), [&](Index block) {
    const Index first = block * kWidth;
    const Columns part = columns.subspan(first, std::min(kWidth, std::ssize(columns) - first));
    Matrix room = padded_block(rows.size(), std::ssize(part));
    const MatrixSpan values = room.leftCols(std::ssize(part));
    const RowVector shift = rows.load(part, values);
    for (Index k = 0; k < gains.cols(); ++k) {
      const RowFit& fit = *fits[k];
      const Projection projection = rows.project(values, k);
      // Sums cancel if the confounds explain nearly all, or if the shift is a test row's outlier.
      const bool accurate =
          (projection.left_after(n_linear[k]) >= kLeastShareLeft * projection.squares).all();
      gains(block, k) = accurate ? gain_of(projection, fit.n_train, n_linear[k],
                                           projection.rounding(features, shift, fit.n_train))
                                 : gain_of_residuals(features, fit, n_linear[k], part);
    }
  });
  std::vector<bool> better;
  for (const auto& gain : gains.colwise()) {
    better.push_back(gain.sum() > 0);
  }
  return better;
}

}  // namespace foldwise
