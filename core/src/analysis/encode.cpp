#include "foldwise/analysis/encode.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "encode_plan.hpp"
#include "foldwise/encode/design_products.hpp"
#include "foldwise/encode/fold_scores.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

constexpr Index kMostCandidates = 1000;
constexpr double kMostBytes = 16e9;
constexpr double kMostOperations = 2e15;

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

PenaltyGrid make_grid(const EncodeOptions& options, Index n_spaces) {
  PenaltyGrid grid{options.alphas, Matrix::Ones(1, 1), options.alphas.empty(), options.standardize};
  const int most = options.metric == Metric::r2 ? 8 : 4;
  for (int halves = -8; halves <= most && grid.relative; ++halves) {
    grid.alphas.push_back(std::pow(10, halves / 2.0));
  }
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
  if (bytes > kMostBytes || operations > kMostOperations) {
    throw InputError("A model with ", n_columns, " columns (features × lags) and ", n_rows,
                     " samples would take about ", bytes / 1e9, " GB and ", operations,
                     " operations. Use fewer features, lags, folds or mixes, or a lower sampling ",
                     "rate.");
  }
}

/// The study's target becomes each row's place in time, by which folds are spread.
CompleteStudy complete_study(Study study, const FeatureView& responses) {
  study.task = Task::regression;
  study.targets.setConstant(responses.n_rows, 1, kNaN);
  Index present = 0;
  for (Index row = 0; row < responses.n_rows; ++row) {
    for (Index k = 0; k < responses.n_columns && std::isnan(study.targets(row, 0)); ++k) {
      if (const Index column = (present + k) % responses.n_columns;
          !std::isnan(responses.at(row, column))) {
        study.targets(row, 0) = real(row);
        present = column;
      }
    }
  }
  return complete_rows(study, responses.n_rows);
}

/// A fold's confound regression, with splines if either side shows curvature.
ConfoundFit choose_fold_confounds(const EncodePlan& plan, Index fold,
                                  const std::vector<const Leveled*>& sides) {
  const ConfoundFit full = fit_fold_confounds(plan, fold);
  ConfoundFit chosen = full;
  for (Index k = 0; k < std::ssize(sides) && plan.confound_model == ConfoundModel::automatic; ++k) {
    Indices varying = index_range(sides[k]->scales.size());
    std::erase_if(varying, [&](Index column) { return sides[k]->scales(column) == 0; });
    chosen = full;
    drop_needless_splines(Features(sides[k]->view), varying, std::array{&chosen});
    if (chosen.uses_splines()) {
      break;
    }
  }
  return chosen;
}

void write_residuals(const Leveled& responses, const RowFit& fit, TargetArray observed) {
  const Indices all = index_range(responses.view.n_columns);
  const Index width = std::clamp<Index>((1 << 22) / std::ssize(fit.rows), 8, kFeatureBlock);
  parallel_for(divide_up(std::ssize(all), width), [&](Index block) {
    const Columns columns =
        Columns(all).subspan(block * width, std::min(width, std::ssize(all) - block * width));
    Matrix values(std::ssize(fit.rows), std::ssize(columns));
    residualize(Features(responses.view), fit, columns, false, values);
    for (Index i = fit.n_train; i < values.rows(); ++i) {
      write_row(observed, std::ssize(all), fit.rows[i], columns, values.row(i));
    }
  });
}

FeatureView view_like(const FeatureView& responses, TargetArray array) {
  FeatureView view{{}, responses.n_rows, responses.n_columns, responses.n_columns, 1, {}};
  std::visit([&](const auto* data) { view.data = data; }, array);
  return view;
}

Index default_gap(const EncodeOptions& options, Index n_samples) {
  const Index reach = options.lags.before() + options.lags.after();
  return options.folds.request == FoldRequest::custom
             ? 0
             : std::max(reach, options.tests ? n_samples / 100 : 0);
}

void add_findings(const Leveled& responses, const EncodeOptions& options, EncodeResult& result) {
  const Indices& folds = result.fold_of_row;
  Index n_borders = 0;
  for (Index row = 1; row < std::ssize(folds); ++row) {
    const bool same_trial =
        options.trials.empty() || options.trials[row] == options.trials[row - 1];
    n_borders +=
        same_trial && std::min(folds[row], folds[row - 1]) > 0 && folds[row] != folds[row - 1] ? 1
                                                                                               : 0;
  }
  if (options.lags.count > 1 && result.gap == 0 && 20 * n_borders > result.n_samples) {
    result.findings.push_back({"interleaved-folds",
                               sentence("The fold changes ", n_borders,
                                        " times inside trials. A model that trains on the ",
                                        "neighbours of its test samples scores too high."),
                               "Leave out cv=, or hold out whole trials."});
  }
  if (const Index count = (responses.scales.array() == 0).count(); count > 0) {
    result.findings.push_back(
        {"empty-targets",
         sentence(count, " of ", responses.scales.size(), " targets are constant or missing."),
         "Their scores are NaN. Leave them out, or use a tighter mask."});
  }
}

