#include "checks.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "foldwise/runtime/memory.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {
namespace {

constexpr Index kMostPermutations = 10'000'000;

const char* word_for(Task task) { return task == Task::classification ? "classes" : "numbers"; }

std::string quoted_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    list += sentence(list.empty() ? "\"" : ", \"", name, '"');
  }
  return list;
}

/// The share of all tested rows that `count_in` counts in their split.
template <class CountIn>
double share_of_tests(const Plan& plan, const CountIn& count_in) {
  double n_counted = 0;
  double n_tests = 0;
  for (const Split& whole : plan.folds.splits) {
    const Split split = restrict_to_uses(whole, plan.study);
    n_counted += real(count_in(split));
    n_tests += real(std::ssize(split.test));
  }
  return n_counted / n_tests;
}

std::optional<Finding> leakage(const Plan& plan) {
  const Study& study = plan.study;
  if (!study.groups.empty()) {
    const double share =
        plan.folds.kind != FoldKind::custom ? 0 : share_of_tests(plan, [&](const Split& split) {
          const Indices groups = take(study.groups.codes, split.train);
          const std::set trained(groups.begin(), groups.end());
          return std::ranges::count_if(
              split.test, [&](Index row) { return trained.contains(study.groups.codes[row]); });
        });
    if (share > 0) {
      return Finding{"temporal-leakage",
                     sentence("The given folds test ", std::lround(100 * share),
                              "% of their samples with a model trained on the same group, which "
                              "can inflate the score."),
                     "Leave out cv=, or give folds that hold out whole groups."};
    }
  } else if (plan.serial &&
             (plan.folds.kind == FoldKind::custom || plan.folds.kind == FoldKind::leave_one_out ||
              plan.folds.kind == FoldKind::stratified)) {
    const double share = share_of_tests(plan, [&](const Split& split) {
      const Indices roles = roles_of(split, study.n_rows());
      return std::ranges::count_if(split.test,
                                   [&](Index row) { return row > 0 && roles[row - 1] == kTrain; });
    });
    if (share > 0.25) {
      return Finding{"temporal-leakage",
                     sentence("Rows resemble their neighbours, and ", std::lround(100 * share),
                              "% of the test samples directly follow a training sample, which "
                              "inflates the score."),
                     "Leave out cv= to get contiguous folds, or name the runs with groups=."};
    }
  }
  return std::nullopt;
}

std::optional<Finding> unseen_category(const Plan& plan, Index column) {
  const Confounds& confounds = plan.study.confounds;
  const double share = share_of_tests(plan, [&](const Split& split) {
    const Vector values = confounds.values(split.train, column);
    const std::set seen(values.begin(), values.end());
    return std::ranges::count_if(
        split.test, [&](Index row) { return !seen.contains(confounds.values(row, column)); });
  });
  if (share == 0) {
    return std::nullopt;
  }
  return Finding{"unseen-category",
                 sentence("For ", 100 * share, "% of the test samples, the category of confound \"",
                          confounds.names[column],
                          "\" does not occur in the training rows, so its "
                          "effect could not be removed."),
                 "Merge rare categories, or use categorical= if the confound is a number."};
}

}  // namespace

void check_variation(const Matrix& targets) {
  for (Index column = 0; column < targets.cols(); ++column) {
    if ((targets.col(column).array() == targets(0, column)).all()) {
      throw InputError("The target", targets.cols() > 1 ? sentence(" in column ", column) : "",
                       " is ", targets(0, column),
                       " in every row, so there is nothing to predict.");
    }
  }
}

void check_room(Index n_rows, Index n_features, const ModelTraits& model) {
  constexpr const char* kRemedy = "Use fewer samples or features.";
  const Index side = std::min(n_rows, n_features);
  if (model.takes_gram) {
    require_memory(2 * sizeof(double) * real(side) * real(side),
                   sentence("A Gram matrix of ", side, " rows and its factor"), kRemedy);
  } else if (!model.thread_safe) {
    require_memory(sizeof(double) * real(n_rows) * real(n_features),
                   "The estimator's copy of the features", kRemedy);
  }
}

void check_permutations(Index count, Index least) {
  const std::string rule =
      sentence("n_permutations must be between ", least, " and ", kMostPermutations);
  require_memory(sizeof(double) * real(count), sentence("A null of ", count, " scores"),
                 rule + ".");
  if (count < least || count > kMostPermutations) {
    throw InputError("", rule, ", not ", count, ".");
  }
}

