#include "foldwise/crossval/tuning.hpp"

#include <cmath>

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

Metric tuning_metric(const Plan& plan) {
  return plan.study.n_classes() == 0 ? Metric::r2 : plan.metrics[0];
}

RowVector tuning_merits(const Plan& plan, const Matrix& tallies) {
  const Index n_classes = plan.study.n_classes();
  return (n_classes == 0 ? pooled_scores : scores)(tuning_metric(plan), tallies, n_classes);
}

Indices best_settings(const Matrix& merits) {
  Indices chosen(merits.cols(), 0);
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

TunedPipeline::TunedPipeline(const Job& job, const FoldSetup& setup,
                             const std::vector<FoldSetup>& inner, Columns columns,
                             const Matrix* transfer)
    : job_(job), inner_(inner.size()) {
  parallel_for(std::ssize(inner_) + 1, [&](Index k) {
    if (k == 0) {
      outer_ = std::make_unique<Pipeline>(job, setup, columns, transfer);
    } else {
      inner_[k - 1] = std::make_unique<Pipeline>(job, inner[k - 1], columns);
    }
  });
}

Matrix TunedPipeline::inner_scores(const Targets& all) const {
  const Metric metric = tuning_metric(job_.plan);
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
    result.row(setting) = tuning_merits(job_.plan, sum);
  }
  return result;
}

std::vector<InnerFold> TunedPipeline::inner_folds(const Targets& all) const {
  std::vector<InnerFold> folds(job_.model.traits().searches ? inner_.size() : 0);
  parallel_for(std::ssize(folds), [&](Index fold) {
    folds[fold] = inner_[fold]->as_inner_fold(inner_[fold]->targets(all));
  });
  return folds;
}

Indices TunedPipeline::choose(const Targets& all, const FoldTargets& targets) const {
  if (job_.model.traits().n_settings == 1) {
    return Indices(all.n_relabelings);
  }
  return best_settings(inner_.empty() ? Matrix(-outer_->leave_one_out_errors(targets))
                                      : inner_scores(all));
}

Prediction TunedPipeline::predict(const Targets& all, const FoldTargets& targets,
                                  Yield yield) const {
  const auto values_of = [&](const FoldTargets& own, Index setting) {
    return yield == Yield::weights ? outer_->weights(own, setting)
                                   : std::move(outer_->predict(own, {setting})[0]);
  };
  Prediction prediction{.values = {}, .settings = choose(all, targets)};
  if (job_.model.traits().searches) {
    std::vector<Matrix> each(all.n_relabelings);
    parallel_for(all.n_relabelings, [&](Index b) {
      each[b] = outer_->search_and_predict(targets.relabelings({b}), prediction.settings[b],
                                           inner_folds(all.relabelings({b})));
    });
    prediction.values.resize(each[0].rows(), all.n_outputs() * all.n_relabelings);
    for (Index b = 0; b < all.n_relabelings; ++b) {
      set_relabelings(prediction.values, {b}, all.n_relabelings, each[b]);
    }
    return prediction;
  }
  const std::vector<Indices> choosers = sets_by_code(prediction.settings);
  for (Index setting = 0; setting < std::ssize(choosers); ++setting) {
    const Indices& chosen = choosers[setting];
    if (std::ssize(chosen) == all.n_relabelings) {
      prediction.values = values_of(targets, setting);
    } else if (!chosen.empty()) {
      const Matrix own = values_of(targets.relabelings(chosen), setting);
      prediction.values.resize(own.rows(), all.n_outputs() * all.n_relabelings);
      set_relabelings(prediction.values, chosen, all.n_relabelings, own);
    }
  }
  return prediction;
}

TunedPipeline::Fit TunedPipeline::fit(const Targets& all) const {
  const FoldTargets targets = outer_->targets(all);
  const Index setting = choose(all, targets)[0];
  return {.model = outer_->fit(targets, setting, inner_folds(all)), .setting = setting};
}

TunedPipeline::Fit fit_whole(const Job& job, const FoldSetup& setup) {
  const Study& study = job.plan.study;
  const std::vector<FoldSetup> inner =
      set_up_inner_folds(job, setup.split.train, 0, index_range(study.n_rows()));
  return TunedPipeline(job, setup, inner, job.plan.neighborhoods[0])
      .fit({study.targets, 1, study.n_classes()});
}

}  // namespace foldwise
