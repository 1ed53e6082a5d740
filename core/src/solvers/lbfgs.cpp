#include "foldwise/solvers/lbfgs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace foldwise {
namespace {

constexpr std::size_t kMostUpdates = 12;

}  // namespace

double dot(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

bool StepHistory::add(Step step, Matrix gradient_change) {
  const double curvature = dot(step.image(), gradient_change);
  if (!(curvature > 0)) {
    return false;
  }
  if (updates_.size() == kMostUpdates) {
    updates_.pop_front();
  }
  updates_.push_back({std::move(step), std::move(gradient_change), curvature});
  return true;
}

Step StepHistory::solve(Matrix gradient,
                        const std::function<Step(const Matrix&)>& first_guess) const {
  std::array<double, kMostUpdates> shares{};
  for (Index k = std::ssize(updates_) - 1; k >= 0; --k) {
    shares[k] = dot(updates_[k].step.image(), gradient) / updates_[k].curvature;
    gradient -= shares[k] * updates_[k].gradient_change;
  }
  Step step = first_guess(gradient);
  for (Index k = 0; k < std::ssize(updates_); ++k) {
    const Update& update = updates_[k];
    const double share = shares[k] - dot(step.image(), update.gradient_change) / update.curvature;
    step.coefficients += share * update.step.coefficients;
    step.own_image += share * update.step.own_image;
  }
  return step;
}

double line_search(double start, const std::function<double(double)>& slope_at) {
  double low = 0;
  double low_slope = start;
  double high = kInfinity;
  double high_slope = 0;
  double length = 1;
  for (int trial = 0;; ++trial) {
    const double slope = slope_at(length);
    if (std::abs(slope) <= -0.6 * start || trial == 40) {
      return length;
    }
    (slope < 0 ? low : high) = length;
    (slope < 0 ? low_slope : high_slope) = slope;
    length = std::isinf(high)
                 ? length * std::clamp(start / (start - slope), 1.5, 8.0)
                 : low + (high - low) * std::clamp(low_slope / (low_slope - high_slope), 0.1, 0.9);
  }
}

}  // namespace foldwise
