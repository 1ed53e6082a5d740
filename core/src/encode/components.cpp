#include "components.hpp"

#include <cmath>
#include <utility>

#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/products.hpp"

namespace foldwise {
namespace {

constexpr double kGramBytes = 256e6;
/// A column of which the nuisance leaves less than this share of its squares is rounding error.
constexpr double kLeastLeft = 1e-11;
/// A smaller penalty, as a share of the trace, may not keep a singular matrix positive definite.
constexpr double kLeastShift = 1e-12;

/// T such that Z·T is orthonormal, from Zᵀ·Z.
Matrix whitening(MatrixView gram) {
  const auto [values, vectors] = positive_spectrum(gram, 1e-10);
  return vectors * values.cwiseSqrt().cwiseInverse().asDiagonal();
}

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

Components with_values(const Vector& values, const RowVector& penalties) {
  Components components;
  components.size = values.size() > 0 ? values.maxCoeff() : 1;
  components.values = values / components.size;
  components.penalties = penalties;
  return components;
}

}  // namespace

/// Weights of the residuals as weights of [X, Z], and beside them the orthonormal nuisance.
Matrix Residuals::to_columns(const Matrix& weights, double scale) const {
  Matrix all = allocate(weights.rows() + whitening.rows(), weights.cols() + whitening.cols());
  auto own = all.topLeftCorner(weights.rows(), weights.cols());
  own = (scale * factors).asDiagonal() * weights;
  all.rightCols(whitening.cols()).setZero();
  all.bottomRows(whitening.rows()) << -product(whitening, product(slopes, own)), whitening;
  return all;
}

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
  if (!is_dual && 8 * real(std::ssize(cells)) * real(n_columns * n_columns) <= kGramBytes) {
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

void Decomposer::choose_factors(Residuals& fit, const RowVector& squares, const RowVector& left,
                                Index count) const {
  const LaggedDesign& design = problem_.design;
  const Index width = design.n_features();
  const RowVector floors =
      kLeastLeft * Eigen::Map<const Matrix>(squares.data(), squares.size() / width, width)
                       .colwise()
                       .maxCoeff() +
      real(count) * design.roundings.cwiseAbs2();
  fit.factors = RowVector::Zero(left.size());
  RowVector totals = RowVector::Zero(problem_.grid.mixes.cols());
  for (Index j = 0; j < left.size(); ++j) {
    if (left(j) > floors(j % width)) {
      const double variance = left(j) / real(count);
      fit.factors(j) =
          1 / (problem_.grid.standardize ? std::sqrt(variance) : design.scales(j % width));
      totals(design.spaces[j % width]) += variance * fit.factors(j) * fit.factors(j);
    }
  }
  fit.penalties = (totals.array() > (problem_.grid.relative ? 0 : kInfinity)).select(totals, 1);
  for (Index j = 0; j < left.size(); ++j) {
    fit.factors(j) /= std::sqrt(fit.penalties(design.spaces[j % width]));
  }
}

Residuals Decomposer::mixed(Residuals fit, Index mix) const {
  const Indices& spaces = problem_.design.spaces;
  fit.penalties.array() /= problem_.grid.mixes.row(mix).array();
  for (Index j = 0; j < fit.factors.size(); ++j) {
    fit.factors(j) *= std::sqrt(problem_.grid.mixes(mix, spaces[j % std::ssize(spaces)]));
  }
  return fit;
}

NormalEquations Decomposer::equations(const Job& job) const {
  const Index size = problem_.design.n_columns();
  const Index extra = n_columns - size;
  Matrix sums = gram(job.train);
  auto own = sums.topLeftCorner(size, size);
  Residuals fit;
  fit.whitening = whitening(sums.bottomRightCorner(extra, extra));
  fit.slopes = cross_product(fit.whitening, sums.bottomLeftCorner(extra, size));
  const RowVector squares = own.diagonal();
  add_gram(own, Matrix(fit.slopes.transpose()), -1);
  choose_factors(fit, squares, own.diagonal().transpose(), problem_.folds.count_rows(job.train));
  fit = mixed(std::move(fit), job.mix);
  Matrix scaled = allocate(size, size);
  scaled = fit.factors.asDiagonal() * own * fit.factors.asDiagonal();
  return {std::move(fit), std::move(scaled)};
}

Components Decomposer::primal(const Job& job) const {
  auto [fit, sums] = equations(job);
  const Spectrum spectrum = positive_spectrum(std::exchange(sums, {}));
  Components components = with_values(spectrum.values, fit.penalties);
  components.rotation = fit.to_columns(spectrum.vectors, 1 / std::sqrt(components.size));
  for (Index k = 0; k < std::ssize(job.tests) && job.tunes; ++k) {
    components.overlaps.push_back(symmetric_cross_product(
        components.rotation, product(gram(job.tests[k]), components.rotation)));
  }
  return components;
}

Decomposer::SpaceKernels Decomposer::make_kernels(const Job& job) const {
  const LaggedDesign& design = problem_.design;
  Indices rows = problem_.folds.rows_of(job.train);
  const Index n_train = std::ssize(rows);
  for (const Indices& cells : job.tests) {
    std::ranges::copy(problem_.folds.rows_of(cells), std::back_inserter(rows));
  }
  Matrix values = design.load<double>(rows);
  const auto own = values.topRows(n_train);
  const Matrix nuisance = take_rows(problem_.nuisance, rows);
  SpaceKernels made;
  Residuals& fit = made.fit;
  fit.whitening = whitening(scatter(nuisance.topRows(n_train)));
  made.basis = product(nuisance, fit.whitening);
  fit.slopes = cross_product(made.basis.topRows(n_train), own);
  const RowVector squares = column_dots(own, own);
  general_product<double>(values, made.basis, false, fit.slopes, false, -1, 1);
  choose_factors(fit, squares, column_dots(own, own), n_train);
  scale_columns(values, fit.factors);
  made.kernels.assign(fit.penalties.size(), Matrix::Zero(values.rows(), n_train));
  const Index n_tested = values.rows() - n_train;
  const std::vector<Indices> spaces = sets_by_code(design.spaces);
  const Index n_lags = design.lags().count;
  for (Index space = 0; space < std::ssize(spaces); ++space) {
    // A single space has all lags in one piece.
    const Index width = std::ssize(spaces[space]) * (spaces.size() == 1 ? n_lags : 1);
    for (Index lag = 0; lag < (spaces.size() == 1 ? 1 : n_lags); ++lag) {
      const auto part = values.middleCols(lag * design.n_features() + spaces[space][0], width);
      add_gram(made.kernels[space].topRows(n_train), part.topRows(n_train));
      add_row_products(made.kernels[space].bottomRows(n_tested), part.bottomRows(n_tested),
                       part.topRows(n_train));
    }
  }
  return made;
}

/// Kernels are kept for the other mixes while they take no more than a few times the design.
std::shared_ptr<Lazy<Decomposer::SpaceKernels>> Decomposer::kernel_slot(const Job& job) const {
  const std::scoped_lock lock(mutex_);
  const Matrix& mixes = problem_.grid.mixes;
  const double row_bytes = 8 * real(problem_.nuisance.rows());
  const double bytes = row_bytes * real(n_rows * mixes.cols() * (std::ssize(kernels_) + 1));
  const auto found = kernels_.find({job.train, job.tests});
  if (found != kernels_.end()) {
    return found->second;
  }
  auto slot = std::make_shared<Lazy<SpaceKernels>>();
  if (mixes.rows() > 1 && bytes <= std::max(kGramBytes, 4 * row_bytes * real(n_columns))) {
    kernels_[{job.train, job.tests}] = slot;
  }
  return slot;
}

Components Decomposer::dual(const Job& job) const {
  const auto slot = kernel_slot(job);
  const SpaceKernels& shared = slot->get([&] { return make_kernels(job); });
  const Residuals fit = mixed(shared.fit, job.mix);
  Matrix kernel;
  for (Index space = 0; space < std::ssize(shared.kernels); ++space) {
    add_to(kernel, problem_.grid.mixes(job.mix, space) * shared.kernels[space]);
  }
  const Index n_train = kernel.cols();
  const Spectrum spectrum = positive_spectrum(kernel.topRows(n_train));

  Components components = with_values(spectrum.values, fit.penalties);
  components.rotation = side_by_side(spectrum.vectors, shared.basis.topRows(n_train));
  if (job.tests.empty()) {
    Matrix values = problem_.design.load<double>(problem_.folds.rows_of(job.train));
    general_product<double>(values, shared.basis, false, fit.slopes, false, -1, 1);
    scale_columns(values, fit.factors);
    components.back = fit.to_columns(cross_product(values, spectrum.vectors), 1 / components.size);
  }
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

Components Decomposer::decompose(const Job& job) const { return is_dual ? dual(job) : primal(job); }

}  // namespace foldwise
