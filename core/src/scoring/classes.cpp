#include "foldwise/scoring/classes.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/tiles.hpp"

namespace foldwise {
namespace {

double win(double margin) { return (margin > 0 ? 0.5 : 0.0) + (margin >= 0 ? 0.5 : 0.0); }

/// The pairs in which the value from `high` is the greater. A tie counts half.
double count_sorted_wins(std::vector<double>& low, std::vector<double>& high) {
  std::ranges::sort(low);
  std::ranges::sort(high);
  Index below = 0;
  Index up_to = 0;
  Index half_wins = 0;
  for (const double value : high) {
    while (below < std::ssize(low) && low[below] < value) {
      ++below;
    }
    while (up_to < std::ssize(low) && low[up_to] <= value) {
      ++up_to;
    }
    half_wins += below + up_to;
  }
  return real(half_wins) / 2;
}

/// Ranks the rows of one class against those of another.
class PairRanker {
 public:
  /// Adds P(high > low) + P(high = low) / 2 for each column of the outputs less any rival's.
  void add_areas(const MatrixView& outputs, const MatrixView* rival, const Indices& low,
                 const Indices& high, std::span<double> sums) {
    // Comparing all pairs, a cell to a lane, beats sorting up to about this many rows for each
    // cell.
    constexpr Index kRowsToSort = 250;
    const Kernels& simd = kernels();
    const Index n_cells = std::ssize(sums);
    const bool sorts =
        std::ssize(low) + std::ssize(high) > std::min(kRowsToSort * n_cells, kMostRanked - 1);
    const Index width = sorts ? 1 : simd.n_lanes;
    const double n_pairs = real(std::ssize(low) * std::ssize(high));
    static constexpr std::array<double, 8> kZeros{};
    std::array wins = kZeros;
    for (Index first = 0; first < n_cells; first += width) {
      const Index count = std::min(width, n_cells - first);
      const auto gather = [&](const Indices& rows, std::vector<double>& packs) {
        packs.resize(rows.size() * width);
        for (Index i = 0; i < std::ssize(rows); ++i) {
          const double* const own = outputs.row(rows[i]).data() + first;
          const double* const less =
              rival != nullptr ? rival->row(rows[i]).data() + first : kZeros.data();
          for (Index lane = 0; lane < width; ++lane) {
            // Idle lanes copy a busy one, or they would tie.
            const Index cell = lane < count ? lane : 0;
            packs[i * width + lane] = own[cell] - less[cell];
          }
        }
      };
      gather(low, low_);
      gather(high, high_);
      if (sorts) {
        wins[0] = count_sorted_wins(low_, high_);
      } else {
        simd.count_wins(high_.data(), std::ssize(high), low_.data(), std::ssize(low), wins.data());
      }
      for (Index lane = 0; lane < count; ++lane) {
        sums[first + lane] += wins[lane] / n_pairs;
      }
    }
  }

 private:
  std::vector<double> low_;
  std::vector<double> high_;
};

}  // namespace

Matrix prediction_shares(MatrixView outputs, Index n_classes, Index n_relabelings) {
  Matrix shares = allocate(outputs.rows(), n_classes * n_relabelings);
  kernels().share_wins(tile(outputs), n_classes, tile(shares));
  return shares;
}

Matrix pairwise_shares(MatrixView outputs, Index n_classes, Index n_relabelings) {
  if (n_classes == 2) {
    return prediction_shares(outputs, n_classes, n_relabelings);
  }
  Matrix wins = Matrix::Zero(outputs.rows(), outputs.cols());
  for (Index i = 0; i < outputs.rows(); ++i) {
    for (Index own = 0; own < outputs.cols(); own += n_relabelings) {
      for (Index other = 0; other < own; other += n_relabelings) {
        for (Index b = 0; b < n_relabelings; ++b) {
          const double share = win(outputs(i, own + b) - outputs(i, other + b));
          wins(i, own + b) += share;
          wins(i, other + b) += 1 - share;
        }
      }
    }
  }
  return wins / real(n_classes - 1);
}

Indices predicted_classes(const Matrix& outputs) {
  Indices classes(outputs.rows());
  for (Index i = 0; i < outputs.rows(); ++i) {
    if (outputs.cols() == 1) {
      classes[i] = static_cast<Index>(outputs(i, 0) > 0);
    } else {
      outputs.row(i).maxCoeff(&classes[i]);
    }
  }
  return classes;
}

Matrix confusion_counts(const Targets& truth, const Matrix& outputs) {
  return cross_product(truth.indicators(), prediction_shares(outputs, truth.n_classes, 1));
}

RowVector areas_under_curve(const Targets& truth, MatrixView outputs) {
  const Index n_columns = outputs.cols() / truth.n_outputs();
  const Index n_cells = n_columns / truth.n_relabelings;
  RowVector areas = RowVector::Zero(n_columns);
  PairRanker ranker;
  for (Index b = 0; b < truth.n_relabelings; ++b) {
    const std::vector<Indices> members = sets_by_code(truth.labels(b));
    const auto own = [&](Index k) {
      return outputs.middleCols(k * n_columns + b * n_cells, n_cells);
    };
    const std::span sums(&areas(b * n_cells), n_cells);
    double n_pairs = 0;
    for (Index second = 1; second < std::ssize(members); ++second) {
      for (Index first = 0; first < second; ++first) {
        if (members[first].empty() || members[second].empty()) {
          continue;
        }
        if (truth.n_classes == 2) {
          ranker.add_areas(own(0), nullptr, members[first], members[second], sums);
        } else {
          const MatrixView rival = own(first);
          ranker.add_areas(own(second), &rival, members[first], members[second], sums);
        }
        ++n_pairs;
      }
    }
    areas.segment(b * n_cells, n_cells) /= n_pairs;
  }
  return areas;
}

}  // namespace foldwise
