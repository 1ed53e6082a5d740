#include "foldwise/scoring/classes.hpp"

#include <algorithm>

#include "foldwise/linalg/products.hpp"

namespace foldwise {
namespace {

double win(double margin) { return (margin > 0 ? 0.5 : 0.0) + (margin >= 0 ? 0.5 : 0.0); }

/// P(high > low) + P(high = low) / 2
double area(std::vector<double>& low, std::vector<double>& high) {
  std::ranges::sort(low);
  std::ranges::sort(high);
  Index below = 0;
  Index up_to = 0;
  Index half_wins = 0;
  for (const double value : high) {
    while (below < std::ssize(low) && low[below] < value) {
      ++below;
    }
    while (up_to < std::ssize(low) && low[up_to] <= value) {
      ++up_to;
    }
    half_wins += below + up_to;
  }
  return real(half_wins) / real(2 * std::ssize(low) * std::ssize(high));
}

}  // namespace

Matrix prediction_shares(const Matrix& outputs, Index n_classes, Index n_relabelings) {
  Matrix shares = allocate(outputs.rows(), n_classes * n_relabelings);
  RowVector best(n_relabelings);
  RowVector n_best(n_relabelings);
  for (Index i = 0; i < outputs.rows(); ++i) {
    Eigen::Map<Matrix> share(&shares(i, 0), n_classes, n_relabelings);
    if (n_classes == 2) {
      for (Index b = 0; b < n_relabelings; ++b) {
        share(1, b) = win(outputs(i, b));
      }
      share.row(0) = 1 - share.row(1).array();
      continue;
    }
    const Eigen::Map<const Matrix> output(&outputs(i, 0), n_classes, n_relabelings);
    best = output.colwise().maxCoeff();
    for (Index k = 0; k < n_classes; ++k) {
      for (Index b = 0; b < n_relabelings; ++b) {
        share(k, b) = output(k, b) == best(b) ? 1 : 0;
      }
    }
    n_best = share.colwise().sum().cwiseInverse();
    share.array().rowwise() *= n_best.array();
  }
  return shares;
}

Matrix pairwise_shares(const Matrix& outputs, Index n_classes, Index n_relabelings) {
  if (n_classes == 2) {
    return prediction_shares(outputs, n_classes, n_relabelings);
  }
  Matrix wins = Matrix::Zero(outputs.rows(), outputs.cols());
  for (Index i = 0; i < outputs.rows(); ++i) {
    for (Index own = 0; own < outputs.cols(); own += n_relabelings) {
      for (Index other = 0; other < own; other += n_relabelings) {
        for (Index b = 0; b < n_relabelings; ++b) {
          const double share = win(outputs(i, own + b) - outputs(i, other + b));
          wins(i, own + b) += share;
          wins(i, other + b) += 1 - share;
        }
      }
    }
  }
  return wins / real(n_classes - 1);
}

Indices predicted_classes(const Matrix& outputs) {
  Indices classes(outputs.rows());
  for (Index i = 0; i < outputs.rows(); ++i) {
    if (outputs.cols() == 1) {
      classes[i] = static_cast<Index>(outputs(i, 0) > 0);
    } else {
      outputs.row(i).maxCoeff(&classes[i]);
    }
  }
  return classes;
}

Matrix confusion_counts(const Targets& truth, const Matrix& outputs) {
  return cross_product(truth.indicators(), prediction_shares(outputs, truth.n_classes, 1));
}

RowVector areas_under_curve(const Targets& truth, const Matrix& outputs) {
  const Index n_relabelings = truth.n_relabelings;
  RowVector areas(n_relabelings);
  std::vector<double> low;
  std::vector<double> high;
  for (Index b = 0; b < n_relabelings; ++b) {
    const std::vector<Indices> members = sets_by_code(truth.labels(b));
    double sum = 0;
    double n_pairs = 0;
    for (Index second = 1; second < std::ssize(members); ++second) {
      for (Index first = 0; first < second; ++first) {
        const auto margin = [&](Index i) {
          if (truth.n_classes == 2) {
            return outputs(i, b);
          }
          return outputs(i, second * n_relabelings + b) - outputs(i, first * n_relabelings + b);
        };
        low.resize(members[first].size());
        high.resize(members[second].size());
        std::ranges::transform(members[first], low.begin(), margin);
        std::ranges::transform(members[second], high.begin(), margin);
        if (!low.empty() && !high.empty()) {
          sum += area(low, high);
          ++n_pairs;
        }
      }
    }
    areas(b) = n_pairs > 0 ? sum / n_pairs : kNaN;
  }
  return areas;
}

}  // namespace foldwise
