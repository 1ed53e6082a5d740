#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "foldwise/information/iccs.hpp"
#include "foldwise/information/pid.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/tiles.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

/// Unique information is the least that the first source adds under any dependency constraint.
double idep_redundancy(double first, double second, double joint, double joint_if_independent) {
  return first - std::min({first, joint_if_independent - second, joint - second});
}

Correlations independent_given_target(Correlations r) {
  return {r.first, r.second, r.first * r.second};
}

/// A Gaussian whose variables have unit variance, and none that others of its block determine.
struct System {
  Matrix correlation;
  Indices sizes;  ///< of the sources and then the target

  [[nodiscard]] Index n_sources() const { return std::ssize(sizes) - 1; }
  [[nodiscard]] SourceSet target() const { return 1U << n_sources(); }
};

System reduce(MatrixView covariance, const Indices& sizes) {
  System system;
  Indices kept;
  for (SourceSet block = 1; block < 1U << sizes.size(); block *= 2) {
    const Indices own = variables_of(block, sizes);
    const Indices free = take(own, GaussianFactor(covariance_among(covariance, own)).kept);
    kept.insert(kept.end(), free.begin(), free.end());
    system.sizes.push_back(std::ssize(free));
  }
  const Matrix part = covariance_among(covariance, kept);
  const Vector scales = part.diagonal().cwiseSqrt().cwiseInverse();
  system.correlation = part.cwiseProduct(scales * scales.transpose());
  return system;
}

System independent_given_target(System system) {
  const Index first = system.sizes[0];
  const Index second = system.sizes[1];
  const Index size = system.sizes[2];
  Matrix& c = system.correlation;
  const Matrix shared =
      row_products(c.rightCols(size), GaussianFactor(c.bottomRightCorner(size, size)).whitener());
  c.block(first, 0, second, first) =
      row_products(shared.middleRows(first, second), shared.topRows(first));
  mirror_lower(c);
  return system;
}

/// What each set of sources, the empty one included, leaves of the target.
struct Residuals {
  BySet information{};  ///< in bits
  Matrix weights;       ///< sets · target × variables: gives the residuals, whitened
};

/// Nothing if some sources determine a part of the target.
std::optional<Residuals> residuals_of(const System& system) {
  const Index size = system.sizes.back();
  Residuals result{.weights = Matrix::Zero(system.target() * size, system.correlation.cols())};
  double whole = 0;
  for (SourceSet set = 0; set < system.target(); ++set) {
    const Indices variables = variables_of(set | system.target(), system.sizes);
    const GaussianFactor factor(covariance_among(system.correlation, variables));
    const Index rank = std::ssize(factor.kept);
    if (rank < size || factor.kept[rank - size] != std::ssize(variables) - size) {
      return std::nullopt;
    }
    const double left = factor.root.bottomRightCorner(size, size).diagonal().array().log().sum();
    whole = set == 0 ? left : whole;
    result.information[set] = kBitsPerNat * (whole - left);
    result.weights.middleRows(set * size, size) = spread_columns(
        factor.whitener().bottomRows(size), take(variables, factor.kept), result.weights.cols());
  }
  return result;
}

/// Nets × nodes. Only the residuals matter, so the sources' sizes do not set the dimension.
Matrix integrate_iccs(const System& system, const Residuals& residuals, bool tests_union,
                      const NormalPoints& points) {
  const std::vector<Node>& nodes = lattice(system.n_sources());
  const Index size = system.sizes.back();
  const Matrix root = std::sqrt(kBitsPerNat / 2) *
                      GaussianFactor(row_products(product(residuals.weights, system.correlation),
                                                  residuals.weights))
                          .root;
  return points.average(
      root.cols(), std::ssize(nodes), [&](const Matrix& normals, MatrixSpan sums) {
        Matrix logs(system.target(), normals.cols());
        for (Index set = 0; set < logs.rows(); ++set) {
          // The root is zero above its diagonal.
          const auto map = root.block(set * size, 0, size, std::min((set + 1) * size, root.cols()));
          kernels().subtract_squares(residuals.information[set], tile(map), tile(normals),
                                     &logs(set, 0));
        }
        for (Index node = 0; node < sums.cols(); ++node) {
          if (nodes[node].size() > 1) {
            sums(0, node) += sum_common_changes(nodes[node], logs, tests_union);
          }
        }
      });
}

