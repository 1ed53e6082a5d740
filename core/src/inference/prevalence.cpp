#include "foldwise/inference/prevalence.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/inference/first_level.hpp"
#include "foldwise/inference/p_values.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

/// The mean over participants of log(share of their maps that reach `least`). Its exponential is
/// p^(1/n), which stays in range when p does not.
RowArray mean_log_shares(const std::vector<FirstLevel>& participants, const RowArray& least) {
  Matrix logs(std::ssize(participants), least.size());
  parallel_for(logs.rows(), [&](Index k) {
    const FirstLevel& own = participants[k];
    RowArray reached = RowArray::Ones(least.size());
    RowArray defined = reached;
    for (Index map = 1; map < own.n_maps(); ++map) {
      for (Index cell = 0; cell < least.size(); ++cell) {
        const double height = own.height(map, cell);
        reached(cell) += height >= least(cell) ? 1.0 : 0.0;
        defined(cell) += std::isnan(height) ? 0.0 : 1.0;
      }
      checkpoint();
    }
    logs.row(k) = (reached / defined).log();
  });
  return column_sums(logs) / real(logs.rows());
}

/// (α*^(1/n) − root) / (1 − root), where root = p^(1/n) and α* is what the correction leaves of α.
double bound_of(double root, double spent, double alpha, Index n_participants) {
  const double level = std::pow((alpha - spent) / (1 - spent), 1 / real(n_participants));
  return spent < alpha && root <= level * (1 + kTie) ? std::max(level - root, 0.0) / (1 - root)
                                                     : kNaN;
}

double median(Vector values) {
  std::ranges::sort(values);
  return (values((values.size() - 1) / 2) + values(values.size() / 2)) / 2;
}

}  // namespace

PrevalenceTest test_prevalence(const GroupScores& group, const std::vector<MatrixView>& nulls,
                               double threshold, double alpha, Index n_draws, std::uint64_t seed) {
  const Index n = group.scores.rows();
  const Index n_cells = group.scores.cols();
  std::vector<FirstLevel> participants;
  double n_combinations = 1;
  double least_root = 1;
  for (Index k = 0; k < n; ++k) {
    const double n_maps = real(participants.emplace_back(group, k, nulls[k]).n_maps());
    if (n_maps == 1) {
      throw InputError("The null of participant ", k + 1, " has no scores. Leave that one out.");
    }
    n_combinations *= n_maps;
    least_root /= std::pow(n_maps, 1 / real(n));
  }
  const RowVector minima = group.heights().colwise().minCoeff();
  const double scale = tie_scale(group.scores.reshaped<Eigen::RowMajor>().transpose(),
                                 group.chance.cwiseAbs().maxCoeff());
  const RowArray logs =
      mean_log_shares(participants, minima - kTie * minima.cwiseAbs().cwiseMax(scale));
  const RowArray roots = logs.exp();

  PrevalenceTest result;
  result.p_corrected = result.p_value = (real(n) * logs).exp();
  RowArray spent = RowArray::Zero(n_cells);
  double least_spent = 0;
  if (n_cells > 1) {
    result.exhaustive = n_combinations <= real(n_draws + 1);
    result.n_draws = result.exhaustive ? static_cast<Index>(n_combinations) - 1 : n_draws;
    const Vector null = greatest_minima(participants, result.n_draws, result.exhaustive, seed);
    // The draws could by chance fall below the exact p-value of one cell.
    spent = result.p_corrected = upper_tails(minima, null, scale).cwiseMax(result.p_value);
    least_spent = 1 / real(1 + result.n_draws);
  }
  result.p_prevalence = ((1 - threshold) * roots + threshold).pow(real(n));
  result.p_prevalence_corrected = spent + (1 - spent) * result.p_prevalence.array();
  result.lower_bound = result.lower_bound_corrected = result.typical_score = RowVector(n_cells);
  for (Index cell = 0; cell < n_cells; ++cell) {
    result.lower_bound(cell) = bound_of(roots(cell), 0, alpha, n);
    result.lower_bound_corrected(cell) = bound_of(roots(cell), spent(cell), alpha, n);
    result.typical_score(cell) =
        result.p_prevalence_corrected(cell) <= alpha ? median(group.scores.col(cell)) : kNaN;
  }
  result.greatest_bound = bound_of(least_root, least_spent, alpha, n);
  return result;
}

}  // namespace foldwise
