#include <algorithm>
#include <cmath>
#include <iomanip>

#include "foldwise/audit/detectors.hpp"
#include "foldwise/preprocess/cleaning.hpp"

// The checks that decode the target from the order of the rows (Görgen et al. 2018).
namespace foldwise {
namespace {

/// Stretches of rows with one target, which is about how many independent looks the order gives.
Index count_streaks(const Study& study) {
  Index count = 0;
  for (const Indices& rows : sets_by_code(study.group_codes())) {
    for (Index k = 0; k < std::ssize(rows); ++k) {
      count += k == 0 || study.targets.row(rows[k]) != study.targets.row(rows[k - 1]) ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

Confounds order_columns(const Plan& plan, const Study& input) {
  const Study& study = plan.study;
  const Indices positions =
      study.groups.empty() ? plan.rows : take(times_in_runs(input.groups.codes), plan.rows);
  const bool classes = study.task == Task::classification;
  Confounds columns{Matrix(study.n_rows(), 2),
                    {ConfoundKind::number, classes ? ConfoundKind::category : ConfoundKind::number},
                    {"position", "previous"}};
  for (const Indices& rows : sets_by_code(study.group_codes())) {
    for (Index k = 0; k < std::ssize(rows); ++k) {
      const double none = classes ? -1 : study.targets.col(0).mean();
      columns.values.row(rows[k]) << real(positions[rows[k]]),
          k > 0 ? study.targets(rows[k - 1], 0) : none;
    }
  }
  return columns;
}

void check_order(const Case& audited, Verdict& verdict) {
  constexpr Index kFewestToTest = 24;
  const Study& study = audited.study();
  const Scored& scored = audited.scored;
  const Index n = study.n_rows();
  const Confounds& columns = audited.order;
  const Index n_streaks = count_streaks(study);
  const double beyond_noise = std::clamp(1.5 / std::sqrt(real(n_streaks)), 0.1, 0.4);
  // In blocks, the target before is nearly always the row's own.
  const Index n_columns = audited.plan().serial || 3 * n_streaks < n || n < kFewestToTest ? 1 : 2;
  for (Index k = 0; k < n_columns && !study.has_one_target_per_group(); ++k) {
    const Confounds column = one_of(columns, k);
    const Matrix values = terms_of(column, n, false);
    const double alone = values.size() > 0 ? audited.score_of(values) : kNaN;
    const double height = scored.height(alone);
    if (!(std::abs(height) >= 0.1)) {
      continue;
    }
    std::string evidence = sentence(
        k == 0 ? "A row's position in its run" : "The target of the row before", " alone scores ",
        rounded(alone), ", where chance is ", rounded(scored.chance),
        height < 0 ? ": each fold's training rows have the opposite order to its test rows." : ".");
    if (!audited.has_data() || n < kFewestToTest) {
      if (std::abs(height) < beyond_noise ||
          (audited.has_data() && (height > 0 || scored.height() > -0.1))) {
        continue;
      }
    } else {
      const Matrix& given = audited.bases.declared_and_targets;
      if (!Association(audited.plan(), values, audited.sketch.factor, given)
               .is_high(audited.plan().serial ? 0.03 : 0.005)) {
        continue;
      }
      const double adjusted = audited.run(audited.given(joined(study.confounds, column))).score;
      if (std::copysign(1, height) * (scored.height() - scored.height(adjusted)) < 0.03) {
        continue;
      }
      evidence += sentence(" The features follow it, and with it regressed out the score is ",
                           rounded(adjusted), " in place of ", rounded(scored.score), ".");
    }
    add_once(
        verdict.findings,
        {"order-effect", evidence,
         sentence(
             "Use confounds=audit.design[", std::quoted(column.names[0]),
             "]. In a new study, randomise the order, and hold out opposite orders together.")});
  }
}

}  // namespace foldwise
