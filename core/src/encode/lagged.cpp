#include "foldwise/encode/lagged.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

FeatureSurvey survey_named(const FeatureView& view, const Indices& rows, const std::string& name) {
  try {
    return survey_features(view, rows);
  } catch (const InputError& error) {
    const std::string message = error.what();
    throw InputError("", name, message.starts_with("X ") ? message.substr(1) : ": " + message);
  }
}

/// The median of a few rows: a value of the column itself, and no outlier.
double typical_value(const FeatureView& view, const Indices& rows, Index column) {
  std::array<double, 9> values{};
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = view.at(rows[(2 * k + 1) * rows.size() / (2 * values.size())], column);
  }
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class Stored, class Value>
void load_leveled(const Stored* data, const Leveled& source, Rows rows, Index first,
                  MatrixSpanOf<Value> out) {
  using Wider = std::common_type_t<Stored, Value>;
  const Index width = out.cols();
  const MatrixOf<Wider> shifts = source.shifts.segment(first, width).cast<Wider>();
  const MatrixOf<Wider> scales = source.scales.segment(first, width).cast<Wider>();
  const auto copy = [&](auto step) {
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const Stored* from = data + rows[i] * source.view.row_stride + first * step;
      Value* to = &out(i, 0);
      for (Index j = 0; j < width; ++j) {
        const Wider value = (from[j * step] - shifts(j)) * scales(j);
        to[j] = static_cast<Value>(scales(j) == 0 ? 0 : value);
      }
    }
  };
  if (source.view.column_stride == 1) {
    copy(std::integral_constant<Index, 1>());
  } else {
    copy(source.view.column_stride);
  }
}

}  // namespace

Leveled::Leveled(FeatureView array, const Indices& rows, const std::string& name)
    : view(std::move(array)),
      shifts(RowVector::Constant(view.n_columns, kNaN)),
      scales(RowVector::Zero(view.n_columns)) {
  for (const Index column : survey_named(view, rows, name).present) {
    shifts(column) = typical_value(view, rows, column);
    scales(column) = 1;
  }
  const Index width = std::clamp<Index>(divide_up(view.n_columns, 4), 64, 1024);
  parallel_for(divide_up(view.n_columns, width), [&](Index part) {
    auto own = scales.segment(part * width, std::min(width, view.n_columns - part * width));
    RowVector widest = RowVector::Zero(own.size());
    Matrix values(kRowBand / 8, own.size());
    for (Index start = 0; start < std::ssize(rows); start += values.rows()) {
      const Index count = std::min(values.rows(), std::ssize(rows) - start);
      load<double>(Rows(rows).subspan(start, count), part * width, values);
      for (Index i = 0; i < count; ++i) {
        widest = widest.cwiseMax(values.row(i).cwiseAbs());
      }
    }
    own = widest.unaryExpr([](double range) {
      return range > 0 ? std::ldexp(1, -std::max(std::ilogb(range), -120)) : 0;
    });
  });
}

template <class Value>
void Leveled::load(Rows rows, Index first, MatrixSpanOf<Value> out) const {
  std::visit([&](const auto* data) { load_leveled(data, *this, rows, first, out); }, view.data);
}

template void Leveled::load<float>(Rows, Index, MatrixSpanOf<float>) const;
template void Leveled::load<double>(Rows, Index, MatrixSpan) const;

Indices trial_bounds(const Indices& trials, Index n_rows) {
  Indices bounds{0};
  for (Index row = 1; row < std::ssize(trials); ++row) {
    if (trials[row] != trials[row - 1]) {
      bounds.push_back(row);
    }
  }
  bounds.push_back(n_rows);
  return bounds;
}

LaggedDesign::LaggedDesign(const std::vector<const Leveled*>& parts, const Indices& trials,
                           Lags lags)
    : lags_(lags) {
  for (Index space = 0; space < std::ssize(parts); ++space) {
    const Leveled& part = *parts[space];
    const RowVector levels = (part.scales.array() > 0).select(part.shifts, 0);
    spaces.insert(spaces.end(), levels.size(), space);
    shifts = side_by_side(shifts, levels);
    scales = side_by_side(scales, part.scales);
    roundings = side_by_side(
        roundings, Features(part.view).precision() * levels.cwiseAbs().cwiseProduct(part.scales));
  }
  const Indices rows = index_range(parts[0]->view.n_rows);
  const Indices bounds = trial_bounds(trials, std::ssize(rows));
  const Index margin = lags.before() + lags.after();
  padded_ = allocate(std::ssize(rows) + (std::ssize(bounds) - 1) * margin, scales.size());
  places_.resize(rows.size());
  parallel_for(std::ssize(bounds) - 1, [&](Index trial) {
    const Rows own = Rows(rows).subspan(bounds[trial], bounds[trial + 1] - bounds[trial]);
    const Index first = own[0] + trial * margin + lags.before();
    parallel_for(divide_up(std::ssize(own), kRowBand), [&](Index band) {
      const Rows some = band_of(own, band);
      Index column = 0;
      for (const Leveled* part : parts) {
        const Index width = part->scales.size();
        part->load<double>(some, 0,
                           padded_.block(first + band * kRowBand, column, std::ssize(some), width));
        column += width;
      }
    });
    for (const Index row : own) {
      places_[row] = first + row - own[0];
    }
    if (margin > 0) {
      pad(first, std::ssize(own));
    }
  });
}

