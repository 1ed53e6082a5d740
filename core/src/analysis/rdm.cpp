#include "foldwise/analysis/rdm.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "crossnobis.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/memory.hpp"

namespace foldwise {
namespace {

/// Each feature's mean in each condition, less its value in the first row.
Matrix shifted_means(const Features& source, const CompleteStudy& complete) {
  constexpr Index kWidth = 1024;
  constexpr Index kBand = 16;
  const std::vector<Indices> conditions = sets_by_code(complete.study.labels());
  const Indices all = index_range(source.view().n_columns);
  Matrix means = allocate(std::ssize(conditions), std::ssize(all));
  parallel_for(divide_up(means.cols(), kWidth), [&](Index block) {
    checkpoint();
    const Index first = block * kWidth;
    const Columns columns = Columns(all).subspan(first, std::min(kWidth, means.cols() - first));
    const RowVector shift = source.load_row(complete.rows[0], columns);
    Matrix values(kBand, shift.size());
    for (Index k = 0; k < means.rows(); ++k) {
      const Indices rows = take(complete.rows, conditions[k]);
      auto mean = means.row(k).segment(first, shift.size()).setZero();
      for (Index start = 0; start < std::ssize(rows); start += kBand) {
        const Index count = std::min(kBand, std::ssize(rows) - start);
        source.load(std::span(rows).subspan(start, count), columns, shift, values);
        mean += column_sums(values.topRows(count)) * (1 / real(std::ssize(rows)));
      }
    }
  });
  return means;
}

/// Euclidean or correlation distances between the rows.
Matrix distances_of(Matrix means, bool correlates) {
  if (correlates) {
    for (auto row : means.rowwise()) {
      row.array() -= row.mean();
      row *= 1 / row.norm();
    }
  } else {
    center_columns(means);
  }
  Matrix table = Matrix::Zero(means.rows(), means.rows());
  add_gram(table, means);
  const RowArray norms = table.diagonal();
  for (Index i = 0; i < table.rows(); ++i) {
    auto own = table.row(i).head(i + 1).array();
    own = (norms(i) + norms.head(i + 1) - 2 * own).abs();
    correlates ? own *= 0.5 : own = own.sqrt();
  }
  mirror_lower(table);
  return table;
}

/// The features that are neither missing nor constant. Any `shifted_means` may spare the survey.
Indices varying_features(const FeatureView& features, const Indices& rows, const Matrix& means) {
  const RowArray squares = column_dots(means, means);
  if (means.size() > 0 && (squares > 0 && squares < kInfinity).all()) {
    return index_range(features.n_columns);
  }
  const FeatureSurvey survey = survey_features(features, rows);
  Indices varying;
  std::ranges::set_difference(survey.present, survey.constant, std::back_inserter(varying));
  return varying;
}

/// Calls visit(k, values) with the varying features of each neighbourhood, or else of all.
void for_each_cell(const Features& source, const Indices& rows, const FeatureLists& lists,
                   const Indices& varying, const std::function<void(Index, Matrix)>& visit) {
  // Neighbouring cells, such as times, share their cache lines and so are read together.
  const Index count = std::max<Index>(lists.size(), 1);
  const Index mean_values = std::ssize(rows) * std::ssize(lists.features) / count;
  const Index together =
      std::clamp<Index>(std::min(count / 8, (1 << 20) / (mean_values + 1)), 1, 8);
  std::vector<bool> varies(source.view().n_columns);
  std::ranges::for_each(varying, [&](Index column) { varies[column] = true; });
  parallel_for(divide_up(count, together), [&](Index part) {
    Indices columns;
    Indices starts{0};
    for (Index k = part * together; k < std::min(count, (part + 1) * together); ++k) {
      std::ranges::copy_if(lists.size() == 0 ? Columns(varying) : Columns(lists[k]),
                           std::back_inserter(columns),
                           [&](Index column) { return varies[column]; });
      starts.push_back(std::ssize(columns));
    }
    Matrix values = allocate(std::ssize(rows), std::ssize(columns));
    source.load(rows, columns, RowVector::Zero(values.cols()), values);
    for (Index k = 0; k + 1 < std::ssize(starts); ++k) {
      visit(part * together + k,
            together == 1 ? std::exchange(values, {})
                          : Matrix(values.middleCols(starts[k], starts[k + 1] - starts[k])));
      advance_progress(1 / real(count));
    }
  });
}

}  // namespace

void rdm(const FeatureView& features, const Study& study, const RdmOptions& options,
         TargetArray out, const Execution& execution) {
  const CompleteStudy complete = complete_rows(study, features.n_rows);
  const FeatureLists& lists = options.neighborhoods;
  if (!std::ranges::all_of(lists.features, [&](Index column) {
        return column >= 0 && column < features.n_columns;
      })) {
    throw InputError("A neighbourhood names a feature outside 0 to ", features.n_columns - 1, ".");
  }
  if (lists.size() == 0) {
    require_memory(sizeof(double) * real(complete.study.n_rows()) * real(features.n_columns),
                   "A copy of the features", "Use fewer samples or features.");
  }
  std::optional<Crossnobis> crossnobis;
  if (options.dissimilarity == Dissimilarity::crossnobis) {
    crossnobis.emplace(complete.study, options);
  }
  const bool correlates = options.dissimilarity == Dissimilarity::correlation;
  const Index size = complete.study.n_classes();
  const Indices entries = index_range(size * size);
  const auto write = [&](Index k, Matrix values) {
    const Matrix table = values.cols() < (correlates ? 2 : 1)
                             ? Matrix(Matrix::Constant(size, size, kNaN))
                         : crossnobis ? (*crossnobis)(std::move(values))
                                      : distances_of(std::move(values), correlates);
    write_row(out, size * size, options.places.empty() ? k : options.places.at(k), entries, table);
  };
  execute(execution, [&] {
    const Features source(features);
    Matrix means = crossnobis ? Matrix() : shifted_means(source, complete);
    const Indices varying = varying_features(features, complete.rows, means);
    if (crossnobis) {
      for_each_cell(source, complete.rows, lists, varying, write);
    } else {
      means.rowwise() += source.load_row(complete.rows[0], index_range(features.n_columns));
      for_each_cell(Features(FeatureView::of(means)), index_range(size), lists, varying, write);
    }
  });
}

}  // namespace foldwise
