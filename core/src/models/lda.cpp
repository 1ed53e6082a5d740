#include <algorithm>

#include "built_in.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/models/linear.hpp"
#include "foldwise/models/models.hpp"
#include "foldwise/solvers/ridge.hpp"

// The covariance is A − (1 − λ)·M·Π·Mᵀ, where A = (1 − λ)·S_total/n + λ·ν·I needs no labels, M has
// the class means in its columns, and Π the classes' shares. So one factorisation of A serves every
// relabelling, and Woodbury's identity does the rest with a matrix of classes × classes.
namespace foldwise {
namespace {

/// Keeps the within-class covariance invertible where there are more features than rows.
constexpr double kLeastShrinkage = 1e-10;

class PreparedLda final : public PreparedLinear {
 public:
  PreparedLda(const FoldFeatures& features, const std::vector<double>& shrinkages)
      : PreparedLinear(features), trace_(space().moments().trace()) {
    const double n = real(space().n_train());
    for (double shrinkage : shrinkages.empty() ? std::vector{estimated_shrinkage()} : shrinkages) {
      shrinkage = std::max(shrinkage, kLeastShrinkage);
      const double ridge = trace_ > 0 ? shrinkage * trace_ / (n * real(n_varying())) : 1;
      settings_.push_back(
          {.kept = 1 - shrinkage,
           .ridge = ridge,
           .system = std::make_unique<RidgeSystem>(space(), (1 - shrinkage) / n, ridge)});
    }
  }

 private:
  struct Setting {
    double kept;   ///< 1 − λ
    double ridge;  ///< λ·ν
    std::unique_ptr<RidgeSystem> system;
  };

  [[nodiscard]] double estimated_shrinkage() const {
    return ledoit_wolf(space().n_train(), std::max<Index>(n_varying(), 1), trace_,
                       space().moments().squaredNorm(), space().squared_norms().squaredNorm());
  }

  [[nodiscard]] LinearSolution solve(const Targets& train, Index setting) const override {
    const Matrix counts = train.class_counts().cwiseMax(1);
    return train.n_classes == 2 ? two_classes(train, counts, settings_[setting])
                                : many_classes(train, counts, settings_[setting]);
  }

  /// dᵀ·A⁻¹·d for each mean difference d = Zᵀ·contrast, whose pull is given.
  [[nodiscard]] RowArray distances(const Matrix& pulled, const Matrix& coefficients,
                                   const Setting& setting) const {
    if (!space().is_dual()) {
      return column_dots(pulled, coefficients);
    }
    // The system itself gives Gram matrix times coefficients, unless that is too small a part of
    // it.
    const double n = real(space().n_train());
    if (setting.kept * trace_ / (n * n) > 1e-3 * setting.ridge) {
      return (column_dots(pulled, pulled) - setting.ridge * column_dots(pulled, coefficients)) *
             (n / setting.kept);
    }
    return column_dots(pulled, product(space().train(), coefficients));
  }

  [[nodiscard]] LinearSolution two_classes(const Targets& train, const Matrix& counts,
                                           const Setting& setting) const {
    const RowArray low = counts.row(0).array().inverse();
    const RowArray range = low + counts.row(1).array().inverse();
    Matrix contrasts = allocate(train.n_rows(), train.n_relabelings);
    for (Index i = 0; i < train.n_rows(); ++i) {
      contrasts.row(i) = train.values.row(i).array() * range - low;
    }
    const Matrix pulled = space().is_dual() ? std::move(contrasts) : space().pull(contrasts);
    Matrix coefficients = setting.system->solve(pulled);
    const RowArray distance = distances(pulled, coefficients, setting);
    const RowArray share = counts.row(1).array() / real(train.n_rows());
    const RowArray gain =
        (1 - setting.kept * share * (1 - share) * distance).max(kEpsilon).inverse();
    coefficients.array().rowwise() *= gain;
    return {.coefficients = std::move(coefficients), .intercepts = (share - 0.5) * distance * gain};
  }

  [[nodiscard]] LinearSolution many_classes(const Targets& train, const Matrix& counts,
                                            const Setting& setting) const {
    // Each relabelling's classes stand side by side here, as the columns of M·√Π.
    const Index n_classes = train.n_classes;
    const double n = real(train.n_rows());
    const Matrix roots = (counts.transpose() / n).cwiseSqrt();
    Matrix contrasts = allocate(train.n_rows(), roots.size());
    contrasts.rowwise() = -Eigen::Map<const RowVector>(roots.data(), roots.size()) / n;
    for (Index i = 0; i < train.n_rows(); ++i) {
      for (Index b = 0; b < train.n_relabelings; ++b) {
        const auto label = static_cast<Index>(train.values(i, b));
        contrasts(i, b * n_classes + label) += 1 / (n * roots(b, label));
      }
    }
    const Matrix pulled = space().pull(contrasts);
    const Matrix whitened = setting.system->solve(pulled);
    const Matrix images = space().is_dual() ? product(space().train(), pulled) : pulled;
    return solve_each(train.n_relabelings, [&](Index b) -> LinearSolution {
      const MatrixView own = whitened.middleCols(b * n_classes, n_classes);
      const Matrix products = cross_product(images.middleCols(b * n_classes, n_classes), own);
      const Cholesky within(products, -setting.kept, 1);
      if (!within.succeeded()) {
        throw InputError("LDA's covariance is singular. Give it more shrinkage.");
      }
      const RowVector unscale = roots.row(b).cwiseInverse();
      const Matrix mixing = within.inverse() * unscale.asDiagonal();
      return {.coefficients = product(own, mixing),
              .intercepts = -column_dots(products, mixing).cwiseProduct(unscale) / 2};
    });
  }

  double trace_;
  std::vector<Setting> settings_;
};

}  // namespace

std::unique_ptr<Model> make_lda(std::vector<double> shrinkages) {
  check_parameters("shrinkage", shrinkages, "between 0 and 1",
                   [](double shrinkage) { return shrinkage >= 0 && shrinkage <= 1; });
  const ModelTraits traits{.n_settings = std::max<Index>(std::ssize(shrinkages), 1)};
  return make_built_in<PreparedLda>(traits, std::move(shrinkages));
}

}  // namespace foldwise
