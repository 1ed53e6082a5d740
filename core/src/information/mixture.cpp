#include "foldwise/information/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/tiles.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

/// The chances of the classes, given some of the variables. Points are columns that end with a 1.
class Posterior {
 public:
  Posterior(const Mixture& mixture, const Indices& variables)
      : levels_((mixture.weights / mixture.weights.sum()).array().log()) {
    for (Index k = 0; k < std::ssize(mixture.covariances); ++k) {
      const GaussianFactor factor(covariance_among(mixture.covariances[k], variables));
      const Matrix whitener = spread_columns(factor.whitener(), variables, mixture.means.cols());
      if (mixture.covariances.size() == 1) {
        // The squares of the points are then the same in all classes, and cancel.
        const Matrix means = row_products(mixture.means, whitener);
        linear_ = side_by_side(product(means, whitener),
                               Matrix(levels_ - means.rowwise().squaredNorm() / 2));
      } else {
        const Matrix mean = row_products(whitener, mixture.means.row(k));
        maps_.emplace_back(side_by_side(whitener, -mean) / std::numbers::sqrt2);
        levels_(k) -= factor.log_volume();
      }
    }
  }

  /// Writes the natural logarithm of the chance of class `k` at each point.
  void log_chances(const Matrix& points, Index k, double* out) const {
    Matrix logs(levels_.size(), points.cols());
    if (maps_.empty()) {
      kernels().multiply_small(tile(linear_), tile(points), false, tile(logs));
    }
    for (Index j = 0; j < std::ssize(maps_); ++j) {
      kernels().subtract_squares(levels_(j), tile(maps_[j]), tile(points), &logs(j, 0));
    }
    kernels().log_share(tile(logs), k, out);
  }

 private:
  Vector levels_;
  Matrix linear_;             ///< gives the log densities, if the classes share a covariance
  std::vector<Matrix> maps_;  ///< else the roots of half the squared distances from each class
};

/// Draws the classes' points from standard normals.
class Sampler {
 public:
  explicit Sampler(const Mixture& mixture) : mixture_(mixture) {
    const Index n_classes = mixture.weights.size();
    const Index size = mixture.means.cols();
    const Index n_covariances = std::ssize(mixture.covariances);
    if (mixture.means.rows() != n_classes || (n_covariances != 1 && n_covariances != n_classes) ||
        n_classes == 0 || !(mixture.weights.array() > 0).all() ||
        !std::isfinite(mixture.weights.sum() + mixture.means.sum())) {
      throw InputError(
          "A mixture needs a positive weight and a finite mean for each class, and one covariance "
          "for each or for all.");
    }
    Matrix map = Matrix::Identity(size + 1, size + 1);
    for (Index k = 0; k < n_classes; ++k) {
      const Matrix& covariance = mixture.covariances[k % n_covariances];
      const bool fits = covariance.rows() == size && covariance.cols() == size;
      const Matrix root = fits ? GaussianFactor(covariance).root : Matrix();
      if (!fits || root.cols() != size) {
        throw InputError("Each covariance must be a positive definite ", size, " × ", size,
                         " matrix.");
      }
      map.topRows(size) = side_by_side(root, Matrix(mixture.means.row(k).transpose()));
      maps_.push_back(map);
    }
  }

  /// The normals and the result end with a row of ones.
  [[nodiscard]] Matrix points(const Matrix& normals, Index k) const {
    Matrix drawn(normals.rows(), normals.cols());
    kernels().multiply_small(tile(maps_[k]), tile(normals), false, tile(drawn));
    return drawn;
  }

  [[nodiscard]] Index n_classes() const { return mixture_.weights.size(); }

  [[nodiscard]] double weight(Index k) const {
    return mixture_.weights(k) / mixture_.weights.sum();
  }

 private:
  const Mixture& mixture_;
  std::vector<Matrix> maps_;
};

/// The mean local information over the classes, in bits, at each of the normals.
RowVector local_information(const Sampler& sampler, const Posterior& posterior,
                            const Matrix& normals) {
  RowVector mean = RowVector::Zero(normals.cols());
  RowArray logs(normals.cols());
  for (Index k = 0; k < sampler.n_classes(); ++k) {
    posterior.log_chances(sampler.points(normals, k), k, logs.data());
    mean.array() += kBitsPerNat * sampler.weight(k) * (logs - std::log(sampler.weight(k)));
  }
  return mean;
}

}  // namespace

void check_class_sizes(const Indices& sizes, Index n_variables) {
  for (const Index size : sizes) {
    if (size <= n_variables) {
      throw InputError("A Gaussian in ", n_variables, " dimensions needs more than ", n_variables,
                       " samples, but ", sizes.size() > 1 ? "a class has " : "there are ", size,
                       ". Use fewer components",
                       sizes.size() > 1 ? ", merge classes, or pass counts as floats." : ".");
    }
  }
}

Indices sizes_of(const std::vector<Indices>& sets) {
  Indices sizes(sets.size());
  std::ranges::transform(sets, sizes.begin(), std::ranges::ssize);
  return sizes;
}

std::vector<Indices> rows_by_class(const Indices& classes, Index n_variables) {
  std::vector<Indices> sets = sets_by_code(classes);
  std::erase_if(sets, [](const Indices& rows) { return rows.empty(); });
  check_class_sizes(sizes_of(sets), n_variables);
  return sets;
}

