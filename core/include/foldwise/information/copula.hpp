#pragma once

#include <map>
#include <mutex>

#include "foldwise/preprocess/features.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {

/// One variable's samples, side by side in memory.
using Series = Eigen::Ref<RowVector>;

/// The given rows of the given columns, with a row for each column. One that is missing throughout
/// is NaN. Throws at any other NaN or infinity, naming the place in the array called `name`.
Matrix load_series(const FeatureView& view, const Indices& rows, Columns columns,
                   const std::string& name);

/// How many targets to load at once, for series of this many values in all.
Index targets_per_load(Index n_values);

/// Subtracts the mean, so that a constant becomes exactly 0.
void center(Series values);

enum class Ties : std::uint8_t {
  average,  ///< tied values share their mean rank
  random,
  ordinal,  ///< in order of appearance, which makes unrelated tied variables look dependent
};

/// Gaussian-copula normalisation (Ince et al. 2017): z = Φ⁻¹(rank / (n + 1)), less its mean.
class Copula {
 public:
  explicit Copula(Ties ties = Ties::average, std::uint64_t seed = 0) : ties_(ties), seed_(seed) {}

  /// A constant becomes 0. `task` names the stream that breaks ties at random. Thread-safe.
  void normalize(Series values, Index task = 0) const;

 private:
  /// Of the ranks 1, 1.5, 2, ..., n.
  const Vector& scores(Index n) const;

  Ties ties_;
  std::uint64_t seed_;
  mutable std::mutex mutex_;
  mutable std::map<Index, Vector> scores_;
};

/// Codes of `n_bins` bins with about equal counts. Tied values share a bin.
Indices equal_count_bins(const RowVector& values, Index n_bins);

}  // namespace foldwise
