#include "foldwise/analysis/planning.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "checks.hpp"
#include "foldwise/audit/quick_checks.hpp"
#include "foldwise/design/serial.hpp"
#include "foldwise/preprocess/fold_features.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {
namespace {

/// Rows are serial if both z-scores of `neighbor_likeness` pass these.
constexpr double kTargetLikeness = 2;
constexpr double kFeatureLikeness = 3;

/// Every row of the input that is in a run that the study uses, by the number of that run.
Indices whole_runs(const Study& input, const Plan& plan, const Indices& within_groups) {
  Indices codes = input.groups.codes;
  if (!within_groups.empty()) {
    if (std::ssize(within_groups) != input.n_rows()) {
      throw InputError("There are ", input.n_rows(), " rows, but runs has ", within_groups.size());
    }
    // Parts with one target each are conditions, whose means are the effect.
    Indices finer = cross_codes(codes, within_groups);
    if (!plan.study.has_one_target_in_each(sets_by_code(take(finer, plan.rows)))) {
      codes = std::move(finer);
    }
  }
  const Indices used = take(codes, plan.rows);
  const std::set runs(used.begin(), used.end());
  std::ranges::replace_if(codes, [&](Index run) { return !runs.contains(run); }, -1);
  return codes;
}

void survey(Planned& planned, const FeatureView& features) {
  Plan& plan = planned.plan;
  Indices rows = plan.rows;
  if (plan.cleaning.any()) {
    rows = index_range(features.n_rows);
    std::erase_if(rows, [&](Index row) { return plan.cleaning.runs[row] < 0; });
  }
  FeatureSurvey found = survey_features(features, rows);
  if (found.constant.size() == found.present.size()) {
    throw InputError("None of the ", features.n_columns, " features varies between the samples.");
  }
  plan.columns = std::move(found.present);
  planned.n_features = features.n_columns;
  planned.n_missing_features = features.n_columns - std::ssize(plan.columns);
  planned.constant_features = std::move(found.constant);
}

/// Some evenly spaced features, standardised: enough to judge how rows depend on each other.
Matrix sample_features(const Plan& plan, const FeatureView& view) {
  const Index n = plan.study.n_rows();
  const Index count =
      std::min(std::clamp<Index>((Index{1} << 21U) / n, 64, 2048), std::ssize(plan.columns));
  Indices columns(count);
  for (Index j = 0; j < count; ++j) {
    columns[j] = plan.columns[j * std::ssize(plan.columns) / count];
  }
  const Features features = cleaned_features(view, plan.cleaning, columns);
  const RowFit fit{.rows = plan.rows, .n_train = n, .basis = constant_basis(n, n)};
  return ResidualFeatures(features, fit, columns, true).dense().values;
}

void look_for_serial_rows(Planned& planned, const FeatureView& features) {
  const Study& study = planned.plan.study;
  const double targets = target_likeness(study);
  if (targets <= kTargetLikeness) {
    return;
  }
  const double rows = feature_likeness(study, sample_features(planned.plan, features));
  if (rows > kFeatureLikeness) {
    planned.plan.serial = true;
    planned.findings.push_back(
        {"serial-rows",
         sentence("Neighbouring rows have similar targets (z = ", std::round(10 * targets) / 10,
                  ") and similar features (z = ", std::round(10 * rows) / 10,
                  "), so the default folds and the null keep their order."),
         "Nothing, if the rows are in their order in time. Name known blocks with blocks=, or "
         "declare the rows independent with blocks=False."});
  }
}

/// With the same order in every run, drift predicts the target, and no null can tell.
void handle_fixed_order(Planned& planned, const Study& input, const DecodeOptions& options,
                        const FeatureView& features) {
  Plan& plan = planned.plan;
  if (plan.cleaning.detrend || plan.study.has_one_target_per_group() ||
      !has_same_order_in_every_group(plan.study)) {
    return;
  }
  // A line through just two blocks is their difference. Such rows were picked from longer runs.
  const Indices runs = whole_runs(input, plan, options.runs);
  const bool has_other_rows =
      std::ssize(runs) - std::ranges::count(runs, -1) > std::ssize(plan.rows);
  if (options.clean == CleanRequest::automatic &&
      (has_other_rows || trend_share(plan.study, take(times_in_runs(runs), plan.rows)) < 0.5)) {
    plan.cleaning = {.detrend = true, .scale = false, .runs = runs};
    survey(planned, features);
    planned.findings.push_back(
        {"detrended",
         "Every run has the targets in the same order, where drift would pass "
         "for an effect. A straight line was removed from each run.",
         "Nothing, if the runs are whole. clean=False keeps the trends."});
    return;
  }
  planned.findings.push_back(
      {"order-effect",
       "Every run has the targets in the same order, so drift inside runs can "
       "pass for an effect, and the p-value cannot rule that out.",
       "Give whole runs, with classes= and clean=True, or vary the order."});
}

/// The user's folds in the study's numbering, without the rows that were left out.
std::vector<Split> renumbered(std::vector<Split> splits, const Indices& rows, Index n_input_rows) {
  Indices numbers(n_input_rows, -1);
  for (Index k = 0; k < std::ssize(rows); ++k) {
    numbers[rows[k]] = k;
  }
  for (Split& split : splits) {
    for (Indices* part : {&split.train, &split.test}) {
      for (Index& row : *part) {
        if (row < 0 || row >= n_input_rows) {
          throw InputError("cv names row ", row, ", but X has ", n_input_rows, " samples.");
        }
        row = numbers[row];
      }
      std::erase(*part, -1);
    }
  }
  return splits;
}

void choose_folds(Plan& plan, FoldOptions options, Index n_input_rows) {
  for (const auto& [use, word] : {std::pair{kTrain, "train"}, {kTest, "test"}}) {
    if (std::ranges::none_of(plan.study.uses,
                             [use = use](Index uses) { return (uses & use) != 0; })) {
      throw InputError(word, "= matches no sample that has a target.");
    }
  }
  options.custom = renumbered(std::move(options.custom), plan.rows, n_input_rows);
  plan.folds = make_folds(plan.study, options, plan.serial, plan.seed);
  std::erase_if(plan.folds.splits, [&](const Split& split) {
    return restrict_to_uses(split, plan.study).test.empty();
  });
  check_folds(plan.folds, plan.study);
}

Relabelings unconditional(Relabelings scheme) {
  scheme.density = {};
  scheme.surrogate_model.mean.setZero();
  scheme.surrogate_model.spread.setOnes();
  return scheme;
}

/// Relabellings that stay close to the observed targets keep a true effect too.
void check_room_for_null(Planned& planned) {
  const Study& study = planned.plan.study;
  Relabelings& scheme = planned.plan.relabelings;
  const double changed = changed_share(scheme, study);
  // Under a very rare class, even a plain shuffle changes few labels.
  const double plain = changed_share(unconditional(scheme), study);
  if (changed > plain / 3) {
    return;
  }
  const bool classes = study.task == Task::classification;
  const auto rounded = [](double value) { return std::round(1000 * value); };
  const std::string evidence =
      classes ? sentence("Relabelling given the confounds changes ", rounded(changed) / 10,
                         "% of the labels, against ", rounded(plain) / 10, "% without them. ")
              : sentence("Targets that are drawn given the confounds correlate at ",
                         rounded(1 - changed) / 1000, " with the real ones, against ",
                         rounded(1 - plain) / 1000, " without them. ");
  const std::string remedy = "Add samples in which the target and the confounds disagree.";
  if (changed < (classes ? 0.01 : 0.001) && changed <= plain / 4) {
    scheme.count = 0;
    planned.findings.push_back({"confounds-determine-target",
                                evidence + "They all but determine the target. These data cannot "
                                           "tell the two apart, so there is no p-value.",
                                remedy});
    return;
  }
  planned.findings.push_back({"narrow-null",
                              evidence + "A true effect would raise the null's scores too, so a "
                                         "large p-value says little. A small one holds.",
                              remedy});
}

/// Whether a relabelling swaps two classes throughout, and so scores as the observed labels do.
bool has_mirror_image(const Plan& plan) {
  const Study& study = plan.study;
  return study.n_classes() == 2 &&
         std::ranges::any_of(index_range(plan.relabelings.count + 1), [&](Index b) {
           const Matrix labels =
               relabeled_targets(study, {plan.relabelings.sources(b, study.n_rows())}).values;
           return (labels.array() != study.targets.array()).all();
         });
}

void choose_relabelings(Planned& planned, Index n_permutations, const FeatureView& features) {
  Plan& plan = planned.plan;
  Relabelings& scheme = plan.relabelings;
  scheme = make_relabelings(plan.study, plan.folds, plan.serial, n_permutations, plan.seed,
                            [&] { return sample_features(plan, features); });
  if (scheme.is_conditional() ||
      (scheme.kind == RelabelingKind::surrogates && !plan.study.confounds.empty())) {
    check_room_for_null(planned);
  }
  if (scheme.exhaustive && scheme.count < 39) {
    const double floor = (has_mirror_image(plan) ? 2 : 1) / real(scheme.count + 1);
    planned.findings.push_back({"few-permutations",
                                sentence("The design allows only ", scheme.count + 1,
                                         " labellings, so p cannot fall below ", floor, "."),
                                "Collect more runs, groups or blocks."});
  }
}

}  // namespace

