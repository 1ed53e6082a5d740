#include "foldwise/audit/controls.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "foldwise/inference/p_values.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/logistic.hpp"

namespace foldwise {
namespace {

Indices balance_cells(const Study& study, std::uint64_t seed) {
  std::map<std::vector<double>, std::vector<Indices>> cells;
  for (const Index row : Random(seed, Stream::checks).permutation(study.n_rows())) {
    const auto own = study.confounds.values.row(row);
    std::vector<Indices>& classes = cells[{own.begin(), own.end()}];
    classes.resize(study.n_classes());
    classes[study.label(row)].push_back(row);
  }
  Indices kept;
  for (const auto& [cell, classes] : cells) {
    const auto count = std::ssize(*std::ranges::min_element(classes, {}, &Indices::size));
    for (const Indices& rows : classes) {
      kept.insert(kept.end(), rows.begin(), rows.begin() + count);
    }
  }
  std::ranges::sort(kept);
  return kept;
}

/// Wilson and Hilferty's approximation to the 95% quantile of χ².
double critical_chi_square(double degrees) {
  const double spread = 2 / (9 * degrees);
  return degrees * std::pow(1 - spread + normal_quantile(0.95) * std::sqrt(spread), 3);
}

Indices trim_rows(const Study& study) {
  const Matrix all_confounds = basis_of(study.confounds, study.n_rows(), false);
  const Matrix all_targets = study.target_columns();
  Indices kept = index_range(study.n_rows());
  while (std::ssize(kept) > 2 * all_confounds.cols() + all_targets.cols()) {
    checkpoint();
    const Index n = std::ssize(kept);
    const Matrix confounds = extend_basis(constant_basis(n, n), take_rows(all_confounds, kept), n);
    const Matrix spanned = extend_basis(constant_basis(n, n), take_rows(all_targets, kept), n);
    const Matrix targets = spanned.rightCols(spanned.cols() - 1);
    const Matrix fitted = targets - residuals(confounds, targets, n);
    const double degrees = real((confounds.cols() - 1) * targets.cols());
    if (degrees == 0 || real(n - 1) * fitted.squaredNorm() < critical_chi_square(degrees)) {
      return kept;
    }
    // Each class gives up its most telling rows.
    Indices quotas(std::max<Index>(study.n_classes(), 1), 1 + n / 400);
    for (const Index k : ascending_order(-targets.cwiseProduct(fitted).rowwise().sum())) {
      if (quotas[study.n_classes() > 0 ? study.label(kept[k]) : 0]-- > 0) {
        kept[k] = -1;
      }
    }
    std::erase(kept, -1);
  }
  return {};
}

double score_of_rows(const Case& audited, const Indices& kept) {
  Plan plan = audited.given({});
  const Matrix targets = take_rows(plan.study.targets, kept);
  plan.study.targets.setConstant(kNaN);
  plan.study.targets(kept, Eigen::indexing::all) = targets;
  FoldOptions options;
  if (plan.folds.kind == FoldKind::stratified) {
    options = {.n_folds = std::ssize(plan.folds.splits) / plan.folds.n_repeats,
               .n_repeats = plan.folds.n_repeats,
               .custom = {}};
  }
  try {
    CompleteStudy complete = complete_rows(plan.study, plan.study.n_rows());
    plan.study = std::move(complete.study);
    plan.rows = take(plan.rows, complete.rows);
    plan.folds = make_folds(plan.study, options, plan.serial, plan.seed);
    check_folds(plan.folds, plan.study);
  } catch (const InputError&) {
    return kNaN;  // Too few rows are left.
  }
  const bool is_whole = plan.study.n_classes() == audited.study().n_classes() &&
                        std::ranges::all_of(plan.folds.splits, [&](const Split& split) {
                          return can_run(restrict_to_uses(split, plan.study));
                        });
  return is_whole ? audited.run(plan).score : kNaN;
}

/// R² averaged over the targets, or D² for classes, of a regression on the basis.
double explained(const Study& study, const Matrix& basis) {
  const Index n = study.n_rows();
  if (study.task == Task::regression) {
    Matrix targets = study.targets;
    center_columns(targets);
    const Matrix left = residuals(basis, targets, n);
    return 1 - column_dots(left, left).cwiseQuotient(column_dots(targets, targets)).mean();
  }
  const auto deviance = [&](const Matrix& columns) {
    // The penalty only keeps separable classes finite.
    const RowSpace space(RowSpace::Form::primal, std::sqrt(real(n)) * columns, n);
    const auto [weights, intercepts] =
        LogisticSolver(space, 1e-6).solve(study.labels(), study.n_classes(), Array::Ones(n));
    const Matrix chances =
        class_probabilities(Matrix(product(space.train(), weights).rowwise() + intercepts));
    double sum = 0;
    for (Index row = 0; row < n; ++row) {
      sum -= std::log(chances(row, study.label(row)));
    }
    return sum;
  };
  const Array counts = Targets{study.targets, 1, study.n_classes()}.class_counts().col(0);
  const double total = -(counts * (counts / real(n)).log()).sum();
  return basis.cols() > 1 ? 1 - deviance(basis.rightCols(basis.cols() - 1)) / total : 0;
}

/// Permutes the study's target given its confounds.
ConfounderTest test_given(const Study& study, const Matrix& predictions, Index n_permutations,
                          std::uint64_t seed) {
  const Index n = study.n_rows();
  const Matrix said = extend_basis(constant_basis(n, n), predictions, n);
  const Matrix values = target_basis(study);
  const Relabelings scheme =
      make_relabelings(study, {FoldKind::leave_one_out, {}, 1}, false, n_permutations, seed);
  Vector r2(scheme.count + 1);
  parallel_for(r2.size(), [&](Index b) {
    const Indices sources = scheme.sources(b, n);
    Matrix drawn = take_rows(values, {sources.begin(), sources.begin() + n});
    center_columns(drawn);
    r2(b) = cross_product(said, drawn).squaredNorm() / drawn.squaredNorm();
  });
  return {.r2 = r2(0), .p_value = upper_tail(r2(0), r2.tail(scheme.count))};
}

}  // namespace

Indices counterbalance(const Study& study, std::uint64_t seed) {
  const bool has_cells = study.task == Task::classification &&
                         std::ranges::count(study.confounds.kinds, ConfoundKind::number) == 0;
  return has_cells ? balance_cells(study, seed) : trim_rows(study);
}

Matrix rows_as_read(const Job& job) {
  const Plan& plan = job.plan;
  Matrix values = allocate(std::ssize(plan.rows), std::ssize(plan.columns));
  job.features.load(plan.rows, plan.columns, RowVector::Zero(values.cols()), values);
  const Index n_features = job.features.view().n_columns;
  if (values.cols() == n_features) {
    return values;
  }
  return spread_columns(values, plan.columns, n_features);
}

Controls compare_controls(const Case& audited, const Confounds& confounds) {
  const Index n = audited.study().n_rows();
  const Plan controlled = audited.given(confounds);
  const Plan plain = audited.given({});
  const Matrix terms = terms_of(confounds, n, false);
  Controls controls;
  if (terms.cols() > 0) {
    controls.confound_only = audited.run_on(terms, plain).score;
  }
  const Indices kept = counterbalance(controlled.study, controlled.seed);
  controls.kept = take(controlled.rows, kept);
  if (!audited.has_data()) {
    return controls;
  }
  controls.none = audited.run(plain, &controls.uncontrolled).score;
  const bool as_declared = confounds.size() == audited.study().confounds.size();
  controls.foldwise = as_declared ? audited.scored.score : audited.run(controlled).score;
  controls.counterbalanced = score_of_rows(audited, kept);
  Matrix cleaned = rows_as_read(audited.job);
  add_row_products(cleaned, terms, cross_product(cleaned, terms), -1);
  controls.whole_data = audited.run_on(cleaned, plain, true).score;
  return controls;
}

OutputControl control_outputs(const Study& study, const Matrix& predictions) {
  const Index n = study.n_rows();
  const Matrix confounds = basis_of(study.confounds, n, true);
  const double by_confounds = explained(study, confounds);
  const double by_predictions =
      explained(study, extend_basis(constant_basis(n, n), predictions, n));
  const double by_both = explained(study, extend_basis(confounds, predictions, n));
  return {
      .unique_to_predictions = by_both - by_confounds,
      .unique_to_confounds = by_both - by_predictions,
      .shared = by_confounds + by_predictions - by_both,
      .partial = by_confounds < 1 - 1e-4 ? (by_both - by_confounds) / (1 - by_confounds) : kNaN};
}

ConfounderTests test_confounders(const Study& study, const Matrix& predictions,
                                 Index n_permutations, std::uint64_t seed) {
  ConfounderTests tests;
  tests.full = test_given(study, predictions, n_permutations, seed);
  const bool classes = study.task == Task::classification;
  for (Index k = 0; k < study.confounds.size(); ++k) {
    // The confound and the target change places.
    Study turned;
    turned.groups = study.groups;
    turned.targets = study.confounds.values.col(k);
    turned.task = study.confounds.kinds[k] == ConfoundKind::category ? Task::classification
                                                                     : Task::regression;
    if (turned.task == Task::classification) {
      std::ranges::transform(level_codes(one_of(study.confounds, k)), turned.targets.data(), real);
    }
    turned.confounds = {
        study.targets,
        std::vector(study.targets.cols(), classes ? ConfoundKind::category : ConfoundKind::number),
        {}};
    const bool varies = turned.targets.maxCoeff() > turned.targets.minCoeff();
    tests.partial.push_back(varies ? test_given(complete_rows(turned, study.n_rows()).study,
                                                predictions, n_permutations, seed)
                                   : ConfounderTest());
  }
  return tests;
}

}  // namespace foldwise
