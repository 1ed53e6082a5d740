#include "foldwise/analysis/audit.hpp"

#include <algorithm>

#include "checks.hpp"
#include "foldwise/audit/detectors.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

/// The given rows of the columns that have any value. A missing one becomes a category of its own,
/// or the mean.
Confounds filled_columns(const Confounds& columns, const Indices& rows, Index n_input_rows) {
  if (!columns.empty() && columns.values.rows() != n_input_rows) {
    throw InputError("There are ", n_input_rows, " samples, but ", columns.values.rows(),
                     " rows of other columns.");
  }
  Confounds finite = columns;
  finite.values = columns.empty() ? Matrix() : take_rows(columns.values, rows);
  finite.values = finite.values.array().isFinite().select(finite.values, kNaN);
  finite = resolve(std::move(finite));
  Confounds filled;
  for (Index k = 0; k < finite.size(); ++k) {
    Confounds own = one_of(finite, k);
    const auto known = own.values.array().isFinite().eval();
    const Matrix zeroed = known.select(own.values, 0);
    if (known.any()) {
      const bool is_category = own.kinds[0] == ConfoundKind::category;
      own.values = known.select(
          own.values, is_category ? zeroed.minCoeff() - 1 : zeroed.sum() / real(known.count()));
      filled = joined(std::move(filled), own);
    }
  }
  return filled;
}

OutputChecks checked_outputs(Study study, const Matrix& predictions, Index n_permutations,
                             std::uint64_t seed) {
  if (predictions.rows() != study.n_rows() || predictions.cols() == 0 || study.confounds.empty()) {
    throw InputError("These checks need confounds, and a prediction for each of the ",
                     study.n_rows(), " samples, not ", predictions.rows(), ".");
  }
  if (predictions.array().isInf().any()) {
    throw InputError(
        "The predictions hold infinity. Give probabilities or finite decision values.");
  }
  for (Index row = 0; row < study.n_rows(); ++row) {
    if (predictions.row(row).hasNaN()) {
      study.targets.row(row).setConstant(kNaN);
    }
  }
  study.uses.clear();
  study.blocks = {};
  const CompleteStudy complete = complete_rows(study, study.n_rows());
  check_variation(complete.study.targets);
  DecodeOptions options;
  options.n_permutations = n_permutations;
  check_options(options, complete.study, {.task = study.task});
  const Matrix said = take_rows(predictions, complete.rows);
  return {.confounds = complete.study.confounds.names,
          .control = control_outputs(complete.study, said),
          .tests = test_confounders(complete.study, said, n_permutations, seed)};
}

void run_detectors(const Case& audited, Verdict& verdict) {
  const auto skip = [&](std::initializer_list<const char*> codes, const char* reason) {
    for (const char* code : codes) {
      verdict.unchecked.push_back({code, reason});
    }
  };
  check_order(audited, verdict);
  check_columns(audited, verdict);
  if (audited.scored.null.size() == 0) {
    skip({"small-sample", "few-permutations"}, "There is no null. Set n_permutations=1000.");
  } else if (audited.scored.null.size() < 19) {
    add_once(verdict.findings,
             {"few-permutations",
              sentence("With ", audited.scored.null.size(), " relabellings, p cannot reach 0.05."),
              "Use n_permutations=1000."});
  }
  if (!audited.has_data()) {
    skip({"precleaned-confounds", "variance-difference", "mean-amplitude", "cross-decoding-shift",
          "duplicate-samples", "nonlinear-confound", "confound-leakage"},
         "It needs the features.");
    return;
  }
  for (const auto detector : {check_spread, check_variances, check_amplitude, check_near_copies,
                              measure_leakage, check_confound_removal}) {
    detector(audited, verdict);
    advance_progress(0.04);
  }
}

void add_controls(const Case& audited, AuditResult& result) {
  const Plan& plan = audited.plan();
  result.controlled = joined(plan.study.confounds, result.verdict.suspects);
  if (result.controlled.empty()) {
    return;
  }
  result.controls = compare_controls(audited, result.controlled);
  if (audited.has_data()) {
    const auto& [tested, outputs] = result.controls.uncontrolled;
    Matrix predictions = Matrix::Constant(plan.study.n_rows(), outputs.cols(), kNaN);
    for (Index k = 0; k < outputs.rows(); ++k) {
      predictions.row(std::ranges::lower_bound(plan.rows, tested[k]) - plan.rows.begin()) =
          outputs.row(k);
    }
    result.outputs =
        checked_outputs(audited.given(result.controlled).study, predictions, 1000, plan.seed);
  }
}

}  // namespace

AuditResult audit(const std::optional<FeatureView>& features, const Study& study,
                  const Model& model, const AuditOptions& options, Execution execution,
                  Courier* courier) {
  constexpr Index kNoiseFeatures = 50;
  if (!model.traits().thread_safe) {
    execution.n_threads = 1;
  }
  Matrix noise(features ? 0 : study.n_rows(), kNoiseFeatures);
  Random random(options.decoding.seed, Stream::simulation);
  std::ranges::generate(noise.reshaped(), [&] { return random.normal(); });
  const FeatureView view = features.value_or(FeatureView::of(noise));
  const Model& plain_model = options.plain_model != nullptr ? *options.plain_model : model;
  const Model& own_model = features ? model : plain_model;
  AuditResult result;
  execute(execution, [&] {
    Planned planned = plan_decoding(view, study, own_model.traits(), options.decoding);
    const Features source = cleaned_features(view, planned.plan.cleaning, planned.plan.columns);
    ChunkResult merged = run_all_chunks(
        {planned.plan, source, own_model, features.has_value(), 0.5}, features ? courier : nullptr);
    result.decoding = summarize(std::move(planned), std::move(merged));

    const Plan& plan = result.decoding.planned.plan;
    const Job job{plan, source, own_model};
    const Scored scored = first_scored(result.decoding);
    const Confounds columns = filled_columns(options.columns, plan.rows, study.n_rows());
    const Sketch sketch = features ? sketch_features(job) : Sketch();
    result.order = order_columns(plan, study);
    const Case audited{job,    plain_model,  result.decoding.linear.has_value(),
                       scored, result.order, columns,
                       sketch};
    result.verdict.findings = result.decoding.planned.findings;
    if (!features) {
      std::erase_if(result.verdict.findings,
                    [](const Finding& own) { return own.code == "cross-decoding-shift"; });
    }
    run_detectors(audited, result.verdict);
    add_controls(audited, result);
    result.correlations = sketch.correlations;
  });
  return result;
}

OutputChecks check_outputs(const Study& study, const Matrix& predictions, Index n_permutations,
                           std::uint64_t seed, const Execution& execution) {
  OutputChecks checks;
  execute(execution, [&] { checks = checked_outputs(study, predictions, n_permutations, seed); });
  return checks;
}

}  // namespace foldwise
