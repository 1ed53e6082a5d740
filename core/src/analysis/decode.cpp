#include "foldwise/analysis/decode.hpp"

#include "foldwise/inference/p_values.hpp"
#include "foldwise/scoring/classes.hpp"

namespace foldwise {
namespace {

/// The tally over all folds of what `view` makes of each one's outcome.
template <class View>
Matrix total_tally(Metric metric, const std::vector<FoldReport>& folds, const View& view) {
  Matrix sum;
  for (const FoldReport& fold : folds) {
    add_to(sum, tally(metric, view(fold.outcome)));
  }
  return sum;
}

MetricResult summarize_metric(Metric metric, const Vector& all_scores,
                              const std::vector<FoldReport>& folds, const Study& study) {
  const Index n_classes = study.n_classes();
  MetricResult result;
  result.metric = metric;
  result.score = all_scores(0);
  result.null = all_scores.tail(all_scores.size() - 1);
  const auto defined = result.null.array().isFinite();
  result.null_mean = defined.select(result.null.array(), 0).sum() / real(defined.count());
  const double sign = direction_of(metric);
  result.p_value = upper_tail(sign * result.score, sign * result.null);
  result.p_worse = upper_tail(-sign * result.score, -sign * result.null);
  const bool centered = metric == Metric::correlation || metric == Metric::r2;
  result.chance =
      centered ? 0 : scores(metric, total_tally(metric, folds, uninformed), n_classes)(0);

  result.fold_scores.resize(std::ssize(folds));
  for (Index fold = 0; fold < std::ssize(folds); ++fold) {
    const Matrix own = tally(metric, folds[fold].outcome);
    result.pooled = result.pooled || is_pooled(own);
    result.fold_scores(fold) =
        is_pooled(own) && centered ? kNaN : scores(metric, own, n_classes)(0);
  }
  result.target_scores.resize(n_classes > 0 ? 0 : study.targets.cols());
  for (Index k = 0; k < result.target_scores.size(); ++k) {
    const auto one_target = [k](const FoldOutcome& outcome) -> FoldOutcome {
      return {{outcome.truth.values.col(k), 1, 0},
              outcome.outputs.col(k),
              outcome.baseline.segment(k, 1)};
    };
    result.target_scores(k) = scores(metric, total_tally(metric, folds, one_target), 0)(0);
  }
  return result;
}

void gather_predictions(DecodeResult& result) {
  const Plan& plan = result.planned.plan;
  const Index n_classes = plan.study.n_classes();
  Matrix sums = Matrix::Zero(plan.study.n_rows(), result.folds[0].outcome.outputs.cols());
  Vector counts = Vector::Zero(sums.rows());
  result.confusion = Matrix::Zero(n_classes, n_classes);
  for (const FoldReport& fold : result.folds) {
    for (Index k = 0; k < std::ssize(fold.split.test); ++k) {
      sums.row(fold.split.test[k]) += fold.outcome.outputs.row(k);
      ++counts(fold.split.test[k]);
    }
    if (n_classes > 0) {
      result.confusion += confusion_counts(fold.outcome.truth, fold.outcome.outputs);
    }
  }
  Indices tested = index_range(sums.rows());
  std::erase_if(tested, [&](Index row) { return counts(row) == 0; });
  result.tested = take(plan.rows, tested);
  result.outputs = take_rows(counts.cwiseInverse().asDiagonal() * sums, tested);
  if (n_classes > 0) {
    result.predicted_classes = predicted_classes(result.outputs);
  }
}

ChunkResult run_all_chunks(const Job& job) {
  std::vector<ChunkResult> results;
  for (const Chunk& chunk : cut_into_chunks(job.plan)) {
    results.push_back(run_chunk(job, chunk));
  }
  return merge(job.plan, std::move(results));
}

}  // namespace

DecodeResult summarize(Planned planned, ChunkResult merged) {
  DecodeResult result;
  result.planned = std::move(planned);
  result.folds = std::move(merged.folds);
  const Plan& plan = result.planned.plan;
  for (Index k = 0; k < std::ssize(plan.metrics); ++k) {
    result.metrics.push_back(
        summarize_metric(plan.metrics[k], merged.scores[k].col(0), result.folds, plan.study));
  }
  gather_predictions(result);
  if (auto* linear = std::get_if<LinearFit>(&merged.whole)) {
    for (Matrix* matrix : {&linear->weights, &linear->patterns}) {
      *matrix = spread_columns(*matrix, plan.columns, result.planned.n_features);
    }
    result.linear = std::move(*linear);
  }
  return result;
}

DecodeResult decode(const FeatureView& features, const Study& study, const Model& model,
                    const DecodeOptions& options, Execution execution) {
  if (!model.traits().thread_safe) {
    execution.n_threads = 1;
  }
  DecodeResult result;
  execute(execution, [&] {
    Planned planned = plan_decoding(features, study, model.traits(), options);
    const Features source = cleaned_features(features, planned.plan.cleaning, planned.plan.columns);
    const Job job{.plan = planned.plan, .features = source, .model = model};
    ChunkResult merged = run_all_chunks(job);
    result = summarize(std::move(planned), std::move(merged));
  });
  return result;
}

}  // namespace foldwise
