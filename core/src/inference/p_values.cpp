#include "foldwise/inference/p_values.hpp"

#include <algorithm>
#include <cmath>

namespace foldwise {

double upper_tail(double observed, const Vector& null) {
  const auto defined = null.array().isFinite();
  const Index count = defined.count();
  if (count == 0 || std::isnan(observed)) {
    return kNaN;
  }
  const double typical = defined.select(null.array().abs(), 0).sum() / real(count);
  const double tolerance = kTie * std::max(std::abs(observed), typical);
  return real(1 + (defined && null.array() >= observed - tolerance).count()) / real(1 + count);
}

RowVector upper_tails(const RowVector& observed, const Vector& null, double scale) {
  std::vector<double> sorted(null.begin(), null.end());
  std::erase_if(sorted, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(sorted);
  return observed.unaryExpr([&](double value) {
    const double least = value - kTie * std::max(std::abs(value), scale);
    const Index reached = sorted.end() - std::ranges::lower_bound(sorted, least);
    return sorted.empty() || std::isnan(value) ? kNaN
                                               : real(1 + reached) / real(1 + std::ssize(sorted));
  });
}

double tie_scale(const RowVector& scores, double chance) {
  const RowVector sizes = scores.cwiseAbs();
  return std::fmax(std::abs(chance), quantile({sizes.begin(), sizes.end()}, 0.5));
}

double quantile(std::vector<double> values, double share) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) {
    return kNaN;
  }
  const auto count = static_cast<Index>(std::ceil(share * real(std::ssize(values)) * (1 - kTie)));
  const auto place = values.begin() + std::max<Index>(count - 1, 0);
  std::ranges::nth_element(values, place);
  return *place;
}

RowVector false_discovery_rates(const RowVector& p_values) {
  Indices order = index_range(p_values.size());
  std::erase_if(order, [&](Index cell) { return std::isnan(p_values(cell)); });
  std::ranges::sort(order, {}, [&](Index cell) { return p_values(cell); });
  RowVector rates = p_values;
  double least = 1;
  for (Index rank = std::ssize(order); rank > 0; --rank) {
    least = std::min(least, p_values(order[rank - 1]) * real(std::ssize(order)) / real(rank));
    rates(order[rank - 1]) = least;
  }
  return rates;
}

}  // namespace foldwise
