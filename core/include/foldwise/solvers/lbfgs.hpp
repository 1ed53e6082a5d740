#pragma once

#include <deque>
#include <functional>

#include "foldwise/linalg/matrix.hpp"

/// The parts of L-BFGS (Nocedal 1980), for coefficients that may have an inner product of their
/// own.
namespace foldwise {

/// Σ a_ij · b_ij
double dot(const Matrix& a, const Matrix& b);

/// A change of the coefficients. Its inner product with others is dot(image(), other).
struct Step {
  Matrix coefficients;
  Matrix own_image{};  ///< empty under the ordinary inner product

  [[nodiscard]] const Matrix& image() const {
    return own_image.size() > 0 ? own_image : coefficients;
  }
};

/// The last few steps, and how each changed the gradient.
class StepHistory {
 public:
  struct Update {
    Step step;
    Matrix gradient_change;
    double curvature;  ///< the inner product of the two
  };

  /// False, and nothing is added, unless the function curved upwards along the step.
  bool add(Step step, Matrix gradient_change);

  [[nodiscard]] const Update* last() const { return updates_.empty() ? nullptr : &updates_.back(); }

  /// The inverse Hessian times `gradient`: `first_guess` at that product, corrected by the history.
  [[nodiscard]] Step solve(Matrix gradient,
                           const std::function<Step(const Matrix&)>& first_guess) const;

 private:
  std::deque<Update> updates_;
};

/// Finds where a convex function's slope, `start` at zero, has mostly vanished. The first call of
/// `slope_at` is at 1, and the last is at the length returned.
double line_search(double start, const std::function<double(double)>& slope_at);

}  // namespace foldwise
