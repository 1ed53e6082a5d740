#pragma once

#include <gtest/gtest.h>

#include "foldwise/design/study.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {

inline Matrix noise(Index n_rows, Index n_columns, Index seed = 0) {
  Random random(0, Stream::simulation, seed);
  Matrix values(n_rows, n_columns);
  for (Index k = 0; k < values.size(); ++k) {
    values.data()[k] = random.normal();
  }
  return values;
}

/// Classes in turn, and one confound that leans their way.
inline Study class_study(Index n_rows, Index n_classes = 2) {
  Study study;
  study.targets.resize(n_rows, 1);
  for (Index row = 0; row < n_rows; ++row) {
    study.targets(row, 0) = real(row % n_classes);
  }
  study.confounds.values = noise(n_rows, 1, 99) + study.targets;
  return study;
}

/// The greatest difference, as a share of the greatest expected value.
inline double error_of(const Matrix& actual, const Matrix& expected) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols() || actual.hasNaN()) {
    return kInfinity;
  }
  return (actual - expected).cwiseAbs().maxCoeff() / expected.cwiseAbs().maxCoeff();
}

template <class Work>
testing::AssertionResult is_refused(const Work& work, const std::string& cause) {
  try {
    work();
  } catch (const InputError& error) {
    const bool named = std::string(error.what()).find(cause) != std::string::npos;
    return testing::AssertionResult(named) << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace foldwise
