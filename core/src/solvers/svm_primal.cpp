#include <algorithm>
#include <cmath>

#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/svm.hpp"

// With A = diag(signs)·[Z, 1] and v = (w, b), the optimum satisfies
//   (w, 0) = Aᵀ·alpha,   A·v + loss − 1 = excess,   alpha + mu = cost,
//   alpha·excess = mu·loss = 0,   alpha, mu, excess, loss ≥ 0.
namespace foldwise {
namespace {

constexpr int kMostIterations = 100;
/// The duality gap, as a share of the objective.
constexpr double kTolerance = 1e-9;

/// A point, or a step between two. mu is kept although it is cost − alpha, for its digits near
/// zero.
struct Point {
  Vector v;
  Array alpha, mu, excess, loss;
  Array margins;  ///< A·v

  [[nodiscard]] double gap() const { return (alpha * excess + mu * loss).sum(); }

  [[nodiscard]] double gap_after(const Point& step, double length) const {
    return ((alpha + length * step.alpha) * (excess + length * step.excess) +
            (mu + length * step.mu) * (loss + length * step.loss))
        .sum();
  }

  void move(const Point& step, double length) {
    v += length * step.v;
    for (const auto part :
         {&Point::alpha, &Point::mu, &Point::excess, &Point::loss, &Point::margins}) {
      this->*part += length * step.*part;
    }
  }
};

Array times(const Matrix& a, const Vector& v) {
  return product(a, Eigen::Map<const Matrix>(v.data(), v.size(), 1)).col(0);
}

Vector transposed_times(const Matrix& a, const Array& values) {
  return cross_product(a, Eigen::Map<const Matrix>(values.data(), values.size(), 1)).col(0);
}

/// Newton's equations at one point, reduced to (diag(1, ..., 1, 0) + Aᵀ·diag(theta)·A)·Δv = ....
class NewtonSystem {
 public:
  NewtonSystem(const Matrix& a, const Point& at)
      : a_(a),
        at_(at),
        inverse_{{}, at.alpha.inverse(), at.mu.inverse(), at.excess.inverse(), at.loss.inverse(),
                 {}},
        theta_((at.excess * inverse_.alpha + at.loss * inverse_.mu).inverse()),
        shortfall_(1 + at.excess - at.loss - at.margins),
        factor_(normal_matrix()) {}

  [[nodiscard]] bool solvable() const { return factor_.succeeded(); }

  /// The step after which alpha·excess and mu·loss have changed by the given amounts.
  [[nodiscard]] Point step(const Array& alpha_change, const Array& mu_change) const {
    const Array pushed =
        theta_ * (shortfall_ + alpha_change * inverse_.alpha - mu_change * inverse_.mu);
    Vector right = transposed_times(a_, at_.alpha + pushed);
    right.head(right.size() - 1) -= at_.v.head(right.size() - 1);
    Point step;
    step.v = factor_.solve(right).col(0);
    step.margins = times(a_, step.v);
    step.alpha = pushed - theta_ * step.margins;
    step.mu = -step.alpha;
    step.excess = (alpha_change - at_.excess * step.alpha) * inverse_.alpha;
    step.loss = (mu_change - at_.loss * step.mu) * inverse_.mu;
    return step;
  }

  /// The length, at most 1, that covers `share` of the way to the nearest bound.
  [[nodiscard]] double length(const Point& step, double share) const {
    const double steepest = (step.alpha * inverse_.alpha)
                                .min(step.mu * inverse_.mu)
                                .min(step.excess * inverse_.excess)
                                .min(step.loss * inverse_.loss)
                                .minCoeff();
    return share / std::max(-steepest, share);
  }

 private:
  [[nodiscard]] Matrix normal_matrix() const {
    Matrix normal = Matrix::Identity(a_.cols(), a_.cols());
    normal.bottomRightCorner(1, 1).setZero();
    add_scatter(normal, a_, theta_);
    // Collinear features would otherwise lose the identity to rounding near the optimum.
    normal.diagonal() *= 1 + 1e-14;
    return normal;
  }

  const Matrix& a_;
  const Point& at_;
  Point inverse_;
  Array theta_;
  Array shortfall_;
  Cholesky factor_;
};

/// The best intercept for given weights. Row i is on its margin at crossings(i), where the loss's
/// slope rises by its cost. Where the loss is flat at its least, the middle of that range serves.
double best_intercept(const Vector& crossings, const Array& costs) {
  const Indices order = ascending_order(crossings);
  double slope = -costs.max(0.0).sum();
  const double rounding = -1e-11 * slope;
  Index k = 0;
  while ((slope += std::abs(costs(order[k]))) < -rounding) {
    ++k;
  }
  const bool flat = slope <= rounding && k + 1 < costs.size();
  return (crossings(order[k]) + crossings(order[flat ? k + 1 : k])) / 2;
}

}  // namespace

SvmSolution solve_svm_primal(MatrixView rows, const Array& costs) {
  const Index n = rows.rows();
  const Index p = rows.cols();
  Matrix a = allocate(n, p + 1);
  a.leftCols(p) = costs.sign().matrix().asDiagonal() * rows;
  a.col(p) = costs.sign();
  const Array half = costs.abs() / 2;
  Point point{Vector::Zero(p + 1),   half,          half, Array::Ones(n),
              Array::Constant(n, 2), Array::Zero(n)};

  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    const double gap = point.gap();
    const double objective = point.v.head(p).squaredNorm() / 2 + (costs.abs() * point.loss).sum();
    if (gap <= kTolerance * objective) {
      break;
    }
    const NewtonSystem system(a, point);
    if (!system.solvable()) {
      break;
    }
    const Array alpha_products = point.alpha * point.excess;
    const Array mu_products = point.mu * point.loss;
    const Point probe = system.step(-alpha_products, -mu_products);
    const double shrunk = point.gap_after(probe, system.length(probe, 1)) / gap;
    const double aim = shrunk * shrunk * shrunk * gap / real(2 * n);
    const Point step = system.step(aim - alpha_products - probe.alpha * probe.excess,
                                   aim - mu_products - probe.mu * probe.loss);
    point.move(step, system.length(step, 0.995));
  }
  const Array crossings = costs.sign() * (1 - point.margins) + point.v(p);
  return {.coefficients = point.v.head(p), .intercept = best_intercept(crossings, costs)};
}

}  // namespace foldwise
