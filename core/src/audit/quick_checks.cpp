#include "foldwise/audit/quick_checks.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "foldwise/inference/p_values.hpp"
#include "foldwise/scoring/classes.hpp"

namespace foldwise {
namespace {

const char* balanced_folds(const Plan& plan) {
  if (plan.folds.kind == FoldKind::leave_one_out && plan.study.task == Task::classification) {
    return R"(Use cv="leave-one-per-class", or leave out cv= for stratified folds.)";
  }
  return "Use folds that each hold every class or a range of targets: leave out cv=, or lower it, "
         "as in cv=2.";
}

/// The score of always answering with the training rows' most frequent class.
Scored score_of_majority(const Plan& plan) {
  const Study& study = plan.study;
  const Targets all{study.targets, 1, study.n_classes()};
  Matrix guessed;
  Matrix uninformed_sum;
  for (const Split& whole : plan.folds.splits) {
    const Split split = restrict_to_uses(whole, study);
    RowVector counts = all.rows(split.train).class_counts().transpose();
    if (all.n_classes == 2) {
      counts = RowVector::Constant(1, counts(1) - counts(0));
    }
    const FoldOutcome outcome{
        all.rows(split.test), counts.replicate(std::ssize(split.test), 1), {}};
    add_to(guessed, tally(plan.metrics[0], outcome));
    add_to(uninformed_sum, tally(plan.metrics[0], uninformed(outcome)));
  }
  return {.metric = plan.metrics[0],
          .score = scores(plan.metrics[0], guessed, all.n_classes)(0),
          .chance = scores(plan.metrics[0], uninformed_sum, all.n_classes)(0),
          .null = {}};
}

bool test_shares_differ(const Study& study, const std::vector<FoldReport>& folds) {
  const RowVector means = column_sums(study.target_columns()) / real(study.n_rows());
  const Matrix centered = study.target_columns().rowwise() - means;
  double between = 0;
  double n_tests = 0;
  for (const FoldReport& fold : folds) {
    const double size = real(std::ssize(fold.split.test));
    between += column_sums(take_rows(centered, fold.split.test)).squaredNorm() / size;
    n_tests += size;
  }
  return between / n_tests > 0.03 * centered.squaredNorm() / real(study.n_rows());
}

void check_null(const Plan& plan, const Scored& scored, const std::vector<FoldReport>& folds,
                std::vector<Finding>& findings) {
  constexpr double kLeastBias = 0.04;
  constexpr double kWideNull = 0.11;
  const bool is_error = scored.metric == Metric::r2 || scored.metric == Metric::mean_absolute_error;
  if (is_error) {  // A model of noise does worse than the mean, whatever the folds.
    return;
  }
  const std::string centre = sentence("Relabelled data score ", rounded(scored.null_mean()),
                                      " on average, where chance is ", rounded(scored.chance));
  if (scored.null_bias() < -kLeastBias && test_shares_differ(plan.study, folds)) {
    add_once(findings,
             {"fold-imbalance",
              centre + ". What a fold holds out, its training rows lack, so the model "
                       "leans the wrong way. The p-value allows for that; the score does not.",
              balanced_folds(plan)});
  } else if (scored.null_bias() > kLeastBias && scored.metric == Metric::accuracy) {
    add_once(findings, {"fold-imbalance", centre + ", as the model favours the larger class.",
                        R"(Use metric="balanced_accuracy".)"});
  }
  if (scored.null_spread() > kWideNull && scored.p_value() > 0.01) {
    Vector sorted = scored.null.array().isNaN().select(scored.null_mean(), scored.null);
    std::ranges::sort(sorted);
    const Index tail = sorted.size() / 40;
    findings.push_back(
        {"small-sample",
         sentence("With so few independent samples, 95% of relabelled data score from ",
                  rounded(sorted(tail)), " to ", rounded(sorted(sorted.size() - 1 - tail)),
                  ", and ", std::lround(100 * scored.p_worse()), "% do as badly as ",
                  rounded(scored.score), " or worse."),
         "Go by the p-value, and never flip a low score. fw.simulate_null(n_samples, n_features, "
         "effect=1).power shows how many samples a study needs."});
  }
}

void check_transfer(const Plan& plan, const Scored& scored, const std::vector<FoldReport>& folds,
                    std::vector<Finding>& findings) {
  const Index n_classes = plan.study.n_classes();
  const Metric ranking = n_classes > 0 ? Metric::roc_auc : Metric::correlation;
  Matrix tallies;
  Matrix excess;  // of each class or target in the predictions
  double n_tests = 0;
  for (const FoldReport& fold : folds) {
    const auto& [truth, outputs, baseline] = fold.outcome;
    add_to(tallies, tally(ranking, fold.outcome));
    add_to(excess, n_classes > 0
                       ? column_sums(prediction_shares(outputs, n_classes, 1) - truth.indicators())
                       : column_sums(outputs - truth.values));
    n_tests += real(truth.n_rows());
  }
  const Scored ranked{ranking, scores(ranking, tallies, n_classes)(0), n_classes > 0 ? 0.5 : 0, {}};
  const std::string ranks =
      sentence(n_classes > 0 ? "AUC" : "correlation", " is ", rounded(ranked.score));
  const double noise = 1.7 / std::sqrt(n_tests);  // about three standard errors of a height
  if (ranked.height() < -std::max(noise, 0.1) && !(scored.p_worse() > 0.05)) {
    findings.push_back({"cross-decoding-shift",
                        "The " + ranks +
                            " in the test condition, which is consistent with an effect "
                            "that is reversed there.",
                        "Report both directions (swap train= and test=) and each condition's own "
                        "score. Do not flip the score."});
    return;
  }
  Matrix targets = plan.study.targets;
  center_columns(targets);
  const RowArray units =
      n_classes > 0
          ? RowArray::Ones(n_classes)
          : RowArray(2 * (column_dots(targets, targets) / real(targets.rows())).cwiseSqrt());
  const double offset = (excess.row(0).array().abs() / units).maxCoeff() / n_tests;
  if (scored.metric != ranking && offset > 0.25 && ranked.height() > std::max(0.7 * noise, 0.1)) {
    findings.push_back(
        {"cross-decoding-shift",
         (n_classes > 0 ? sentence("One class gets ", std::lround(100 * offset),
                                   " points more or less than its share of the predictions")
                        : sentence("The predictions are off by ", rounded(2 * offset),
                                   " standard deviations on average")) +
             ", yet the " + ranks + ". That is consistent with an offset between the conditions.",
         sentence("Use metric=\"", name_of(ranking), "\", which ignores the offset.")});
  }
}

}  // namespace

double Scored::height(double value) const {
  const double unit =
      metric == Metric::mean_absolute_error ? 2 * chance : (is_centered(metric) ? 2 : 1);
  return direction_of(metric) * (value - chance) / unit;
}

double Scored::p_value() const {
  return upper_tail(direction_of(metric) * score, direction_of(metric) * null);
}

double Scored::p_worse() const {
  return upper_tail(-direction_of(metric) * score, -direction_of(metric) * null);
}

double Scored::null_mean() const {
  const auto defined = null.array().isFinite();
  return defined.select(null.array(), 0).sum() / real(defined.count());
}

double Scored::null_spread() const {
  const auto defined = null.array().isFinite();
  const double variance =
      defined.select(null.array() - null_mean(), 0).square().sum() / real(defined.count());
  return std::abs(height(chance + std::sqrt(variance)));
}

double Scored::null_bias() const {
  const double bias = height(null_mean());
  return null.size() > 4 && std::abs(bias) > 3 * null_spread() / std::sqrt(real(null.size())) ? bias
                                                                                              : 0;
}

std::string rounded(double value) {
  if (!std::isfinite(value)) {
    return "undefined";
  }
  return std::abs(value) >= 1e4 || (value != 0 && std::abs(value) < 1e-4)
             ? sentence(value)
             : sentence(std::fixed, std::setprecision(2), std::round(100 * value) / 100 + 0.0);
}

void add_once(std::vector<Finding>& findings, Finding finding) {
  if (std::ranges::count(findings, finding.code, &Finding::code) == 0) {
    findings.push_back(std::move(finding));
  }
}

void check_design(const Plan& plan, const FeatureView& features, std::vector<Finding>& findings) {
  const bool chosen_by_user =
      plan.folds.kind == FoldKind::custom || plan.folds.kind == FoldKind::leave_one_out;
  if (chosen_by_user && plan.study.task == Task::classification && plan.metrics[0] != Metric::f1) {
    if (const Scored majority = score_of_majority(plan); majority.height() < -0.04) {
      findings.push_back(
          {"fold-imbalance",
           sentence("In these folds, naming the training rows' most frequent class scores ",
                    rounded(majority.score), " where chance is ", rounded(majority.chance),
                    ". A model that is swayed by class sizes falls below chance on noise."),
           balanced_folds(plan)});
    }
  }
  check_exact_copies(plan, features, findings);
}

void check_scores(const Plan& plan, const Scored& scored, const std::vector<FoldReport>& folds,
                  std::vector<Finding>& findings) {
  check_null(plan, scored, folds, findings);
  if (std::ranges::count(plan.study.uses, kTrainAndTest) < plan.study.n_rows()) {
    check_transfer(plan, scored, folds, findings);
  }
}

}  // namespace foldwise
