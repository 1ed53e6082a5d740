#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "foldwise/linalg/matrix.hpp"

/// Post-hoc modification of linear models (van Vliet and Salmelin 2020).
///
/// For centred rows X and weights W, the outputs are Ŷ = X·W. Then W = Σ⁺·P·N, with the covariance
/// Σ = XᵀX, the normalizer N = ŶᵀŶ and the pattern P = XᵀŶ·N⁺. A recipe changes those three.
/// Weights and patterns are stored transposed, as outputs × features.
namespace foldwise {

/// A parameter is fixed if both ends are equal, and else tuned. NaN stands for its usual range.
struct Interval {
  double low = kNaN;
  double high = kNaN;

  [[nodiscard]] bool is_free() const { return low != high; }
};

/// A function of the user's: from a matrix and the values of its own parameters, to a matrix.
using CustomFunction = std::function<Matrix(MatrixView, const Vector&)>;

/// γ is tr(Σ)/p. S and T are the scatter of the channels and of the times, scaled so that S⊗I and
/// I⊗T have the trace of Σ.
enum class CovarianceKind : std::uint8_t {
  empirical,  ///< Σ
  l2,         ///< Σ + αγI
  raw_l2,     ///< Σ + αI
  shrinkage,  ///< αγI + (1 − α)·Σ
  kronecker,  ///< αγI + (1 − α)·(β·S⊗I + (1 − β)·Σ)
  separable,  ///< (αγI + (1 − α)·S) ⊗ (βγI + (1 − β)·T) / γ
  given,      ///< `matrix`, in the input's units
  custom,     ///< `function` of the preprocessed training rows
};

enum class PatternKind : std::uint8_t {
  window,   ///< P·exp(−(t − center)² / 2·width²)
  blend,    ///< (1 − weight)·P + weight·`matrix`, in the input's units
  factors,  ///< P·`matrix`, which has one factor for each feature
  custom,   ///< `function` of the pattern, in the input's units and with all of its features
};

template <class Kind>
struct Modifier {
  Kind kind{};
  std::vector<Interval> parameters;
  Matrix matrix;
  CustomFunction function;

  [[nodiscard]] bool is_tuned() const {
    return std::ranges::any_of(parameters, &Interval::is_free);
  }
};

using CovarianceModifier = Modifier<CovarianceKind>;
using PatternModifier = Modifier<PatternKind>;

/// What takes the place of N, for the filters V = Σ⁺·P of the modified parts.
enum class NormalizerKind : std::uint8_t {
  keep,
  unit_gain,      ///< (PᵀV)⁺, so that WᵀP = I
  least_squares,  ///< (X·V)⁺·Y
  custom,
};

struct Normalizer {
  NormalizerKind kind = NormalizerKind::unit_gain;
  /// From the filters and the pattern, in the input's units.
  std::function<Matrix(MatrixView, MatrixView)> function;
};

struct Recipe {
  Index n_features = 0;
  /// Feature c · times.size() + t is channel c at time t. Empty if the features have no times.
  Vector times;
  CovarianceModifier covariance;
  std::vector<PatternModifier> patterns;  ///< applied in this order
  Normalizer normalizer;

  [[nodiscard]] bool is_tuned() const;
  /// Whether the covariance is a positive matrix plus a share of Σ, and the pattern's modifiers are
  /// built in. Gradients and leaving one row out then have closed forms.
  [[nodiscard]] bool has_closed_form() const;
  [[nodiscard]] bool has_functions() const;
};

/// Throws unless the parameters are in their ranges, and the matrices fit the features.
void check_recipe(const Recipe& recipe);

/// A parameter as the search sees it: a position from 0 to 1 stands for a value.
struct Parameter {
  enum class Scale : std::uint8_t { linear, log, logit };

  Interval range;
  Scale scale = Scale::linear;
  /// The positions that are surveyed. The rest is reached only by climbing.
  Interval likely{0, 1};

  [[nodiscard]] double value(double position) const;
  /// The derivative of `value`.
  [[nodiscard]] double slope(double position) const;
};

/// The covariance's parameters, and then those of each of the pattern's modifiers. A *setting* has
/// a value for each. A window is sought among the given times. The more features there are for each
/// row, the more shrinkage is likely.
std::vector<Parameter> parameters_of(const Recipe& recipe, const Vector& times,
                                     double features_per_row = 0);

/// The one setting of a recipe that is not tuned.
Vector fixed_setting(const Recipe& recipe);

/// The mean of some patterns, each scaled to their mean norm, so that all have the same say.
Matrix grand_average(const std::vector<Matrix>& patterns);

}  // namespace foldwise
