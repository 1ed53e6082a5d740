#include "foldwise/information/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "foldwise/linalg/kernels.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

/// The classes' densities over some of the variables.
class Densities {
 public:
  Densities(const Mixture& mixture, const Indices& variables)
      : weights_(mixture.weights.transpose() / mixture.weights.sum()) {
    const bool shared = mixture.covariances.size() == 1;
    for (Index k = 0; k < std::ssize(mixture.covariances); ++k) {
      const GaussianFactor factor(covariance_among(mixture.covariances[k], variables));
      Shape shape{spread_columns(factor.whitener(), variables, mixture.means.cols()), {}, {}};
      shape.means =
          row_products(mixture.means.middleRows(k, shared ? weights_.size() : 1), shape.whitener);
      shape.levels = -shape.means.rowwise().squaredNorm().array() / 2 - factor.log_volume();
      shapes_.push_back(std::move(shape));
    }
  }

  /// Classes × points: their logarithms, but for a constant.
  [[nodiscard]] Matrix logs(const Matrix& points) const {
    Matrix logs(weights_.size(), points.cols());
    Index first = 0;
    for (const Shape& shape : shapes_) {
      const Matrix white = product(shape.whitener, points);
      auto own = logs.middleRows(first, shape.means.rows());
      own = product(shape.means, white).colwise() + shape.levels;
      own.rowwise() -= column_dots(white, white) / 2;
      first += own.rows();
    }
    return logs;
  }

  /// Of the whole mixture, from `logs`.
  [[nodiscard]] RowVector log_mixture(Matrix logs) const {
    RowVector peak = logs.row(0);
    for (const auto row : logs.rowwise()) {
      peak = peak.cwiseMax(row);
    }
    logs.rowwise() -= peak;
    kernels().exponentiate(logs.data(), logs.size());
    return peak.array() + product(weights_, logs).array().log();
  }

  /// In bits, at points of class `k`.
  [[nodiscard]] RowVector local_information(const Matrix& points, Index k) const {
    const Matrix all = logs(points);
    return kBitsPerNat * (all.row(k) - log_mixture(all));
  }

 private:
  struct Shape {
    Matrix whitener;
    Matrix means;  ///< whitened, of the classes that have this covariance
    Vector levels;
  };

  RowVector weights_;
  std::vector<Shape> shapes_;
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
    for (const Matrix& covariance : mixture.covariances) {
      if (covariance.rows() != size || covariance.cols() != size ||
          roots_.emplace_back(GaussianFactor(covariance).root).cols() != size) {
        throw InputError("Each covariance must be a positive definite ", size, " × ", size,
                         " matrix.");
      }
    }
  }

  [[nodiscard]] Matrix points(const Matrix& normals, Index k) const {
    return product(roots_[k % std::ssize(roots_)], normals).colwise() +
           mixture_.means.row(k).transpose();
  }

  [[nodiscard]] double weight(Index k) const {
    return mixture_.weights(k) / mixture_.weights.sum();
  }

 private:
  const Mixture& mixture_;
  std::vector<Matrix> roots_;
};

/// The sums of each set's local information, and then of each node's common change.
RowVector sum_locals(const std::vector<Densities>& densities, const std::vector<Node>& nodes,
                     const Matrix& points, Index k, PidMeasure measure) {
  const Index n_sets = std::ssize(densities);
  Matrix locals(n_sets, points.cols());
  for (Index set = 0; set < n_sets; ++set) {
    locals.row(set) = densities[set].local_information(points, k);
  }
  RowVector sums = RowVector::Zero(n_sets + std::ssize(nodes));
  sums.head(n_sets) = locals.rowwise().sum();
  BySet local{};
  for (const auto column : locals.colwise()) {
    std::ranges::copy(column, local.begin() + 1);
    for (Index node = 0; node < std::ssize(nodes); ++node) {
      sums(n_sets + node) += common_change(nodes[node], local, measure == PidMeasure::iccs);
    }
  }
  return sums;
}

}  // namespace

std::vector<Indices> rows_by_class(const Indices& classes, Index n_variables) {
  std::vector<Indices> sets = sets_by_code(classes);
  std::erase_if(sets, [](const Indices& rows) { return rows.empty(); });
  for (const Indices& rows : sets) {
    if (std::ssize(rows) <= n_variables) {
      throw InputError("A Gaussian in ", n_variables, " dimensions needs more than ", n_variables,
                       " samples, but ", sets.size() > 1 ? "a class has " : "there are ",
                       rows.size(), ". Use fewer components",
                       sets.size() > 1 ? ", merge classes, or pass counts as floats." : ".");
    }
  }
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
  const Densities densities(mixture, index_range(mixture.means.cols()));
  const auto sum = [&](const Matrix& normals) {
    RowVector total = RowVector::Zero(1);
    for (Index k = 0; k < mixture.weights.size(); ++k) {
      total(0) +=
          sampler.weight(k) * densities.local_information(sampler.points(normals, k), k).sum();
    }
    return total;
  };
  return points.average(mixture.means.cols(), sum).mean();
}

double sigma_point_information(const Mixture& mixture) {
  const Index size = mixture.means.cols();
  const Sampler sampler(mixture);
  const Densities densities(mixture, index_range(size));
  const Matrix axes = std::sqrt(real(size)) * Matrix::Identity(size, size);
  const Matrix normals = side_by_side(axes, -axes);
  double sum = 0;
  for (Index k = 0; k < mixture.weights.size(); ++k) {
    sum += sampler.weight(k) * densities.local_information(sampler.points(normals, k), k).mean();
  }
  return sum;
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
  std::vector<Densities> densities;
  for (SourceSet set = 1; set < 1U << sizes.size(); ++set) {
    densities.emplace_back(mixture, variables_of(set, sizes));
  }
  const Index n_sets = std::ssize(densities);
  const Index n_classes = mixture.weights.size();
  const Index width = n_sets + std::ssize(nodes);
  const Matrix means = points.average(mixture.means.cols(), [&](const Matrix& normals) {
    RowVector sums(n_classes * width);
    for (Index k = 0; k < n_classes; ++k) {
      sums.segment(k * width, width) =
          sampler.weight(k) * sum_locals(densities, nodes, sampler.points(normals, k), k, measure);
    }
    return sums;
  });

  Matrix overall = Matrix::Zero(means.rows(), width);
  for (Index k = 0; k < n_classes; ++k) {
    overall += means.middleCols(k * width, width);
  }
  if (measure != imin && measure != mmi) {
    return average_atoms(overall.rightCols(std::ssize(nodes)), std::ssize(sizes));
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
