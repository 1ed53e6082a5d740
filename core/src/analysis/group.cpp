#include "foldwise/analysis/group.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "checks.hpp"
#include "foldwise/inference/bayesian_prevalence.hpp"
#include "foldwise/inference/p_values.hpp"

namespace foldwise {
namespace {

constexpr Index kDefaultFlips = 10'000;
constexpr Index kDefaultCombinations = 1'000'000;

void check_share(const char* name, double value) {
  if (!(value > 0 && value < 1)) {
    throw InputError(name, " must be above 0 and below 1, not ", value, ".");
  }
}

void check_options(const GroupOptions& options) {
  check_permutations(options.n_permutations.value_or(1), 1);
  check_share("alpha", options.alpha);
  check_share("prevalence_threshold", options.prevalence_threshold);
  check_share("credibility", options.credibility);
  if (!(options.sensitivity > options.alpha && options.sensitivity <= 1)) {
    throw InputError("sensitivity must be above alpha, ", options.alpha, ", and at most 1, not ",
                     options.sensitivity, ".");
  }
}

void check_size(MatrixView values) {
  if (values.rows() < 2 || values.cols() == 0) {
    throw InputError("A group needs at least 2 participants and 1 cell, not ", values.rows(),
                     " and ", values.cols(), ".");
  }
}

void check_group(const GroupScores& group) {
  check_size(group.scores);
  if (group.chance.size() != group.scores.rows() || !group.chance.allFinite()) {
    throw InputError("chance must be a finite number for each of the ", group.scores.rows(),
                     " participants.");
  }
  if (!group.scores.allFinite()) {
    throw InputError("The scores must be finite. Keep only the cells that all participants have.");
  }
}

RowVector count_significant(MatrixView p_values, double alpha) {
  if (!(p_values.array() >= 0 && p_values.array() <= 1).all()) {
    throw InputError("The participants' p-values must be from 0 to 1, and not NaN.");
  }
  return column_sums((p_values.array() <= alpha * (1 + kTie)).cast<double>().matrix());
}

/// compute(key) for each key, in the columns. A map has many cells, but few distinct counts.
template <class Key, class Compute>
Matrix tabulate(const std::vector<Key>& keys, Index n_rows, const Compute& compute) {
  std::map<Key, Index> first_use;
  Matrix table(n_rows, std::ssize(keys));
  for (Index cell = 0; cell < table.cols(); ++cell) {
    const auto [known, is_new] = first_use.try_emplace(keys[cell], cell);
    if (is_new) {
      checkpoint();
      table.col(cell) = compute(keys[cell]);
    } else {
      table.col(cell) = table.col(known->second);
    }
  }
  return table;
}

PrevalencePosterior posterior_of(double count, Index n_participants, const GroupOptions& options) {
  return {static_cast<Index>(count), n_participants, options.alpha, options.sensitivity};
}

void describe_posteriors(BayesianResult& result, Index n_participants,
                         const GroupOptions& options) {
  const std::vector<double> counts(result.n_significant.begin(), result.n_significant.end());
  const Matrix table = tabulate(counts, 5, [&](double count) {
    const PrevalencePosterior posterior = posterior_of(count, n_participants, options);
    const auto [low, high] = posterior.interval(options.credibility);
    const double threshold = options.prevalence_threshold;
    return Vector{{posterior.mode(), posterior.lower_bound(options.credibility), low, high,
                   posterior.log_mass(threshold, 1) - posterior.log_mass(0, threshold)}};
  });
  result.prevalence = table.row(0);
  result.lower_bound = table.row(1);
  result.interval_low = table.row(2);
  result.interval_high = table.row(3);
  result.log_odds = table.row(4);
}

void describe_differences(BayesianResult& result, Index n_first, Index n_second,
                          const GroupOptions& options) {
  std::vector<std::pair<double, double>> counts(result.n_significant.size());
  for (Index cell = 0; cell < std::ssize(counts); ++cell) {
    counts[cell] = {result.n_significant(cell), result.n_significant_against(cell)};
  }
  const Matrix table = tabulate(counts, 4, [&](const auto& pair) {
    const auto [mode, low, high, probability] = prevalence_difference(
        binned(posterior_of(pair.first, n_first, options)),
        binned(posterior_of(pair.second, n_second, options)), options.credibility);
    return Vector{{mode, low, high, probability}};
  });
  result.difference = table.row(0);
  result.difference_low = table.row(1);
  result.difference_high = table.row(2);
  result.probability_greater = table.row(3);
}

}  // namespace

GroupMean group_mean(const GroupScores& group) {
  check_group(group);
  Matrix centered = group.scores;
  const RowVector mean = center_columns(centered);
  const double n = real(centered.rows());
  return {mean, (column_dots(centered, centered) / (n * (n - 1))).cwiseSqrt(), group.chance.mean()};
}

SignFlipResult group_sign_flips(const GroupScores& group, const Edges& edges,
                                const GroupOptions& options, const Execution& execution) {
  check_options(options);
  check_group(group);
  SignFlipResult result;
  execute(execution, [&] {
    result = {flip_signs(group, edges, options.correction,
                         options.n_permutations.value_or(kDefaultFlips), options.seed),
              {}};
  });
  if (const double least = 1 / real(1 + result.n_flips); least > options.alpha) {
    result.findings.push_back(
        {result.exhaustive ? "few-participants" : "few-permutations",
         sentence("With ", result.n_flips, " sign flips of ", group.scores.rows(),
                  " participants, p cannot fall below ", least, "."),
         result.exhaustive ? "Test more participants, or use method=\"prevalence\"."
                           : "Raise n_permutations."});
  }
  return result;
}

PrevalenceResult group_prevalence(const GroupScores& group, const std::vector<MatrixView>& nulls,
                                  const GroupOptions& options, const Execution& execution) {
  check_options(options);
  check_group(group);
  const auto fits = [&](const MatrixView& null) { return null.cols() == group.scores.cols(); };
  if (std::ssize(nulls) != group.scores.rows() || !std::ranges::all_of(nulls, fits)) {
    throw InputError("Each of the ", group.scores.rows(), " participants needs a null of ",
                     group.scores.cols(), " cells.");
  }
  PrevalenceResult result;
  execute(execution, [&] {
    result = {test_prevalence(group, nulls, options.prevalence_threshold, options.alpha,
                              options.n_permutations.value_or(kDefaultCombinations), options.seed),
              {}};
  });
  if (!(result.greatest_bound > options.prevalence_threshold)) {
    result.findings.push_back(
        {"prevalence-out-of-reach",
         sentence("With ", group.scores.rows(),
                  " participants and these permutations, no data could show a prevalence above ",
                  std::fmax(result.greatest_bound, 0), "; the threshold is ",
                  options.prevalence_threshold, "."),
         "Test more participants, use more permutations, or lower prevalence_threshold."});
  }
  return result;
}

BayesianResult group_bayesian(MatrixView p_values, MatrixView against, const GroupOptions& options,
                              const Execution& execution) {
  check_options(options);
  check_size(p_values);
  if (against.rows() > 0 && against.cols() != p_values.cols()) {
    throw InputError("The groups have ", p_values.cols(), " and ", against.cols(),
                     " cells. Keep only those that both have.");
  }
  BayesianResult result;
  execute(execution, [&] {
    result.n_significant = count_significant(p_values, options.alpha);
    describe_posteriors(result, p_values.rows(), options);
    if (against.rows() > 0) {
      result.n_significant_against = count_significant(against, options.alpha);
      describe_differences(result, p_values.rows(), against.rows(), options);
    }
  });
  return result;
}

}  // namespace foldwise
