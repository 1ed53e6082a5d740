#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>

#include "foldwise/audit/detectors.hpp"
#include "foldwise/solvers/basis.hpp"

// The checks that decode the target from a column of the table (Görgen et al. 2018).
namespace foldwise {
namespace {

constexpr Index kMostCategories = 30;
constexpr Index kMostReported = 3;

/// Whether sorting by the column sorts the target, or the reverse, as with two codings of it.
bool repeats_target(const Study& study, const Confounds& column) {
  const auto overlaps = [](const Vector& values, const Indices& codes) {
    std::vector<std::pair<double, double>> ranges;
    for (const Indices& rows : sets_by_code(codes)) {
      const Vector own = values(rows);
      ranges.emplace_back(own.minCoeff(), own.maxCoeff());
    }
    std::ranges::sort(ranges);
    return std::ranges::adjacent_find(ranges, [](auto a, auto b) { return a.second >= b.first; }) !=
           ranges.end();
  };
  const Indices codes = level_codes(column);
  if (column.kinds[0] == ConfoundKind::category) {
    return study.has_one_target_in_each(sets_by_code(codes)) ||
           (study.task == Task::regression && !overlaps(study.targets.col(0), codes));
  }
  if (study.task == Task::classification) {
    return !overlaps(column.values.col(0), study.labels());
  }
  const Vector own = normal_scores(column.values.col(0));
  const Vector target = normal_scores(study.targets.col(0));
  return std::abs(own.dot(target)) > (1 - 1e-9) * own.norm() * target.norm();
}

/// The share of the test samples whose level also trains.
double share_seen(const Plan& plan, const Indices& codes) {
  double n_seen = 0;
  for (const Split& whole : plan.folds.splits) {
    const Split split = restrict_to_uses(whole, plan.study);
    std::vector<bool> trained(codes.size());
    for (const Index row : split.train) {
      trained[codes[row]] = true;
    }
    n_seen +=
        real(std::ranges::count_if(split.test, [&](Index row) { return trained[codes[row]]; }));
  }
  return n_seen / real(plan.n_tests());
}

/// Whether the rows of a level are more alike than others of their class (Jamalabadi et al. 2018).
bool levels_show(const Case& audited, const std::vector<Indices>& levels, double level) {
  const Study& study = audited.study();
  const Index n = study.n_rows();
  const Matrix left = residuals(audited.bases.declared_and_targets, audited.sketch.factor, n);
  const Relabelings shuffles = shuffles_within(
      sets_by_code(study.task == Task::classification ? study.labels() : Indices(n)),
      audited.plan());
  const auto between = [&](Range range) {
    Vector sums = Vector::Zero(range.size());
    RowVector total(left.cols());
    for (Index b = 0; b < range.size(); ++b) {
      const Indices sources = shuffles.sources(range.first + b, n);
      for (const Indices& rows : levels) {
        total.setZero();
        for (const Index row : rows) {
          total += left.row(sources[row]);
        }
        sums(b) += total.squaredNorm() / real(std::ssize(rows));
      }
    }
    return sums;
  };
  return is_significant(between({0, 1})(0), level, between);
}

double score_holding_out(const Case& audited, Indices codes) {
  Plan plan = audited.given(audited.study().confounds);
  plan.study.groups.names.resize(std::ranges::max(codes) + 1);
  plan.study.groups.codes = std::move(codes);
  plan.study.blocks = {};
  try {
    plan.folds = make_folds(plan.study, {}, false, plan.seed);
    check_folds(plan.folds, plan.study);
  } catch (const InputError&) {
    return kNaN;  // A class has only one of them.
  }
  return audited.run(plan).score;
}

/// Whether the column's levels are subclasses that the folds split.
bool check_nesting(const Case& audited, const Confounds& column, double level, Verdict& verdict) {
  const Study& study = audited.study();
  const Indices codes = level_codes(column);
  const std::vector<Indices> levels = sets_by_code(codes);
  const Index n_levels = std::ssize(levels);
  if (n_levels <= std::max<Index>(study.n_classes(), 2) || 3 * n_levels > 2 * study.n_rows() ||
      !study.has_one_target_in_each(levels)) {
    return false;
  }
  const double seen = share_seen(audited.plan(), codes);
  if (seen < 0.2) {
    return false;
  }
  const bool is_known =
      std::ranges::count(verdict.findings, "nested-subclasses", &Finding::code) > 0;
  if (is_known || (audited.has_data() && !levels_show(audited, levels, level))) {
    return true;
  }
  std::string evidence =
      sentence("Each of the ", n_levels, " values of ", std::quoted(column.names[0]),
               " has one target, and ", std::lround(100 * seen),
               "% of the test samples share theirs with training samples.");
  if (audited.has_data()) {
    evidence += sentence(" Samples of one value are alike. Holding the values out whole scores ",
                         rounded(score_holding_out(audited, codes)), " in place of ",
                         rounded(audited.scored.score), ".");
  }
  verdict.findings.push_back(
      {"nested-subclasses", evidence, sentence("Use groups=", std::quoted(column.names[0]), ".")});
  return true;
}

/// Whether the features have been made orthogonal to the column.
bool check_precleaning(const Case& audited, const Confounds& column, bool declared,
                       Verdict& verdict) {
  const Index n = audited.study().n_rows();
  const Matrix& constant = audited.bases.constant;
  const Association link(audited.plan(), terms_of(column, n, false), audited.sketch.factor,
                         constant);
  const double ratio = link.observed() * real(n - 1) / audited.sketch.factor.squaredNorm();
  if (!(ratio < 0.1) || !link.is_low(0.002)) {
    return false;
  }
  add_once(
      verdict.findings,
      {"precleaned-confounds",
       sentence("The features share ", ratio < 1e-4 ? "under 0.01" : rounded(100 * ratio),
                "% as much with ", std::quoted(column.names[0]),
                " as chance alone would give, which is consistent with its removal from all "
                "rows before cross-validation. That drives scores below chance",
                declared ? ", unless it is regressed out again in each fold, as it is here." : "."),
       sentence("Go back to the uncleaned features, with ",
                declared ? "the same confounds=" : with_confound(audited.study(), column.names[0]),
                ".")});
  return true;
}

void check_confounding(const Case& audited, const Confounds& column, Verdict& verdict) {
  const Study& study = audited.study();
  const Scored& scored = audited.scored;
  const Index n = study.n_rows();
  const Matrix values = terms_of(column, n, true);
  const Matrix straight = terms_of(column, n, false);
  const double by_line = audited.score_of(straight);
  const double by_curve = audited.score_of(values);
  const double alone = scored.height(by_curve) > scored.height(by_line) + 0.1 ? by_curve : by_line;
  std::string evidence =
      sentence("Column ", std::quoted(column.names[0]), " alone scores ", rounded(alone),
               ", where chance is ", rounded(scored.chance), ".");
  if (audited.has_data()) {
    const Matrix& given = audited.bases.declared_and_targets;
    const bool shows =
        Association(audited.plan(), straight, audited.sketch.factor, given).is_high(0.005) ||
        Association(audited.plan(), values, audited.sketch.factor, given).is_high(0.005);
    if (!shows && !(scored.p_value() <= 0.05)) {
      return;
    }
    const Index n_relabelings = shows ? 0 : std::min<Index>(scored.null.size(), 199);
    const Scored adjusted =
        audited.run(audited.given(joined(study.confounds, column), n_relabelings));
    if (!shows && adjusted.p_value() <= 0.01) {
      return;
    }
    evidence += sentence(shows ? " The features follow it beyond the target."
                               : " These data cannot tell its effect from the target's.",
                         " With it regressed out in each fold the score is ",
                         rounded(adjusted.score), " in place of ", rounded(scored.score), ".");
  }
  verdict.findings.push_back({"confounded", evidence,
                              sentence("Use ", with_confound(study, column.names[0]),
                                       ", unless the column is part of what the target means.")});
  verdict.suspects = joined(std::move(verdict.suspects), column);
}

}  // namespace

void check_columns(const Case& audited, Verdict& verdict) {
  const Study& study = audited.study();
  const Index n = study.n_rows();
  for (Index k = 0; audited.has_data() && k < study.confounds.size(); ++k) {
    check_precleaning(audited, one_of(study.confounds, k), true, verdict);
  }
  if (audited.columns.empty()) {
    for (const char* code : {"confounded", "nested-subclasses"}) {
      verdict.unchecked.push_back({code, "There is no other column to look at. Give a table=."});
    }
    return;
  }
  const double level = 0.005 / real(audited.columns.size());
  const Matrix& declared = audited.bases.declared;
  const Matrix& targets = audited.bases.targets;
  std::multimap<double, Confounds, std::greater<>> related;
  for (Index k = 0; k < audited.columns.size(); ++k) {
    const Confounds column = one_of(audited.columns, k);
    const std::string name = sentence("Column ", std::quoted(column.names[0]));
    const Index n_levels = std::ranges::max(level_codes(column)) + 1;
    const bool is_category = column.kinds[0] == ConfoundKind::category;
    if (n_levels == 1 || (is_category && n_levels == n) ||
        check_nesting(audited, column, level, verdict)) {
      continue;
    }
    if (is_category && n_levels > std::min(kMostCategories, n / 3)) {
      verdict.unchecked.push_back(
          {"confounded", sentence(name, " has too many categories: ", n_levels, ".")});
    } else if (repeats_target(study, column)) {
      verdict.unchecked.push_back(
          {"confounded", name + " determines the target. If it is more than another "
                                "coding of that, no analysis can tell the two apart."});
    } else {
      const Matrix extended = extend_basis(declared, terms_of(column, n, true), n);
      const Matrix own = extended.rightCols(extended.cols() - declared.cols());
      const Association link(audited.plan(), targets, own, declared);
      // Curvature costs the test degrees of freedom, so a straight line is tried too.
      const Matrix straight = own.leftCols(is_category ? 0 : std::min<Index>(own.cols(), 1));
      if (own.cols() > 0 &&
          (link.is_high(level / 2) ||
           (straight.cols() > 0 &&
            Association(audited.plan(), targets, straight, declared).is_high(level / 2)))) {
        related.emplace(link.observed(), column);
      }
    }
  }
  Index n_examined = 0;
  for (const auto& [strength, column] : related) {
    if (audited.has_data() && check_precleaning(audited, column, false, verdict)) {
      continue;
    }
    if (++n_examined <= kMostReported) {
      check_confounding(audited, column, verdict);
    } else {
      verdict.unchecked.push_back(
          {"confounded",
           sentence("Column ", std::quoted(column.names[0]),
                    " is related to the target too. Control the stronger ones, and audit again.")});
    }
  }
}

}  // namespace foldwise
