#include "foldwise/solvers/logistic.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "foldwise/linalg/kernels.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/lbfgs.hpp"

namespace foldwise {
namespace {

constexpr int kMostIterations = 2000;
/// The search ends when the next step would move the outputs by about the root of this.
constexpr double kTolerance = 1e-12;

/// The derivatives of the loss of some rows with respect to their outputs.
class Loss {
 public:
  Loss(const Indices& labels, const Array& weights)
      : labels_(labels), weights_(weights), signs_(weights.size()) {
    std::ranges::transform(labels, signs_.begin(), [](Index label) { return real(2 * label - 1); });
  }

  /// Overwrites the outputs of the rows from `first` on with the first derivatives. Returns the
  /// second, summed over rows and averaged over outputs.
  double differentiate(MatrixSpan outputs, Index first) const {
    return outputs.cols() == 1 ? sigmoid({outputs.data(), outputs.rows()}, first)
                               : softmax(outputs, first);
  }

 private:
  [[nodiscard]] double sigmoid(Eigen::Map<Array> values, Index first) const {
    const auto signs = signs_.segment(first, values.size());
    const auto weights = weights_.segment(first, values.size());
    values = (signs * values).min(700.0);
    kernels().exponentiate(values.data(), values.size());
    values = (1 + values).inverse();  // The chance of the wrong class.
    const double curvature = (weights * values * (1 - values)).sum();
    values *= -signs * weights;
    return curvature;
  }

  [[nodiscard]] double softmax(MatrixSpan values, Index first) const {
    values = class_probabilities(values);
    double curvature = 0;
    for (Index i = 0; i < values.rows(); ++i) {
      auto row = values.row(i);
      curvature += weights_(first + i) * (1 - row.squaredNorm());
      // 1 − P(label) as a sum keeps its digits when the row is classified with certainty.
      row(labels_[first + i]) = 0;
      row(labels_[first + i]) = -row.sum();
      row *= weights_(first + i);
    }
    return curvature / real(values.cols() - 1);
  }

  const Indices& labels_;
  const Array& weights_;
  Array signs_;
};

}  // namespace

/// One minimisation. Coefficients and gradients have the intercepts as their last row.
class LogisticSolver::Search {
 public:
  Search(const LogisticSolver& solver, const Loss& loss, Index n_outputs)
      : solver_(solver),
        space_(*solver.space_),
        loss_(loss),
        size_(space_.n_coefficients()),
        position_(Matrix::Zero(size_ + 1, n_outputs)),
        outputs_(Matrix::Zero(space_.n_train(), n_outputs)),
        change_(outputs_) {
    look_at(0);
    gradient_ = gradient_from(space_.pull(slopes_));
  }

  /// Takes one step, unless the minimum has been reached.
  bool advance(bool preconditioned) {
    Step step = history_.solve(-gradient_, [&](const Matrix& gradient) {
      return with_image(preconditioned ? precondition(gradient) : rescale(gradient));
    });
    const double start = dot(step.image, gradient_);
    if (!(-start > kTolerance * curvature_)) {
      return false;
    }
    const double along =
        dot(step.image, position_) - step.image.row(size_).dot(position_.row(size_));
    const double squared = dot(step.image, step.coefficients) - step.image.row(size_).squaredNorm();
    const Matrix pulled = try_whole(step);
    int n_trials = 0;
    const double length = line_search(start, [&](double trial) {
      if (n_trials++ > 0) {
        look_at(trial);
      }
      return dot(slopes_, change_) + solver_.penalty_ * (along + trial * squared);
    });
    step.coefficients *= length;
    step.image *= length;
    position_ += step.coefficients;
    outputs_ += length * change_;
    const Matrix before =
        std::exchange(gradient_, gradient_from(n_trials == 1 ? pulled : space_.pull(slopes_)));
    return history_.add(std::move(step), gradient_ - before);  // Only rounding can prevent that.
  }

  [[nodiscard]] LinearSolution solution() const {
    return {.coefficients = position_.topRows(size_), .intercepts = position_.row(size_)};
  }

 private:
  void look_at(double length) {
    slopes_ = outputs_ + length * change_;
    curvature_ = loss_.differentiate(slopes_, 0);
  }

