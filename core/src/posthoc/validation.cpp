#include "foldwise/posthoc/validation.hpp"

#include <cmath>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/lbfgs.hpp"

// Gradients run backwards. With F = Σ̃⁻¹·B and a score whose derivative by F is G, put Λ = Σ̃⁻¹·G.
// Then the derivative by B is Λ, and that by Σ̃ is −Λ·Fᵀ. One more solve gives every parameter's.
namespace foldwise {
namespace {

Vector row_dots(MatrixView left, MatrixView right) {
  Vector dots(left.rows());
  for (Index i = 0; i < left.rows(); ++i) {
    dots(i) = left.row(i).dot(right.row(i));
  }
  return dots;
}

/// By the logarithms of the form, from the rotated Λ and F, and ⟨Λ, B⟩. As Σ̃·F = B, the term of the
/// share is what the diagonal leaves of that.
ShrunkForm form_slopes(const Precision& precision, const Matrix& adjoints, const Matrix& solved,
                       double total) {
  const RowVector by_diagonal =
      -column_dots(adjoints, solved).cwiseProduct(precision.form().diagonal);
  return {by_diagonal, -total - by_diagonal.sum()};
}

/// The whole gradient, from the derivatives by the covariance's form and by the pattern's map.
Vector chain(const Workbench& bench, const Vector& setting, const ShrunkForm& by_form,
             const PatternMap& by_map) {
  Vector gradient = Vector::Zero(setting.size());
  const Index first = std::ssize(bench.recipe().covariance.parameters);
  if (bench.recipe().covariance.is_tuned()) {
    gradient.head(first) = bench.covariance().chain(setting, by_form);
  }
  for (Index k = first; k < setting.size(); ++k) {
    const PatternMap change = bench.pattern_map(setting, by_map.offsets.rows(), k);
    gradient(k) = by_map.gains.dot(change.gains) + dot(by_map.offsets, change.offsets);
  }
  return gradient;
}

/// Without row i, the scatter is Σ − κ·x_i·x_iᵀ and the row, centred anew, is κ·x_i, for
/// κ = n/(n − 1). So its output is κ·x_iᵀ·Σ̃⁻¹·P̃_i·N_i / (1 − κ·share·x_iᵀ·Σ̃⁻¹·x_i).
class LeaveOneOut final : public Validation {
 public:
  LeaveOneOut(const Workbench& bench, const RowSpace& space, const Vector& target, double penalty)
      : Validation(target), bench_(bench), kappa_(real(n_rows()) / real(n_rows() - 1)) {
    // In the eigenvectors of Σ, each row's refit is a step from the fit to all.
    const Spectrum& spectrum = space.spectrum();
    const RowVector values = spectrum.values.transpose();
    const RowVector gains = (values.array() + penalty).inverse();
    const Matrix rows = space.is_dual() ? spectrum.vectors * values.cwiseSqrt().asDiagonal()
                                        : product(space.train(), spectrum.vectors);
    const RowVector all = cross_product(Matrix(target), rows).cwiseProduct(gains);
    Matrix products(rows.rows(), rows.cols());
    normalizers_.resize(n_rows());
    for (Index i = 0; i < n_rows(); ++i) {
      const RowVector pull = rows.row(i).cwiseProduct(gains);
      const double freedom = 1 / kappa_ - rows.row(i).dot(pull);
      // A fit through every row is also one through all but this.
      const double length = freedom > 1e-9 ? (target(i) - rows.row(i).dot(all)) / freedom : 0;
      const RowVector own = all - length * pull;
      products.row(i) = own.cwiseProduct(values) - kappa_ * rows.row(i).dot(own) * rows.row(i);
      normalizers_(i) = own.dot(products.row(i));
    }
    if (space.is_dual()) {
      scale_columns(products, values.cwiseSqrt().cwiseInverse());
      products_ = product(row_products(products, spectrum.vectors), bench.space().train());
    } else {
      products_ = row_products(products, spectrum.vectors);
    }
  }

