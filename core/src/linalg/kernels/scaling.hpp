#pragma once

#include "lanes.hpp"

// The scaling of a stack of features, and what Ledoit and Wolf's shrinkage needs of them.
namespace foldwise {
namespace {

void choose_scaling(const double* squares, const double* floors, double n_rows, Tile<double> out) {
  const auto ones = broadcast<Lanes>(1);
  const double share = n_rows > 0 ? 1 / n_rows : 0;
  Lanes trace{};
  Lanes n_varying{};
  for (Size j = 0; j < out.n_columns; j += kLanes) {
    const auto left = load<Lanes>(squares + j);
    const auto floor = load<Lanes>(floors + j);
    const Lanes trusted = n_rows > 0 ? left * share : ones;
    const Lanes variance =
        floor > 0 ? (left > floor ? trusted : broadcast<Lanes>(kUndefined)) : ones;
    const Lanes factor = floor > 0 ? 1 / root(variance) : Lanes{};
    store(out.data + j, variance);
    store(out.data + out.stride + j, factor);
    trace += left * factor * factor;
    n_varying += floor > 0 ? ones : Lanes{};
  }
  store(out.data + 2 * out.stride, trace);
  store(out.data + 2 * out.stride + kLanes, n_varying);
}

void scaled_norm(Stack<const double> matrix, const double* factors, double* squared_norms) {
  Lanes total{};
  for (Size i = 0; i < matrix.n_rows; ++i) {
    const double* const row = matrix.data + i * matrix.row_step;
    const auto square_at = [&](Size j) {
      const Lanes scaled = load<Lanes>(row + j * kLanes) * load<Lanes>(factors + j * kLanes);
      return scaled * scaled;
    };
    Lanes even = square_at(i) / 2;
    Lanes odd = i % 2 == 1 ? square_at(i - 1) : Lanes{};
    for (Size j = 0; j + 1 < i; j += 2) {
      even += square_at(j);
      odd += square_at(j + 1);
    }
    const auto own = load<Lanes>(factors + i * kLanes);
    total += (even + odd) * own * own;
  }
  store(squared_norms, 2 * total);
}

template <Size Rows, bool WithSlopes>
Lanes fourth_powers_of(Tile<const double> values, Tile<const double> basis,
                       Tile<const double> coefficients, const double* factors) {
  bool any = false;
  for (Size r = 0; r < Rows; ++r) {
    any = any || basis.data[r * basis.stride] != 0;
  }
  Lanes squares[Rows] = {};
  for (Size j = 0; any && j < values.n_columns; j += kLanes) {
    const auto factor = load<Lanes>(factors + j);
    const auto center = load<Lanes>(coefficients.data + j);
    Lanes z[Rows];
    for (Size r = 0; r < Rows; ++r) {
      z[r] = load<Lanes>(values.data + r * values.stride + j) * factor - center;
    }
    for (Size k = 1; WithSlopes && k < basis.n_columns; ++k) {
      const auto slope = load<Lanes>(coefficients.data + k * coefficients.stride + j);
      for (Size r = 0; r < Rows; ++r) {
        z[r] -= basis.data[r * basis.stride + k] * slope;
      }
    }
    for (Size r = 0; r < Rows; ++r) {
      squares[r] += z[r] * z[r];
    }
  }
  Lanes total{};
  for (Size r = 0; r < Rows; ++r) {
    total += basis.data[r * basis.stride] != 0 ? squares[r] * squares[r] : Lanes{};
  }
  return total;
}

[[gnu::flatten]] void add_fourth_powers(Tile<const double> values, Tile<const double> basis,
                                        Tile<const double> coefficients, const double* factors,
                                        double* sums) {
  auto total = load<Lanes>(sums);
  Size i = 0;
  for (; i + kFourthPowerRows <= basis.n_rows; i += kFourthPowerRows) {
    total += basis.n_columns > 1
                 ? fourth_powers_of<kFourthPowerRows, true>(from(values, i, 0), from(basis, i, 0),
                                                            coefficients, factors)
                 : fourth_powers_of<kFourthPowerRows, false>(from(values, i, 0), from(basis, i, 0),
                                                             coefficients, factors);
  }
  for (; i < basis.n_rows; ++i) {
    total +=
        fourth_powers_of<1, true>(from(values, i, 0), from(basis, i, 0), coefficients, factors);
  }
  store(sums, total);
}

}  // namespace
}  // namespace foldwise
