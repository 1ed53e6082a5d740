#pragma once

#include <map>
#include <memory>

#include "foldwise/runtime/lazy.hpp"
#include "job.hpp"
#include "residuals.hpp"

namespace foldwise {

/// What all mixes of a job share in the dual form. Matrices have the training rows, and then the
/// test sets.
struct SpaceKernels {
  Residuals fit;                ///< with slopes and factors only if it was made from the features
  Matrix basis;                 ///< Z·whitening
  std::vector<Matrix> kernels;  ///< of each space, with a column for each training row
};

/// Without scaling, the kernels of any training set follow from those of the largest, so that the
/// features are read only once.
class KernelMaker {
 public:
  explicit KernelMaker(const RidgeProblem& problem);

  /// Thread-safe.
  [[nodiscard]] std::shared_ptr<const SpaceKernels> of(const RidgeJob& job) const;

 private:
  [[nodiscard]] SpaceKernels with_basis(const Indices& rows, Index n_train) const;
  [[nodiscard]] SpaceKernels from_features(const Indices& rows, Index n_train) const;
  /// Nothing where that would lose digits, or use nuisance columns that the training rows lack.
  [[nodiscard]] std::optional<SpaceKernels> from_largest(const Indices& rows, Index n_train) const;

  const RidgeProblem& problem_;
  Indices largest_rows_;
  std::shared_ptr<const SpaceKernels> largest_;
  Indices places_;  ///< of each sample among those rows
  mutable std::mutex mutex_;
  mutable std::map<std::pair<Indices, Index>, std::shared_ptr<Lazy<SpaceKernels>>> kept_;
};

}  // namespace foldwise
