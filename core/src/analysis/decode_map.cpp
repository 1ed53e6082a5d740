#include "foldwise/analysis/decode_map.hpp"

#include "foldwise/crossval/held_out.hpp"
#include "foldwise/linalg/stacks.hpp"
#include "foldwise/runtime/memory.hpp"
#include "foldwise/scoring/classes.hpp"

namespace foldwise {
namespace {

/// The core and its caller each hold the scores.
void check_size(const Plan& plan, bool keep_null) {
  constexpr double kMapsOfATest = 8;
  constexpr double kMapsOfANull = 60;  // most of them for its band
  const Index n_relabelings = plan.relabelings.count;
  const double n_maps = real(std::ssize(plan.folds.splits) + (keep_null ? n_relabelings : 0)) * 2 +
                        (n_relabelings > 0 ? kMapsOfANull : kMapsOfATest);
  require_memory(sizeof(double) * n_maps * real(std::ssize(plan.metrics)) * real(plan.n_cells()),
                 sentence("The scores of ", plan.n_cells(), " cells in every fold",
                          keep_null ? " and permutation" : ""),
                 keep_null ? "Use fewer cells or permutations, or leave out keep_null=True."
                           : "Use fewer cells or folds.");
}

std::optional<LinearFit> join_fits(const Planned& planned, const std::vector<FittedModel>& fits) {
  std::optional<LinearFit> all;
  for (Index place = 0; place < std::ssize(fits); ++place) {
    if (const auto* own = std::get_if<LinearFit>(&fits[place])) {
      if (!all) {
        const Matrix unset = Matrix::Constant(own->weights.rows(), planned.n_features, kNaN);
        all = {.weights = unset,
               .intercepts = {},
               .patterns = unset,
               .covariances = unset,
               .pairwise = own->pairwise};
      }
      all->weights(Eigen::indexing::all, planned.plan.neighborhoods[place]) = own->weights;
      all->patterns(Eigen::indexing::all, planned.plan.neighborhoods[place]) = own->patterns;
      all->covariances(Eigen::indexing::all, planned.plan.neighborhoods[place]) = own->covariances;
    }
  }
  return all;
}

void gather_predictions(MapResult& result) {
  const Plan& plan = result.planned.plan;
  const Index n_places = std::ssize(plan.neighborhoods);
  auto [rows, outputs] = held_out_outputs(plan, result.folds);
  const bool classifies = plan.study.n_classes() > 0;
  result.predicted_classes.setConstant(classifies ? outputs.rows() : 0, n_places, -1);
  Matrix own(outputs.rows(), outputs.cols() / n_places);
  for (Index place = 0; place < n_places; ++place) {
    if (plan.neighborhoods[place].empty()) {
      place_columns(outputs, own.setConstant(kNaN), {n_places, 1}, place, 1);
    } else if (classifies) {
      place_columns(own, outputs.rightCols(outputs.cols() - place), {1, n_places}, 0, 1);
      const Indices classes = predicted_classes(own);
      std::ranges::transform(classes, result.predicted_classes.col(place).begin(), real);
    }
  }
  result.tested = std::move(rows);
  result.outputs = std::move(outputs);
}

/// Takes a map's relabellings in their order, a few at a time.
class MapSummary {
 public:
  MapSummary(MapResult& result, const MapOptions& options) : result_(result), options_(options) {}

  void add(ChunkResult slab) {
    const auto [first, end] = slab.chunk.relabelings;
    if (first == 0) {
      start(slab);
    }
    const Index n_null = end - std::max<Index>(first, 1);
    for (Index k = 0; k < std::ssize(tests_) && n_null > 0; ++k) {
      tests_[k].add(slab.scores[k].bottomRows(n_null));
      if (options_.keep_null) {
        result_.metrics[k].null.middleRows(end - 1 - n_null, n_null) =
            slab.scores[k].bottomRows(n_null);
      }
    }
  }

  void finish() {
    for (Index k = 0; k < std::ssize(tests_); ++k) {
      result_.metrics[k].inference = tests_[k].finish();
    }
  }

 private:
  void start(ChunkResult& slab) {
    const Plan& plan = result_.planned.plan;
    result_.folds = std::move(slab.folds);
    result_.settings = std::move(slab.settings);
    for (Index k = 0; k < std::ssize(plan.metrics); ++k) {
      MapScores& own = result_.metrics.emplace_back();
      const Chance chance = chance_of(plan.metrics[k], result_.folds, plan.study.n_classes());
      own.metric = plan.metrics[k];
      own.score = slab.scores[k].row(0);
      own.chance = chance.score;
      own.pooled = chance.pooled;
      own.fold_scores = std::move(slab.fold_scores[k]);
      own.null = allocate(options_.keep_null ? plan.relabelings.count : 0, plan.n_cells());
      tests_.emplace_back(own.score, own.chance, direction_of(own.metric), plan.relabelings.count,
                          options_.edges, options_.correction);
    }
    if (plan.mapping == Mapping::partition) {
      gather_predictions(result_);
      result_.linear = join_fits(result_.planned, slab.wholes);
    }
  }

  MapResult& result_;
  const MapOptions& options_;
  std::vector<MapTest> tests_;
};

}  // namespace

MapResult decode_map(const FeatureView& features, const Study& study, const Model& model,
                     const DecodeOptions& options, MapOptions map, Execution execution,
                     Courier* courier) {
  if (!model.traits().thread_safe) {
    execution.n_threads = 1;
  }
  check_correction(map.correction);
  MapResult result;
  execute(execution, [&] {
    result.planned = plan_map(features, study, model.traits(), options,
                              std::move(map.neighborhoods), map.generalize);
    const Plan& plan = result.planned.plan;
    check_size(plan, map.keep_null);
    const Features source = cleaned_features(features, plan.cleaning, plan.columns);
    const Job job{.plan = plan, .features = source, .model = model};
    MapSummary summary(result, map);
    run_in_order(job, courier, [&](ChunkResult slab) { summary.add(std::move(slab)); });
    summary.finish();
  });
  return result;
}

}  // namespace foldwise
