#pragma once

#include <functional>

#include "foldwise/crossval/driver.hpp"

/// The audit's permutation tests.
namespace foldwise {

/// Rows in place of the study's, which swap inside each of the strata.
Relabelings shuffles_within(std::vector<Indices> strata, const Plan& plan);

/// A statistic under each of a range of relabellings.
using Draws = std::function<Vector(Range)>;

/// Whether draws 1, 2, ... reach the observed statistic no more often than `level`. It stops as
/// soon as they clearly do (Besag and Clifford 1991). Several threads draw at once.
bool is_significant(double observed, double level, const Draws& draws);

/// Tests of the association between the columns of `values` and those of `others`, given a basis:
/// ‖othersᵀ·v‖² / ‖v‖², where v is what the basis leaves of the values.
///
/// The values keep what the design fixes of them: whole groups swap if they are constant in each,
/// serial rows rotate, and others move inside groups. References to `others` and `given` are kept.
class Association {
 public:
  Association(const Plan& plan, Matrix values, const Matrix& others, const Matrix& given);

  [[nodiscard]] Vector draws(Range range) const;
  [[nodiscard]] double observed() const { return observed_; }
  [[nodiscard]] bool is_high(double level) const { return test(1, level); }
  [[nodiscard]] bool is_low(double level) const { return test(-1, level); }

 private:
  [[nodiscard]] bool test(double sign, double level) const;

  Relabelings shuffles_;
  Matrix series_;  ///< the centred values, transposed
  const Matrix& others_;
  const Matrix& given_;
  Matrix overlaps_;  ///< givenᵀ·others
  double observed_;
};

}  // namespace foldwise
