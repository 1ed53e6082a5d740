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
  Index setting = 0;
  bool uses_splines = false;
};

struct ChunkResult {
  Chunk chunk;
  std::vector<Matrix> scores;  ///< for each metric, relabellings × neighbourhoods
  /// For the first neighbourhood under the observed labels: the folds, and the model of all rows.
  std::vector<FoldReport> folds;
  FittedModel whole;
};

/// Chunks that cover the plan, each small enough for memory and at most about `most_relabelings`
/// long. Scores are the same to the last bit however long the chunks are.
std::vector<Chunk> cut_into_chunks(const Plan& plan, Index most_relabelings = 1 << 14);

ChunkResult run_chunk(const Job& job, const Chunk& chunk);

/// The result of the whole plan. Throws unless the chunks cover it.
ChunkResult merge(const Plan& plan, std::vector<ChunkResult> results);

}  // namespace foldwise
