#include "foldwise/analysis/encode.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "encode_options.hpp"
#include "encode_plan.hpp"
#include "foldwise/encode/design_products.hpp"
#include "foldwise/encode/fold_scores.hpp"

namespace foldwise {
namespace {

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

RowVector EncodedModel::mean_scores() const {
  const Matrix counted = scores.array().isFinite().cast<double>();
  const Matrix defined = scores.array().isFinite().select(scores, 0);
  return defined.colwise().sum().cwiseQuotient(counted.colwise().sum());
}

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
