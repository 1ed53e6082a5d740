#pragma once

#include <functional>
#include <optional>

#include "foldwise/crossval/model.hpp"

namespace foldwise {

/// A model from elsewhere, as two functions of preprocessed rows and their targets (class codes, or
/// rows × targets). It is refitted for every relabelling, on the calling thread.
struct ForeignModel {
  Task task = Task::classification;

  /// The test rows' outputs, laid out as `Targets` describes.
  std::function<Matrix(MatrixView train, const Targets& targets, MatrixView test)> predict;

  /// Its weights (outputs × features), if it has any, with a last column of intercepts or NaN. The
  /// function is optional too.
  std::function<std::optional<Matrix>(MatrixView train, const Targets& targets)> weights;
};

std::unique_ptr<Model> make_foreign(ForeignModel model);

}  // namespace foldwise