EncodeResult run_encoding(const std::vector<FeatureSpace>& spaces, const FeatureView& responses,
                          const CompleteStudy& complete, const EncodeOptions& options,
                          const EncodeOutputs& outputs, Courier* courier) {
  const Index n_rows = responses.n_rows;
  const Index n_models = std::ssize(options.models);
  EncodeResult result;
  result.n_samples = std::ssize(complete.rows);
  result.gap = options.gap.value_or(default_gap(options, result.n_samples));
  std::vector<PenaltyGrid> grids;
  grids.reserve(n_models);
  for (const Indices& model : options.models) {
    grids.push_back(make_grid(options, std::ssize(model)));
  }
  const bool tunes = std::ranges::max(grids, {}, &PenaltyGrid::size).size() > 1;
  const NestedFolds folds =
      nest_folds(complete, options.trials, n_rows,
                 {options.folds, result.gap, tunes, options.tests, options.seed});
  const Index n_fits = std::ssize(folds.folds);
  result.fold_kind = folds.kind;
  result.fold_of_row.resize(n_rows);
  std::vector<Indices> tested;
  for (Index fold = 0; fold + 1 < n_fits; ++fold) {
    for (const Index row : tested.emplace_back(folds.rows_of(folds.folds[fold].outer.test))) {
      result.fold_of_row[row] = fold + 1;
    }
  }
  for (Index m = 0; m < n_models; ++m) {
    double n_features = 0;
    for (const Index space : options.models[m]) {
      n_features += real(spaces[space].values.n_columns);
    }
    check_size(n_features * real(options.lags.count), folds, grids[m]);
  }

  const Leveled targets(responses, complete.rows, "Y");
  if (targets.scales.maxCoeff() == 0 && options.tests) {
    throw InputError("No response varies, so there is nothing to predict.");
  }
  const auto is_single = [](TargetArray array) { return std::holds_alternative<float*>(array); };
  EncodePlan plan{.complete = complete,
                  .folds = folds,
                  .trials = options.trials,
                  .lags = options.lags,
                  .models = options.models,
                  .grids = std::move(grids),
                  .confound_model = options.confound_model,
                  .curved_folds = {},
                  .n_targets = responses.n_columns,
                  .predicts = options.tests,
                  .keeps_weights = !outputs.weights.empty(),
                  .writes_floats = std::ranges::all_of(outputs.predictions, is_single) &&
                                   std::ranges::all_of(outputs.weights, is_single)};
  const std::vector<Leveled> features = level_spaces(plan, spaces);
  std::vector<const Leveled*> sides{&targets};
  for (const Leveled& space : features) {
    sides.push_back(&space);
  }
  const bool confounded = !complete.study.confounds.empty();
  for (Index fold = 0; fold < n_fits && confounded; ++fold) {
    const ConfoundFit regression = choose_fold_confounds(plan, fold, sides);
    if (regression.uses_splines()) {
      plan.curved_folds.push_back(fold);
    }
    if (fold + 1 < n_fits) {
      write_residuals(targets, regression.fit, outputs.observed);
      result.n_spline_folds = std::ssize(plan.curved_folds);
    }
  }
  std::vector<RidgeFits> fits = fit_models(plan, features, targets, outputs, courier);

  const FeatureView observed = confounded ? view_like(responses, outputs.observed) : responses;
  for (RidgeFits& own : fits) {
    result.models.push_back(
        {score_folds(options.metric, view_like(responses, own.predictions), observed, tested),
         std::move(own.penalties), std::move(own.intercepts)});
  }
  add_findings(targets, options, result);
  return result;
}

}  // namespace

EncodeResult encode(const std::vector<FeatureSpace>& spaces, const FeatureView& responses,
                    Study study, EncodeOptions options, const EncodeOutputs& outputs,
                    const Execution& execution, Courier* courier) {
  if (spaces.empty() || responses.n_rows == 0 || responses.n_columns == 0) {
    throw InputError("An encoding model needs a feature space and responses.");
  }
  if (options.models.empty()) {
    options.models = sets_by_code(index_range(std::ssize(spaces)));
  }
  check_options(spaces, responses.n_rows, options);
  EncodeResult result;
  execute(execution, [&] {
    result = run_encoding(spaces, responses, complete_study(std::move(study), responses), options,
                          outputs, courier);
  });
  return result;
}

Matrix predict_responses(const FeatureView& features, const Indices& trials, Lags lags,
                         MatrixView weights, const RowVector& intercepts) {
  check_lags(lags, trials, features.n_rows);
  if (weights.rows() != features.n_columns * lags.count || weights.cols() != intercepts.size()) {
    throw InputError("The weights do not fit ", features.n_columns, " features at ", lags.count,
                     " lags.");
  }
  const Indices rows = index_range(features.n_rows);
  Leveled plain(features, rows, "X");
  plain.scales = plain.shifts.array().isFinite().cast<double>();
  plain.shifts.setZero();
  const LaggedDesign design({&plain}, trials, lags);
  Matrix all(weights.rows() + 1, weights.cols());
  all << weights, intercepts;
  Matrix predictions(features.n_rows, weights.cols());
  apply_design<double>(design, Matrix::Ones(features.n_rows, 1), rows, all,
                       [&](Rows own, const Matrix& values) {
                         predictions.middleRows(own[0], values.rows()) = values;
                       });
  return predictions;
}

}  // namespace foldwise
