#pragma once

#include "lanes.hpp"

// X·diag(weights)·Xᵀ as a sum of outer products. See `Kernels::pack_rows` for the panels.
namespace foldwise {
namespace {

/// So many weighted panels stay in the first-level cache while the others stream past. With four
/// lanes, their twelve accumulators and four operands fill sixteen registers.
constexpr Size kHeldPanels = 3;

void pack_rows(Tile<const double> values, Tile<double> panels) {
  for (Size first = 0; first < values.n_rows; first += kLanes) {
    const double* rows[kLanes];
    for (Size lane = 0; lane < kLanes; ++lane) {
      rows[lane] = values.data + smaller(first + lane, values.n_rows - 1) * values.stride;
    }
    double* const panel = panels.data + first / kLanes * panels.stride;
    for (Size k = 0; k < values.n_columns; ++k) {
      Lanes pack{};
      for (Size lane = 0; lane < kLanes; ++lane) {
        pack[lane] = rows[lane][k];
      }
      store(panel + k * kLanes, pack);
    }
  }
}

void pack_columns(Tile<const double> values, Tile<double> panels) {
  for (Size k = 0; k < values.n_rows; ++k) {
    for_each_pack(values.n_columns, [&]<class Pack>(Pack, Size j) {
      store(panels.data + j / kLanes * panels.stride + k * kLanes + j % kLanes,
            load<Pack>(values.data + k * values.stride + j));
    });
  }
}

/// sums += panel·heldᵀ, for the first `Packs` of the held panels.
template <Size Packs>
[[gnu::always_inline]] inline void add_outer_products(const double* panel, const double* held,
                                                      Size depth, Tile<double> sums) {
  Lanes totals[kLanes][Packs] = {};
#pragma GCC unroll 8
  for (Size r = 0; r < kLanes; ++r) {
    __builtin_prefetch(sums.data + r * sums.stride, 1);
    __builtin_prefetch(sums.data + r * sums.stride + Packs * kLanes - 1, 1);
  }
#pragma GCC unroll 4
  for (Size k = 0; k < depth; ++k) {
    Lanes others[Packs];
    for (Size v = 0; v < Packs; ++v) {
      others[v] = load<Lanes>(held + (k * kHeldPanels + v) * kLanes);
    }
#pragma GCC unroll 8
    for (Size r = 0; r < kLanes; ++r) {
      const auto own = broadcast<Lanes>(panel[k * kLanes + r]);
      for (Size v = 0; v < Packs; ++v) {
        totals[r][v] += own * others[v];
      }
    }
  }
#pragma GCC unroll 8
  for (Size r = 0; r < kLanes; ++r) {
    for (Size v = 0; v < Packs; ++v) {
      double* const to = sums.data + r * sums.stride + v * kLanes;
      store(to, load<Lanes>(to) + totals[r][v]);
    }
  }
}

void add_weighted_gram(Tile<const double> panels, const double* weights, Tile<double> sums) {
  alignas(64) double held[kGramWidth * kHeldPanels * kLanes];
  const Size depth = panels.n_columns / kLanes;
  for (Size first = 0; first < panels.n_rows; first += kHeldPanels) {
    for (Size v = 0; v < smaller(kHeldPanels, panels.n_rows - first); ++v) {
      const double* const panel = panels.data + (first + v) * panels.stride;
      for (Size k = 0; k < depth; ++k) {
        store(held + (k * kHeldPanels + v) * kLanes, load<Lanes>(panel + k * kLanes) * weights[k]);
      }
    }
    for (Size i = first; i < panels.n_rows; ++i) {
      const double* const panel = panels.data + i * panels.stride;
      const Tile<double> corner = from(sums, i * kLanes, first * kLanes);
      if (i == first) {
        add_outer_products<1>(panel, held, depth, corner);
      } else if (i == first + 1) {
        add_outer_products<2>(panel, held, depth, corner);
      } else {
        add_outer_products<kHeldPanels>(panel, held, depth, corner);
      }
    }
  }
}

}  // namespace
}  // namespace foldwise
