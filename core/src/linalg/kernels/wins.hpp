#pragma once

#include "lanes.hpp"

// What the metrics for classes count.
namespace foldwise {
namespace {

using Floats = float __attribute__((vector_size(sizeof(Lanes))));

/// For each lane of `Pack`, the pairs in which the value from `high` is greater, and is no less.
template <class Pack>
struct Wins {
  decltype(Pack{} > Pack{}) greater{}, no_less{};

  Wins(const Pack* high, Size n_high, const Pack* low, Size n_low) {
    for (Size i = 0; i < n_high; i += 2) {
      decltype(greater) second_greater{}, second_no_less{};
      const Pack first = high[i];
      const Pack second = i + 1 < n_high ? high[i + 1] : first * __builtin_nanf("");
      for (Size k = 0; k < n_low; ++k) {
        greater -= first > low[k];  // A true comparison is −1.
        no_less -= first >= low[k];
        second_greater -= second > low[k];
        second_no_less -= second >= low[k];
      }
      greater += second_greater;
      no_less += second_no_less;
    }
  }
};

/// Rounding keeps the order, so single precision decides at twice the speed unless it has ties.
void count_wins(const double* high, Size n_high, const double* low, Size n_low, double* wins) {
  using Half = float __attribute__((vector_size(sizeof(Lanes) / 2)));
  union {
    Floats packs[kMostRanked];
    Half halves[2 * kMostRanked];
    Lanes exact[kMostRanked];
  } rows;
  // A pack has one of the high rows twice, or two of the low ones.
  for (Size i = 0; i < n_high; ++i) {
    rows.halves[2 * i] = rows.halves[2 * i + 1] =
        __builtin_convertvector(load<Lanes>(high + i * kLanes), Half);
  }
  for (Size i = 0; i < n_low; ++i) {
    rows.halves[2 * n_high + i] = __builtin_convertvector(load<Lanes>(low + i * kLanes), Half);
  }
  rows.halves[2 * n_high + n_low] = __builtin_nanf("") - Half{};
  const Wins<Floats> rounded(rows.packs, n_high, rows.packs + n_high, (n_low + 1) / 2);
  bool ties = false;
  for (Size lane = 0; lane < kLanes; ++lane) {
    wins[lane] = rounded.greater[lane] + rounded.greater[kLanes + lane];
    ties = ties || wins[lane] != rounded.no_less[lane] + rounded.no_less[kLanes + lane];
  }
  if (ties) {
    __builtin_memcpy(rows.exact, high, n_high * sizeof(Lanes));
    __builtin_memcpy(rows.exact + n_high, low, n_low * sizeof(Lanes));
    const Wins<Lanes> exact(rows.exact, n_high, rows.exact + n_high, n_low);
    store(wins, __builtin_convertvector(exact.greater + exact.no_less, Lanes) / 2);
  }
}

void share_wins(Tile<const double> outputs, Size n_classes, Tile<double> shares) {
  const Size width = shares.n_columns / n_classes;
  for (Size i = 0; i < outputs.n_rows; ++i) {
    for_each_pack(width, [&]<class Pack>(Pack zero, Size column) {
      const double* const own = outputs.data + i * outputs.stride + column;
      double* const share = shares.data + i * shares.stride + column;
      auto best = load<Pack>(own);
      if (n_classes == 2) {
        const Pack win = (best > 0 ? zero + 0.5 : zero) + (best >= 0 ? zero + 0.5 : zero);
        store(share, 1 - win);
        store(share + width, win);
        return;
      }
      for (Size k = 1; k < n_classes; ++k) {
        best = larger(best, load<Pack>(own + k * width));
      }
      Pack n_best = zero;
      for (Size k = 0; k < n_classes; ++k) {
        n_best += load<Pack>(own + k * width) == best ? zero + 1 : zero;
      }
      const Pack part = 1 / n_best;
      for (Size k = 0; k < n_classes; ++k) {
        store(share + k * width, load<Pack>(own + k * width) == best ? part : zero);
      }
    });
  }
}

void sum_by_class(Tile<const double> labels, Tile<const double> shares, Tile<double> sums) {
  const Size n_classes = sums.n_rows / 3;
  for (Size k = 0; k < n_classes; ++k) {
    for_each_pack(labels.n_columns, [&]<class Pack>(Pack zero, Size column) {
      Pack hits = zero;
      Pack members = zero;
      Pack given = zero;
      for (Size i = 0; i < labels.n_rows; ++i) {
        const auto share =
            load<Pack>(shares.data + i * shares.stride + k * labels.n_columns + column);
        const auto is_member =
            load<Pack>(labels.data + i * labels.stride + column) == static_cast<double>(k);
        hits += is_member ? share : zero;
        members += is_member ? zero + 1 : zero;
        given += share;
      }
      double* const own = sums.data + k * sums.stride + column;
      store(own, hits);
      store(own + n_classes * sums.stride, members);
      store(own + 2 * n_classes * sums.stride, given);
    });
  }
}

}  // namespace
}  // namespace foldwise
