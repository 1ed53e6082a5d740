#include "foldwise/inference/sign_flips.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/inference/distributions.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

constexpr double kClusterLevel = 0.05;
/// The least 1 − r². It keeps t finite where all participants agree, so that clusters can sum it.
constexpr double kLeastSpread = 1e-8;
constexpr Index kSlabSize = Index{1} << 20U;
constexpr Index kFlippedCellsPerTask = 256;

/// t = r·√((n − 1) / (1 − r²)), where r is the cosine between the heights and the signs.
template <class Cosines>
auto t_of(const Cosines& cosines, Index n_participants) {
  return cosines * (real(n_participants - 1) / (1 - cosines.square()).max(kLeastSpread)).sqrt();
}

/// Scales each cell so that its product with any signs is their cosine.
Matrix unit_heights(const GroupScores& group) {
  Matrix heights = group.heights();
  const RowArray norms = (real(heights.rows()) * column_dots(heights, heights).array()).sqrt();
  heights.array().rowwise() /= (norms > 0).select(norms, 1).eval();
  return heights;
}

Matrix signs_of(Index first, Index count, Index n_participants, bool exhaustive,
                std::uint64_t seed) {
  Matrix signs(count, n_participants);
  for (Index row = 0; row < count; ++row) {
    Random random(seed, Stream::relabeling, first + row);
    for (Index k = 0; k < n_participants; ++k) {
      const auto bits = exhaustive ? static_cast<std::uint64_t>(first + row) >> k : random.bits();
      signs(row, k) = bits % 2 == 0 ? 1 : -1;
    }
  }
  return signs;
}

}  // namespace

SignFlipTest flip_signs(const GroupScores& group, const Edges& edges, CorrectionOptions correction,
                        Index n_flips, std::uint64_t seed) {
  const Matrix heights = unit_heights(group);
  const Index n = heights.rows();
  SignFlipTest result;
  result.exhaustive = n < 62 && (Index{1} << n) - 1 <= n_flips;
  result.n_flips = result.exhaustive ? (Index{1} << n) - 1 : n_flips;

  const RowArray cosines = column_sums(heights);
  const RowArray t_values = t_of(cosines, n);
  result.t_value = (1 - cosines.square() > kLeastSpread).select(t_values, t_values * kInfinity);

  // t rises with the cosine in the same way in all cells, so only sums over cells need t itself.
  const bool needs_t = needs_edges(correction.method);
  correction.describe_null = false;
  correction.least_scale = 1;
  if (!correction.threshold) {
    correction.threshold = student_threshold(kClusterLevel, real(n - 1));
  }
  MapTest test(needs_t ? t_values : cosines, 0, 1, result.n_flips, edges, correction);
  const Index slab_height = std::clamp<Index>(kSlabSize / heights.cols(), 32, 256);
  Matrix slab = allocate(std::min(slab_height, result.n_flips), heights.cols());
  for (Index done = 0; done < result.n_flips; done += slab_height) {
    const Index count = std::min(slab_height, result.n_flips - done);
    const Matrix signs = signs_of(1 + done, count, n, result.exhaustive, seed);
    parallel_for(divide_up(heights.cols(), kFlippedCellsPerTask), [&](Index task) {
      const Index start = task * kFlippedCellsPerTask;
      const Index width = std::min(kFlippedCellsPerTask, heights.cols() - start);
      const Matrix flipped = product(signs, heights.middleCols(start, width));
      if (needs_t) {
        slab.block(0, start, count, width) = t_of(flipped.array(), n);
      } else {
        slab.block(0, start, count, width) = flipped;
      }
    });
    test.add(slab.topRows(count));
    advance_progress(real(count) / real(result.n_flips));
  }
  result.inference = test.finish();
  if (!needs_t) {
    result.inference.null_maxima = t_of(result.inference.null_maxima.array(), n);
  }
  return result;
}

}  // namespace foldwise