Pid scalar_pid(Correlations r, PidMeasure measure) {
  const double shared = scalar_redundancy(r, measure);
  const double first = scalar_information(r.first * r.first);
  const double second = scalar_information(r.second * r.second);
  const double joint = scalar_information(r.joint_r_squared());
  return {RowVector{{shared, first - shared, second - shared, joint - first - second + shared}},
          {}};
}

}  // namespace

void require_gaussian_measure(PidMeasure measure, Index n_sources) {
  using enum PidMeasure;
  if (n_sources == 2) {
    require_measure(measure, {iccs, iccs_2019, iccs_independent, mmi, idep}, "Gaussian variables");
  } else {
    require_measure(measure, {iccs, iccs_2019, mmi}, "three Gaussian sources");
  }
}

double scalar_redundancy(Correlations r, PidMeasure measure) {
  const double first = scalar_information(r.first * r.first);
  const double second = scalar_information(r.second * r.second);
  const double joint = scalar_information(r.joint_r_squared());
  if (!std::isfinite(first + second + joint)) {
    return kNaN;
  }
  if (measure == PidMeasure::iccs_independent) {
    return scalar_iccs(independent_given_target(r));
  }
  if (measure == PidMeasure::mmi || r.has_identical_sources()) {
    return std::min(first, second);
  }
  if (measure == PidMeasure::idep) {
    return idep_redundancy(first, second, joint,
                           scalar_information(independent_given_target(r).joint_r_squared()));
  }
  return scalar_iccs(r, measure == PidMeasure::iccs);
}

Pid gaussian_pid(MatrixView covariance, const Indices& sizes, PidMeasure measure,
                 const NormalPoints& points) {
  const Index n_sources = std::ssize(sizes) - 1;
  const std::vector<Node>& nodes = lattice(n_sources);
  require_gaussian_measure(measure, n_sources);
  Pid undefined{RowVector::Constant(std::ssize(nodes), kNaN), {}};
  if (!covariance.allFinite()) {
    return undefined;
  }
  if (std::ranges::min(sizes) < 1 ||
      std::accumulate(sizes.begin(), sizes.end(), 0.0) != real(covariance.rows())) {
    throw InputError("sizes must give the components of each source and then of the target, ",
                     covariance.rows(), " in all.");
  }
  check_covariance(covariance);
  const System system = reduce(covariance, sizes);
  const Matrix& c = system.correlation;
  if (system.sizes == Indices{1, 1, 1}) {
    return scalar_pid({c(2, 0), c(2, 1), c(1, 0)}, measure);
  }
  if (system.sizes.back() == 0) {
    return {RowVector::Zero(std::ssize(nodes)), {}};
  }
  const std::optional<Residuals> residuals = residuals_of(system);
  const bool separates = measure == PidMeasure::idep || measure == PidMeasure::iccs_independent;
  const System integrated = separates && residuals ? independent_given_target(system) : system;
  const std::optional<Residuals> own = separates ? residuals_of(integrated) : residuals;
  if (!residuals || !own) {
    return undefined;
  }
  const BySet& information = residuals->information;
  RowVector redundancies(std::ssize(nodes));
  for (Index node = 0; node < redundancies.size(); ++node) {
    redundancies(node) = least_of(nodes[node], information);
  }
  if (measure == PidMeasure::idep) {
    redundancies(0) =
        idep_redundancy(information[1], information[2], information[3], own->information[3]);
  }
  if (measure == PidMeasure::idep || measure == PidMeasure::mmi) {
    return {atoms_of(redundancies, n_sources), {}};
  }
  Matrix means = integrate_iccs(integrated, *own, measure != PidMeasure::iccs_2019, points);
  for (Index node = 0; node < redundancies.size(); ++node) {
    if (nodes[node].size() == 1) {
      means.col(node).setConstant(redundancies(node));
    }
  }
  return average_atoms(means, n_sources);
}

}  // namespace foldwise
