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

constexpr int kMostLogisticSteps = 2000;
/// The search ends when the next step would move the outputs by about the root of this.
constexpr double kLeastDecrement = 1e-12;

/// Overwrites each column of outputs with the classes' probabilities.
void apply_softmax(MatrixSpan outputs) {
  RowVector level = outputs.row(0);
  for (const auto& row : outputs.rowwise()) {
    level = level.cwiseMax(row);
  }
  for (auto row : outputs.rowwise()) {
    row -= level;
    kernels().exponentiate(row.data(), row.size());
  }
  scale_columns(outputs, column_sums(outputs).cwiseInverse());
}

/// values·X, for rows that sum to zero, as those of a softmax's steps and slopes do.
Matrix zero_sum_product(MatrixView values, const RoughMatrix& matrix) {
  const Index n_free = values.rows() - 1;
  Matrix result = matrix.after(values.topRows(n_free));
  result.conservativeResize(n_free + 1, Eigen::NoChange);
  result.row(n_free) = -column_sums(result.topRows(n_free));
  return result;
}

}  // namespace

/// The derivatives of the loss of some samples with respect to their outputs.
class LogisticSolver::Loss {
 public:
  Loss(const Indices& labels, const Array& weights)
      : labels_(labels), weights_(weights), signs_(weights.size()) {
    std::ranges::transform(labels, signs_.begin(), [](Index label) { return real(2 * label - 1); });
  }

  /// Overwrites the outputs of the samples from `first` on with the first derivatives. Returns the
  /// second, summed over samples and averaged over outputs.
  double differentiate(MatrixSpan outputs, Index first) const {
    return outputs.rows() == 1 ? sigmoid({outputs.data(), outputs.cols()}, first)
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
    const RowVector weights = weights_.segment(first, values.cols());
    apply_softmax(values);
    const double curvature = weights.sum() - weights.dot(column_dots(values, values));
    // 1 − P(label) as a sum keeps its digits when the sample is classified with certainty.
    for (Index i = 0; i < values.cols(); ++i) {
      values(labels_[first + i], i) = 0;
    }
    const RowVector wrong = column_sums(values);
    for (Index i = 0; i < values.cols(); ++i) {
      values(labels_[first + i], i) = -wrong(i);
    }
    scale_columns(values, weights);
    return curvature / real(values.rows() - 1);
  }

  const Indices& labels_;
  const Array& weights_;
  Array signs_;
};

/// One minimisation. Every matrix has a row for each output, and the intercepts are the last column
/// of coefficients and gradients.
class LogisticSolver::Search {
 public:
  /// `worth` is the number of plain steps that cost as much as preconditioning would.
  Search(const LogisticSolver& solver, const Loss& loss, Index n_outputs, double worth)
      : solver_(solver),
        space_(*solver.space_),
        loss_(loss),
        size_(space_.n_coefficients()),
        worth_(worth),
        preconditioned_(worth == 0),
        position_(Matrix::Zero(n_outputs, size_ + 1)),
        outputs_(Matrix::Zero(n_outputs, space_.n_train())),
        change_(outputs_) {
    find_gradient();
  }

  void descend(double least_decrement, bool rough) {
    rough_ = rough;
    const int end = n_steps_ + (rough ? kMostLogisticSteps / 8 : kMostLogisticSteps);
    for (; n_steps_ < end && advance(least_decrement); ++n_steps_) {
      checkpoint();
    }
    if (std::exchange(rough_, false)) {
      outputs_ = outputs_of({position_});
      find_gradient();
    }
  }

  [[nodiscard]] LinearSolution solution() const {
    return {.coefficients = position_.leftCols(size_).transpose(),
            .intercepts = position_.col(size_)};
  }

