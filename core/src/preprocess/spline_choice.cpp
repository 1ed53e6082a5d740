#include "spline_choice.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/runtime/parallel.hpp"
#include "projection.hpp"

namespace foldwise {
namespace {

constexpr Index kWidth = 128;

/// How much the criterion falls, summed over a block's features, when all columns are used.
double gain_of(const Projection& projection, Index n_train, Index n_linear, double rounding) {
  const Index n_terms = projection.coefficients.rows();
  const double price = 2 * std::log(real(n_train - n_linear) / real(n_train - n_terms));
  // A feature that the straight lines leave nothing of has no say.
  const RowArray floor = rounding * projection.squares;
  const RowArray linear = projection.left_after(n_linear);
  const RowArray ratios = linear / projection.left_after(n_terms).max(floor);
  const RowVector counted = (linear > floor).select(ratios, 1);
  return sum_of_logs(counted) - price * real((linear > floor).count());
}

}  // namespace

std::vector<bool> full_bases_fit_better(const Features& features,
                                        std::span<const RowFit* const> fits,
                                        const Indices& n_linear, Columns columns) {
  const SharedRows rows(features, fits);
  const double rounding = std::max(1e-12, std::pow(100 * features.precision(), 2));
  Matrix gains(divide_up(std::ssize(columns), kWidth), std::ssize(fits));
  parallel_for(gains.rows(), [&](Index block) {
    const Index first = block * kWidth;
    const Columns part = columns.subspan(first, std::min(kWidth, std::ssize(columns) - first));
    Matrix room = padded_block(rows.size(), std::ssize(part));
    const MatrixSpan values = room.leftCols(std::ssize(part));
    rows.load(part, values);
    for (Index fit = 0; fit < gains.cols(); ++fit) {
      gains(block, fit) =
          gain_of(rows.project(values, fit), fits[fit]->n_train, n_linear[fit], rounding);
    }
  });
  std::vector<bool> better;
  for (const auto& gain : gains.colwise()) {
    better.push_back(gain.sum() > 0);
  }
  return better;
}

}  // namespace foldwise
