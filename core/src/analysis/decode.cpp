#include "foldwise/analysis/decode.hpp"

#include "foldwise/crossval/held_out.hpp"
#include "foldwise/scoring/classes.hpp"

namespace foldwise {
namespace {

MetricResult summarize_metric(Metric metric, const Vector& all_scores, const Vector& fold_scores,
                              const std::vector<FoldReport>& folds, const Study& study) {
  const Index n_classes = study.n_classes();
  MetricResult result;
  result.metric = metric;
  result.score = all_scores(0);
  result.null = all_scores.tail(all_scores.size() - 1);
  const Scored scored{.metric = metric, .score = result.score, .null = result.null};
  result.null_mean = scored.null_mean();
  result.p_value = scored.p_value();
  result.p_worse = scored.p_worse();
  const Chance chance = chance_of(metric, folds, n_classes);
  result.chance = chance.score;
  result.pooled = chance.pooled;
  result.fold_scores = fold_scores;
  result.target_scores.resize(n_classes > 0 ? 0 : study.targets.cols());
  for (Index k = 0; k < result.target_scores.size(); ++k) {
    Matrix sum;
    for (const FoldReport& fold : folds) {
      const FoldOutcome& own = fold.outcome;
      add_to(sum, tally(metric, {own.truth.values.col(k), 1, 0}, own.outputs.middleCols(k, 1),
                        own.baseline.segment(k, 1)));
    }
    result.target_scores(k) = scores(metric, sum, 0)(0);
  }
  return result;
}

void gather_predictions(DecodeResult& result) {
  auto [rows, outputs] = held_out_outputs(result.planned.plan, result.folds);
  result.tested = std::move(rows);
  result.outputs = std::move(outputs);
  if (result.planned.plan.study.n_classes() > 0) {
    result.predicted_classes = predicted_classes(result.outputs);
    for (const FoldReport& fold : result.folds) {
      add_to(result.confusion, confusion_counts(fold.outcome.truth, fold.outcome.outputs));
    }
  }
}

}  // namespace

DecodeResult summarize(Planned planned, ChunkResult merged) {
  DecodeResult result;
  result.planned = std::move(planned);
  result.folds = std::move(merged.folds);
  const Plan& plan = result.planned.plan;
  for (Index k = 0; k < std::ssize(plan.metrics); ++k) {
    result.metrics.push_back(summarize_metric(plan.metrics[k], merged.scores[k].col(0),
                                              merged.fold_scores[k].col(0), result.folds,
                                              plan.study));
  }
  for (const double setting : merged.settings.col(0)) {
    result.settings.push_back(static_cast<Index>(setting));
  }
  gather_predictions(result);
  if (auto* linear =
          merged.wholes.empty() ? nullptr : std::get_if<LinearFit>(merged.wholes.data())) {
    for (Matrix* matrix : linear->by_feature()) {
      *matrix = spread_columns(*matrix, plan.columns, result.planned.n_features);
    }
    result.linear = std::move(*linear);
  }
  check_scores(plan, first_scored(result), result.folds, result.planned.findings);
  return result;
}

Scored first_scored(const DecodeResult& result) {
  const MetricResult& first = result.metrics[0];
  return {first.metric, first.score, first.chance, first.null};
}

DecodeResult decode(const FeatureView& features, const Study& study, const Model& model,
                    const DecodeOptions& options, Execution execution, Courier* courier) {
  if (!model.traits().thread_safe) {
    execution.n_threads = 1;
  }
  DecodeResult result;
  execute(execution, [&] {
    Planned planned = plan_decoding(features, study, model.traits(), options);
    const Features source = cleaned_features(features, planned.plan.cleaning, planned.plan.columns);
    const Job job{.plan = planned.plan, .features = source, .model = model};
    ChunkResult merged = run_all_chunks(job, courier);
    result = summarize(std::move(planned), std::move(merged));
  });
  return result;
}

ChunkRunner::ChunkRunner(const FeatureView& features, std::string_view plan, const Model& model)
    : plan_(deserialize_plan(plan)),
      features_(cleaned_features(features, plan_.cleaning, plan_.columns)),
      model_(model) {}

std::string ChunkRunner::run(const Ticket& ticket, Execution execution) const {
  if (!model_.traits().thread_safe) {
    execution.n_threads = 1;
  }
  const Chunk chunk{{ticket[0], ticket[1]}, {ticket[2], ticket[3]}};
  std::string bytes;
  execute(execution, [&] { bytes = serialize(run_chunk({plan_, features_, model_}, chunk)); });
  return bytes;
}

}  // namespace foldwise