 private:
  /// Takes one step, unless the minimum has been reached.
  bool advance(double least_decrement) {
    Step step = history_.solve(-gradient_, [&](const Matrix& gradient) {
      return with_image(preconditioned_ ? precondition(gradient) : rescale(gradient));
    });
    const double start = dot(step.image(), gradient_);
    if (!(-start > least_decrement * curvature_)) {
      return false;
    }
    watch_pace(-start / curvature_);
    const auto penalized = [&](const Matrix& other) {
      return step.image().leftCols(size_).cwiseProduct(other.leftCols(size_)).sum();
    };
    const double along = penalized(position_);
    const double squared = penalized(step.coefficients);
    const Matrix slopes_before = rough_ ? slopes_ : Matrix();
    Matrix pulled = try_whole(step);
    int n_trials = 0;
    const double length = line_search(start, [&](double trial) {
      if (n_trials++ > 0) {
        look_at(trial);
      }
      return dot(slopes_, change_) + solver_.penalty_ * (along + trial * squared);
    });
    if (length != 1) {
      step.coefficients *= length;
      step.own_image *= length;
    }
    position_ += step.coefficients;
    outputs_ += length * change_;
    if (rough_) {  // Only the change is rough, so the errors shrink with the steps.
      pulled_ += zero_sum_product(slopes_ - slopes_before, rough_rows());
    } else {
      pulled_ = n_trials == 1 && pulled.size() > 0 ? std::move(pulled) : pull(slopes_);
    }
    const Matrix before = std::exchange(gradient_, gradient());
    return history_.add(std::move(step), gradient_ - before);  // Only rounding can prevent that.
  }

  /// Starts to precondition once plain steps, at their pace so far, would cost well more.
  void watch_pace(double decrement) {
    first_decrement_ = n_steps_ == 0 ? decrement : first_decrement_;
    const double gained = std::log(first_decrement_ / decrement);
    const double to_gain = std::log(decrement / kLeastDecrement);
    preconditioned_ = preconditioned_ ||
                      (3 * n_steps_ >= worth_ && n_steps_ * to_gain > 2 * worth_ * gained) ||
                      n_steps_ >= 2 * worth_;
  }

  void look_at(double length) {
    slopes_ = outputs_ + length * change_;
    curvature_ = loss_.differentiate(slopes_, 0);
  }

  void find_gradient() {
    look_at(0);
    pulled_ = pull(slopes_);
    gradient_ = gradient();
  }

  [[nodiscard]] const RoughMatrix& rough_rows() const {
    return solver_.rough_rows_.get([&] { return RoughMatrix(space_.train(), false); });
  }

  [[nodiscard]] const RoughMatrix& rough_columns() const {
    return solver_.rough_columns_.get([&] { return RoughMatrix(space_.train(), true); });
  }

  [[nodiscard]] Matrix pull(const Matrix& slopes) const {
    return space_.is_dual() ? slopes : space_.pull(slopes.transpose()).transpose();
  }

  [[nodiscard]] Matrix outputs_of(const Step& step) const {
    const MatrixView own = step.image().leftCols(size_);
    Matrix outputs = space_.is_dual() ? Matrix(own)
                     : rough_         ? zero_sum_product(own, rough_columns())
                                      : row_products(space_.train(), own).transpose();
    outputs.colwise() += step.coefficients.col(size_);
    return outputs;
  }

