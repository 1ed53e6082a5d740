#include "foldwise/preprocess/selection.hpp"

#include <algorithm>

#include "foldwise/linalg/products.hpp"

namespace foldwise {
namespace {

/// Keeps the best `count` of the features offered, in memory proportional to that count.
class Shortlist {
 public:
  explicit Shortlist(Index count) : count_(count) {}

  void offer(double score, Index feature) {
    if (score > threshold_) {
      entries_.emplace_back(-score, feature);
      if (std::ssize(entries_) >= 2 * count_) {
        prune();
      }
    }
  }

  Indices features() {
    prune();
    Indices kept;
    for (const auto& entry : entries_) {
      kept.push_back(entry.second);
    }
    std::ranges::sort(kept);
    return kept;
  }

 private:
  void prune() {
    if (std::ssize(entries_) > count_) {
      std::ranges::nth_element(entries_, entries_.begin() + count_ - 1);
      entries_.resize(count_);
      threshold_ = -entries_.back().first;
    }
  }

  Index count_;
  double threshold_ = -kInfinity;
  std::vector<std::pair<double, Index>> entries_;
};

/// Columns of unit length, onto which a feature's squared projections add up to what is explained.
Matrix unit_contrasts(const Targets& train) {
  Matrix columns = train.n_classes > 2 ? train.indicators() : train.values;
  if (train.n_classes <= 2) {
    center_columns(columns);
  }
  const RowArray squares = column_dots(columns, columns);
  return columns * (squares > 0).select(squares.rsqrt(), 0).matrix().asDiagonal();
}

}  // namespace

std::vector<Indices> select_features(const FoldFeatures& features, const Targets& train,
                                     Index count) {
  const Matrix contrasts = unit_contrasts(train);
  std::vector<Shortlist> lists(train.n_relabelings, Shortlist(count));
  features.for_each_block([&](Index first, MatrixView block, const Scaling&) {
    const MatrixView rows = block.topRows(features.n_train());
    const Matrix projections = cross_product(contrasts, rows);
    const RowArray totals = column_dots(rows, rows);
    const RowArray scales = (totals > 0).select(totals.inverse(), 0);
    RowArray explained(rows.cols());
    for (Index b = 0; b < train.n_relabelings; ++b) {
      explained.setZero();
      for (Index k = b; k < projections.rows(); k += train.n_relabelings) {
        explained += projections.row(k).array().square() * scales;
      }
      for (Index j = 0; j < rows.cols(); ++j) {
        lists[b].offer(totals(j) > 0 ? explained(j) : -1, first + j);
      }
    }
  });
  std::vector<Indices> selected;
  selected.reserve(lists.size());
  for (Shortlist& list : lists) {
    selected.push_back(list.features());
  }
  return selected;
}

}  // namespace foldwise
