#include "foldwise/analysis/fit.hpp"

#include "checks.hpp"

namespace foldwise {

TunedPipeline::Fit fit(const FeatureView& features, const Study& study, const Model& model,
                       const Execution& execution) {
  Study targets;
  targets.task = study.task;
  targets.targets = study.targets;
  targets.class_names = study.class_names;
  CompleteStudy complete = complete_rows(targets, features.n_rows);
  check_options({}, complete.study, model.traits());
  check_room(features.n_rows, features.n_columns, model.traits());
  Plan plan;
  plan.study = std::move(complete.study);
  plan.rows = std::move(complete.rows);
  plan.preprocessing.standardize = false;
  plan.metrics = {Metric::balanced_accuracy};
  plan.columns = index_range(features.n_columns);
  plan.neighborhoods = {plan.columns};
  const Features source(features);
  const Job job{.plan = plan, .features = source, .model = model};
  if (needs_inner_folds(job)) {
    plan.folds = make_folds(plan.study, {}, false, plan.seed);
  }
  TunedPipeline::Fit fitted;
  const int n_threads = model.traits().thread_safe ? execution.n_threads : 1;
  execute({n_threads, execution.poll}, [&] {
    if (std::ssize(survey_features(features, plan.rows).present) < features.n_columns) {
      throw InputError("X has a feature that is NaN in every row. Leave it out.");
    }
    fitted = fit_whole(job, set_up_folds(job, {whole_split(plan)})[0]);
  });
  return fitted;
}

}  // namespace foldwise
