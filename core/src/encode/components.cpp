#include "components.hpp"

#include <cmath>

#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/products.hpp"

namespace foldwise {
namespace {

constexpr double kGramBytes = 256e6;
/// A column of which the nuisance leaves less than this share of its squares is rounding error.
constexpr double kLeastLeft = 1e-11;

/// T such that Z·T is orthonormal, from Zᵀ·Z.
Matrix whitening(MatrixView gram) {
  const auto [values, vectors] = positive_spectrum(gram, 1e-10);
  return vectors * values.cwiseSqrt().cwiseInverse().asDiagonal();
}

/// Aᵀ·B where that is symmetric, at little more than half the cost.
Matrix symmetric_cross_product(const Matrix& a, const Matrix& b) {
  constexpr Index kPanel = 192;
  Matrix result(a.cols(), a.cols());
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

/// What ridge sees of a design X: (X − Z·whitening·slopes)·diag(factors).
struct Decomposer::Residuals {
  Matrix whitening;
  Matrix slopes;
  RowVector factors;
  RowVector penalties;

  /// Weights of the residuals as weights of [X, Z], and beside them the orthonormal nuisance.
  [[nodiscard]] Matrix to_columns(const Matrix& weights, double scale) const {
    Matrix all = Matrix::Zero(weights.rows() + whitening.rows(), weights.cols() + whitening.cols());
    auto own = all.topLeftCorner(weights.rows(), weights.cols());
    own = (scale * factors).asDiagonal() * weights;
    all.bottomRows(whitening.rows()) << -product(whitening, product(slopes, own)), whitening;
    return all;
  }
};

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
  Matrix sum = Matrix::Zero(n_columns, n_columns);
  for (const Index cell : cells) {
    sum += grams_[cell];
  }
  return sum;
}

void Decomposer::choose_factors(Residuals& fit, const RowVector& squares, const RowVector& left,
                                Index count, const RowVector& mix) const {
  const LaggedDesign& design = problem_.design;
  const Index width = design.n_features();
  const RowVector floors =
      kLeastLeft * Eigen::Map<const Matrix>(squares.data(), squares.size() / width, width)
                       .colwise()
                       .maxCoeff() +
      real(count) * design.roundings.cwiseAbs2();
  fit.factors = RowVector::Zero(left.size());
  RowVector totals = RowVector::Zero(mix.size());
  for (Index j = 0; j < left.size(); ++j) {
    if (left(j) > floors(j % width)) {
      const double variance = left(j) / real(count);
      fit.factors(j) =
          1 / (problem_.grid.standardize ? std::sqrt(variance) : design.scales(j % width));
      totals(design.spaces[j % width]) += variance * fit.factors(j) * fit.factors(j);
    }
  }
  fit.penalties = mix.cwiseInverse();
  if (problem_.grid.relative) {
    fit.penalties.array() *= (totals.array() > 0).select(totals, 1).array();
  }
  for (Index j = 0; j < left.size(); ++j) {
    fit.factors(j) /= std::sqrt(fit.penalties(design.spaces[j % width]));
  }
}

Components Decomposer::primal(const Indices& train, const RowVector& mix,
                              const std::vector<Indices>& checks) const {
  const Index size = problem_.design.n_columns();
  const Index extra = n_columns - size;
  Matrix sums = gram(train);
  auto own = sums.topLeftCorner(size, size);
  Residuals fit;
  fit.whitening = whitening(sums.bottomRightCorner(extra, extra));
  fit.slopes = cross_product(fit.whitening, sums.bottomLeftCorner(extra, size));
  const RowVector squares = own.diagonal();
  add_gram(own, Matrix(fit.slopes.transpose()), -1);
  choose_factors(fit, squares, own.diagonal().transpose(), problem_.folds.count_rows(train), mix);
  own = fit.factors.asDiagonal() * own * fit.factors.asDiagonal();
  const Spectrum spectrum = positive_spectrum(own);
  sums = Matrix();

  Components components = with_values(spectrum.values, fit.penalties);
  components.rotation = fit.to_columns(spectrum.vectors, 1 / std::sqrt(components.size));
  for (const Indices& cells : checks) {
    components.overlaps.push_back(
        symmetric_cross_product(components.rotation, product(gram(cells), components.rotation)));
  }
  return components;
}

Components Decomposer::dual(const Indices& train, const RowVector& mix,
                            const std::vector<Indices>& checks) const {
  const Index size = problem_.design.n_columns();
  const Index extra = n_columns - size;
  Matrix values = load<double>(problem_.folds.rows_of(train));
  auto own = values.leftCols(size);
  Residuals fit;
  fit.whitening = whitening(scatter(values.rightCols(extra)));
  const Matrix basis = product(values.rightCols(extra), fit.whitening);
  fit.slopes = cross_product(basis, own);
  const RowVector squares = column_dots(own, own);
  general_product<double>(own, basis, false, fit.slopes, false, -1, 1);
  choose_factors(fit, squares, column_dots(own, own), own.rows(), mix);
  scale_columns(own, fit.factors);
  Matrix kernel = Matrix::Zero(own.rows(), own.rows());
  add_gram(kernel, own);
  const Spectrum spectrum = positive_spectrum(kernel);

  Components components = with_values(spectrum.values, fit.penalties);
  components.rotation = side_by_side(spectrum.vectors, basis);
  if (checks.empty()) {
    components.back = fit.to_columns(cross_product(own, spectrum.vectors), 1 / components.size);
  }
  for (const Indices& cells : checks) {
    Matrix others = load<double>(problem_.folds.rows_of(cells));
    const Matrix nuisance = product(others.rightCols(extra), fit.whitening);
    general_product<double>(others.leftCols(size), nuisance, false, fit.slopes, false, -1, 1);
    scale_columns(others.leftCols(size), fit.factors / components.size);
    const Matrix outputs = product(row_products(others.leftCols(size), own), spectrum.vectors);
    components.outputs.push_back(side_by_side(outputs, nuisance));
    components.overlaps.push_back(scatter(components.outputs.back()));
  }
  return components;
}

Components Decomposer::decompose(const Indices& train, const RowVector& mix,
                                 const std::vector<Indices>& checks) const {
  return is_dual ? dual(train, mix, checks) : primal(train, mix, checks);
}

}  // namespace foldwise
