#pragma once

#include "foldwise/crossval/fold_setup.hpp"

/// A run is cut into chunks, which are run in any order and place, and then merged.
namespace foldwise {

/// The numbers from `first` up to, but without, `end`.
struct Range {
  Index first = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - first; }
};

struct Chunk {
  Range neighborhoods;
  Range relabelings;  ///< number 0 is the observed labelling
};

/// What one fold did with the observed labels.
struct FoldReport {
  Split split;
  FoldOutcome outcome;
  bool uses_splines = false;
};

struct ChunkResult {
  Chunk chunk;
  std::vector<Matrix> scores;  ///< for each metric, relabellings × cells

  /// The rest is of the observed labels, and empty in a chunk without them. A map's folds have
  /// outputs, and its neighbourhoods have models, only if it is a partition.
  std::vector<FoldReport> folds;
  std::vector<Matrix> fold_scores;  ///< for each metric, folds × cells
  Matrix settings;                  ///< folds × neighbourhoods
  std::vector<FittedModel> wholes;  ///< each neighbourhood's model of all rows, if it has weights
};

/// Chunks that cover the plan, in the order of their relabellings. Each is small enough for memory,
/// and at most about as long and wide as asked. Scores are the same to the last bit however the
/// plan is cut.
std::vector<Chunk> cut_into_chunks(const Plan& plan, Index most_relabelings = 1 << 14,
                                   Index most_neighborhoods = Index{1} << 40U);

ChunkResult run_chunk(const Job& job, const Chunk& chunk);

/// The result for all neighbourhoods under the given relabellings, which a map's null is streamed
/// in. Throws unless the chunks cover just that.
ChunkResult merge(const Plan& plan, Range relabelings, std::vector<ChunkResult> results);

/// All three steps, for a plan whose null fits in memory.
ChunkResult run_all_chunks(const Job& job);

}  // namespace foldwise
