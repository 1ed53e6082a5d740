#include "foldwise/information/copula.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

struct Item {
  std::uint32_t key;
  std::uint32_t position;
};

void insertion_sort(const double* values, std::span<Item> items) {
  for (Index next = 1; next < std::ssize(items); ++next) {
    const Item item = items[next];
    Index place = next;
    for (; place > 0 && values[items[place - 1].position] > values[item.position]; --place) {
      items[place] = items[place - 1];
    }
    items[place] = item;
  }
}

/// A stable sort by value. Values are rounded to a grid over their range, far finer than their
/// count, and sorted by its two digits. The few that share a grid point are then sorted alike.
void sort_items(const double* values, std::span<Item> items, Item* spare, double low, double high) {
  const Index n = std::ssize(items);
  const auto width = std::min<unsigned>((std::bit_width(items.size()) + 7) / 2, 13);
  const std::uint32_t n_digits = 1U << width;
  const double scale = (real(n_digits) * n_digits - 1) / (high / 2 - low / 2);
  if (!std::isfinite(scale)) {
    std::ranges::stable_sort(items, {}, [&](Item item) { return values[item.position]; });
    return;
  }
  thread_local std::vector<std::uint32_t> counts;
  counts.assign(2 * std::size_t{n_digits}, 0);
  std::uint32_t* const minor = counts.data();
  std::uint32_t* const major = minor + n_digits;
  for (Item& item : items) {
    item.key = static_cast<std::uint32_t>((values[item.position] / 2 - low / 2) * scale);
    ++minor[item.key & (n_digits - 1)];
    ++major[item.key >> width];
  }
  std::exclusive_scan(minor, major, minor, 0U);
  std::exclusive_scan(major, major + n_digits, major, 0U);
  for (const Item item : items) {
    spare[minor[item.key & (n_digits - 1)]++] = item;
  }
  for (const Item item : std::span(spare, n)) {
    items[major[item.key >> width]++] = item;
  }
  for (Index first = 0, end = 1; end < n; first = end++) {
    if (items[end].key != items[first].key) {
      continue;
    }
    double least = values[items[first].position];
    double most = least;
    for (; end < n && items[end].key == items[first].key; ++end) {
      least = std::min(least, values[items[end].position]);
      most = std::max(most, values[items[end].position]);
    }
    if (end - first <= 32) {
      insertion_sort(values, items.subspan(first, end - first));
    } else if (least < most) {
      sort_items(values, items.subspan(first, end - first), spare, least, most);
    }
  }
}

/// The positions by ascending value, until this thread's next call. Empty for a constant.
std::span<Item> sorted_positions(const Eigen::Ref<const RowVector>& values) {
  const double low = values.minCoeff();
  const double high = values.maxCoeff();
  if (low == high) {
    return {};
  }
  thread_local std::vector<Item> storage;
  storage.resize(2 * values.size());
  const std::span items(storage.data(), values.size());
  for (std::uint32_t position = 0; position < items.size(); ++position) {
    items[position] = {0, position};
  }
  sort_items(values.data(), items, &storage[items.size()], low, high);
  return items;
}

/// Calls visit(first, end) for each stretch of equal values, which it may overwrite.
template <class Visit>
void for_each_tie(const double* values, std::span<const Item> items, const Visit& visit) {
  for (Index first = 0, end = 1; first < std::ssize(items); first = end++) {
    const double value = values[items[first].position];
    while (end < std::ssize(items) && values[items[end].position] == value) {
      ++end;
    }
    visit(first, end);
  }
}

}  // namespace

Matrix load_series(const FeatureView& view, const Indices& rows, Columns columns,
                   const std::string& name) {
  constexpr Index kBand = 64;
  const Features features(view);
  const Index n = std::ssize(rows);
  const RowVector no_shift = RowVector::Zero(std::ssize(columns));
  Matrix series(std::ssize(columns), n);
  Matrix band(kBand, series.rows());
  for (Index first = 0; first < n; first += kBand) {
    const Index count = std::min(kBand, n - first);
    features.load(std::span(rows).subspan(first, count), columns, no_shift, band);
    series.middleCols(first, count) = band.topRows(count).transpose();
  }
  for (Index k = 0; k < series.rows(); ++k) {
    const auto values = series.row(k).array();
    if (std::isnan((values * 0).sum()) && !values.isNaN().all()) {
      Index place = 0;
      values.isFinite().cast<int>().minCoeff(&place);
      throw InputError("There is ", std::isnan(values(place)) ? "NaN" : "infinity", " in ", name,
                       ", at sample ", rows[place],
                       view.n_columns > 1 ? " of " + view.name(columns[k]) : "",
                       ". Leave out that sample everywhere, or fill it in.");
    }
  }
  return series;
}

Index targets_per_load(Index n_values) {
  return std::clamp<Index>((Index{1} << 23U) / std::max<Index>(n_values, 1), 1, 16);
}

void center(Series values) {
  values.array() -= double{values(0)};
  values.array() -= values.mean();
}

const Vector& Copula::scores(Index n) const {
  const std::scoped_lock lock(mutex_);
  Vector& table = scores_[n];
  if (table.size() == 0) {
    table.setZero(2 * n - 1);
    for (Index k = 0; k < n - 1; ++k) {
      table(k) = normal_quantile(real(k + 2) / real(2 * n + 2));
      table(2 * n - 2 - k) = -table(k);
    }
  }
  return table;
}

void Copula::normalize(Series values, Index task) const {
  const std::span<Item> items = sorted_positions(values);
  if (items.empty()) {
    values.setZero();
    return;
  }
  const Vector& table = scores(values.size());
  Random random(seed_, Stream::ties, task);
  bool tied = false;
  for_each_tie(values.data(), items, [&](Index first, Index end) {
    if (end == first + 1) {
      values(items[first].position) = table(2 * first);
      return;
    }
    tied = true;
    for (Index rank = first; rank < end; ++rank) {
      if (ties_ == Ties::random) {
        std::swap(items[rank], items[rank + random.below(end - rank)]);
      }
      values(items[rank].position) = table(ties_ == Ties::average ? first + end - 1 : 2 * rank);
    }
  });
  if (tied) {
    values.array() -= values.mean();
  }
}

Indices equal_count_bins(const RowVector& values, Index n_bins) {
  const std::span<const Item> items = sorted_positions(values);
  Indices bins(values.size(), 0);
  for_each_tie(values.data(), items, [&](Index first, Index end) {
    for (const Item item : items.subspan(first, end - first)) {
      bins[item.position] = (first + end) * n_bins / (2 * values.size());
    }
  });
  return bins;
}

}  // namespace foldwise
