#pragma once

#include <cstdint>
#include <optional>

#include "foldwise/inference/null_band.hpp"
#include "foldwise/inference/tfce.hpp"

namespace foldwise {

enum class Correction : std::uint8_t { max_statistic, cluster_mass, tfce, fdr };

struct CorrectionOptions {
  Correction method = Correction::max_statistic;
  /// Cells that score better than this form clusters. By default it is the 95% quantile of the
  /// observed map pooled with the first null maps, or chance if that is better.
  std::optional<double> threshold;
  TfceOptions tfce;
  /// Whether to give `p_worse`, `null_mean`, `null_low` and `null_high`. If not, they are empty.
  bool describe_null = true;
  /// Ties are judged relative to at least this, for a statistic whose size the map may not show.
  double least_scale = 0;
};

/// Throws `InputError` for options that no map could use.
void check_correction(const CorrectionOptions& options);

/// Whether the correction joins neighbouring cells.
constexpr bool needs_edges(Correction method) {
  return method == Correction::cluster_mass || method == Correction::tfce;
}

/// A cell's height is how much better than chance it scores.
struct MapInference {
  /// How often each cell's own null does as well or better, and as badly or worse.
  RowVector p_value, p_worse;
  RowVector p_corrected;  ///< with clusters, that of the cell's cluster, and 1 outside them
  RowVector null_mean, null_low, null_high;  ///< see `NullBand`

  /// Each relabelling's greatest height, cluster mass or enhancement. Empty for FDR.
  Vector null_maxima;
  RowVector enhanced;  ///< for TFCE

  /// For clusters, which are numbered from 1 by descending mass. Cells outside them have 0.
  RowVector cluster;
  RowVector cluster_mass;   ///< of each cell's cluster
  double threshold = kNaN;  ///< as a score
};

/// One-sided permutation tests of all cells of a map under the same relabellings, corrected for
/// their number. The null passes through in slabs, and is not kept.
class MapTest {
 public:
  /// `direction` is +1 if a greater score is better, else −1. `n_relabelings`, without the observed
  /// one, may be 0. Cells that are NaN in `observed` take no part, and get NaN. `edges` may be
  /// empty for the maximum statistic and FDR.
  MapTest(RowVector observed, double chance, double direction, Index n_relabelings,
          const Edges& edges, CorrectionOptions options);

  /// Takes the next relabellings × cells. Slabs of any height give the same bits. May hold NaN.
  void add(MatrixView null);

  /// Without relabellings, the p-values and the null's description are NaN, and the rest is empty.
  MapInference finish();

 private:
  void find_heights(const Eigen::Ref<const RowVector>& scores, RowVector& heights) const;
  void count(MatrixView null);
  void add_maxima(MatrixView null);
  [[nodiscard]] double cluster_height() const;
  void choose_threshold();
  void correct(MapInference& result) const;
  void label_clusters(RowVector heights, MapInference& result) const;

  RowVector observed_;
  double chance_;
  double direction_;
  Index n_relabelings_;
  CorrectionOptions options_;
  Adjacency adjacency_;
  double scale_ = 0;  ///< see `tie_scale`
  RowVector blank_;   ///< NaN for the cells that take no part, else 0
  Index n_added_ = 0;

  RowVector least_tie_, greatest_tie_;  ///< times the direction
  RowVector n_defined_, n_better_, n_worse_, sums_;
  std::optional<NullBand> band_;
  Matrix pilot_;  ///< the first null maps, which wait for the threshold that they decide
  std::vector<double> maxima_;
};

}  // namespace foldwise
