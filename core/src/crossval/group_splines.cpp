#include "group_splines.hpp"

#include <algorithm>
#include <array>

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

bool splines_fit_better(const Features& features, Indices rows, Columns columns,
                        const Confounds& confounds) {
  const Index n = std::ssize(rows);
  ConfoundFit fit = fit_confounds(std::move(rows), n, confounds, ConfoundModel::automatic);
  drop_needless_splines(features, columns, std::array{&fit});
  return fit.uses_splines();
}

/// groups × columns, less an offset. `groups` has positions in `rows`.
Matrix group_means(const Features& features, const Indices& rows,
                   const std::vector<Indices>& groups, Columns columns) {
  Matrix means(std::ssize(groups), std::ssize(columns));
  parallel_for(count_blocks(means.cols()), [&](Index block) {
    const Columns part = block_of(columns, block);
    const RowVector offset = features.load_row(rows[0], part);
    for (Index group = 0; group < means.rows(); ++group) {
      Matrix values(std::ssize(groups[group]), std::ssize(part));
      features.load(take(rows, groups[group]), part, offset, values);
      means.row(group).segment(block * kFeatureBlock, values.cols()) =
          column_sums(values) / real(values.rows());
    }
  });
  return means;
}

}  // namespace

std::optional<bool> groups_need_splines(const Job& job, const Indices& train) {
  const Plan& plan = job.plan;
  const Confounds& confounds = plan.study.confounds;
  if (plan.study.groups.empty() || confounds.empty()) {
    return std::nullopt;
  }
  const Indices own_codes = take(plan.study.groups.codes, train);
  const Indices codes = cross_codes(own_codes, own_codes);
  const std::vector<Indices> groups = sets_by_code(codes);
  Indices first_rows(groups.size());
  std::ranges::transform(groups, first_rows.begin(), [](const Indices& rows) { return rows[0]; });
  const Matrix values = take_rows(confounds.values, train);
  Matrix levels = take_rows(values, first_rows);
  const Matrix spread = take_rows(levels, codes);
  Indices between;
  Indices within;
  for (Index j = 0; j < values.cols(); ++j) {
    (values.col(j) == spread.col(j) ? between : within).push_back(j);
  }
  const auto has_number = [&](const Indices& chosen) {
    return std::ranges::any_of(chosen,
                               [&](Index j) { return confounds.kinds[j] == ConfoundKind::number; });
  };
  if (!has_number(between)) {
    return std::nullopt;
  }
  const auto some_of = [&](const Matrix& all, const Indices& chosen) {
    Confounds some{take_columns(all, chosen), {}, {}};
    for (const Index j : chosen) {
      some.kinds.push_back(confounds.kinds[j]);
    }
    return some;
  };

  const Indices rows = take(plan.rows, train);
  if (has_number(within)) {
    Confounds inside = some_of(values, within);
    Matrix group_column(values.rows(), 1);
    std::ranges::transform(codes, group_column.data(), real);
    inside.values = side_by_side(inside.values, group_column);
    inside.kinds.push_back(ConfoundKind::category);
    if (splines_fit_better(job.features, rows, plan.columns, inside)) {
      return true;
    }
  }
  for (const Index j : within) {
    if (confounds.kinds[j] == ConfoundKind::number) {
      between.push_back(j);
      for (Index group = 0; group < levels.rows(); ++group) {
        levels(group, j) = take_rows(values.middleCols(j, 1), groups[group]).mean();
      }
    }
  }
  const Matrix means = group_means(job.features, rows, groups, plan.columns);
  return splines_fit_better(Features(FeatureView::of(means)), index_range(means.rows()),
                            index_range(means.cols()), some_of(levels, between));
}

}  // namespace foldwise
