#include "foldwise/solvers/logistic.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "foldwise/linalg/kernels.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

constexpr int kMostIterations = 2000;
constexpr std::size_t kHistory = 12;
/// The search ends when the next step would move the outputs by about the root of this.
constexpr double kTolerance = 1e-12;

Eigen::Map<const Array> flat(const Matrix& matrix) { return {matrix.data(), matrix.size()}; }

double dot(const Matrix& a, const Matrix& b) { return (flat(a) * flat(b)).sum(); }

/// The loss's derivatives with respect to the outputs.
struct Slopes {
  Matrix first;
  double curvature;  ///< the second derivative, summed over rows and averaged over outputs
};

struct Loss {
  const Indices& labels;
  const Array& weights;

  [[nodiscard]] Slopes at(const Matrix& outputs) const {
    return outputs.cols() == 1 ? sigmoid(outputs) : softmax(outputs);
  }

  [[nodiscard]] Slopes sigmoid(const Matrix& outputs) const {
    Array signs(outputs.rows());
    std::ranges::transform(labels, signs.begin(), [](Index label) { return real(2 * label - 1); });
    Array wrong = (signs * flat(outputs)).min(700.0);
    kernels().exponentiate(wrong.data(), wrong.size());
    wrong = (1 + wrong).inverse();
    return {.first = (-signs * weights * wrong).matrix(),
            .curvature = (weights * wrong * (1 - wrong)).sum()};
  }

  [[nodiscard]] Slopes softmax(const Matrix& outputs) const {
    Slopes slopes{.first = class_probabilities(outputs), .curvature = 0};
    for (Index i = 0; i < outputs.rows(); ++i) {
      auto row = slopes.first.row(i);
      slopes.curvature += weights(i) * (1 - row.squaredNorm());
      // 1 − P(label) as a sum keeps its digits when the row is classified with certainty.
      row(labels[i]) = 0;
      row(labels[i]) = -row.sum();
      row *= weights(i);
    }
    slopes.curvature /= real(outputs.cols() - 1);
    return slopes;
  }
};

/// A change of the coefficients, with the intercepts as a last row. The inner product of its
/// weights with those of other coefficients is dot(image, other).
struct Step {
  Matrix coefficients;
  Matrix image;
};

struct Update {
  Step step;
  Matrix gradient_change;
  double curvature;
};

/// Finds where a convex function's slope, `start` at zero, has nearly vanished. The last call of
/// `slope_at` is at the length returned.
template <class SlopeAt>
double line_search(double start, const SlopeAt& slope_at) {
  double low = 0;
  double low_slope = start;
  double high = kInfinity;
  double high_slope = 0;
  double length = 1;
  for (int trial = 0;; ++trial) {
    const double slope = slope_at(length);
    if (std::abs(slope) <= -0.25 * start || trial == 40) {
      return length;
    }
    (slope < 0 ? low : high) = length;
    (slope < 0 ? low_slope : high_slope) = slope;
    length = std::isinf(high)
                 ? length * std::clamp(start / (start - slope), 1.5, 8.0)
                 : low + (high - low) * std::clamp(low_slope / (low_slope - high_slope), 0.1, 0.9);
  }
}

/// The two-loop recursion (Nocedal 1980): the Hessian's inverse times the gradient.
template <class FirstGuess>
Step newton_step(const std::deque<Update>& history, Matrix gradient, const FirstGuess& guess) {
  std::array<double, kHistory> shares{};
  for (Index k = std::ssize(history) - 1; k >= 0; --k) {
    shares[k] = dot(history[k].step.image, gradient) / history[k].curvature;
    gradient -= shares[k] * history[k].gradient_change;
  }
  Step step = guess(gradient);
  for (Index k = 0; k < std::ssize(history); ++k) {
    const Update& update = history[k];
    const double share = shares[k] - dot(step.image, update.gradient_change) / update.curvature;
    step.coefficients += share * update.step.coefficients;
    step.image += share * update.step.image;
  }
  return step;
}

}  // namespace