void LaggedDesign::pad(Index first, Index length) {
  const auto values = padded_.middleRows(first, length);
  RowArray low = values.row(0);
  RowArray high = low;
  for (const auto& row : values.rowwise()) {
    low = low.min(row.array());
    high = high.max(row.array());
  }
  const RowArray zero = -shifts.cwiseProduct(scales);
  const RowArray mean = column_sums(values) / real(length);
  const RowVector filling = ((low - zero).max(zero - high) > high - low).select(mean, zero);
  padded_.middleRows(first - lags_.before(), lags_.before()).rowwise() = filling;
  padded_.middleRows(first + length, lags_.after()).rowwise() = filling;
}

template <class Value>
void LaggedDesign::copy_row(Index row, Index first, Index width, Value* to) const {
  const double* const from = &padded_(places_[row] - lags_.first, first);
  const Index step = lags_.step * n_features();
  for (Index k = 0; k < lags_.count; ++k) {
    for (Index j = 0; j < width; ++j) {
      to[k * width + j] = static_cast<Value>(from[j - k * step]);
    }
  }
}

Matrix LaggedDesign::load_features(Rows rows, Index first, Index width) const {
  Matrix out = allocate(std::ssize(rows), width * lags_.count);
  for (Index i = 0; i < out.rows(); ++i) {
    copy_row(rows[i], first, width, &out(i, 0));
  }
  return out;
}

template <class Value>
MatrixOf<Value> LaggedDesign::load(Rows rows, const Matrix& extra) const {
  MatrixOf<Value> out(std::ssize(rows), n_columns() + extra.cols());
  for (Index i = 0; i < std::ssize(rows); ++i) {
    Value* to = &out(i, 0);
    copy_row(rows[i], 0, n_features(), to);
    for (Index j = 0; j < extra.cols(); ++j) {
      to[n_columns() + j] = static_cast<Value>(extra(rows[i], j));
    }
  }
  return out;
}

template MatrixOf<float> LaggedDesign::load<float>(Rows, const Matrix&) const;
template Matrix LaggedDesign::load<double>(Rows, const Matrix&) const;

std::vector<Rows> LaggedDesign::stretches(Rows rows) const {
  std::vector<Rows> found;
  for (Index first = 0, end = 1; first < std::ssize(rows); first = end++) {
    while (end < std::ssize(rows) && places_[rows[end]] == places_[rows[end - 1]] + 1) {
      ++end;
    }
    found.push_back(rows.subspan(first, end - first));
  }
  return found;
}

MatrixView LaggedDesign::window(Rows stretch) const {
  const Index reach = lags_.step * (lags_.count - 1);
  return padded_.middleRows(places_[stretch[0]] - lags_.first - reach, std::ssize(stretch) + reach);
}

/// The lower triangle of block (k + 1, l + 1) less block (k, l).
Matrix LaggedDesign::change_along_diagonal(const Indices& rows) const {
  Indices heads;
  Indices tails;
  for (const Rows stretch : stretches(rows)) {
    const Index count = std::min(lags_.step, std::ssize(stretch));
    heads.insert(heads.end(), stretch.begin(), stretch.begin() + count);
    tails.insert(tails.end(), stretch.end() - count, stretch.end());
  }
  const Index size = n_columns() - n_features();
  Matrix change = Matrix::Zero(size, size);
  for (Index band = 0; band * kRowBand < std::ssize(heads); ++band) {
    add_gram(change, Matrix(load<double>(band_of(heads, band)).rightCols(size).transpose()));
    add_gram(change, Matrix(load<double>(band_of(tails, band)).leftCols(size).transpose()), -1);
  }
  return change;
}

Matrix LaggedDesign::gram(const Indices& rows, const Matrix& extra) const {
  const Index width = n_features();
  const Index size = n_columns() + extra.cols();
  Matrix sums;
  if (lags_.count == 1) {
    sums = sum_over_bands<double>(rows, size, size, [&](Rows band, Matrix& sum) {
      add_scatter(sum, load<double>(band, extra));
    });
  } else {
    const Matrix edges =
        sum_over_bands<double>(rows, width + extra.cols(), size, [&](Rows band, Matrix& sum) {
          const Matrix values = load<double>(band, extra);
          const Matrix few = side_by_side(values.leftCols(width), values.rightCols(extra.cols()));
          general_product<double>(sum, few, true, values, false, 1, 1);
        });
    const Matrix change = change_along_diagonal(rows);
    sums.resize(size, size);
    sums.leftCols(width) = edges.topRows(width).transpose();
    sums.bottomRows(extra.cols()) = edges.bottomRows(extra.cols());
    for (Index i = 0; i < change.rows(); ++i) {
      sums.row(width + i).segment(width, i + 1) =
          sums.row(i).head(i + 1) + change.row(i).head(i + 1);
    }
  }
  mirror_lower(sums);
  return sums;
}

}  // namespace foldwise
