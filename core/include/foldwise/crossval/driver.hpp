#pragma once

#include "foldwise/crossval/courier.hpp"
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

  [[nodiscard]] Ticket ticket() const {
    return {neighborhoods.first, neighborhoods.end, relabelings.first, relabelings.end};
  }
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

/// Chunks of all neighbourhoods that cover the plan, in the order of their relabellings. Each is
/// small enough for memory.
std::vector<Chunk> cut_into_chunks(const Plan& plan);

/// Cuts one of those into about `count`, as far as the scores stay the same to the last bit.
std::vector<Chunk> cut_further(const Job& job, const Chunk& chunk, Index count);

/// Into how many chunks of a few seconds the job can be cut at little cost.
Index suitable_chunks(const Job& job);

ChunkResult run_chunk(const Job& job, const Chunk& chunk);

/// The result for all neighbourhoods under the given relabellings, which a map's null is streamed
/// in. Throws unless the chunks cover just that.
ChunkResult merge(const Plan& plan, Range relabelings, std::vector<ChunkResult> results);

/// Of the models of all rows, only linear ones are kept.
std::string serialize(ChunkResult result);

/// Throws `InputError` unless every size and index is as that chunk of the job has it.
ChunkResult deserialize_result(std::string_view bytes, const Job& job, const Chunk& chunk);

/// All three steps. `take` gets the result of each of `cut_into_chunks`, in order. The courier may
/// be null.
void run_in_order(const Job& job, Courier* courier, const std::function<void(ChunkResult)>& take);

/// The same for a plan whose null fits in memory.
ChunkResult run_all_chunks(const Job& job, Courier* courier = nullptr);

}  // namespace foldwise
