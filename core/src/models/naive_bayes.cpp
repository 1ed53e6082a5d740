#include <algorithm>

#include "built_in.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/models/models.hpp"

namespace foldwise {
namespace {

constexpr double kSmoothing = 1e-9;

/// Adds each row's log density, up to a constant, under each row of the fit.
void add_log_densities(Matrix& densities, MatrixView rows, const GaussianFit& fit) {
  const Matrix precisions = fit.variances.cwiseInverse();
  const Matrix slopes = fit.means.cwiseProduct(precisions);
  add_row_products(densities, rows.cwiseAbs2(), precisions, -0.5);
  add_row_products(densities, rows, slopes);
  RowVector constants(fit.means.rows());
  for (Index k = 0; k < constants.size(); ++k) {
    constants(k) = fit.means.row(k).dot(slopes.row(k)) + sum_of_logs(fit.variances.row(k));
  }
  densities.rowwise() -= constants / 2;
}

Matrix posterior_outputs(Matrix densities, Index n_classes) {
  const Index n_relabelings = densities.cols() / n_classes;
  if (n_classes == 2) {
    return densities.rightCols(n_relabelings) - densities.leftCols(n_relabelings);
  }
  for (Index i = 0; i < densities.rows(); ++i) {
    Eigen::Map<Matrix> row(&densities(i, 0), n_classes, n_relabelings);
    row.rowwise() -= RowVector(row.colwise().maxCoeff());
    row.rowwise() -= RowVector(row.array().exp().colwise().sum().log());
  }
  return densities;
}

class PreparedNaiveBayes final : public PreparedModel {
 public:
  PreparedNaiveBayes(const FoldFeatures& features, std::monostate /*options*/)
      : features_(features) {
    double greatest = 0;
    if (!features.is_standardized()) {
      features.for_each_block([&](Index, MatrixView block, const Scaling&) {
        const MatrixView rows = block.topRows(features.n_train());
        greatest = std::max(greatest, column_dots(rows, rows).maxCoeff() / real(rows.rows()));
      });
    }
    greatest_variance_ = greatest > 0 ? greatest : 1;
  }

  [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                            const Indices& /*settings*/) const override {
    const Matrix averagers = class_averagers(train);
    Matrix densities = Matrix::Zero(features_.n_test(), averagers.cols());
    features_.for_each_block([&](Index, MatrixView block, const Scaling&) {
      add_log_densities(densities, block.bottomRows(features_.n_test()),
                        fit_block(averagers, block));
    });
    return {posterior_outputs(std::move(densities), train.n_classes)};
  }

  [[nodiscard]] FittedModel fit(const Targets& train, Index /*setting*/) const override {
    const Matrix averagers = class_averagers(train);
    const Matrix unset(train.n_classes, features_.n_features());
    GaussianFit fit{.means = unset, .variances = unset};
    features_.for_each_block([&](Index first, MatrixView block, const Scaling& scaling) {
      const GaussianFit part = fit_block(averagers, block);
      for (Index j = 0; j < block.cols(); ++j) {
        // A constant feature counts alike for all classes; a wide density keeps it from swamping
        // them.
        const double factor = scaling.factors(j);
        const double unit = factor > 0 ? 1 / factor : 1 / std::sqrt(kSmoothing);
        fit.means.col(first + j) = (unit * part.means.col(j)).array() + scaling.centers(j);
        fit.variances.col(first + j) = unit * unit * part.variances.col(j);
      }
    });
    return fit;
  }

 private:
  static Matrix class_averagers(const Targets& train) {
    const Matrix members = train.indicators();
    return members * column_sums(members).cwiseMax(1).cwiseInverse().asDiagonal();
  }

  [[nodiscard]] GaussianFit fit_block(const Matrix& averagers, MatrixView block) const {
    const MatrixView rows = block.topRows(features_.n_train());
    GaussianFit fit{.means = cross_product(averagers, rows),
                    .variances = cross_product(averagers, rows.cwiseAbs2())};
    // The first factor sends a feature that is constant in a class to zero, not to rounding error.
    fit.variances = ((1 - 1e-14) * fit.variances - fit.means.cwiseAbs2()).array().max(0.0) +
                    kSmoothing * greatest_variance_;
    return fit;
  }

  const FoldFeatures& features_;
  double greatest_variance_ = 1;
};

}  // namespace

std::unique_ptr<Model> make_naive_bayes() {
  return make_built_in<PreparedNaiveBayes>({.takes_gram = false, .may_have_weights = false},
                                           std::monostate());
}

Matrix outputs_of(const GaussianFit& fit, MatrixView rows) {
  const RowVector center = column_sums(fit.means) / real(fit.means.rows());
  Matrix densities = Matrix::Zero(rows.rows(), fit.means.rows());
  add_log_densities(densities, rows.rowwise() - center,
                    {fit.means.rowwise() - center, fit.variances});
  return posterior_outputs(std::move(densities), fit.means.rows());
}

}  // namespace foldwise
