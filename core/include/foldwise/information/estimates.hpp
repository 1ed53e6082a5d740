#pragma once

#include "foldwise/information/copula.hpp"
#include "foldwise/information/mixture.hpp"
#include "foldwise/runtime/error.hpp"

/// Information in bits from samples, for many targets at once (Ince et al. 2017).
namespace foldwise {

struct Variable {
  /// Samples × (own targets · components). Discrete values are codes 0, 1, ....
  FeatureView values;
  Index n_components = 1;
  bool discrete = false;
  /// For each target of the call, the own target that takes part.
  Indices targets{0};
  std::string name = "x";
};

/// How the mutual information of a continuous variable and a class is estimated.
enum class ClassModel : std::uint8_t {
  gaussian,      ///< one Gaussian for all samples, against one in each class
  mixture,       ///< the classes' Gaussians and their mixture, without bias correction
  sigma_points,  ///< the same, coarsely integrated
};

struct InfoOptions {
  bool copula = true;
  /// For independent samples: analytic for Gaussians, and Miller and Madow's for counts.
  bool correct_bias = true;
  Ties ties = Ties::average;
  ClassModel class_model = ClassModel::gaussian;
  PidMeasure measure = PidMeasure::iccs;
  Index n_bins = 0;  ///< if not 0, a decomposition bins its continuous variables
  std::optional<Index> n_points;
  std::uint64_t seed = 0;

  [[nodiscard]] NormalPoints points(bool for_mixture) const {
    return NormalPoints(
        n_points.value_or(for_mixture ? NormalPoints::kMixtureCount : NormalPoints::kDefaultCount),
        seed);
  }
};

/// A row for each target. One that is missing throughout has NaN.
struct Estimates {
  Matrix values;
  Matrix standard_errors;  ///< of quasi-Monte Carlo integrations; else 0 or empty
  std::vector<Finding> findings;
};

/// The normal scores of a scalar variable, with a column for each sample.
Estimates copula_scores(const Variable& x, const InfoOptions& options);

/// Of a Gaussian fitted to the values as they are, or of the classes.
Estimates entropy(const Variable& x, const InfoOptions& options);

Estimates mutual_information(const Variable& x, const Variable& y, const InfoOptions& options);

/// I(X; Y | Z). If Z is discrete, the others are normalised within each of its classes.
Estimates conditional_information(const Variable& x, const Variable& y, const Variable& z,
                                  const InfoOptions& options);

/// I(X; Z) + I(Y; Z) − I(X, Y; Z), which is positive for net redundancy.
Estimates coinformation(const Variable& x, const Variable& y, const Variable& z,
                        const InfoOptions& options);

/// The atoms, without bias correction, of two or three sources and then the target.
Estimates sample_pid(const std::vector<Variable>& variables, const InfoOptions& options);

/// `decompose(0)`, ..., `decompose(count − 1)` in parallel.
Estimates decompose_each(Index count, Index n_sources, const std::function<Pid(Index)>& decompose);

}  // namespace foldwise
