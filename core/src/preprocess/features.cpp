#include "foldwise/preprocess/features.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/linalg/tiles.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

/// Fourth powers of values between these neither overflow nor vanish.
constexpr double kLargest = 1e60;
constexpr double kSmallest = 1e-60;

bool are_consecutive(Columns columns) {
  Index gaps = 0;
  for (Index j = 0; j < std::ssize(columns); ++j) {
    gaps |= columns[j] - columns[0] - j;
  }
  return gaps == 0;
}

template <class Value>
void load_values(const Value* data, const FeatureView& view, std::span<const Index> rows,
                 Columns columns, const RowVector& shift, MatrixSpan out) {
  // A block has too little of each row for the processor to learn to fetch ahead.
  constexpr Index kRowsAhead = 3;
  if (view.column_stride != 1 || !are_consecutive(columns)) {
    const Gathered<Value> from{data, rows.data(), columns.data(), view.row_stride,
                               view.column_stride};
    if constexpr (std::is_same_v<Value, float>) {
      kernels().gather_floats(from, shift.data(), tile(out.topRows(std::ssize(rows))));
    } else {
      kernels().gather_doubles(from, shift.data(), tile(out.topRows(std::ssize(rows))));
    }
    return;
  }
  for (Index i = 0; i < std::ssize(rows) && !columns.empty(); ++i) {
    const Value* row = data + rows[i] * view.row_stride;
    if (i + kRowsAhead < std::ssize(rows)) {
      const Value* ahead = data + rows[i + kRowsAhead] * view.row_stride + columns[0];
      for (Index j = 0; j < std::min(out.cols(), kFeatureBlock); j += 64 / sizeof(Value)) {
        __builtin_prefetch(ahead + j, 0, 2);
      }
    }
    if constexpr (std::is_same_v<Value, float>) {
      kernels().shift_floats(row + columns[0], shift.data(), &out(i, 0), out.cols());
    } else {
      kernels().shift_doubles(row + columns[0], shift.data(), &out(i, 0), out.cols());
    }
  }
}

/// Σ |x − first row| for each feature: zero if constant, and not finite if any value is not.
RowVector total_deviations(const FeatureView& view, const Indices& rows) {
  constexpr Index kWidth = 2048;
  const Features features(view);
  const Indices all = index_range(view.n_columns);
  RowVector totals = RowVector::Zero(view.n_columns);
  parallel_for(divide_up(view.n_columns, kWidth), [&](Index part) {
    const Index width = std::min(kWidth, view.n_columns - part * kWidth);
    const Columns columns = Columns(all).subspan(part * kWidth, width);
    const RowVector first = features.load_row(rows[0], columns);
    Matrix band(std::clamp<Index>(4 * kWidth / width, 1, 64), width);
    for (Index start = 0; start < std::ssize(rows); start += band.rows()) {
      const Index count = std::min(band.rows(), std::ssize(rows) - start);
      features.load(std::span(rows).subspan(start, count), columns, first, band);
      for (Index i = 0; i < count; ++i) {
        totals.segment(columns[0], width) += band.row(i).cwiseAbs();
      }
    }
  });
  return totals;
}

}  // namespace

std::string FeatureView::name(Index column) const {
  return describe ? describe(column) : sentence("feature ", column);
}

double FeatureView::at(Index row, Index column) const {
  return std::visit(
      [&](const auto* values) -> double {
        return values[row * row_stride + column * column_stride];
      },
      data);
}

Features::Features(FeatureView view, RunTrends trends)
    : view_(std::move(view)),
      trends_(std::move(trends)),
      precision_(std::holds_alternative<const float*>(view_.data)
                     ? std::numeric_limits<float>::epsilon() / 2
                     : 8 * kEpsilon) {}

Features Features::copy(const Indices& rows, Columns columns, Matrix& storage) const {
  storage.resize(view_.n_rows, std::ssize(columns));
  const RowVector zeros = RowVector::Zero(storage.cols());
  for (Index first = 0, end = 1; first < std::ssize(rows); first = end++) {
    while (end < std::ssize(rows) && rows[end] == rows[end - 1] + 1) {
      ++end;
    }
    load(std::span(rows).subspan(first, end - first), columns, zeros,
         storage.middleRows(rows[first], end - first));
  }
  Features copied(FeatureView::of(storage));
  copied.precision_ = precision_;
  copied.origins_ = origins(columns);
  return copied;
}

Indices Features::origins(Columns columns) const {
  const Indices own(columns.begin(), columns.end());
  return origins_.empty() ? own : take(origins_, own);
}

void Features::load(std::span<const Index> rows, Columns columns, const RowVector& shift,
                    MatrixSpan out) const {
  const auto load_less = [&](const RowVector& offset) {
    std::visit([&](const auto* data) { load_values(data, view_, rows, columns, offset, out); },
               view_.data);
  };
  if (trends_.run_of_row.empty()) {
    load_less(shift);
    return;
  }
  load_less(RowVector::Zero(shift.size()));
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const Index run = trends_.run_of_row[rows[i]];
    const double time = trends_.time_of_row(rows[i]);
    for (Index j = 0; j < std::ssize(columns); ++j) {
      const Index c = columns[j];
      const double detrended = out(i, j) - trends_.levels(run, c) - trends_.slopes(run, c) * time;
      out(i, j) = detrended * trends_.factors(run, c) - shift(j);
    }
  }
}

RowVector Features::load_row(Index row, Columns columns) const {
  Matrix values(1, std::ssize(columns));
  load({&row, 1}, columns, RowVector::Zero(values.cols()), values);
  return values.row(0);
}

FeatureSurvey survey_features(const FeatureView& view, const Indices& rows) {
  const RowVector totals = total_deviations(view, rows);
  FeatureSurvey survey;
  Indices broken;
  double widest = 0;
  for (Index column = 0; column < view.n_columns; ++column) {
    const double total = totals(column);
    if (std::isfinite(total)) {
      if (total > kLargest) {
        throw InputError("The values of ", view.name(column), " vary by about ", total,
                         ", which is out of range. Change their unit.");
      }
      widest = std::max(widest, total);
      survey.present.push_back(column);
      if (total == 0) {
        survey.constant.push_back(column);
      }
    } else if (!std::ranges::all_of(rows,
                                    [&](Index row) { return std::isnan(view.at(row, column)); })) {
      broken.push_back(column);
    }
  }
  for (Index i = 0; i < std::ssize(rows) && !broken.empty(); ++i) {
    for (const Index column : broken) {
      const double value = view.at(rows[i], column);
      if (!(std::abs(value) <= kLargest)) {
        throw InputError("X has ", std::isnan(value) ? "NaN" : "infinity", " at row ", rows[i],
                         ", ", view.name(column),
                         ". Leave out that sample or feature, or fill in the value.");
      }
    }
  }
  if (widest > 0 && widest < kSmallest) {
    throw InputError("The features vary by at most ", widest, ", which is out of range. ",
                     "Change their unit.");
  }
  return survey;
}

}  // namespace foldwise