Mixture fit_mixture(const Matrix& series, const Indices& classes, bool shares_covariance) {
  const Index size = series.rows();
  const std::vector<Indices> sets = rows_by_class(classes, shares_covariance ? 1 : size);
  const Index n_classes = std::ssize(sets);
  const Vector center = series.rowwise().mean();
  const Array total = covariance_of(series).diagonal();
  const Array floor = (total > 0).select(1e-9 * total, 1);
  Mixture mixture{Vector(n_classes), Matrix(n_classes, size), {}};
  Matrix pooled;
  for (Index k = 0; k < n_classes; ++k) {
    const Matrix own = take_columns(series, sets[k]);
    mixture.weights(k) = real(own.cols()) / real(series.cols());
    mixture.means.row(k) = (total > 0).select(own.rowwise().mean() - center, 0);
    Matrix covariance = covariance_of(own);
    const GaussianFactor factor(covariance);
    if (factor.root.cols() < size || (factor.root.diagonal().array().square() < floor).any()) {
      covariance.diagonal() += floor.matrix();
    }
    if (shares_covariance) {
      add_to(pooled, covariance * real(own.cols() - 1) / real(series.cols() - n_classes));
    } else {
      mixture.covariances.push_back(covariance);
    }
  }
  if (shares_covariance) {
    mixture.covariances = {pooled};
  }
  return mixture;
}

double mixture_information(const Mixture& mixture, const NormalPoints& points) {
  const Sampler sampler(mixture);
  const Posterior posterior(mixture, index_range(mixture.means.cols()));
  const auto add = [&](const Matrix& normals, MatrixSpan sums) {
    sums(0, 0) += local_information(sampler, posterior, normals).sum();
  };
  return points.average(mixture.means.cols(), 1, add).mean();
}

double sigma_point_information(const Mixture& mixture) {
  const Index size = mixture.means.cols();
  Matrix normals = Matrix::Zero(size + 1, divide_up(2 * size, kPointGroup) * kPointGroup);
  for (Index k = 0; k < 2 * size; ++k) {
    normals(k / 2, k) = (k % 2 == 0 ? 1 : -1) * std::sqrt(real(size));
  }
  normals.row(size).setOnes();
  const Sampler sampler(mixture);
  return local_information(sampler, {mixture, index_range(size)}, normals).head(2 * size).mean();
}

Pid mixture_pid(const Mixture& mixture, const Indices& sizes, PidMeasure measure,
                const NormalPoints& points) {
  using enum PidMeasure;
  const std::vector<Node>& nodes = lattice(std::ssize(sizes));
  require_measure(measure, {iccs, iccs_2019, imin, mmi}, "a class with continuous sources");
  const Sampler sampler(mixture);
  if (std::ranges::min(sizes) < 1 ||
      std::accumulate(sizes.begin(), sizes.end(), 0.0) != real(mixture.means.cols())) {
    throw InputError("sizes must give the components of each source, ", mixture.means.cols(),
                     " in all.");
  }
  const Index n_sets = Index{1} << sizes.size();
  std::vector<Posterior> posteriors;
  for (SourceSet set = 1; set < n_sets; ++set) {
    posteriors.emplace_back(mixture, variables_of(set, sizes));
  }
  // Each class has the sums of every node's common change, or else of every set's information.
  const bool takes_least = measure == imin || measure == mmi;
  const Index width = takes_least ? n_sets - 1 : std::ssize(nodes);
  const auto add = [&](const Matrix& normals, MatrixSpan sums) {
    Matrix logs(n_sets, normals.cols());
    for (Index k = 0; k < sampler.n_classes(); ++k) {
      const Matrix drawn = sampler.points(normals, k);
      logs.row(0).setConstant(std::log(sampler.weight(k)));
      for (Index set = 1; set < n_sets; ++set) {
        posteriors[set - 1].log_chances(drawn, k, &logs(set, 0));
      }
      for (Index j = 0; j < width; ++j) {
        const double sum = takes_least ? (logs.row(j + 1) - logs.row(0)).sum()
                                       : sum_common_changes(nodes[j], logs, measure == iccs);
        sums(0, k * width + j) += kBitsPerNat * sampler.weight(k) * sum;
      }
    }
  };
  const Matrix means = points.average(mixture.means.cols(), sampler.n_classes() * width, add);
  Matrix overall = Matrix::Zero(means.rows(), width);
  for (Index k = 0; k < sampler.n_classes(); ++k) {
    overall += means.middleCols(k * width, width);
  }
  if (!takes_least) {
    return average_atoms(overall, std::ssize(sizes));
  }
  const Matrix& parts = measure == imin ? means : overall;
  Matrix redundancies = Matrix::Zero(means.rows(), std::ssize(nodes));
  for (Index first = 0; first < parts.cols(); first += width) {
    for (Index node = 0; node < redundancies.cols(); ++node) {
      // All nets choose together: the mean of their own minima would be too low.
      const auto of_set = [&](SourceSet set) { return parts.col(first + set - 1); };
      redundancies.col(node) += of_set(
          std::ranges::min(nodes[node], {}, [&](SourceSet set) { return of_set(set).sum(); }));
    }
  }
  return average_atoms(redundancies, std::ssize(sizes));
}

}  // namespace foldwise
