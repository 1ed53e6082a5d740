#pragma once

#include <utility>

#include "components.hpp"
#include "penalty_errors.hpp"

namespace foldwise {

template <class Value>
MatrixOf<Value> convert(Matrix& matrix) {
  if constexpr (std::is_same_v<Value, double>) {
    return std::move(matrix);
  } else {
    return std::exchange(matrix, {}).cast<Value>();
  }
}

/// `Components` in the precision of the pass over the targets.
template <class Value>
struct Solver {
  Residuals fit;
  double size = 1;
  MatrixOf<Value> rotation;
  MatrixOf<Value> gains;  ///< penalties × components
  std::vector<PenaltyErrors<Value>> errors;
  std::vector<MatrixOf<Value>> outputs;

  void take_over(Components& from, const std::vector<double>& alphas) {
    rotation = convert<Value>(from.rotation);
    fit = std::move(from.fit);
    size = from.size;
    gains.resize(std::ssize(alphas), from.values.size());
    for (Index k = 0; k < gains.rows(); ++k) {
      gains.row(k) = (from.values.array() + alphas[k] / from.size).inverse().cast<Value>();
    }
    for (Matrix& overlaps : from.overlaps) {
      errors.emplace_back(from.values, std::exchange(overlaps, {}));
    }
    for (Matrix& own : from.outputs) {
      outputs.push_back(convert<Value>(own));
    }
  }
};

}  // namespace foldwise