  /// Finds how the step changes the outputs, looks at its end, and pulls the slopes there. Most
  /// steps are taken whole, and the rows are then read from memory just once.
  Matrix try_whole(const Step& step) {
    if (space_.is_dual()) {
      change_ = step.image.topRows(size_).rowwise() + step.coefficients.row(size_);
      look_at(1);
      return slopes_;
    }
    const Index band = std::max<Index>(12'000 / std::max<Index>(size_, 1), 48);
    Matrix pulled = Matrix::Zero(size_, outputs_.cols());
    curvature_ = 0;
    for (Index first = 0; first < outputs_.rows(); first += band) {
      const Index count = std::min(band, outputs_.rows() - first);
      const MatrixView rows = space_.train().middleRows(first, count);
      const MatrixSpan slopes = slopes_.middleRows(first, count);
      change_.middleRows(first, count) = product(rows, step.coefficients.topRows(size_));
      change_.middleRows(first, count).rowwise() += step.coefficients.row(size_);
      slopes_.middleRows(first, count) =
          outputs_.middleRows(first, count) + change_.middleRows(first, count);
      curvature_ += loss_.differentiate(slopes, first);
      pulled += cross_product(rows, slopes);
    }
    return pulled;
  }

  [[nodiscard]] Matrix gradient_from(const Matrix& pulled) const {
    Matrix gradient(size_ + 1, outputs_.cols());
    gradient.topRows(size_) = pulled + solver_.penalty_ * position_.topRows(size_);
    gradient.row(size_) = column_sums(slopes_);
    return gradient;
  }

  [[nodiscard]] Step with_image(const Matrix& coefficients) const {
    Step step{.coefficients = coefficients, .image = coefficients};
    if (space_.is_dual()) {
      step.image.topRows(size_) = product(space_.train(), coefficients.topRows(size_));
    }
    return step;
  }

  [[nodiscard]] Matrix precondition(const Matrix& gradient) const {
    constexpr double kTop = 0.2;
    constexpr double kRatio = 6;
    const double curvature = std::max(curvature_, 1e-100);
    const double rungs = std::log(kTop * real(space_.n_train()) / curvature) / std::log(kRatio);
    const double rung = std::clamp(std::round(rungs), 0.0, real(std::ssize(solver_.ladder_) - 1));
    const auto& system = solver_.ladder_[static_cast<Index>(rung)].get([&] {
      return std::make_unique<RidgeSystem>(space_, kTop / std::pow(kRatio, rung), solver_.penalty_);
    });
    Matrix step(size_ + 1, gradient.cols());
    step.topRows(size_) = system->solve(gradient.topRows(size_));
    step.row(size_) = gradient.row(size_) / curvature;
    return step;
  }

  /// In the primal form: as if all features were alike and unrelated, at the last step's scale.
  [[nodiscard]] Matrix rescale(Matrix gradient) const {
    const double mean_square = solver_.mean_square_.get(
        [&] { return space_.train().squaredNorm() / real(space_.train().size()); });
    const double curvature = std::max(curvature_, 1e-100);
    const double hessian = curvature * mean_square + solver_.penalty_;
    gradient.row(size_) *= hessian / curvature;
    const StepHistory::Update* last = history_.last();
    if (last == nullptr) {
      return gradient / hessian;
    }
    const Matrix& change = last->gradient_change;
    return gradient * (last->curvature / (change.topRows(size_).squaredNorm() +
                                          change.row(size_).squaredNorm() * hessian / curvature));
  }

  const LogisticSolver& solver_;
  const RowSpace& space_;
  const Loss& loss_;
  Index size_;
  Matrix position_;
  Matrix gradient_;
  Matrix outputs_;
  Matrix change_;  ///< of the outputs, under the whole of the current step
  Matrix slopes_;
  double curvature_ = 0;
  StepHistory history_;
};

Matrix class_probabilities(MatrixView outputs) {
  Matrix odds = outputs.cols() == 1 ? side_by_side(Matrix::Zero(outputs.rows(), 1), outputs)
                                    : Matrix(outputs);
  for (auto row : odds.rowwise()) {
    row.array() -= row.maxCoeff();
  }
  kernels().exponentiate(odds.data(), odds.size());
  for (auto row : odds.rowwise()) {
    row *= 1 / row.sum();
  }
  return odds;
}

LinearSolution LogisticSolver::solve(const Indices& labels, Index n_classes, const Array& weights,
                                     Index n_alike) const {
  const Loss loss(labels, weights);
  const Index n_outputs = n_classes == 2 ? 1 : n_classes;
  Search search(*this, loss, n_outputs);
  // Plain steps go on until they have cost about as much as this call's share of a factorisation.
  const double size = real(space_->n_coefficients());
  const double worth = size / (4 * std::sqrt(real(n_outputs)) * real(n_alike)) *
                       (space_->has_cheap_moments() ? 0.4 * size / real(space_->n_train()) : 1);
  const double n_plain = space_->is_dual() || worth < 20 ? 0 : worth;
  for (int iteration = 0; iteration < kMostIterations && search.advance(iteration >= n_plain);
       ++iteration) {
    checkpoint();
  }
  return search.solution();
}

}  // namespace foldwise
