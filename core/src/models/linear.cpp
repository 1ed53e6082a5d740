#include "foldwise/models/linear.hpp"

#include "foldwise/linalg/products.hpp"
#include "foldwise/models/models.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/patterns.hpp"

namespace foldwise {

struct PreparedLinear::Rows {
  explicit Rows(const FoldFeatures& features) {
    if (features.is_wide()) {
      FoldGram gram = features.gram(false);
      values = std::move(gram.products);
      n_varying = gram.n_varying;
    } else {
      FoldMatrix matrix = features.dense();
      values = std::move(matrix.values);
      n_varying = matrix.scaling.n_varying();
      shortcut = features.scatter_shortcut(matrix.scaling);
    }
  }

  Matrix values;
  Index n_varying;
  RowSpace::Shortcut shortcut;
};

PreparedLinear::PreparedLinear(const FoldFeatures& features)
    : PreparedLinear(features, Rows(features)) {}

PreparedLinear::PreparedLinear(const FoldFeatures& features, Rows rows)
    : features_(features),
      space_(features.is_wide() ? RowSpace::Form::dual : RowSpace::Form::primal,
             std::move(rows.values), features.n_train(), std::move(rows.shortcut)),
      n_varying_(rows.n_varying) {}

std::vector<Matrix> PreparedLinear::predict(const Targets& train, const Indices& settings) const {
  std::vector<Matrix> outputs;
  for (const Index setting : settings) {
    outputs.push_back(outputs_of(solve(train, setting), space_.test()));
  }
  return outputs;
}

FittedModel PreparedLinear::fit(const Targets& train, Index setting) const {
  const LinearSolution solution = solve(train, setting);
  return to_input_units(features_, solution, space_.is_dual(),
                        product(space_.train(), solution.coefficients));
}

Matrix PreparedLinear::weights(const Targets& train, Index setting) const {
  const LinearFit fit = to_input_units(features_, solve(train, setting), space_.is_dual(),
                                       Matrix(space_.n_train(), 0));
  return side_by_side(fit.weights, fit.intercepts.transpose()).transpose();
}

LinearSolution solve_each(Index n_relabelings, const std::function<LinearSolution(Index)>& solve) {
  std::vector<LinearSolution> each(n_relabelings);
  parallel_for(n_relabelings, [&](Index b) { each[b] = solve(b); });
  const Index n_outputs = each[0].intercepts.size();
  LinearSolution batch{
      .coefficients = Matrix(each[0].coefficients.rows(), n_outputs * n_relabelings),
      .intercepts = RowVector(n_outputs * n_relabelings)};
  for (Index b = 0; b < n_relabelings; ++b) {
    for (Index k = 0; k < n_outputs; ++k) {
      batch.coefficients.col(k * n_relabelings + b) = each[b].coefficients.col(k);
      batch.intercepts(k * n_relabelings + b) = each[b].intercepts(k);
    }
  }
  return batch;
}

Matrix outputs_of(const LinearSolution& solution, MatrixView rows) {
  Matrix outputs = product(rows, solution.coefficients);
  outputs.rowwise() += solution.intercepts;
  return outputs;
}

Matrix outputs_of(const LinearFit& fit, MatrixView rows) {
  return row_products(rows, fit.weights).rowwise() + fit.intercepts;
}

LinearFit to_input_units(const FoldFeatures& features, const LinearSolution& solution, bool dual,
                         const Matrix& train_outputs) {
  const Index n_outputs = solution.intercepts.size();
  const Matrix output_scatter = scatter(train_outputs);
  const Matrix readers = product(train_outputs, pattern_mixing(output_scatter));
  const Matrix probes = dual ? side_by_side(readers, solution.coefficients) : readers;
  LinearFit fit{.weights = Matrix(n_outputs, features.n_features()),
                .intercepts = solution.intercepts,
                .patterns = Matrix(readers.cols(), features.n_features()),
                .covariances = {}};
  features.for_each_block([&](Index first, MatrixView block, const Scaling& scaling) {
    const Index width = block.cols();
    const Matrix sums = cross_product(probes, block.topRows(features.n_train()));
    const auto factors = scaling.factors.array();
    auto weights = fit.weights.middleCols(first, width);
    weights = dual ? Matrix(sums.bottomRows(n_outputs))
                   : Matrix(solution.coefficients.middleRows(first, width).transpose());
    weights.array().rowwise() *= factors;
    fit.intercepts -= row_products(scaling.centers, weights);
    fit.patterns.middleCols(first, width) =
        sums.topRows(readers.cols()).array().rowwise() * (factors > 0).select(factors.inverse(), 0);
  });
  fit.covariances = product(output_scatter / real(features.n_train()), fit.patterns);
  return fit;
}

}  // namespace foldwise
