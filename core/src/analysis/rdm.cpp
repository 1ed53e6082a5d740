#include "foldwise/analysis/rdm.hpp"

#include <algorithm>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/memory.hpp"
#include "foldwise/solvers/ridge.hpp"

namespace foldwise {
namespace {

/// Some rows, and how many of them each condition has.
struct Part {
  Indices rows;
  Vector counts;
};

class Geometry {
 public:
  Geometry(const Study& study, const RdmOptions& options)
      : options_(options), labels_(study.labels()), groups_(study.group_codes()) {
    const Index size = study.n_classes();
    all_ = part_of(index_range(study.n_rows()), size);
    if (options.dissimilarity != Dissimilarity::crossnobis) {
      return;
    }
    const std::vector<Indices> groups = sets_by_code(groups_);
    if (groups.size() < 2) {
      throw InputError("Crossnobis compares independent runs, and there is only one. Give them as ",
                       "groups=, or use metric=\"correlation\".");
    }
    n_groups_ = std::ssize(groups);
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
    const Index size = all_.counts.size();
    const bool correlates = options_.dissimilarity == Dissimilarity::correlation;
    if (values.cols() < (correlates ? 2 : 1)) {
      return Matrix::Constant(size, size, kNaN);
    }
    if (options_.dissimilarity == Dissimilarity::crossnobis) {
      center_columns(values);
      return crossnobis(values);
    }
    Matrix means = means_of(values, all_);
    if (correlates) {
      means.colwise() -= Vector(means.rowwise().mean());
      means.array().colwise() /= Array(means.rowwise().norm());
    } else {
      center_columns(means);
    }
    Matrix products = Matrix::Zero(size, size);
    add_gram(products, means);
    mirror_lower(products);
    const Matrix halves = (-products).colwise() + products.diagonal();
    const auto squares = (halves + halves.transpose()).array().abs();
    return correlates ? Matrix(squares / 2) : Matrix(squares.sqrt());
  }

 private:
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
      means.row(labels_[row]) += values.row(row) * (1 / part.counts(labels_[row]));
    }
    return means;
  }

  [[nodiscard]] Matrix residuals_of(const Matrix& values, const Part& train,
                                    const Matrix& means) const {
    Matrix residuals(std::ssize(train.rows), values.cols());
    Matrix levels = Matrix::Zero(n_groups_, values.cols());
    Vector counts = Vector::Zero(n_groups_);
    for (Index i = 0; i < residuals.rows(); ++i) {
      const Index row = train.rows[i];
      residuals.row(i) = values.row(row) - means.row(labels_[row]);
      levels.row(groups_[row]) += residuals.row(i);
      ++counts(groups_[row]);
    }
    levels.array().colwise() /= counts.array();
    for (Index i = 0; i < residuals.rows(); ++i) {
      residuals.row(i) -= levels.row(groups_[train.rows[i]]);
    }
    return residuals;
  }

  /// means·Σ⁻¹. A feature without noise in the training rows gets no weight.
  [[nodiscard]] Matrix whitened(const Matrix& values, const Part& train, Matrix means) const {
    Matrix z = residuals_of(values, train, means);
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

  [[nodiscard]] Matrix crossnobis(const Matrix& values) const {
    std::vector<Matrix> each(folds_.size());
    const auto run_fold = [&](Index fold) {
      const auto& [train, test] = folds_[fold];
      Matrix means = means_of(values, train);
      if (options_.noise != NoiseModel::identity) {
        means = whitened(values, train, std::move(means));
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

  const RdmOptions& options_;
  Indices labels_;
  Indices groups_;
  Index n_groups_ = 0;
  Part all_;
  std::vector<std::pair<Part, Part>> folds_;
  Matrix n_folds_;  ///< that train and test on both of two conditions
};

}  // namespace

void rdm(const FeatureView& features, const Study& study, const RdmOptions& options,
         TargetArray out, const Execution& execution) {
  const CompleteStudy complete = complete_rows(study, features.n_rows);
  const FeatureLists& lists = options.neighborhoods;
  if (!std::ranges::all_of(lists.features, [&](Index column) {
        return column >= 0 && column < features.n_columns;
      })) {
    throw InputError("A neighbourhood names a feature outside 0 to ", features.n_columns - 1, ".");
  }
  if (lists.size() == 0) {
    require_memory(sizeof(double) * real(complete.study.n_rows()) * real(features.n_columns),
                   "A copy of the features", "Use fewer samples or features.");
  }
  const Geometry geometry(complete.study, options);
  const Indices entries = index_range(complete.study.n_classes() * complete.study.n_classes());
  execute(execution, [&] {
    const FeatureSurvey survey = survey_features(features, complete.rows);
    Indices varying;
    std::ranges::set_difference(survey.present, survey.constant, std::back_inserter(varying));
    const Features source(features);
    const Index count = std::max<Index>(lists.size(), 1);
    parallel_for(count, [&](Index k) {
      Indices columns = lists.size() == 0 ? varying : Indices(lists[k].begin(), lists[k].end());
      std::erase_if(columns,
                    [&](Index column) { return !std::ranges::binary_search(varying, column); });
      Matrix values = allocate(std::ssize(complete.rows), std::ssize(columns));
      source.load(complete.rows, columns, RowVector::Zero(values.cols()), values);
      write_row(out, std::ssize(entries), options.places.empty() ? k : options.places.at(k),
                entries, geometry(std::move(values)));
      advance_progress(1 / real(count));
    });
  });
}

}  // namespace foldwise