  [[nodiscard]] std::vector<Matrix> outputs(const std::vector<Vector>& settings) const override {
    const std::shared_ptr<const Precision> precision = bench_.precision(settings[0]);
    Matrix solved = precision->solve_rows();
    const Vector factors = kappa_ * freedoms(*precision, leverages(solved)).inverse();
    Matrix readers = bench_.covariance().unrotate(std::move(solved));
    Matrix gains(std::ssize(settings), readers.cols());
    Matrix offsets(gains.rows(), gains.cols());
    for (Index s = 0; s < gains.rows(); ++s) {
      const PatternMap map = bench_.pattern_map(settings[s], 1);
      gains.row(s) = map.gains;
      offsets.row(s) = map.offsets;
    }
    Matrix all = Matrix::Zero(n_rows(), gains.rows());
    if (!offsets.isZero(0)) {
      all = normalizers_.asDiagonal() * row_products(readers, offsets);
    }
    readers.array() *= products_.array();
    add_row_products(all, readers, gains);
    std::vector<Matrix> each(settings.size());
    for (Index s = 0; s < gains.rows(); ++s) {
      each[s] = all.col(s).cwiseProduct(factors);
    }
    return each;
  }

  [[nodiscard]] Merit differentiate(const Vector& setting) const override {
    const Covariance& covariance = bench_.covariance();
    const std::shared_ptr<const Precision> precision = bench_.precision(setting);
    const Matrix solved = precision->solve_rows();
    const Array leverage = leverages(solved);
    const Array freedom = freedoms(*precision, leverage);
    Matrix work = covariance.unrotate(solved);
    const PatternMap map = bench_.pattern_map(setting, 1);
    const auto pattern = [&](Index i) {
      return products_.row(i).cwiseProduct(map.gains) + normalizers_(i) * map.offsets;
    };
    Array outputs(n_rows());
    for (Index i = 0; i < n_rows(); ++i) {
      outputs(i) = kappa_ * work.row(i).dot(pattern(i)) / freedom(i);
    }
    Matrix slopes;
    Merit merit = judge(outputs.matrix(), &slopes);
    const Array by_reading = kappa_ * slopes.col(0).array() / freedom;
    const Array by_leverage = by_reading * outputs * precision->form().share;
    PatternMap by_map{RowVector::Zero(work.cols()), Matrix::Zero(1, work.cols())};
    for (Index i = 0; i < n_rows(); ++i) {
      by_map.gains += by_reading(i) * work.row(i).cwiseProduct(products_.row(i));
      by_map.offsets += by_reading(i) * normalizers_(i) * work.row(i);
      work.row(i) = by_reading(i) * pattern(i) + by_leverage(i) * bench_.space().train().row(i);
    }
    ShrunkForm by_form;
    if (bench_.recipe().covariance.is_tuned()) {
      const Matrix adjoints = precision->solve_rotated(covariance.rotate(std::move(work)));
      by_form = form_slopes(*precision, adjoints, solved,
                            row_dots(adjoints, covariance.rotated_rows()).sum());
      by_form.share += (by_leverage * leverage).sum();
    }
    merit.gradient = chain(bench_, setting, by_form, by_map);
    return merit;
  }

 private:
  [[nodiscard]] Array leverages(const Matrix& solved) const {
    return row_dots(solved, bench_.covariance().rotated_rows());
  }

  [[nodiscard]] Array freedoms(const Precision& precision, const Array& leverages) const {
    return (1 - kappa_ * precision.form().share * leverages).max(kEpsilon);
  }

  const Workbench& bench_;
  double kappa_;
  Matrix products_;  ///< P_i·N_i of the model without row i
  Vector normalizers_;
};

Matrix stacked(const std::vector<Matrix>& parts) {
  Index n_rows = 0;
  for (const Matrix& part : parts) {
    n_rows += part.rows();
  }
  Matrix all(n_rows, parts[0].cols());
  n_rows = 0;
  for (const Matrix& part : parts) {
    all.middleRows(n_rows, part.rows()) = part;
    n_rows += part.rows();
  }
  return all;
}

Matrix truth_of(const std::vector<HeldOutFold>& folds) {
  std::vector<Matrix> parts(folds.size());
  std::ranges::transform(folds, parts.begin(), &HeldOutFold::truth);
  return stacked(parts);
}

class HoldOut final : public Validation {
 public:
  explicit HoldOut(std::vector<HeldOutFold> folds)
      : Validation(truth_of(folds)), folds_(std::move(folds)) {}

