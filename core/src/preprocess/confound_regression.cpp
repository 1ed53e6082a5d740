#include "foldwise/preprocess/confound_regression.hpp"

#include <array>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/solvers/basis.hpp"
#include "spline_choice.hpp"

namespace foldwise {
namespace {

/// `design` has the constant, `n_linear` linear columns, and then the spline columns.
ConfoundFit fit_design(RowFit fit, const Matrix& design, Index n_linear, ConfoundModel model) {
  const Index n_train = fit.n_train;
  fit.basis = extend_basis(design.leftCols(1) * constant_basis(1, n_train)(0, 0),
                           design.middleCols(1, n_linear), n_train);
  const Index linear_rank = fit.basis.cols();
  if (model != ConfoundModel::linear) {
    fit.basis = extend_basis(fit.basis, design.rightCols(design.cols() - 1 - n_linear), n_train);
  }
  return {.fit = std::move(fit), .n_linear = linear_rank};
}

struct DesignColumns {
  Matrix all;
  Index n_linear;
};

DesignColumns design_columns(const ConfoundTerms& terms, MatrixView confounds) {
  const Matrix linear = linear_columns(terms, confounds);
  return {.all = side_by_side(side_by_side(Matrix::Ones(confounds.rows(), 1), linear),
                              curvature_columns(terms, confounds)),
          .n_linear = linear.cols()};
}

void check_rows(const FeatureView& features, MatrixView confounds) {
  if (features.n_rows != confounds.rows() || confounds.rows() == 0) {
    throw InputError("X has ", features.n_rows, " samples, but there are ", confounds.rows(),
                     " rows of confounds.");
  }
  if (!confounds.allFinite()) {
    throw InputError("The confounds have NaN or infinity. Leave out those samples.");
  }
}

}  // namespace

ConfoundFit fit_confounds(Indices rows, Index n_train, const Confounds& confounds,
                          ConfoundModel model) {
  const ConfoundTerms terms = learn_terms(confounds.values.topRows(n_train), confounds.kinds);
  const auto [design, n_linear] = design_columns(terms, confounds.values);
  return fit_design({std::move(rows), n_train, {}}, design, n_linear, model);
}

void drop_needless_splines(const Features& features, Columns columns,
                           std::span<ConfoundFit* const> fits) {
  const auto drop = [](ConfoundFit* own) {
    own->fit.basis.conservativeResize(Eigen::NoChange, own->n_linear);
  };
  std::vector<ConfoundFit*> open;
  std::vector<const RowFit*> bases;
  Indices n_linear;
  for (ConfoundFit* own : fits) {
    if (own->fit.basis.cols() >= own->fit.n_train) {
      drop(own);
    } else if (own->uses_splines()) {
      open.push_back(own);
      bases.push_back(&own->fit);
      n_linear.push_back(own->n_linear);
    }
  }
  if (open.empty()) {
    return;
  }
  const std::vector<bool> better = full_bases_fit_better(features, bases, n_linear, columns);
  for (Index k = 0; k < std::ssize(open); ++k) {
    if (!better[k]) {
      drop(open[k]);
    }
  }
}

ConfoundRegression learn_confound_regression(const FeatureView& features,
                                             const Confounds& confounds, ConfoundModel model) {
  check_rows(features, confounds.values);
  const Index n = features.n_rows;
  const Features source(features);
  const Indices columns = index_range(features.n_columns);
  ConfoundRegression regression;
  regression.terms = learn_terms(confounds.values, resolve(confounds).kinds);
  auto [design, n_linear] = design_columns(regression.terms, confounds.values);
  // Treated as further rows, an identity matrix comes out as the map from design to basis.
  const Index n_columns = design.cols();
  design.conservativeResize(n + n_columns, n_columns);
  design.bottomRows(n_columns).setIdentity();
  ConfoundFit chosen = fit_design({index_range(n), n, {}}, design, n_linear, model);
  if (model == ConfoundModel::automatic) {
    drop_needless_splines(source, columns, std::array{&chosen});
  }
  RowFit& fit = chosen.fit;
  const Matrix map = fit.basis.middleRows(n, chosen.uses_splines() ? n_columns : 1 + n_linear);
  fit.basis.conservativeResize(n, Eigen::NoChange);

  regression.weights.resize(map.rows(), features.n_columns);
  regression.kept.resize(features.n_columns);
  Matrix scratch(n, kFeatureBlock);
  for (Index block = 0; block < count_blocks(features.n_columns); ++block) {
    const Columns part = block_of(columns, block);
    const Index width = std::ssize(part);
    const auto [scaling, slopes] = residualize(source, fit, part, false, scratch.leftCols(width));
    auto weights = regression.weights.middleCols(part[0], width);
    weights = product(map.rightCols(slopes.rows()), slopes);
    weights.row(0) += scaling.centers;
    regression.kept.segment(part[0], width) = scaling.factors;
  }
  return regression;
}

Matrix remove_confounds(const ConfoundRegression& regression, const FeatureView& features,
                        MatrixView confounds) {
  check_rows(features, confounds);
  Matrix cleaned = allocate(features.n_rows, features.n_columns);
  Features(features).load(index_range(features.n_rows), index_range(features.n_columns),
                          regression.weights.row(0), cleaned);
  const Index n_slopes = regression.weights.rows() - 1;
  add_row_products(cleaned, design_columns(regression.terms, confounds).all.middleCols(1, n_slopes),
                   Matrix(regression.weights.bottomRows(n_slopes).transpose()), -1);
  if (regression.kept.minCoeff() == 0) {
    cleaned *= regression.kept.asDiagonal();
  }
  return cleaned;
}

}  // namespace foldwise
