#pragma once

#include <numbers>

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

inline constexpr double kBitsPerNat = std::numbers::log2e;

/// A variable with less than this share of its variance left by others is a function of them.
inline constexpr double kDependent = 1e-12;

/// The covariance of the rows of `series`, with the divisor n − 1.
Matrix covariance_of(Matrix series);

/// covariance(variables, variables)
Matrix covariance_among(MatrixView covariance, const Indices& variables);

/// A Cholesky factor that passes over each variable that the earlier ones determine.
struct GaussianFactor {
  explicit GaussianFactor(MatrixView covariance);

  /// ½ ln det of the kept variables' covariance.
  [[nodiscard]] double log_volume() const;

  /// Turns the kept variables, as a column, into independent standard normals.
  [[nodiscard]] Matrix whitener() const;

  Indices kept;
  Matrix root;           ///< variables × kept, with covariance = root·rootᵀ
  bool is_valid = true;  ///< false if no variables could have this covariance
};

/// Throws if no variables could have this covariance.
void check_covariance(MatrixView covariance);

/// In nats. With `n_samples`, less its bias for that many independent samples (Ince et al. 2017).
double gaussian_entropy(const GaussianFactor& factor, Index n_samples = 0);

/// I(X; Y) in bits for two scalars, from their squared correlation. Infinite if that is 1.
double scalar_information(double r_squared);

/// Two scalar sources and a scalar target.
struct Correlations {
  double first = 0;  ///< of each source with the target
  double second = 0;
  double between = 0;  ///< of the sources

  [[nodiscard]] bool has_identical_sources() const { return 1 - between * between <= kDependent; }

  /// R² of the target on both sources.
  [[nodiscard]] double joint_r_squared() const;
};

/// Commonality analysis (Seibold and McPhee 1979). Entry T − 1 of `r_squared` belongs to the set of
/// predictors whose bits are set in T. The result has the part that exactly each set shares.
RowVector partition_variance(const RowVector& r_squared);

/// That table of R², for the last variable on sets of the others.
RowVector r_squared_of_sets(MatrixView covariance);

}  // namespace foldwise