Matrix class_probabilities(MatrixView outputs) {
  Matrix odds =
      outputs.cols() == 1 ? side_by_side(Matrix::Zero(outputs.rows(), 1), outputs) : Matrix(outputs);
  for (auto row : odds.rowwise()) {
    row.array() -= row.maxCoeff();
  }
  kernels().exponentiate(odds.data(), odds.size());
  for (auto row : odds.rowwise()) {
    row *= 1 / row.sum();
  }
  return odds;
}

Matrix LogisticSolver::precondition(const Matrix& gradient, double curvature) const {
  constexpr double kTop = 0.2;
  constexpr double kRatio = 6;
  const Index size = space_->n_coefficients();
  const double rungs = std::log(kTop * real(space_->n_train()) / curvature) / std::log(kRatio);
  const double rung = std::clamp(std::round(rungs), 0.0, real(std::ssize(ladder_) - 1));
  const auto& system = ladder_[static_cast<Index>(rung)].get([&] {
    return std::make_unique<RidgeSystem>(*space_, kTop / std::pow(kRatio, rung), penalty_);
  });
  Matrix step(size + 1, gradient.cols());
  step.topRows(size) = system->solve(gradient.topRows(size));
  step.row(size) = gradient.row(size) / curvature;
  return step;
}

LinearSolution LogisticSolver::solve(const Indices& labels, Index n_classes,
                                     const Array& weights) const {
  const RowSpace& space = *space_;
  const Loss loss{.labels = labels, .weights = weights};
  const Index size = space.n_coefficients();
  const Index n_outputs = n_classes == 2 ? 1 : n_classes;
  Matrix position = Matrix::Zero(size + 1, n_outputs);
  Matrix outputs = Matrix::Zero(space.n_train(), n_outputs);
  Slopes slopes = loss.at(outputs);

  const auto current_gradient = [&] {
    Matrix gradient(size + 1, n_outputs);
    gradient.topRows(size) = space.pull(slopes.first) + penalty_ * position.topRows(size);
    gradient.row(size) = column_sums(slopes.first);
    return gradient;
  };
  const auto first_guess = [&](const Matrix& gradient) {
    Step step{.coefficients = precondition(gradient, std::max(slopes.curvature, 1e-100)), .image = {}};
    step.image = step.coefficients;
    if (space.is_dual()) {
      step.image.topRows(size) = product(space.train(), step.coefficients.topRows(size));
    }
    return step;
  };

  std::deque<Update> history;
  Matrix gradient = current_gradient();
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    checkpoint();
    Step step = newton_step(history, -gradient, first_guess);
    const double start = dot(step.image, gradient);
    if (!(-start > kTolerance * slopes.curvature)) {
      break;
    }
    Matrix change = space.is_dual() ? Matrix(step.image.topRows(size))
                                    : product(space.train(), step.coefficients.topRows(size));
    change.rowwise() += step.coefficients.row(size);
    const double along = dot(step.image, position) - step.image.row(size).dot(position.row(size));
    const double squared = dot(step.image, step.coefficients) - step.image.row(size).squaredNorm();
    const double length = line_search(start, [&](double trial) {
      slopes = loss.at(outputs + trial * change);
      return dot(slopes.first, change) + penalty_ * (along + trial * squared);
    });
    step.coefficients *= length;
    step.image *= length;
    position += step.coefficients;
    outputs += length * change;

    Matrix gradient_change = -gradient;
    gradient = current_gradient();
    gradient_change += gradient;
    const double curvature = dot(step.image, gradient_change);
    if (!(curvature > 0)) {
      break;  // Only rounding can make a convex function look otherwise.
    }
    if (history.size() == kHistory) {
      history.pop_front();
    }
    history.push_back({std::move(step), std::move(gradient_change), curvature});
  }
  return {.coefficients = position.topRows(size), .intercepts = position.row(size)};
}

}  // namespace foldwise
