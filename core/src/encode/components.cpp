#include "components.hpp"

#include <cmath>
#include <utility>

namespace foldwise {
namespace {

constexpr double kGramBytes = 256e6;
/// A smaller penalty, as a share of the trace, may not keep a singular matrix positive definite.
constexpr double kLeastShift = 1e-12;

/// Aᵀ·B where that is symmetric, at little more than half the cost.
Matrix symmetric_cross_product(const Matrix& a, const Matrix& b) {
  constexpr Index kPanel = 192;
  Matrix result = allocate(a.cols(), a.cols());
  parallel_for(divide_up(a.cols(), kPanel), [&](Index panel) {
    const Index first = panel * kPanel;
    const Index count = std::min(kPanel, a.cols() - first);
    general_product<double>(result.block(first, 0, count, first + count),
                            a.middleCols(first, count), true, b.leftCols(first + count), false);
  });
  mirror_lower(result);
  return result;
}

Components with_values(const Vector& values, Residuals fit) {
  Components components;
  components.size = values.size() > 0 ? values.maxCoeff() : 1;
  components.values = values / components.size;
  components.fit = std::move(fit);
  return components;
}

Residuals mixed(const RidgeProblem& problem, Residuals fit, Index mix) {
  fit.penalize(problem.design.spaces, problem.grid.mixes.row(mix).cwiseInverse());
  return fit;
}

}  // namespace

Matrix NormalEquations::solve(double alpha, const Matrix& input, bool with_nuisance) const {
  const Matrix nuisance = cross_product(fit.whitening, input.bottomRows(fit.whitening.rows()));
  Matrix solved =
      fit.factors.asDiagonal() * (input.topRows(gram.rows()) - cross_product(fit.slopes, nuisance));
  if (alpha > kLeastShift * gram.trace()) {
    solved = Cholesky(gram, 1, alpha).solve(std::move(solved));
  } else {
    const auto [values, vectors] = positive_spectrum(gram);
    solved = product(vectors, Vector((values.array() + alpha).inverse()).asDiagonal() *
                                  cross_product(vectors, solved));
  }
  const Matrix both = fit.to_columns(solved, 1);
  Matrix weights = both.leftCols(input.cols());
  if (with_nuisance) {
    weights += product(both.rightCols(nuisance.rows()), nuisance);
  }
  return weights;
}

Decomposer::Decomposer(const RidgeProblem& problem)
    : n_columns(problem.design.n_columns() + problem.nuisance.cols()),
      n_rows(problem.folds.count_rows(problem.folds.folds[problem.chosen[0]].outer.train)),
      is_dual(problem.design.n_columns() > n_rows),
      problem_(problem) {
  const std::vector<Indices>& cells = problem.folds.cells;
  if (is_dual) {
    kernels_.emplace(problem);
  } else if (8 * real(std::ssize(cells)) * real(n_columns * n_columns) <= kGramBytes) {
    grams_.resize(cells.size());
    parallel_for(std::ssize(cells), [&](Index cell) {
      grams_[cell] = problem.design.gram(cells[cell], problem.nuisance);
    });
  }
}

Matrix Decomposer::gram(const Indices& cells) const {
  if (grams_.empty()) {
    Indices rows = problem_.folds.rows_of(cells);
    std::ranges::sort(rows);
    return problem_.design.gram(rows, problem_.nuisance);
  }
  Matrix sum = allocate(n_columns, n_columns);
  sum.setZero();
  for (const Index cell : cells) {
    sum += grams_[cell];
  }
  return sum;
}

NormalEquations Decomposer::equations(const RidgeJob& job) const {
  const Index size = problem_.design.n_columns();
  const Index extra = n_columns - size;
  Matrix sums = gram(job.train);
  auto own = sums.topLeftCorner(size, size);
  Residuals fit;
  fit.whitening = whitening_of(sums.bottomRightCorner(extra, extra));
  fit.slopes = cross_product(fit.whitening, sums.bottomLeftCorner(extra, size));
  const RowVector squares = own.diagonal();
  add_gram(own, Matrix(fit.slopes.transpose()), -1);
  const Index n_train = problem_.folds.count_rows(job.train);
  const RowVector left = own.diagonal();
  fit.factors = column_factors(problem_, 0, problem_.design.n_features(), squares, left, n_train);
  fit.start_penalties(problem_, left / real(n_train));
  fit = mixed(problem_, std::move(fit), job.mix);
  Matrix scaled = allocate(size, size);
  scaled = fit.factors.asDiagonal() * own * fit.factors.asDiagonal();
  return {std::move(fit), std::move(scaled)};
}

Components Decomposer::primal(const RidgeJob& job) const {
  auto [fit, sums] = equations(job);
  const Spectrum spectrum = positive_spectrum(std::exchange(sums, {}));
  Components components = with_values(spectrum.values, std::move(fit));
  components.rotation = components.fit.to_columns(spectrum.vectors, 1 / std::sqrt(components.size));
  for (Index k = 0; k < std::ssize(job.tests) && job.tunes; ++k) {
    components.overlaps.push_back(symmetric_cross_product(
        components.rotation, product(gram(job.tests[k]), components.rotation)));
  }
  return components;
}

Components Decomposer::dual(const RidgeJob& job, const SpaceKernels& shared) const {
  const Index n_train = shared.kernels[0].cols();
  Matrix kernel = allocate(shared.basis.rows(), n_train);
  kernel.setZero();
  for (Index space = 0; space < std::ssize(shared.kernels); ++space) {
    kernel += problem_.grid.mixes(job.mix, space) * shared.kernels[space];
  }
  const Spectrum spectrum = positive_spectrum(kernel.topRows(n_train));
  Components components = with_values(spectrum.values, mixed(problem_, shared.fit, job.mix));
  components.rotation = side_by_side(spectrum.vectors, shared.basis.topRows(n_train));
  Index first = n_train;
  for (const Indices& cells : job.tests) {
    const Index count = problem_.folds.count_rows(cells);
    components.outputs.push_back(
        side_by_side(product(kernel.middleRows(first, count), spectrum.vectors) / components.size,
                     shared.basis.middleRows(first, count)));
    if (job.tunes) {
      components.overlaps.push_back(scatter(components.outputs.back()));
    }
    first += count;
  }
  return components;
}

Components Decomposer::decompose(const RidgeJob& job) const {
  return kernels_ ? dual(job, *kernels_->of(job)) : primal(job);
}

}  // namespace foldwise
