#pragma once

#include <functional>
#include <span>
#include <string>
#include <variant>

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

using Columns = std::span<const Index>;

/// The caller's samples × features array, which is never copied or changed. Strides count values.
struct FeatureView {
  std::variant<const double*, const float*> data;
  Index n_rows = 0;
  Index n_columns = 0;
  Index row_stride = 0;
  Index column_stride = 1;
  /// Names a feature in a message; optional.
  std::function<std::string(Index)> describe;

  static FeatureView of(const Matrix& matrix) {
    return {matrix.data(), matrix.rows(), matrix.cols(), matrix.cols(), 1, {}};
  }

  [[nodiscard]] std::string name(Index column) const;
  [[nodiscard]] double at(Index row, Index column) const;
};

/// Each run's straight line and scale: x becomes (x − level − slope · time) · factor.
struct RunTrends {
  Indices run_of_row;
  Vector time_of_row;
  Matrix levels;  ///< runs × features, like the two below
  Matrix slopes;
  Matrix factors;
};

/// The features as an analysis reads them: in double precision, and cleaned on the way if asked.
class Features {
 public:
  explicit Features(FeatureView view, RunTrends trends = {});

  /// The given columns alone, side by side in `storage`. Only the given rows may be read.
  [[nodiscard]] Features copy(const Indices& rows, Columns columns, Matrix& storage) const;

  /// Which of the caller's features the columns are. They differ only in a copy.
  [[nodiscard]] Indices origins(Columns columns) const;

  [[nodiscard]] const FeatureView& view() const { return view_; }

  /// The relative error with which a value may have been stored.
  [[nodiscard]] double precision() const { return precision_; }

  /// Row i of `out` becomes the given columns of row rows[i], less `shift`.
  void load(std::span<const Index> rows, Columns columns, const RowVector& shift,
            MatrixSpan out) const;

  [[nodiscard]] RowVector load_row(Index row, Columns columns) const;

 private:
  FeatureView view_;
  RunTrends trends_;
  double precision_;
  Indices origins_;
};

/// Features are processed in blocks of this many, which stay in the cache.
inline constexpr Index kFeatureBlock = 232;

inline Index count_blocks(Index n_features) { return divide_up(n_features, kFeatureBlock); }

inline Columns block_of(Columns columns, Index block) {
  const Index first = block * kFeatureBlock;
  return columns.subspan(first, std::min(kFeatureBlock, std::ssize(columns) - first));
}

struct FeatureSurvey {
  Indices present;  ///< the features that are not missing throughout
  Indices constant;
};

/// Looks through the given rows. Throws at NaN or infinity in a feature that also has values,
/// naming the first such place.
FeatureSurvey survey_features(const FeatureView& view, const Indices& rows);

}  // namespace foldwise
