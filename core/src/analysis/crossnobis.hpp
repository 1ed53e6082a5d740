#pragma once

#include <algorithm>

#include "foldwise/analysis/rdm.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/solvers/ridge.hpp"

namespace foldwise {

/// Cross-validated Mahalanobis distances, leaving out one group at a time.
class Crossnobis {
 public:
  Crossnobis(const Study& study, const RdmOptions& options)
      : options_(options), labels_(study.labels()), groups_(study.group_codes()) {
    const Index size = study.n_classes();
    const std::vector<Indices> groups = sets_by_code(groups_);
    if (groups.size() < 2) {
      throw InputError("Crossnobis compares independent runs, and there is only one. Give them as ",
                       "groups=, or use metric=\"correlation\".");
    }
    n_groups_ = std::ssize(groups);
    shares_.resize(n_groups_, size);
    for (Index group = 0; group < n_groups_; ++group) {
      shares_.row(group) = part_of(groups[group], size).counts / real(std::ssize(groups[group]));
    }
    members_ = groups;
    n_folds_ = Matrix::Zero(size, size);
    for (const Split& split : splits_of_partition(groups_)) {
      const auto& [train, test] =
          folds_.emplace_back(part_of(split.train, size), part_of(split.test, size));
      const Vector usable = usable_in(train, test);
      n_folds_ += usable * usable.transpose();
      if (options.noise != NoiseModel::identity && freedom_of(train) < 2) {
        throw InputError("Without group \"", study.groups.name(groups_[split.test[0]]), "\" the ",
                         "conditions are repeated too seldom to learn the noise from. Use ",
                         "noise=\"identity\", or more runs.");
      }
    }
    if (n_folds_.sum() == n_folds_.trace()) {
      throw InputError("No two conditions are both in one group and in another. Crossnobis needs ",
                       "them repeated across groups=; or use metric=\"correlation\".");
    }
  }

  /// `values` has a row for each of the study's.
  [[nodiscard]] Matrix operator()(Matrix values) const {
    center_columns(values);
    Matrix group_means(n_groups_, values.cols());
    for (Index group = 0; group < n_groups_; ++group) {
      group_means.row(group) =
          column_sums(take_rows(values, members_[group])) / real(std::ssize(members_[group]));
    }
    std::vector<Matrix> each(folds_.size());
    const auto run_fold = [&](Index fold) {
      const auto& [train, test] = folds_[fold];
      Matrix means = means_of(values, train);
      if (options_.noise != NoiseModel::identity) {
        means = whitened(residuals_of(values, train, means, group_means), train, means);
      }
      each[fold] = row_products(means, means_of(values, test));
    };
    constexpr Index kBatch = 16;
    Matrix halves = Matrix::Zero(n_folds_.rows(), n_folds_.cols());
    for (Index first = 0; first < std::ssize(folds_); first += kBatch) {
      const Index count = std::min(kBatch, std::ssize(folds_) - first);
      parallel_for(count, [&](Index k) { run_fold(first + k); });
      for (Index fold = first; fold < first + count; ++fold) {
        const Matrix products = std::move(each[fold]);
        const RowArray usable = usable_in(folds_[fold].first, folds_[fold].second);
        for (Index i = 0; i < halves.rows(); ++i) {
          halves.row(i).array() += usable(i) * usable * (products(i, i) - products.row(i).array());
        }
      }
    }
    return (halves + halves.transpose()).array() / n_folds_.array() / real(values.cols());
  }

 private:
  /// Some rows, and how many of them each condition has.
  struct Part {
    Indices rows;
    Vector counts;
  };

  [[nodiscard]] Part part_of(Indices rows, Index n_conditions) const {
    Part part{std::move(rows), Vector::Zero(n_conditions)};
    for (const Index row : part.rows) {
      ++part.counts(labels_[row]);
    }
    return part;
  }

  static Vector usable_in(const Part& train, const Part& test) {
    return (train.counts.array() * test.counts.array() > 0).cast<double>();
  }

  [[nodiscard]] Index freedom_of(const Part& train) const {
    return std::ssize(train.rows) - (train.counts.array() > 0).count() - (n_groups_ - 2);
  }

  [[nodiscard]] Matrix means_of(const Matrix& values, const Part& part) const {
    Matrix means = Matrix::Zero(part.counts.size(), values.cols());
    for (const Index row : part.rows) {
      const double* const own = values.row(row).data();
      double* const sums = means.row(labels_[row]).data();
      std::transform(own, own + values.cols(), sums, sums, std::plus());
    }
    return part.counts.cwiseMax(1).cwiseInverse().asDiagonal() * means;
  }

  /// What the conditions' means leave of the training rows, less its mean in each group.
  [[nodiscard]] Matrix residuals_of(const Matrix& values, const Part& train, const Matrix& means,
                                    const Matrix& group_means) const {
    const Matrix levels = group_means - product(shares_, means);
    Matrix residuals(std::ssize(train.rows), values.cols());
    for (Index i = 0; i < residuals.rows(); ++i) {
      const Index row = train.rows[i];
      const double* const own = values.row(row).data();
      const double* const mean = means.row(labels_[row]).data();
      const double* const level = levels.row(groups_[row]).data();
      double* const out = residuals.row(i).data();
      for (Index j = 0; j < values.cols(); ++j) {
        out[j] = own[j] - mean[j] - level[j];
      }
    }
    return residuals;
  }

  /// means·Σ⁻¹. A feature without noise in the training rows gets no weight.
  [[nodiscard]] Matrix whitened(Matrix z, const Part& train, Matrix means) const {
    const double freedom = real(freedom_of(train));
    const RowArray squares = column_dots(z, z);
    const RowArray floors = 1e-24 * real(z.rows()) * column_dots(means, means);
    const RowVector factors = (squares > floors).select((freedom / squares).sqrt(), 0);
    const Index n_noisy = (factors.array() > 0).count();
    scale_columns(means, factors);
    if (options_.noise == NoiseModel::shrinkage && n_noisy > 1) {
      scale_columns(z, factors);
      const bool is_dual = z.cols() > z.rows();
      Matrix gram = Matrix::Zero(std::min(z.rows(), z.cols()), std::min(z.rows(), z.cols()));
      is_dual ? add_gram(gram, z) : add_scatter(gram, z);
      // The formula takes the rows as independent, and they have fewer degrees of freedom.
      const double estimate = ledoit_wolf(z.rows(), n_noisy, gram.trace(),
                                          2 * gram.squaredNorm() - gram.diagonal().squaredNorm(),
                                          z.rowwise().squaredNorm().squaredNorm());
      const double shrinkage = std::clamp(estimate * real(z.rows()), 1.0, freedom) / freedom;
      const double scale = (1 - shrinkage) / freedom;
      const Cholesky factor(gram, scale, shrinkage);
      if (is_dual) {
        means =
            (means - scale * cross_product(factor.solve(row_products(z, means)), z)) / shrinkage;
      } else {
        means = factor.solve(means.transpose()).transpose();
      }
    }
    scale_columns(means, factors);
    return means;
  }

  const RdmOptions& options_;
  Indices labels_;
  Indices groups_;
  Index n_groups_ = 0;
  std::vector<Indices> members_;  ///< of each group
  Matrix shares_;                 ///< of the conditions in each group
  std::vector<std::pair<Part, Part>> folds_;
  Matrix n_folds_;  ///< that train and test on both of two conditions
};

}  // namespace foldwise
