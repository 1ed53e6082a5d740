#pragma once

#include "lanes.hpp"

// What the metrics count and sum.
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

/// Calls run(a zero pack, its first column, read) for packs that cover the outputs. Each column of
/// the truth stands for `n_cells` of those, and read(a row of it) gives the pack's part.
template <class Run>
[[gnu::always_inline]] inline void for_each_truth(Size n_truths, Size n_cells, const Run& run) {
  if (n_cells == 1) {
    for_each_pack(n_truths, [&]<class Pack>(Pack zero, Size column) {
      run(zero, column, [=](const double* row) { return load<Pack>(row + column); });
    });
    return;
  }
  for (Size truth = 0; truth < n_truths; ++truth) {
    for_each_pack(n_cells, [&]<class Pack>(Pack zero, Size cell) {
      run(zero, truth * n_cells + cell,
          [=](const double* row) { return broadcast<Pack>(row[truth]); });
    });
  }
}

[[gnu::flatten]] void sum_by_class(Tile<const double> labels, Tile<const double> shares,
                                   Tile<double> sums) {
  const Size n_classes = sums.n_rows / 3;
  for (Size k = 0; k < n_classes; ++k) {
    for_each_truth(
        labels.n_columns, sums.n_columns / labels.n_columns,
        [&]<class Pack>(Pack zero, Size column, auto read) {
          Pack hits = zero;
          Pack members = zero;
          Pack given = zero;
          for (Size i = 0; i < labels.n_rows; ++i) {
            const auto share =
                load<Pack>(shares.data + i * shares.stride + k * sums.n_columns + column);
            const auto is_member = read(labels.data + i * labels.stride) == static_cast<double>(k);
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

[[gnu::flatten]] void sum_errors(Tile<const double> truth, const double* baseline,
                                 Tile<const double> outputs, double* sums) {
  for_each_truth(truth.n_columns, outputs.n_columns / truth.n_columns,
                 [&]<class Pack>(Pack, Size column, auto read) {
                   const Pack level = read(baseline);
                   Pack totals[7] = {};
                   for (Size i = 0; i < truth.n_rows; ++i) {
                     const Pack t = read(truth.data + i * truth.stride) - level;
                     const Pack p = load<Pack>(outputs.data + i * outputs.stride + column) - level;
                     const Pack terms[] = {
                         t, p, t * t, p * p, t * p, (t - p) * (t - p), larger(t - p, p - t)};
                     for (Size k = 0; k < 7; ++k) {
                       totals[k] += terms[k];
                     }
                   }
                   for (Size k = 0; k < 7; ++k) {
                     store(sums + k * outputs.n_columns + column, totals[k]);
                   }
                 });
}

}  // namespace
}  // namespace foldwise
