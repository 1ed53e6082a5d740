#include "foldwise/inference/first_level.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "foldwise/inference/p_values.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

using Word = std::uint64_t;
using Participants = std::vector<FirstLevel>;

constexpr Index kWordBits = 64;
constexpr Index kBlockWords = 8;
constexpr Index kPilot = 256;
constexpr Index kPicksPerTask = 64;

/// Marks with a bit the cells of every map that reach a height. The greatest minimum is among those
/// that all picked maps mark, if there are any, and a word of bits stands for 64 comparisons.
class Sieve {
 public:
  Sieve(const Participants& participants, double height)
      : n_words_(kBlockWords * divide_up(participants[0].n_cells, kBlockWords * kWordBits)),
        marks_(participants.size()) {
    parallel_for(std::ssize(participants), [&](Index k) {
      const FirstLevel& own = participants[k];
      marks_[k].resize(own.n_maps() * n_words_);
      for (Index map = 0; map < own.n_maps(); ++map) {
        for (Index start = 0; start < own.n_cells; start += kWordBits) {
          Word word = 0;
          for (Index cell = std::min(own.n_cells, start + kWordBits); cell-- > start;) {
            word = 2 * word + static_cast<Word>(own.height(map, cell) >= height);
          }
          marks_[k][map * n_words_ + start / kWordBits] = word;
        }
        checkpoint();
      }
    });
  }

  /// Calls visit(cell) for those that all picked maps mark.
  template <class Visit>
  void sift(const Indices& picks, const Visit& visit) const {
    for (Index start = 0; start < n_words_; start += kBlockWords) {
      std::array<Word, kBlockWords> common{};
      common.fill(~Word{0});
      for (Index k = 0; k < std::ssize(picks); ++k) {
        const Word* const words = &marks_[k][picks[k] * n_words_ + start];
        for (Index w = 0; w < kBlockWords; ++w) {
          common[w] &= words[w];
        }
      }
      for (Index w = 0; w < kBlockWords; ++w) {
        for (Word word = common[w]; word != 0; word &= word - 1) {
          visit((start + w) * kWordBits + std::countr_zero(word));
        }
      }
    }
  }

 private:
  Index n_words_;
  std::vector<std::vector<Word>> marks_;
};

double scan_all_cells(const Participants& participants, const Indices& picks) {
  RowArray least = RowArray::Constant(participants[0].n_cells, kInfinity);
  for (Index k = 0; k < std::ssize(picks); ++k) {
    const FirstLevel& own = participants[k];
    for (Index cell = 0; cell < least.size(); ++cell) {
      const double height = own.height(picks[k], cell);
      least(cell) = std::min(least(cell), std::isnan(height) ? -kInfinity : height);
    }
  }
  return least.maxCoeff();
}

double greatest_minimum(const Participants& participants, const Indices& picks,
                        const std::vector<Sieve>& sieves) {
  for (const Sieve& sieve : sieves) {
    double greatest = -kInfinity;
    sieve.sift(picks, [&](Index cell) {
      double least = kInfinity;
      for (Index k = 0; k < std::ssize(picks) && least > greatest; ++k) {
        least = std::min(least, participants[k].height(picks[k], cell));
      }
      greatest = std::max(greatest, least);
    });
    if (greatest > -kInfinity) {
      return greatest;
    }
  }
  return scan_all_cells(participants, picks);
}

}  // namespace

FirstLevel::FirstLevel(const GroupScores& group, Index participant, const MatrixView& null)
    : maps{group.scores.row(participant).data()},
      n_cells(group.scores.cols()),
      chance(group.chance(participant)),
      direction(group.direction) {
  for (Index row = 0; row < null.rows(); ++row) {
    if (!null.row(row).array().isNaN().all()) {
      maps.push_back(null.row(row).data());
    }
  }
}

Vector greatest_minima(const Participants& participants, Index count, bool exhaustive,
                       std::uint64_t seed) {
  Vector minima(count);
  std::vector<Sieve> sieves;
  const auto run = [&](Index first, Index end) {
    parallel_for(divide_up(end - first, kPicksPerTask), [&](Index task) {
      Indices picks(participants.size());
      const Index start = first + task * kPicksPerTask;
      const Index size = std::min(kPicksPerTask, end - start);
      for (Index draw = start; draw < start + size; ++draw) {
        Random random(seed, Stream::relabeling, draw);
        Index digits = draw + 1;
        for (Index k = 0; k < std::ssize(picks); ++k) {
          const Index n_maps = participants[k].n_maps();
          picks[k] =
              exhaustive ? std::exchange(digits, digits / n_maps) % n_maps : random.below(n_maps);
        }
        minima(draw) = greatest_minimum(participants, picks, sieves);
      }
      advance_progress(real(size) / real(count));
    });
  };
  // The first picks show which heights are worth a sieve. That changes the time, never the result.
  const Index n_pilot = std::min(count, kPilot);
  run(0, n_pilot);
  double last = kInfinity;
  for (const double share : {0.25, 0.03, 0.0}) {
    const double height = quantile({minima.begin(), minima.begin() + n_pilot}, share);
    if (count > n_pilot && height < last) {
      last = height;
      sieves.emplace_back(participants, height - kTie * std::abs(height));
    }
  }
  run(n_pilot, count);
  return minima;
}

}  // namespace foldwise
