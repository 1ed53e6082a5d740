#include "foldwise/posthoc/decomposition.hpp"

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

/// Taking off one row first makes a constant feature exactly zero.
RowVector center_exactly(Matrix& rows) {
  const RowVector first = rows.row(0);
  rows.rowwise() -= first;
  return first + center_columns(rows);
}

/// A bench for rows as they are, and their means.
std::pair<std::unique_ptr<Workbench>, RowVector> bench_for(Matrix rows, const Recipe& recipe) {
  check_recipe(recipe);
  if (recipe.is_tuned()) {
    throw InputError(
        "Parameters cannot be tuned on rows that the model has already seen, or without targets. "
        "Give each a value, or fit a PostHoc model, which tunes them on held-out rows.");
  }
  const Index n_rows = rows.rows();
  const Index n_features = rows.cols();
  if (n_features != recipe.n_features) {
    throw InputError("The recipe is for ", recipe.n_features, " features, not ", n_features, ".");
  }
  RowVector centers = center_exactly(rows);
  return {std::make_unique<Workbench>(recipe, std::move(rows), n_rows, index_range(n_features),
                                      RowVector::Ones(n_features)),
          std::move(centers)};
}

}  // namespace

LinearFit in_input_units(const Workbench& bench, const RowVector& centers, const Parts& base,
                         const Parts& modified) {
  const MatrixView rows = bench.space().train();
  const Parts seen = decompose(rows, row_products(rows, modified.weights))[0];
  LinearFit fit;
  fit.weights = bench.scaled(modified.weights);
  fit.intercepts = modified.means - row_products(centers, fit.weights);
  fit.patterns = bench.unscaled(seen.pattern);
  fit.covariances = product(seen.normalizer / real(rows.rows()), fit.patterns);
  Modification& change = fit.modification.emplace();
  change.columns = bench.columns();
  change.base_patterns = bench.unscaled(base.pattern);
  change.modified_patterns = bench.unscaled(modified.pattern);
  change.normalizer = modified.normalizer;
  return fit;
}

Parts decompose_fit(Matrix rows, const Matrix& weights, const RowVector& means) {
  if (weights.cols() != rows.cols() || weights.rows() != means.size()) {
    throw InputError("The model has weights for ", weights.cols(), " features, but X has ",
                     rows.cols(), ".");
  }
  center_exactly(rows);
  Parts parts = std::move(decompose(rows, row_products(rows, weights))[0]);
  parts.weights = weights;
  parts.means = means;
  return parts;
}

LinearFit reassemble_fit(Matrix rows, const Parts& parts, const Recipe& recipe) {
  if (parts.pattern.cols() != rows.cols()) {
    throw InputError("The pattern is for ", parts.pattern.cols(), " features, but X has ",
                     rows.cols(), ".");
  }
  const auto [bench, centers] = bench_for(std::move(rows), recipe);
  return in_input_units(*bench, centers, parts,
                        bench->reassemble({parts}, Ensemble::of(fixed_setting(recipe)))[0]);
}

Matrix covariance_matrix(Matrix rows, const Recipe& recipe) {
  return bench_for(std::move(rows), recipe).first->covariance().dense(fixed_setting(recipe));
}

}  // namespace foldwise
