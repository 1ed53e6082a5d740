#include "foldwise/inference/map_test.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/inference/clusters.hpp"
#include "foldwise/inference/p_values.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

constexpr Index kCellsPerTask = 512;
constexpr Index kMapsPerTask = 8;
constexpr double kClusterQuantile = 0.95;
constexpr double kGreatestPower = 10;

/// Large maps settle a pooled quantile sooner, and cost more to hold.
Index pilot_size(Index n_cells) {
  return std::clamp<Index>(4'000'000 / std::max<Index>(n_cells, 1), 39, 99);
}

}  // namespace

void check_correction(const CorrectionOptions& options) {
  if (options.threshold && !std::isfinite(*options.threshold)) {
    throw InputError("The cluster threshold must be finite, not ", *options.threshold, ".");
  }
  for (const double power : {options.tfce.extent_power, options.tfce.height_power}) {
    if (!(power >= 0 && power <= kGreatestPower)) {
      throw InputError("The powers of TFCE must be from 0 to ", kGreatestPower, ", not ", power,
                       ". The usual ones are 0.5 for the extent and 2 for the height.");
    }
  }
  if (!(options.tfce.step >= 0 && std::isfinite(options.tfce.step))) {
    throw InputError("The step of TFCE must be positive and finite, not ", options.tfce.step,
                     ". Leave it out for the exact integral.");
  }
}

MapTest::MapTest(RowVector observed, double chance, double direction, Index n_relabelings,
                 const Edges& edges, CorrectionOptions options)
    : observed_(std::move(observed)),
      chance_(chance),
      direction_(direction),
      n_relabelings_(n_relabelings),
      options_(options) {
  check_correction(options_);
  if (n_relabelings_ == 0) {
    return;
  }
  const Index n_cells = observed_.size();
  scale_ = std::max(options_.least_scale, tie_scale(observed_, chance_));
  blank_ = 0 * observed_;
  const RowVector tolerances = kTie * observed_.cwiseAbs().cwiseMax(scale_);
  least_tie_ = direction_ * observed_ - tolerances;
  greatest_tie_ = direction_ * observed_ + tolerances;
  n_defined_ = n_better_ = n_worse_ = sums_ = RowVector::Zero(n_cells);
  if (options_.describe_null) {
    band_.emplace(n_cells, n_relabelings_);
  }
  if (needs_edges(options_.method)) {
    adjacency_ = Adjacency(edges, n_cells);
  }
  if (options_.method != Correction::cluster_mass) {
    return;
  }
  if (!options_.threshold) {
    pilot_.resize(std::min(n_relabelings_, pilot_size(n_cells)), n_cells);
  } else if (direction_ * (*options_.threshold - chance_) < -kTie * scale_) {
    throw InputError("The cluster threshold ", *options_.threshold, " is worse than chance, ",
                     chance_, ". Give it as a score, not as a p-value, or leave it out.");
  }
}

void MapTest::find_heights(const Eigen::Ref<const RowVector>& scores, RowVector& heights) const {
  // Multiplying by the blank also turns an infinite score into NaN.
  heights = direction_ * (scores.array() - chance_) + blank_.array() * scores.array();
}

void MapTest::count(MatrixView null) {
  parallel_for(divide_up(null.cols(), kCellsPerTask), [&](Index task) {
    const Index start = task * kCellsPerTask;
    const Index end = std::min(null.cols(), start + kCellsPerTask);
    const double direction = direction_;
    for (Index row = 0; row < null.rows(); ++row) {
      const double* const scores = null.row(row).data();
      for (Index cell = start; cell < end; ++cell) {
        const double score = direction * scores[cell] + 0 * scores[cell];
        n_defined_(cell) += std::isnan(score) ? 0.0 : 1.0;
        n_better_(cell) += score >= least_tie_(cell) ? 1.0 : 0.0;
      }
      for (Index cell = start; band_ && cell < end; ++cell) {
        const double score = scores[cell] + 0 * scores[cell];
        n_worse_(cell) += direction * score <= greatest_tie_(cell) ? 1.0 : 0.0;
        sums_(cell) += std::isnan(score) ? 0.0 : score;
      }
    }
  });
}

void MapTest::add_maxima(MatrixView null) {
  const Index first = std::ssize(maxima_);
  maxima_.resize(first + null.rows());
  parallel_for(divide_up(null.rows(), kMapsPerTask), [&](Index task) {
    RowVector heights;
    Tfce tfce(adjacency_, options_.tfce, kTie * scale_);
    const Index end = std::min(null.rows(), (task + 1) * kMapsPerTask);
    for (Index row = task * kMapsPerTask; row < end; ++row) {
      find_heights(null.row(row), heights);
      double& maximum = maxima_[first + row];
      if (heights.array().isNaN().all()) {
        maximum = kNaN;
      } else if (options_.method == Correction::cluster_mass) {
        const auto masses = cluster_masses(heights, cluster_height(), adjacency_);
        maximum = masses.empty() ? 0 : std::ranges::max(masses);
      } else {
        if (options_.method == Correction::tfce) {
          tfce.enhance(heights);
        }
        maximum = heights.maxCoeff<Eigen::PropagateNumbers>();
      }
    }
  });
}

