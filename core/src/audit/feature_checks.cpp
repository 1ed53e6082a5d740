#include <algorithm>
#include <cmath>

#include "foldwise/audit/controls.hpp"
#include "foldwise/audit/detectors.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"
#include "foldwise/solvers/basis.hpp"

// The checks that need no table.
namespace foldwise {
namespace {

constexpr double kLevel = 0.003;

/// The mean score of features that were each shuffled on their own (Hamdan et al. 2023).
double score_of_shuffled(const Case& audited, Index n_repeats) {
  const Plan& plan = audited.plan();
  const Matrix values = rows_as_read(audited.job);
  Matrix shuffled = values;
  double sum = 0;
  for (Index repeat = 0; repeat < n_repeats; ++repeat) {
    Random random(plan.seed, Stream::checks, 2 + repeat);
    for (const Index column : plan.columns) {
      checkpoint();
      shuffled.col(column) = values(random.permutation(values.rows()), column);
    }
    sum += audited.run_on(shuffled, audited.given(plan.study.confounds), true).score;
  }
  return sum / real(n_repeats);
}

}  // namespace

void check_spread(const Case& audited, Verdict& verdict) {
  const Study& study = audited.study();
  const Index n = study.n_rows();
  const Matrix& factor = audited.sketch.factor;
  const Matrix& declared = audited.bases.declared;
  const Association link(audited.plan(), audited.bases.targets, factor, declared);
  const double spread =
      link.observed() * real(n - declared.cols()) / residuals(declared, factor, n).squaredNorm();
  bool found = link.is_low(0.01);
  std::string evidence =
      sentence("The features' squared correlations with the target are ", rounded(spread),
               " times what chance gives, which is less than noise allows.");
  if (!found && audited.sketch.is_spectral) {
    // With so many features, rows vary in every direction but the one that was removed.
    const RowArray values = column_dots(factor, factor);
    const double floor = 1e-3 * values.mean();
    const Matrix seen = factor * (values + floor).rsqrt().matrix().asDiagonal();
    found = Association(audited.plan(), audited.bases.targets, seen, declared).is_low(kLevel);
    evidence = "The target lies partly in a direction among the rows in which no feature varies.";
  }
  const auto is_named = [&](const char* code) {
    return std::ranges::count(verdict.findings, code, &Finding::code) > 0;
  };
  if (!found && audited.scored.p_worse() <= 0.01 && audited.scored.height() < 0 &&
      !is_named("order-effect") && !is_named("cross-decoding-shift")) {
    found = true;
    evidence =
        sentence("The score is lower than relabelled data give (p = ", audited.scored.p_worse(),
                 "): what tells the targets apart in training rows is reversed in test rows.");
  }
  if (found) {
    add_once(verdict.findings,
             {"precleaned-confounds",
              evidence + " That is consistent with a confound that was regressed out of all rows "
                         "before cross-validation, which drives scores below chance.",
              "Go back to the uncleaned features, and name the confound in confounds=."});
  }
}

void check_variances(const Case& audited, Verdict& verdict) {
  const Study& study = audited.study();
  const Index n = study.n_rows();
  const Matrix& given = audited.bases.declared_and_targets;
  const Array free = (1 - given.rowwise().squaredNorm().array()).max(1e-9);
  const Array squares =
      residuals(given, audited.sketch.factor, n).rowwise().squaredNorm().array() / free;
  const Matrix sizes = (squares + 1e-3 * squares.mean()).log();
  const Matrix& constant = audited.bases.constant;
  const Matrix centered = residuals(constant, sizes, n);
  if (!Association(audited.plan(), audited.bases.targets, centered, constant).is_high(kLevel)) {
    return;
  }
  const Scored alone = audited.run_on(sizes, audited.given({}));
  if (alone.height() >= 0.05) {
    const bool linear = audited.is_linear;
    verdict.findings.push_back(
        {"variance-difference",
         sentence(
             "The samples' noise depends on the target: its size alone scores ",
             rounded(alone.score), ", where chance is ", rounded(alone.chance), ". ",
             linear ? "A linear model can use little of that, but a class's recall may be lopsided."
                    : "This model may decode that without any difference in the means."),
         sentence(linear ? ""
                         : (study.task == Task::classification ? R"(Use model="lda". )"
                                                               : R"(Use model="ridge". )"),
                  "Average as many trials into each sample, or compare means with fw.rdm(X, y, "
                  "groups=runs).")});
  }
}

void check_amplitude(const Case& audited, Verdict& verdict) {
  const Sketch& sketch = audited.sketch;
  if (sketch.correlations.size() < 5) {
    verdict.unchecked.push_back({"mean-amplitude", "Fewer than five features make no pattern."});
    return;
  }
  const Matrix& declared = audited.bases.declared;
  const Matrix& targets = audited.bases.targets;
  for (Index k = 0; k < sketch.amplitudes.cols(); ++k) {
    const Matrix amplitude = sketch.amplitudes.col(k);
    const Association along(audited.plan(), targets, amplitude, declared);
    if (!along.is_high(kLevel / 2)) {
      continue;
    }
    const Association all(audited.plan(), targets, sketch.factor, declared);
    const double alone = audited.score_of(amplitude);
    if (audited.scored.height(alone) < std::max(0.9 * audited.scored.height(), 0.05) ||
        is_significant(all.observed() - along.observed(), 0.02, [&](Range range) -> Vector {
          return all.draws(range) - along.draws(range);
        })) {
      continue;
    }
    verdict.findings.push_back(
        {"mean-amplitude",
         sentence(
             k == 0 ? "A rise of all features alike" : "The gain on the features' mean pattern",
             " alone scores ", rounded(alone), " against the model's ",
             rounded(audited.scored.score),
             ", and no difference shows beside it. That is consistent with a change in overall "
             "amplitude, and not in a fine pattern."),
         k == 0
             ? "Report that score. To test for a pattern, decode X - X.mean(axis=1, keepdims=True)."
             : "Report that score. To test for a pattern, set m = X.mean(axis=0) and decode "
               "X - np.outer(X @ m, m) / (m @ m)."});
    return;
  }
}

void measure_leakage(const Case& audited, Verdict& verdict) {
  const auto found = std::ranges::find(verdict.findings, "temporal-leakage", &Finding::code);
  if (found == verdict.findings.end()) {
    return;
  }
  Plan plan = audited.given(audited.study().confounds);
  try {
    plan.folds = make_folds(plan.study, {}, plan.serial, plan.seed);
    check_folds(plan.folds, plan.study);
  } catch (const InputError& error) {
    found->evidence += sentence(" The default folds fail too: ", error.what());
    return;
  }
  found->evidence += sentence(" The default folds score ", rounded(audited.run(plan).score),
                              " in place of ", rounded(audited.scored.score), ".");
}

void check_confound_removal(const Case& audited, Verdict& verdict) {
  constexpr Index kRepeats = 4;
  const Plan& plan = audited.plan();
  const Scored& scored = audited.scored;
  if (plan.study.confounds.empty()) {
    for (const char* code : {"nonlinear-confound", "confound-leakage"}) {
      verdict.unchecked.push_back({code, "No confound is regressed out."});
    }
    return;
  }
  const bool linear = audited.is_linear;
  const char* linear_model =
      plan.study.task == Task::classification ? R"(model="lda")" : R"(model="ridge")";
  if (!linear && scored.height() > 0) {
    const double shuffled = score_of_shuffled(audited, kRepeats);
    const double noise = std::isnan(scored.null_spread())
                             ? 0.7 / std::sqrt(real(plan.study.n_rows()))
                             : scored.null_spread();
    if (scored.height(shuffled) > std::max(0.04, 2.7 * noise / std::sqrt(real(kRepeats)))) {
      verdict.findings.push_back(
          {"confound-leakage",
           sentence("Features that were shuffled one by one still score ", rounded(shuffled),
                    ", where chance is ", rounded(scored.chance),
                    ". Regression writes the confounds into features that are skewed or "
                    "take few values, and this model reads them back."),
           sentence("Use ", linear_model, ".")});
      return;
    }
  }
  std::string evidence;
  if (plan.relabelings.is_conditional() && scored.null_bias() > 0.04) {
    evidence = sentence("Targets that were drawn from the confounds alone score ",
                        rounded(scored.null_mean()), ", where chance is ", rounded(scored.chance),
                        ", so regression has left some of their effect. ");
  }
  std::string remedy = linear ? "Add the products of the confounds to confounds=, and read the "
                                "score against the null's mean."
                              : sentence("Use ", linear_model,
                                         ", which cannot read a confound from the noise's size.");
  if (plan.preprocessing.confound_model == ConfoundModel::linear) {
    Plan flexible = audited.given(plan.study.confounds);
    flexible.preprocessing.confound_model = ConfoundModel::automatic;
    const double score = audited.run(flexible).score;
    if (scored.height() - scored.height(score) > 0.04) {
      evidence += sentence("The features curve with the confounds: splines score ", rounded(score),
                           " in place of ", rounded(scored.score), ". ");
      remedy = R"(Use confound_model="spline".)";
    }
  }
  if (!evidence.empty()) {
    evidence.pop_back();
    verdict.findings.push_back({"nonlinear-confound", evidence, remedy});
  }
}

}  // namespace foldwise
