#pragma once

#include "foldwise/crossval/driver.hpp"

/// What the runs of single decodings and of maps share.
namespace foldwise {

/// Relabellings that go through a model together.
struct Batch {
  Range relabelings;
  Targets targets;
  Indices sources;  ///< of its first relabelling
};

/// The columns that one row's target takes at most.
Index target_width(const Study& study);

/// The observed labels are a batch of their own, and the others start at multiples of this plus 1.
/// So a relabelling always has the same companions in a matrix product, and the same rounding.
Index batch_length(const Plan& plan);

/// The same, or 1 for a model that fits each relabelling so slowly that chunks may be that short.
Index batch_length(const Job& job);

std::vector<Batch> draw_batches(const Job& job, const Range& range);

ChunkResult run_single_chunk(const Job& job, const Chunk& chunk);
ChunkResult run_map_chunk(const Job& job, const Chunk& chunk);

/// A map's chunks start at multiples of this many neighbourhoods, which is at most `kWidestPatch`.
Index widest_patch(const Job& job);
inline constexpr Index kWidestPatch = 64;

/// How many numbers the scores of a map's chunk may take.
inline constexpr Index kMapValues = Index{1} << 25U;

/// How many numbers the targets and tallies of a chunk, or the Gram matrices of a wave, may take.
inline constexpr Index kChunkValues = Index{1} << 24U;

}  // namespace foldwise
