#include <algorithm>

#include "batches.hpp"
#include "foldwise/crossval/archive.hpp"

namespace foldwise {

template <>
constexpr int kFields<Range> = 2;
template <>
constexpr int kFields<Chunk> = 2;
template <>
constexpr int kFields<Targets> = 3;
template <>
constexpr int kFields<FoldOutcome> = 3;
template <>
constexpr int kFields<FoldReport> = 3;
template <>
constexpr int kFields<LinearFit> = 6;
template <>
constexpr int kFields<Modification> = 7;

namespace {

using Fits = std::vector<std::optional<LinearFit>>;

bool has_shape(const Matrix& matrix, Index n_rows, Index n_columns) {
  return matrix.rows() == n_rows && matrix.cols() == n_columns;
}

bool are_below(const Matrix& codes, Index end) {
  return (codes.array() >= 0 && codes.array() < real(end)).all();
}

bool fits_scores(const Plan& plan, const std::vector<Matrix>& scores, Index n_rows, Range places) {
  return scores.size() == plan.metrics.size() &&
         std::ranges::all_of(scores, [&](const Matrix& own) {
           return has_shape(own, n_rows, places.size() * plan.n_tested_neighborhoods());
         });
}

bool fits_fold(const Plan& plan, const FoldReport& report, Index fold, Range places) {
  const Study& study = plan.study;
  const auto& [truth, outputs, baseline] = report.outcome;
  const Split split = split_under(plan, fold, index_range(study.n_rows()));
  const bool has_outputs = plan.mapping == Mapping::none || plan.mapping == Mapping::partition;
  return report.split.test == split.test && report.split.train == split.train &&
         truth.n_relabelings == 1 && truth.n_classes == study.n_classes() &&
         has_shape(truth.values, std::ssize(split.test), study.targets.cols()) &&
         (truth.n_classes > 0 ? are_below(truth.values, truth.n_classes)
                              : baseline.size() == truth.values.cols()) &&
         has_shape(outputs, truth.n_rows(), has_outputs ? truth.n_outputs() * places.size() : 0);
}

bool fits_models(const Plan& plan, Fits& fits, Range places) {
  const Index n_classes = plan.study.n_classes();
  const Index n_outputs = Targets{Matrix(0, plan.study.targets.cols()), 1, n_classes}.n_outputs();
  bool all = fits.empty() || std::ssize(fits) == places.size();
  for (Index k = 0; all && k < std::ssize(fits); ++k) {
    if (std::optional<LinearFit>& fit = fits[k]) {
      const Index n_rows = fit->pairwise ? n_classes * (n_classes - 1) / 2 : n_outputs;
      all = std::ranges::all_of(fit->by_feature(), [&](const Matrix* own) {
        return has_shape(*own, n_rows, std::ssize(plan.neighborhoods[places.first + k]));
      });
    }
  }
  return all;
}

bool fits_observed(const Job& job, const ChunkResult& result, Fits& fits) {
  const Plan& plan = job.plan;
  const Range places = result.chunk.neighborhoods;
  const Index n_folds = std::ssize(plan.folds.splits);
  return std::ssize(result.folds) == n_folds &&
         std::ranges::all_of(
             index_range(n_folds),
             [&](Index fold) { return fits_fold(plan, result.folds[fold], fold, places); }) &&
         fits_scores(plan, result.fold_scores, n_folds, places) &&
         has_shape(result.settings, n_folds, places.size()) &&
         are_below(result.settings, job.model.traits().n_settings) &&
         fits_models(plan, fits, places);
}

}  // namespace

std::string serialize(ChunkResult result) {
  auto& [chunk, scores, folds, fold_scores, settings, wholes] = result;
  Fits fits(wholes.size());
  for (Index k = 0; k < std::ssize(wholes); ++k) {
    if (auto* linear = std::get_if<LinearFit>(&wholes[k])) {
      fits[k] = std::move(*linear);
    }
  }
  return to_bytes(chunk, scores, folds, fold_scores, settings, fits);
}

ChunkResult deserialize_result(std::string_view bytes, const Job& job, const Chunk& chunk) {
  ChunkResult result;
  Fits fits;
  from_bytes(bytes, result.chunk, result.scores, result.folds, result.fold_scores, result.settings,
             fits);
  if (result.chunk.ticket() != chunk.ticket() ||
      !fits_scores(job.plan, result.scores, chunk.relabelings.size(), chunk.neighborhoods) ||
      (chunk.relabelings.first == 0 && !fits_observed(job, result, fits))) {
    throw InputError("A chunk belongs to another plan.");
  }
  for (std::optional<LinearFit>& fit : fits) {
    result.wholes.push_back(fit ? FittedModel(std::move(*fit)) : FittedModel());
  }
  return result;
}

}  // namespace foldwise
