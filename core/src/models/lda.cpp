#include <algorithm>

#include "built_in.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/stacks.hpp"
#include "foldwise/models/linear.hpp"
#include "foldwise/models/models.hpp"
#include "foldwise/preprocess/bundle.hpp"
#include "foldwise/solvers/ridge.hpp"

// The covariance is A − (1 − λ)·M·Π·Mᵀ, where A = (1 − λ)·S_total/n + λ·ν·I needs no labels, M has
// the class means in its columns, and Π the classes' shares. So one factorisation of A serves every
// relabelling, and Woodbury's identity does the rest with a matrix of classes × classes.
namespace foldwise {
namespace {

/// Keeps the within-class covariance invertible where there are more features than rows.
constexpr double kLeastShrinkage = 1e-10;

/// A = kept · S_total/n + ridge · I
struct Shrunk {
  double kept;   ///< 1 − λ
  double ridge;  ///< λ·ν
};

Shrunk shrink(double shrinkage, double trace, double n_train, double n_varying) {
  shrinkage = std::max(shrinkage, kLeastShrinkage);
  return {.kept = 1 - shrinkage,
          .ridge = trace > 0 ? shrinkage * trace / (n_train * n_varying) : 1};
}

/// For two classes, the weights are gain · A⁻¹·d, where d is the difference between their means.
struct TwoClassRule {
  double gain;
  double intercept;
};

/// `distance` is dᵀ·A⁻¹·d, and `share` that of class 1.
TwoClassRule two_class_rule(double distance, double share, double kept) {
  const double gain = 1 / std::max(1 - kept * share * (1 - share) * distance, kEpsilon);
  return {.gain = gain, .intercept = (share - 0.5) * distance * gain};
}

class PreparedLda final : public PreparedLinear {
 public:
  PreparedLda(const FoldFeatures& features, const std::vector<double>& shrinkages)
      : PreparedLinear(features), trace_(space().moments().trace()) {
    const double n = real(space().n_train());
    for (const double shrinkage :
         shrinkages.empty() ? std::vector{estimated_shrinkage()} : shrinkages) {
      const Shrunk shrunk = shrink(shrinkage, trace_, n, real(n_varying()));
      settings_.push_back(
          {shrunk, std::make_unique<RidgeSystem>(space(), shrunk.kept / n, shrunk.ridge)});
    }
  }

  /// Two classes of equal size have no intercept, and a null's scores do not depend on the gain.
  [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                            const Indices& settings) const override {
    if (train.n_relabelings == 1 || train.n_classes != 2 ||
        (2 * column_sums(train.values).array() != real(train.n_rows())).any()) {
      return PreparedLinear::predict(train, settings);
    }
    const Matrix contrasts = train.values.array() - 0.5;
    std::vector<Matrix> outputs;
    for (const Index setting : settings) {
      outputs.push_back(settings_[setting].system->test_outputs(contrasts));
    }
    return outputs;
  }

 private:
  struct Setting : Shrunk {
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
    RowVector gains(distance.size());
    RowVector intercepts(distance.size());
    for (Index b = 0; b < distance.size(); ++b) {
      const TwoClassRule rule =
          two_class_rule(distance(b), counts(1, b) / real(train.n_rows()), setting.kept);
      gains(b) = rule.gain;
      intercepts(b) = rule.intercept;
    }
    scale_columns(coefficients, gains);
    return {.coefficients = std::move(coefficients), .intercepts = std::move(intercepts)};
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

class BundledLda final : public PreparedBundle {
 public:
  BundledLda(const BundleFold& fold, const std::vector<double>& shrinkages, Index setting)
      : n_train_(real(fold.n_train())),
        kept_(n_lanes()),
        system_(factor(fold, shrinkages, setting)) {}

  [[nodiscard]] LinearSolution solve(const TargetMoments& train) const override {
    return train.counts.rows() == 2 ? two_classes(train) : many_classes(train);
  }