  [[nodiscard]] std::vector<Matrix> outputs(const std::vector<Vector>& settings) const override {
    const Index k = folds_[0].base.pattern.rows();
    std::vector<Matrix> by_fold(folds_.size());
    parallel_for(std::ssize(folds_), [&](Index f) {
      const auto& [bench, base, truth] = folds_[f];
      Matrix patterns(k * std::ssize(settings), base.pattern.cols());
      for (Index s = 0; s < std::ssize(settings); ++s) {
        patterns.middleRows(s * k, k) =
            product(base.normalizer, bench->modified_pattern(base, settings[s]));
      }
      const std::shared_ptr<const Precision> precision = bench->precision(settings[0]);
      const MatrixView test = bench->space().test();
      by_fold[f] = test.rows() < patterns.rows() && !precision->is_empirical()
                       ? row_products(precision->solve(test), patterns)
                       : row_products(test, Workbench::filters(*precision, patterns, {&base}));
    });
    const Matrix all = stacked(by_fold);
    std::vector<Matrix> each(settings.size());
    for (Index s = 0; s < std::ssize(settings); ++s) {
      each[s] = all.middleCols(s * k, k);
    }
    return each;
  }

  [[nodiscard]] Merit differentiate(const Vector& setting) const override {
    std::vector<std::shared_ptr<const Precision>> precisions(folds_.size());
    std::vector<Matrix> patterns(folds_.size());
    std::vector<Matrix> filters(folds_.size());
    std::vector<Matrix> outputs(folds_.size());
    parallel_for(std::ssize(folds_), [&](Index f) {
      const auto& [bench, base, truth] = folds_[f];
      precisions[f] = bench->precision(setting);
      patterns[f] = product(base.normalizer, bench->modified_pattern(base, setting));
      filters[f] = precisions[f]->solve(patterns[f]);
      outputs[f] = row_products(bench->space().test(), filters[f]);
    });
    Matrix slopes;
    Merit merit = judge(stacked(outputs), &slopes);
    merit.gradient = Vector::Zero(setting.size());
    for (Index f = 0, first = 0; f < std::ssize(folds_); first += outputs[f++].rows()) {
      const auto& [bench, base, truth] = folds_[f];
      const Covariance& covariance = bench->covariance();
      const Matrix adjoints = precisions[f]->solve(
          cross_product(slopes.middleRows(first, truth.rows()), bench->space().test()));
      const Matrix by_pattern = product(base.normalizer, adjoints);
      merit.gradient +=
          chain(*bench, setting,
                form_slopes(*precisions[f], covariance.rotate(adjoints),
                            covariance.rotate(filters[f]), dot(adjoints, patterns[f])),
                {column_dots(by_pattern, base.pattern), by_pattern});
    }
    return merit;
  }

 private:
  std::vector<HeldOutFold> folds_;
};

/// Centres the columns and gives them unit length. Returns the lengths that they had.
RowVector normalize_columns(Matrix& matrix) {
  center_columns(matrix);
  RowVector norms = column_dots(matrix, matrix).cwiseSqrt();
  scale_columns(matrix, (norms.array() > 0).select(norms.cwiseInverse(), 0));
  return norms;
}

}  // namespace

Validation::Validation(Matrix truth)
    : truth_(std::move(truth)), norms_(normalize_columns(truth_)) {}

Merit Validation::judge(Matrix outputs, Matrix* slopes) const {
  const RowArray norms = normalize_columns(outputs);
  const RowVector correlations = column_dots(outputs, truth_);
  if (slopes != nullptr) {
    *slopes = truth_ - outputs * correlations.asDiagonal();
    scale_columns(*slopes, (norms > 0).select((norms * real(norms.size())).inverse(), 0));
  }
  return {.score = correlations.mean(),
          .spread = (norms_.array() > 0).select(norms / norms_.array(), 0).mean(),
          .gradient = {}};
}

std::unique_ptr<Validation> leave_one_out(const Workbench& bench, const RowSpace& space,
                                          const Vector& target, double penalty) {
  return std::make_unique<LeaveOneOut>(bench, space, target, penalty);
}

std::unique_ptr<Validation> hold_out(std::vector<HeldOutFold> folds) {
  return std::make_unique<HoldOut>(std::move(folds));
}

}  // namespace foldwise