  /// Finds how the step changes the outputs, and looks at its end. Most steps are taken whole, so
  /// for one output it returns the pull of the slopes there too, having read the rows just once.
  Matrix try_whole(const Step& step) {
    if (space_.is_dual() || outputs_.rows() > 1) {
      change_ = outputs_of(step);
      look_at(1);
      return {};
    }
    const Index band = std::max<Index>(12'000 / std::max<Index>(size_, 1), 48);
    Matrix pulled = Matrix::Zero(size_, 1);
    curvature_ = 0;
    for (Index first = 0; first < outputs_.cols(); first += band) {
      const Index count = std::min(band, outputs_.cols() - first);
      const MatrixView rows = space_.train().middleRows(first, count);
      Eigen::Map<Array> change(&change_(0, first), count);
      change = row_products(rows, step.coefficients.leftCols(size_)).col(0).array() +
               step.coefficients(0, size_);
      slopes_.middleCols(first, count) =
          outputs_.middleCols(first, count) + change_.middleCols(first, count);
      curvature_ += loss_.differentiate(slopes_.middleCols(first, count), first);
      pulled += cross_product(rows, Eigen::Map<const Matrix>(&slopes_(0, first), count, 1));
    }
    return pulled.transpose();
  }

  [[nodiscard]] Matrix gradient() const {
    Matrix gradient(outputs_.rows(), size_ + 1);
    gradient.leftCols(size_) = pulled_ + solver_.penalty_ * position_.leftCols(size_);
    gradient.col(size_) = slopes_.rowwise().sum();
    return gradient;
  }

  [[nodiscard]] Step with_image(Matrix coefficients) const {
    Step step{std::move(coefficients)};
    if (space_.is_dual()) {
      step.own_image = step.coefficients;
      step.own_image.leftCols(size_) =
          row_products(space_.train(), step.coefficients.leftCols(size_)).transpose();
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
    Matrix step(gradient.rows(), size_ + 1);
    step.leftCols(size_) = system->solve(gradient.leftCols(size_).transpose()).transpose();
    step.col(size_) = gradient.col(size_) / curvature;
    return step;
  }

  /// In the primal form: as if all features were alike and unrelated, at the last step's scale.
  [[nodiscard]] Matrix rescale(Matrix gradient) const {
    const double mean_square = solver_.mean_square_.get(
        [&] { return space_.train().squaredNorm() / real(space_.train().size()); });
    const double curvature = std::max(curvature_, 1e-100);
    const double hessian = curvature * mean_square + solver_.penalty_;
    gradient.col(size_) *= hessian / curvature;
    const StepHistory::Update* last = history_.last();
    if (last == nullptr) {
      return gradient / hessian;
    }
    const Matrix& change = last->gradient_change;
    return gradient * (last->curvature / (change.leftCols(size_).squaredNorm() +
                                          change.col(size_).squaredNorm() * hessian / curvature));
  }

  const LogisticSolver& solver_;
  const RowSpace& space_;
  const Loss& loss_;
  Index size_;
  double worth_;
  bool preconditioned_;
  bool rough_ = false;
  int n_steps_ = 0;
  double first_decrement_ = 0;
  Matrix position_;
  Matrix gradient_;
  Matrix outputs_;
  Matrix change_;  ///< of the outputs, under the whole of the current step
  Matrix slopes_;
  Matrix pulled_;  ///< the loss's part of the gradient
  double curvature_ = 0;
  StepHistory history_;
};

Matrix class_probabilities(MatrixView outputs) {
  Matrix odds = Matrix::Zero(std::max<Index>(outputs.cols(), 2), outputs.rows());
  odds.bottomRows(outputs.cols()) = outputs.transpose();
  apply_softmax(odds);
  return odds.transpose();
}

LinearSolution LogisticSolver::solve(const Indices& labels, Index n_classes, const Array& weights,
                                     Index n_alike) const {
  const Loss loss(labels, weights);
  const Index n_outputs = n_classes == 2 ? 1 : n_classes;
  const double size = real(space_->n_coefficients());
  const bool rough = n_outputs > 1 && !space_->is_dual() && size >= 16;
  const double fullness = size / real(space_->n_train());
  const double factoring = size / (real(n_alike) * (rough ? 1.5 * std::sqrt(real(n_outputs)) : 4)) *
                           (space_->has_cheap_moments() ? 0.4 * fullness : 1);
  // Where the rows are few, the exact solves of preconditioning cost more than a rough step itself.
  const double worth = factoring + (rough ? 70 * fullness : 0);
  Search search(*this, loss, n_outputs, space_->is_dual() || worth < 20 ? 0 : worth);
  if (rough) {
    search.descend(std::sqrt(kLeastDecrement), true);
    search.descend(kLeastDecrement, true);
  }
  search.descend(kLeastDecrement, false);
  return search.solution();
}

}  // namespace foldwise
