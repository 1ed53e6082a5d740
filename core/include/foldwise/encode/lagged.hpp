#pragma once

#include <string>

#include "foldwise/linalg/precision.hpp"
#include "foldwise/preprocess/features.hpp"
#include "foldwise/runtime/parallel.hpp"

/// The two sides of an encoding model as its solvers read them.
namespace foldwise {

using Rows = std::span<const Index>;

/// An array read as (x − shift) · scale, which brings every column near 0 and 1 so that sums of
/// products neither cancel nor underflow. A fit undoes both, so they leak nothing.
struct Leveled {
  FeatureView view;
  RowVector shifts;  ///< NaN for a column that is missing throughout
  RowVector scales;  ///< powers of two; 0 for a column that is missing or constant

  /// Looks through the rows. Throws at scattered NaN or infinity, calling the array `name`.
  Leveled(FeatureView array, const Indices& rows, const std::string& name);

  /// Fills `out` with the given rows, from column `first` on.
  template <class Value>
  void load(Rows rows, Index first, MatrixSpanOf<Value> out) const;
};

/// Delays in rows: first, first + step, .... A positive one looks into the past.
struct Lags {
  Index first = 0;
  Index step = 1;
  Index count = 1;

  [[nodiscard]] Index before() const { return std::max<Index>(first + step * (count - 1), 0); }
  [[nodiscard]] Index after() const { return std::max<Index>(-first, 0); }
};

/// Where each stretch of rows with one trial code starts, and then `n_rows`. No codes is one trial.
Indices trial_bounds(const Indices& trials, Index n_rows);

/// Feature spaces side by side and delayed: column k · n_features + j of row t is feature j of row
/// t − lag k. The matrix itself is never stored.
///
/// Beyond its trial a feature is 0. If 0 is further from its values in that trial than their
/// range, as with a large offset, it is their mean.
class LaggedDesign {
 public:
  LaggedDesign(const std::vector<const Leveled*>& parts, const Indices& trials, Lags lags);

  [[nodiscard]] Index n_features() const { return padded_.cols(); }
  [[nodiscard]] Index n_columns() const { return n_features() * lags_.count; }

  [[nodiscard]] const Lags& lags() const { return lags_; }

  /// D = [this, extra] in the given rows, where `extra` has a row for every sample.
  template <class Value>
  [[nodiscard]] MatrixOf<Value> load(Rows rows, const Matrix& extra = {}) const;

  /// The columns of `width` features from `first` on, at all lags.
  [[nodiscard]] Matrix load_features(Rows rows, Index first, Index width) const;

  /// Cuts the rows wherever one does not follow the other in a trial.
  [[nodiscard]] std::vector<Rows> stretches(Rows rows) const;

  /// The features at all times that a stretch's lags reach, in order.
  [[nodiscard]] MatrixView window(Rows stretch) const;

  /// Dᵀ·D over the rows.
  /// Each block is its upper left neighbour but for the rows at the ends of a stretch, so the cost
  /// grows with the number of lags and not with its square.
  [[nodiscard]] Matrix gram(const Indices& rows, const Matrix& extra) const;

  /// For each feature: its space, how it was leveled, and the error of its stored values then.
  Indices spaces;
  RowVector shifts;
  RowVector scales;
  RowVector roundings;

 private:
  template <class Value>
  void copy_row(Index row, Index first, Index width, Value* to) const;
  void pad(Index first, Index length);
  [[nodiscard]] Matrix change_along_diagonal(const Indices& rows) const;

  Lags lags_;
  Matrix padded_;
  Indices places_;  ///< of each row in `padded_`
};

/// Rows are read in bands of this many.
inline constexpr Index kRowBand = 256;

inline Rows band_of(Rows rows, Index band) {
  return rows.subspan(band * kRowBand, std::min(kRowBand, std::ssize(rows) - band * kRowBand));
}

/// Calls add(k, sum) for k below `count`, in parts that depend on the sizes alone.
template <class Value, class Add>
MatrixOf<Value> sum_in_parts(Index count, Index fewest, Index height, Index width, const Add& add) {
  const Index n_parts =
      std::clamp<Index>(std::min(count / fewest, (1 << 22) / height / width), 1, 16);
  std::vector<MatrixOf<Value>> sums(n_parts);
  parallel_for(n_parts, [&](Index part) {
    sums[part].setZero(height, width);
    for (Index k = count * part / n_parts; k < count * (part + 1) / n_parts; ++k) {
      checkpoint();
      add(k, sums[part]);
    }
  });
  for (Index part = 1; part < n_parts; ++part) {
    sums[0] += sums[part];
  }
  return std::move(sums[0]);
}

/// Calls add(band of rows, sum) for all bands.
template <class Value, class Add>
MatrixOf<Value> sum_over_bands(Rows rows, Index height, Index width, const Add& add) {
  return sum_in_parts<Value>(
      divide_up(std::ssize(rows), kRowBand), 16, height, width,
      [&](Index band, MatrixOf<Value>& sum) { add(band_of(rows, band), sum); });
}

}  // namespace foldwise
