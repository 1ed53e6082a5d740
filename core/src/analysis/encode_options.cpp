#include "encode_options.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/runtime/memory.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

constexpr Index kMostCandidates = 1000;
constexpr double kMostOperations = 2e15;

/// Even shares first. For two spaces the others have ratios from 10⁻³ to 10³. For more, each space
/// leads in turn, and then the shares are drawn from that range.
Matrix make_mixes(Index n_spaces, Index count, std::uint64_t seed) {
  constexpr double kDecades = 3;
  count = count > 0 ? count : 9 * (n_spaces - 1);
  Matrix mixes = Matrix::Ones(count, n_spaces);
  Random random(seed, Stream::inner_folds, 1);
  for (Index k = 1; k < count; ++k) {
    if (n_spaces == 2) {
      mixes(k, k % 2) = std::pow(10, kDecades * real(divide_up(k, 2)) / real(count / 2));
    } else if (k <= n_spaces) {
      mixes(k, k - 1) = std::pow(10, kDecades);
    } else {
      for (double& share : mixes.row(k)) {
        share = std::pow(10, kDecades * random.uniform());
      }
    }
  }
  return mixes.array().colwise() / mixes.rowwise().sum().array();
}

}  // namespace

void check_lags(const Lags& lags, const Indices& trials, Index n_rows) {
  if (!trials.empty() && std::ssize(trials) != n_rows) {
    throw InputError("There are ", n_rows, " samples, but trials for ", trials.size(), ".");
  }
  if (lags.count < 1 || lags.step < 1) {
    throw InputError("lags must rise from the first to the last.");
  }
  const Indices bounds = trial_bounds(trials, n_rows);
  Index longest = 0;
  for (Index k = 1; k < std::ssize(bounds); ++k) {
    longest = std::max(longest, bounds[k] - bounds[k - 1]);
  }
  const double last = real(lags.first) + real(lags.step) * real(lags.count - 1);
  if (const double reach = std::max(-real(lags.first), last); reach >= real(longest)) {
    throw InputError("The lags reach ", reach, " samples, but the longest trial has ", longest,
                     ". Lags are in seconds if sfreq= is known, and a trial's samples must be ",
                     "consecutive rows.");
  }
}

void check_options(const std::vector<FeatureSpace>& spaces, Index n_rows,
                   const EncodeOptions& options) {
  for (const auto& [name, values] : spaces) {
    if (values.n_rows != n_rows || values.n_columns == 0) {
      throw InputError("", name, " has ", values.n_rows, " samples of ", values.n_columns,
                       " features, but the responses have ", n_rows, " samples.");
    }
  }
  check_lags(options.lags, options.trials, n_rows);
  const auto is_unknown = [&](Index space) { return space < 0 || space >= std::ssize(spaces); };
  for (const Indices& model : options.models) {
    if (model.empty() || std::ranges::any_of(model, is_unknown)) {
      throw InputError("Each model must list some of the ", spaces.size(), " feature spaces.");
    }
  }
  if (!std::ranges::all_of(options.alphas, [](double a) { return a >= 0 && a < kInfinity; })) {
    throw InputError("alphas must be finite, and 0 or more.");
  }
  if (options.n_mixes < 0 || std::max({options.n_mixes, options.mixes.rows(),
                                       std::ssize(options.alphas)}) > kMostCandidates) {
    throw InputError("There can be from 1 to ", kMostCandidates, " alphas, and as many mixes.");
  }
  if (!is_centered(options.metric)) {
    throw InputError("An encoding model is scored by correlation or R².");
  }
  if (options.gap.value_or(0) < 0) {
    throw InputError("gap must not be negative.");
  }
}

Index default_gap(const EncodeOptions& options, Index n_samples) {
  const Index reach = options.lags.before() + options.lags.after();
  return options.folds.request == FoldRequest::custom
             ? 0
             : std::max(reach, options.tests ? n_samples / 100 : 0);
}

std::vector<double> relative_alphas(Metric metric) {
  std::vector<double> alphas;
  const int most = metric == Metric::r2 ? 8 : 4;
  for (int halves = -8; halves <= most; ++halves) {
    alphas.push_back(std::pow(10, halves / 2.0));
  }
  return alphas;
}

PenaltyGrid make_grid(const EncodeOptions& options, Index n_spaces) {
  const bool relative = options.alphas.empty();
  PenaltyGrid grid{relative ? relative_alphas(options.metric) : options.alphas, Matrix::Ones(1, 1),
                   relative, options.standardize};
  if (n_spaces == 1) {
    return grid;
  }
  grid.mixes = options.mixes.size() > 0 ? options.mixes
                                        : make_mixes(n_spaces, options.n_mixes, options.seed);
  if (grid.mixes.cols() != n_spaces || !grid.mixes.allFinite() || grid.mixes.minCoeff() < 0 ||
      grid.mixes.rowwise().sum().minCoeff() == 0) {
    throw InputError("Each of the mixes must have a share for each of the model's ", n_spaces,
                     " spaces, none negative and not all 0.");
  }
  return grid;
}

void check_size(double n_columns, const NestedFolds& folds, const PenaltyGrid& grid) {
  const double n_rows = real(folds.count_rows(folds.folds.back().outer.train));
  const double side = std::min(n_rows, n_columns);
  double n_fits = 0;
  for (const NestedFold& fold : folds.folds) {
    n_fits += real((1 + std::ssize(fold.inner)) * grid.mixes.rows());
  }
  const double bytes = 8 * side * (10 * side + 4 * n_columns);
  const double operations = n_fits * side * side * (10 * side + 2 * n_columns);
  const std::string model =
      sentence("A model with ", n_columns, " columns (features × lags) and ", n_rows, " samples");
  constexpr const char* kRemedy =
      "Use fewer features, lags, folds or mixes, or a lower sampling rate.";
  require_memory(bytes, model, kRemedy);
  if (operations > kMostOperations) {
    throw InputError("", model, " would take about ", bytes / 1e9, " GB and ", operations,
                     " operations. ", kRemedy);
  }
}

}  // namespace foldwise
