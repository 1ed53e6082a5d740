#include "foldwise/design/isolating_folds.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/design/confound_terms.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {
namespace {

constexpr Index kMostRows = 5000;

/// A Gaussian kernel between the rows. Categories must match.
Matrix kernel_of(const Matrix& values, const std::vector<ConfoundKind>& kinds, double bandwidth) {
  const Index n = values.rows();
  Matrix exponents = Matrix::Zero(n, n);
  for (Index k = 0; k < values.cols(); ++k) {
    const RowArray own = values.col(k).transpose();
    const double variance = std::max((own - own.mean()).square().mean(), 1e-300);
    const double precision = kinds[k] == ConfoundKind::category ? 1e6 : 0.5 / bandwidth / bandwidth;
    for (Index i = 0; i < n; ++i) {
      exponents.row(i).array() -= (own - own(i)).square() / variance * precision;
    }
  }
  return exponents.array().max(-600.0).exp();
}

/// The classes, or the quarters of the first target.
std::vector<Indices> strata_of(const Study& study) {
  if (study.task == Task::classification) {
    return sets_by_code(study.labels());
  }
  std::vector<Indices> strata(4);
  const Indices order = ascending_order(study.targets.col(0));
  for (Index rank = 0; rank < study.n_rows(); ++rank) {
    strata[4 * rank / study.n_rows()].push_back(order[rank]);
  }
  return strata;
}

/// The strata lose rows in step. Otherwise the simplest way to independence is a constant target.
Indices isolate(const Matrix& targets, const Matrix& confounds, const std::vector<Indices>& strata,
                Index size, Random& random) {
  RowArray of_target = column_sums(targets);
  RowArray of_confounds = column_sums(confounds);
  RowArray joint = column_dots(targets, confounds);
  std::vector<Indices> left = strata;
  const Indices numbers = index_range(std::ssize(strata));
  std::vector<double> totals;
  for (Index count = targets.rows(); count > size; --count) {
    checkpoint();
    Indices& rows = left[std::ranges::max(numbers, {}, [&](Index k) {
      return real(std::ssize(left[k]) - 1) / real(std::ssize(strata[k]));
    })];
    totals.clear();
    for (const Index row : rows) {
      const double excess = joint(row) * real(count) / (of_target(row) * of_confounds(row));
      totals.push_back((totals.empty() ? 0 : totals.back()) + std::pow(excess, 8));
    }
    const auto drawn =
        rows.begin() +
        (std::ranges::lower_bound(totals, random.uniform() * totals.back()) - totals.begin());
    of_target -= targets.row(*drawn).array();
    of_confounds -= confounds.row(*drawn).array();
    joint -= targets.row(*drawn).cwiseProduct(confounds.row(*drawn)).array();
    rows.erase(drawn);
  }
  Indices kept;
  for (const Indices& rows : left) {
    kept.insert(kept.end(), rows.begin(), rows.end());
  }
  std::ranges::sort(kept);
  return kept;
}

Matrix unit_columns(Matrix values) {
  center_columns(values);
  const RowArray squares = column_dots(values, values);
  scale_columns(values, (squares > 0).select(squares.rsqrt(), 0));
  return values;
}

}  // namespace

IsolatingFolds isolate_confounds(const Study& study, Index n_folds, double test_share,
                                 std::uint64_t seed) {
  const Index n = study.n_rows();
  const double size = std::round(test_share * real(n));
  if (study.confounds.empty() || !study.groups.empty() || !study.blocks.empty()) {
    throw InputError("Confound-isolating folds need confounds, and rows without groups or blocks.");
  }
  if (n_folds < 1 || n_folds > 1000 || !(size >= 4 && size <= real(n - 2)) || n > kMostRows) {
    throw InputError("Confound-isolating folds take at most ", kMostRows,
                     " samples and 1000 folds, and test at least 4 "
                     "samples but not all. These are ",
                     n_folds, " folds of ", size, " among ", n, " samples.");
  }
  const bool classes = study.task == Task::classification;
  const double n_numbers = real(std::ranges::count(study.confounds.kinds, ConfoundKind::number) +
                                (classes ? 0 : study.targets.cols()));
  const double bandwidth = std::pow(real(n), -1 / (n_numbers + 4));  // Scott's rule
  const Matrix targets = kernel_of(
      study.targets,
      std::vector(study.targets.cols(), classes ? ConfoundKind::category : ConfoundKind::number),
      bandwidth);
  const Matrix confounds = kernel_of(study.confounds.values, study.confounds.kinds, bandwidth);
  const Matrix columns = linear_columns(learn_terms(study.confounds.values, study.confounds.kinds),
                                        study.confounds.values);
  IsolatingFolds folds{std::vector<Split>(n_folds), Vector(n_folds)};
  parallel_for(n_folds, [&](Index fold) {
    Random random(seed, Stream::folds, fold);
    Split& split = folds.splits[fold];
    split.test = isolate(targets, confounds, strata_of(study), static_cast<Index>(size), random);
    std::ranges::set_difference(index_range(n), split.test, std::back_inserter(split.train));
    folds.dependence(fold) =
        cross_product(unit_columns(take_rows(study.target_columns(), split.test)),
                      unit_columns(take_rows(columns, split.test)))
            .cwiseAbs()
            .maxCoeff();
  });
  return folds;
}

}  // namespace foldwise