void check_options(const DecodeOptions& options, const Study& study, const ModelTraits& model) {
  const Preprocessing& steps = options.preprocessing;
  if (model.task != study.task) {
    throw InputError("The model predicts ", word_for(model.task), ", but the target has ",
                     word_for(study.task), ". Choose another model.");
  }
  for (const Metric metric : options.metrics) {
    if (task_of(metric) != study.task) {
      throw InputError("The metric \"", name_of(metric), "\" is for ", word_for(task_of(metric)),
                       ", but the target has ", word_for(study.task), ".");
    }
  }
  check_permutations(options.n_permutations, 0);
  if (!(steps.select >= 0) || (steps.select > 1 && steps.select != std::round(steps.select))) {
    throw InputError("select must be a number of features, or a share below 1, not ", steps.select,
                     ".");
  }
  if (steps.pseudo_trials < 1) {
    throw InputError("pseudo_trials must be at least 1, not ", steps.pseudo_trials, ".");
  }
  if (steps.pseudo_trials > 1 && study.task == Task::regression) {
    throw InputError("pseudo_trials averages samples of one class, but the target is continuous.");
  }
  if (steps.regress_target && (study.task == Task::classification || study.confounds.empty())) {
    throw InputError("regress_target needs confounds and a continuous target.");
  }
  if (options.clean != CleanRequest::automatic && options.clean != CleanRequest::none) {
    if (study.groups.empty()) {
      throw InputError("clean works inside runs that are held out whole. Name them with groups=.");
    }
    if (study.has_one_target_per_group()) {
      throw InputError("clean removes each group's mean, and with it all that tells the targets ",
                       "apart, since each group has only one. Leave out clean=.");
    }
  }
}

void check_confounds(const Plan& plan) {
  const Study& study = plan.study;
  if (study.confounds.empty()) {
    return;
  }
  const Index n = study.n_rows();
  const Matrix& values = study.confounds.values;
  const Matrix basis = extend_basis(
      constant_basis(n, n), linear_columns(learn_terms(values, study.confounds.kinds), values), n);
  for (const Split& whole : plan.folds.splits) {
    const Split split = restrict_to_uses(whole, study);
    if (basis.cols() >= std::ssize(split.train)) {
      throw InputError("The confounds make ", basis.cols(),
                       " columns, which leave nothing of a fold's ", split.train.size(),
                       " training samples. Use fewer confounds or categories.");
    }
  }
  Matrix targets = study.target_columns();
  center_columns(targets);
  const Matrix left = residuals(basis, targets, n);
  const auto determined =
      (column_dots(left, left).array() < 1e-10 * column_dots(targets, targets).array()).eval();
  if (study.task == Task::regression ? determined.any() : determined.all()) {
    throw InputError("The confounds (", quoted_list(study.confounds.names),
                     ") determine the target, so nothing is left to decode once they are removed. "
                     "Leave out the confound that repeats the target.");
  }
}

void check_fold_sizes(const Plan& plan) {
  const Study& study = plan.study;
  const std::vector<Split>& splits = plan.folds.splits;
  const auto tested = [&](const Split& split) { return restrict_to_uses(split, study).test; };
  if (std::ranges::count(plan.metrics, Metric::roc_auc) > 0 &&
      std::ranges::all_of(
          splits, [&](const Split& split) { return study.has_one_target(tested(split)); })) {
    throw InputError("AUC needs two classes in a test fold, and no fold has them. ",
                     "Use cv=\"leave-one-per-class\" or fewer folds.");
  }
  const Index size = plan.preprocessing.pseudo_trials;
  for (Index fold = 0; size > 1 && fold < std::ssize(splits); ++fold) {
    const std::vector<Indices> classes = sets_by_code(take(study.labels(), tested(splits[fold])));
    for (Index k = 0; k < std::ssize(classes); ++k) {
      if (!classes[k].empty() && std::ssize(classes[k]) < size) {
        throw InputError("Fold ", fold + 1, " tests only ", classes[k].size(), " of class \"",
                         study.class_names[k], "\", too few for pseudo-trials of ", size,
                         ". Use fewer folds or smaller pseudo-trials.");
      }
    }
  }
}

std::vector<Finding> fold_findings(const Plan& plan) {
  std::vector<Finding> findings;
  const auto note = [&](const std::optional<Finding>& finding) {
    if (finding) {
      findings.push_back(*finding);
    }
  };
  note(leakage(plan));
  for (Index column = 0; column < plan.study.confounds.size(); ++column) {
    if (plan.study.confounds.kinds[column] == ConfoundKind::category) {
      note(unseen_category(plan, column));
    }
  }
  return findings;
}

}  // namespace foldwise
