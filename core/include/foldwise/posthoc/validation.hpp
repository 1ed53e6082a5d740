#pragma once

#include "foldwise/posthoc/workbench.hpp"

/// How well a setting predicts training rows that its model has not seen. The outputs are those of
/// Σ̃⁺·P̃·N without any intercept, and they are judged by correlation. So neither their scale nor
/// the mean of the targets, which falls as a left-out target rises, can mislead the search.
namespace foldwise {

struct Merit {
  double score = 0;   ///< the mean over outputs of the correlation
  double spread = 0;  ///< the outputs' standard deviation, in those of the targets
  Vector gradient;    ///< of the score by each entry of the setting, if it was asked for
};

class Validation {
 public:
  explicit Validation(Matrix truth);
  virtual ~Validation() = default;

  [[nodiscard]] Index n_rows() const { return truth_.rows(); }

  /// For each setting, the outputs as rows × outputs. All settings have the same covariance.
  [[nodiscard]] virtual std::vector<Matrix> outputs(const std::vector<Vector>& settings) const = 0;

  /// With the gradient. The recipe must have a closed form.
  [[nodiscard]] virtual Merit differentiate(const Vector& setting) const = 0;

  /// `slopes` gets the derivative of the score by each output.
  [[nodiscard]] Merit judge(Matrix outputs, Matrix* slopes = nullptr) const;

 private:
  Matrix truth_;  ///< centred, in columns of unit length
  RowVector norms_;
};

/// Leaves out each row in turn, in closed form, from the ridge regression of one centred target
/// with a penalty of 0 or more. `space` has the bench's training rows in either form.
///
/// The means, Σ and the pattern are exactly those of the other rows. What Σ is shrunk toward, which
/// takes no labels, is that of all rows. A reference to the bench is kept.
std::unique_ptr<Validation> leave_one_out(const Workbench& bench, const RowSpace& space,
                                          const Vector& target, double penalty);

struct HeldOutFold {
  const Workbench* bench;
  Parts base;    ///< fitted to the bench's training rows
  Matrix truth;  ///< for its test rows
};

std::unique_ptr<Validation> hold_out(std::vector<HeldOutFold> folds);

}  // namespace foldwise