 private:
  /// Chooses each lane's shrinkage on the way.
  StackCholesky factor(const BundleFold& fold, const std::vector<double>& shrinkages,
                       Index setting) {
    const Pack fourth_powers = shrinkages.empty() ? fold.fourth_powers() : Pack();
    const Pack squared_norms = shrinkages.empty() ? fold.squared_norms() : Pack();
    Pack ridges(n_lanes());
    for (Index lane = 0; lane < ridges.size(); ++lane) {
      const double trace = fold.trace(lane);
      const double n_varying = std::max(fold.n_varying(lane), 1.0);
      const double shrinkage = shrinkages.empty()
                                   ? ledoit_wolf(fold.n_train(), static_cast<Index>(n_varying),
                                                 trace, squared_norms(lane), fourth_powers(lane))
                                   : shrinkages[setting];
      const Shrunk shrunk = shrink(shrinkage, trace, n_train_, n_varying);
      kept_(lane) = shrunk.kept;
      ridges(lane) = shrunk.ridge;
    }
    return fold.system(kept_ / n_train_, ridges);
  }

  /// The rows are centred, so d is the sum over class 1 times 1/n₀ + 1/n₁.
  [[nodiscard]] LinearSolution two_classes(const TargetMoments& train) const {
    LinearSolution solution{system_.solve(train.sums), RowVector(train.sums.cols())};
    RowVector factors = column_dots(train.sums, solution.coefficients);
    for (Index b = 0, column = 0; b < train.counts.cols(); ++b) {
      const double range = 1 / train.counts(0, b) + 1 / train.counts(1, b);
      const double share = train.counts(1, b) / n_train_;
      for (Index lane = 0; lane < kept_.size(); ++lane, ++column) {
        const TwoClassRule rule =
            two_class_rule(range * range * factors(column), share, kept_(lane));
        factors(column) = range * rule.gain;
        solution.intercepts(column) = rule.intercept;
      }
    }
    scale_columns(solution.coefficients, factors);
    return solution;
  }

  [[nodiscard]] LinearSolution many_classes(const TargetMoments& train) const {
    const Index n_classes = train.counts.rows();
    const Index width = n_lanes();
    const Widths widths{.wide = train.counts.cols() * width, .narrow = width};
    LinearSolution batch{Matrix(train.sums.rows(), train.sums.cols()),
                         RowVector(train.sums.cols())};
    const RowVector ones = RowVector::Ones(n_classes * width);
    Matrix means(train.sums.rows(), n_classes * width);  // M·√Π
    for (Index b = 0; b < train.counts.cols(); ++b) {
      const Vector roots = (train.counts.col(b) / n_train_).cwiseSqrt();
      const Matrix unscale = repeat_columns(Matrix(roots.cwiseInverse().asDiagonal()), width);
      const RowVector inverse_roots = column_sums(unscale);
      place_columns(means, train.sums.rightCols(train.sums.cols() - b * width),
                    {width, widths.wide}, 0, width);
      scale_columns(means, inverse_roots / n_train_);
      const Matrix whitened = system_.solve(means);
      const Matrix products = stack_cross_product(means, whitened);
      const Matrix mixing = StackCholesky(products, -kept_, ones.head(width), ones).solve(unscale);
      const RowVector intercepts = -column_dots(products, mixing).cwiseProduct(inverse_roots) / 2;
      place_columns(batch.coefficients, stack_product(whitened, mixing), widths, b * width, width);
      place_columns(batch.intercepts, intercepts, widths, b * width, width);
    }
    return batch;
  }

  double n_train_;
  Pack kept_;
  StackCholesky system_;
};

}  // namespace

std::unique_ptr<Model> make_lda(std::vector<double> shrinkages) {
  check_parameters("shrinkage", shrinkages, "between 0 and 1",
                   [](double shrinkage) { return shrinkage >= 0 && shrinkage <= 1; });
  const ModelTraits traits{.n_settings = std::max<Index>(std::ssize(shrinkages), 1),
                           .most_linear_classes = kAnyNumber};
  return make_built_in<PreparedLda, BundledLda>(traits, std::move(shrinkages));
}

}  // namespace foldwise