Planned plan_decoding(const FeatureView& features, const Study& study, const ModelTraits& model,
                      const DecodeOptions& options) {
  Planned planned;
  Plan& plan = planned.plan;
  CompleteStudy complete = complete_rows(study, features.n_rows);
  if (options.preprocessing.select == 0) {
    check_room(complete.study.n_rows(), features.n_columns, model);
  }
  check_variation(complete.study.targets);
  check_options(options, complete.study, model);
  plan.study = std::move(complete.study);
  plan.rows = std::move(complete.rows);
  plan.preprocessing = options.preprocessing;
  plan.seed = options.seed;
  plan.metrics = options.metrics;
  if (plan.metrics.empty()) {
    plan.metrics = {study.task == Task::regression ? Metric::correlation
                                                   : Metric::balanced_accuracy};
  }
  const bool both = options.clean == CleanRequest::detrend_and_scale;
  plan.cleaning.detrend = both || options.clean == CleanRequest::detrend;
  plan.cleaning.scale = both || options.clean == CleanRequest::scale;
  if (plan.cleaning.any()) {
    plan.cleaning.runs = whole_runs(study, plan, options.runs);
  }
  survey(planned, features);

  plan.serial = !plan.study.blocks.empty();
  // Groups of one row each, such as participants' names, only say that the rows are independent.
  const bool singletons = std::ssize(plan.study.groups.names) == plan.study.n_rows();
  if (singletons) {
    plan.study.groups = {};
  }
  if (!plan.serial && !options.independent_rows && !singletons) {
    look_for_serial_rows(planned, features);
  }
  if (plan.serial) {
    handle_fixed_order(planned, study, options, features);
  }
  plan.neighborhoods = {plan.columns};
  choose_folds(plan, options.folds, features.n_rows);
  check_confounds(plan);
  check_fold_sizes(plan);
  std::ranges::move(fold_findings(plan), std::back_inserter(planned.findings));
  check_design(plan, features, planned.findings);
  choose_relabelings(planned, options.n_permutations, features);
  return planned;
}

}  // namespace foldwise
