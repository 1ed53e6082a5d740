#include "foldwise/audit/association.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

Relabelings shuffles_for(const Plan& plan, const Matrix& values) {
  std::vector<Indices> groups = sets_by_code(plan.study.group_codes());
  const double rounding = 1e-9 * values.lpNorm<Eigen::Infinity>();
  const bool swaps_groups = std::ranges::all_of(groups, [&](const Indices& rows) {
    return std::ranges::all_of(rows, [&](Index row) {
      return (values.row(row) - values.row(rows[0])).lpNorm<Eigen::Infinity>() <= rounding;
    });
  });
  if (!swaps_groups && !plan.serial) {
    return shuffles_within(std::move(groups), plan);
  }
  Relabelings shuffles = shuffles_within({index_range(std::ssize(groups))}, plan);
  shuffles.kind = swaps_groups ? RelabelingKind::groups : RelabelingKind::shifts;
  shuffles.units = std::move(groups);
  return shuffles;
}

Matrix centered_series(Matrix values) {
  center_columns(values);
  return values.transpose();
}

}  // namespace

Relabelings shuffles_within(std::vector<Indices> strata, const Plan& plan) {
  Relabelings shuffles;
  shuffles.seed = Random(plan.seed, Stream::checks, 1).bits();
  shuffles.units = sets_by_code(index_range(plan.study.n_rows()));
  shuffles.strata = std::move(strata);
  return shuffles;
}

bool is_significant(double observed, double level, const Draws& draws) {
  constexpr double kMostDraws = 20'000;
  constexpr Index kBatch = 24;
  const double n_allowed = std::clamp(std::floor(level * kMostDraws), 1.0, 5.0);
  const auto end = static_cast<Index>(std::ceil(std::min(n_allowed / level, kMostDraws)));
  const double least = observed - 1e-9 * (1 + std::abs(observed));
  double n_reached = 0;
  for (Index first = 1, n_batches = 1; first < end && n_reached < n_allowed;) {
    Vector drawn(std::min(n_batches * kBatch, end - first));
    parallel_for(divide_up(drawn.size(), kBatch), [&](Index batch) {
      checkpoint();
      const Index start = batch * kBatch;
      const Index count = std::min(kBatch, drawn.size() - start);
      drawn.segment(start, count) = draws({first + start, first + start + count});
    });
    n_reached += real(drawn.size() - (drawn.array() < least).count());
    first += drawn.size();
    n_batches *= 2;
  }
  return n_reached < n_allowed;
}

Association::Association(const Plan& plan, Matrix values, const Matrix& others, const Matrix& given)
    : shuffles_(shuffles_for(plan, values)),
      series_(centered_series(std::move(values))),
      others_(others),
      given_(given),
      overlaps_(cross_product(given, others)),
      observed_(draws({0, 1})(0)) {}

Vector Association::draws(Range range) const {
  const Index k = series_.rows();
  const Index n = series_.cols();
  Matrix drawn = allocate(range.size() * k, n);
  for (Index b = 0; b < range.size(); ++b) {
    const Indices sources = shuffles_.sources(range.first + b, n);
    for (Index j = 0; j < k; ++j) {
      const double* const own = series_.row(j).data();
      std::ranges::transform(sources, drawn.row(b * k + j).data(),
                             [own](Index row) { return own[row]; });
    }
  }
  const Matrix inside = product(drawn, given_);
  const Matrix products = product(drawn, others_) - product(inside, overlaps_);
  Vector statistics(range.size());
  for (Index b = 0; b < range.size(); ++b) {
    const double whole = drawn.middleRows(b * k, k).squaredNorm();
    const double left = whole - inside.middleRows(b * k, k).squaredNorm();
    statistics(b) =
        left > 1e-12 * whole ? products.middleRows(b * k, k).squaredNorm() / left : kNaN;
  }
  return statistics;
}

bool Association::test(double sign, double level) const {
  return is_significant(sign * observed_, level,
                        [&](Range range) -> Vector { return sign * draws(range); });
}

}  // namespace foldwise
