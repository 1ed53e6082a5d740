#include "foldwise/crossval/tuning.hpp"

#include <cmath>

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

TunedPipeline::TunedPipeline(const Job& job, const FoldSetup& setup,
                             const std::vector<FoldSetup>& inner, Columns columns)
    : job_(job), inner_(inner.size()) {
  parallel_for(std::ssize(inner_) + 1, [&](Index k) {
    (k == 0 ? outer_ : inner_[k - 1]) =
        std::make_unique<Pipeline>(job, k == 0 ? setup : inner[k - 1], columns);
  });
}

Matrix TunedPipeline::inner_scores(const Targets& all) const {
  const bool numbers = all.n_classes == 0;
  const Metric metric = numbers ? Metric::r2 : job_.plan.metrics[0];
  const Indices settings = index_range(job_.model.traits().n_settings);
  std::vector<std::vector<Matrix>> tallies(inner_.size());
  parallel_for(std::ssize(inner_), [&](Index fold) {
    const FoldTargets targets = inner_[fold]->targets(all);
    FoldOutcome outcome = targets.outcome();
    for (Matrix& outputs : inner_[fold]->predict(targets, settings)) {
      outcome.outputs = std::move(outputs);
      tallies[fold].push_back(tally(metric, outcome));
    }
  });
  Matrix result(std::ssize(settings), all.n_relabelings);
  for (const Index setting : settings) {
    Matrix sum;
    for (const std::vector<Matrix>& fold : tallies) {
      add_to(sum, fold[setting]);
    }
    result.row(setting) = (numbers ? pooled_scores : scores)(metric, sum, all.n_classes);
  }
  return result;
}

Indices TunedPipeline::choose(const Targets& all, const FoldTargets& targets) const {
  Indices chosen(all.n_relabelings, 0);
  if (job_.model.traits().n_settings == 1) {
    return chosen;
  }
  const Matrix merits =
      inner_.empty() ? Matrix(-outer_->leave_one_out_errors(targets)) : inner_scores(all);
  for (Index b = 0; b < merits.cols(); ++b) {
    for (Index setting = 1; setting < merits.rows(); ++setting) {
      const double best = merits(chosen[b], b);
      if (merits(setting, b) > best + 1e-12 ||
          (std::isnan(best) && !std::isnan(merits(setting, b)))) {
        chosen[b] = setting;
      }
    }
  }
  return chosen;
}

TunedPipeline::Prediction TunedPipeline::predict(const Targets& all) const {
  const FoldTargets targets = outer_->targets(all);
  Prediction prediction{.outcome = targets.outcome(), .settings = choose(all, targets)};
  const std::vector<Indices> choosers = sets_by_code(prediction.settings);
  for (Index setting = 0; setting < std::ssize(choosers); ++setting) {
    const Indices& chosen = choosers[setting];
    if (std::ssize(chosen) == all.n_relabelings) {
      prediction.outcome.outputs = std::move(outer_->predict(targets, {setting})[0]);
    } else if (!chosen.empty()) {
      set_relabelings(prediction.outcome.outputs, chosen, all.n_relabelings,
                      outer_->predict(targets.relabelings(chosen), {setting})[0]);
    }
  }
  return prediction;
}

TunedPipeline::Fit TunedPipeline::fit(const Targets& all) const {
  const FoldTargets targets = outer_->targets(all);
  const Index setting = choose(all, targets)[0];
  return {.model = outer_->fit(targets, setting), .setting = setting};
}

TunedPipeline::Fit fit_whole(const Job& job, const FoldSetup& setup) {
  const Study& study = job.plan.study;
  const std::vector<FoldSetup> inner =
      set_up_inner_folds(job, setup.split.train, 0, index_range(study.n_rows()));
  return TunedPipeline(job, setup, inner, job.plan.neighborhoods[0])
      .fit({study.targets, 1, study.n_classes()});
}

}  // namespace foldwise