double MapTest::cluster_height() const {
  const double threshold = options_.threshold.value_or(chance_);
  return direction_ * (threshold - chance_) + kTie * std::max(std::abs(threshold), scale_);
}

void MapTest::choose_threshold() {
  const auto pilot = pilot_.topRows(std::min(n_added_, pilot_.rows()));
  std::vector<double> pooled;
  pooled.reserve(pilot.size() + observed_.size());
  RowVector heights;
  for (Index row = -1; row < pilot.rows(); ++row) {
    find_heights(row < 0 ? observed_ : RowVector(pilot.row(row)), heights);
    pooled.insert(pooled.end(), heights.begin(), heights.end());
  }
  options_.threshold =
      chance_ + direction_ * std::fmax(0, quantile(std::move(pooled), kClusterQuantile));
  add_maxima(pilot);
  pilot_ = Matrix();
}

void MapTest::add(MatrixView null) {
  if (null.rows() == 0) {
    return;
  }
  if (null.cols() != observed_.size() || n_added_ + null.rows() > n_relabelings_) {
    throw InputError("The null must be ", n_relabelings_, " relabellings of ", observed_.size(),
                     " cells, but has reached ", n_added_ + null.rows(), " of ", null.cols(), ".");
  }
  count(null);
  if (band_) {
    band_->add(null);
  }
  const Index n_waiting = std::clamp<Index>(pilot_.rows() - n_added_, 0, null.rows());
  if (n_waiting > 0) {
    pilot_.middleRows(n_added_, n_waiting) = null.topRows(n_waiting);
  }
  n_added_ += null.rows();
  if (n_waiting > 0 && n_added_ >= pilot_.rows()) {
    choose_threshold();
  }
  if (options_.method != Correction::fdr) {
    add_maxima(null.bottomRows(null.rows() - n_waiting));
  }
}

void MapTest::label_clusters(RowVector heights, MapInference& result) const {
  Indices labels(heights.size(), -1);
  const auto masses = cluster_masses(heights, cluster_height(), adjacency_, &labels);
  Indices order = index_range(std::ssize(masses));
  std::ranges::stable_sort(order, std::greater(), [&](Index label) { return masses[label]; });
  Indices numbers(order.size());
  for (Index rank = 0; rank < std::ssize(order); ++rank) {
    numbers[order[rank]] = rank + 1;
  }
  result.cluster = result.cluster_mass = blank_.cwiseAbs();
  for (Index cell = 0; cell < heights.size(); ++cell) {
    if (labels[cell] >= 0) {
      result.cluster(cell) = real(numbers[labels[cell]]);
      result.cluster_mass(cell) = masses[labels[cell]];
    }
  }
  result.threshold = options_.threshold.value_or(chance_);
}

void MapTest::correct(MapInference& result) const {
  result.null_maxima = Eigen::Map<const Vector>(maxima_.data(), std::ssize(maxima_));
  RowVector heights;
  find_heights(observed_, heights);
  switch (options_.method) {
    case Correction::max_statistic:
      result.p_corrected = upper_tails(heights, result.null_maxima, scale_);
      break;
    case Correction::cluster_mass:
      label_clusters(std::move(heights), result);
      result.p_corrected = upper_tails(result.cluster_mass, result.null_maxima, scale_);
      break;
    case Correction::tfce:
      Tfce(adjacency_, options_.tfce, kTie * scale_).enhance(heights);
      result.enhanced = heights + blank_;
      result.p_corrected = upper_tails(result.enhanced, result.null_maxima, 0);
      break;
    case Correction::fdr:
      result.p_corrected = false_discovery_rates(result.p_value);
      break;
  }
}

MapInference MapTest::finish() {
  MapInference result;
  if (n_added_ == 0) {
    result.p_value = result.p_corrected = RowVector::Constant(observed_.size(), kNaN);
    if (options_.describe_null) {
      result.p_worse = result.null_mean = result.null_low = result.null_high = result.p_value;
    }
    return result;
  }
  if (pilot_.rows() > 0) {
    choose_threshold();
  }
  const RowArray undefined = (n_defined_.array() > 0).select(blank_, kNaN);
  result.p_value = (1 + n_better_.array()) / (1 + n_defined_.array()) + undefined;
  if (band_) {
    result.p_worse = (1 + n_worse_.array()) / (1 + n_defined_.array()) + undefined;
    result.null_mean = sums_.array() / n_defined_.array() + undefined;
    result.null_low = band_->low() + blank_;
    result.null_high = band_->high() + blank_;
  }
  correct(result);
  // A cell whose own null is undefined throughout was never compared with anything.
  result.p_corrected.array() += undefined;
  return result;
}

}  // namespace foldwise
