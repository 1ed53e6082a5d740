#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

template <class Value>
void shift_values(const Value* __restrict values, const double* __restrict shift,
                  double* __restrict out, Size count) {
  for (Size j = 0; j < count; ++j) {
    out[j] = static_cast<double>(values[j]) - shift[j];
  }
}

/// Basis columns whose coefficients fit in the registers beside two packs of values.
constexpr Size kMostTerms = 5;

/// Calls run(Constant<count>, first) for consecutive bands of the basis columns.
template <class Run>
void for_each_band(Size n_terms, const Run& run) {
  for (Size first = 0; first < n_terms; first += kMostTerms) {
    switch (n_terms - first) {
      case 1:
        run(Constant<1>(), first);
        break;
      case 2:
        run(Constant<2>(), first);
        break;
      case 3:
        run(Constant<3>(), first);
        break;
      case 4:
        run(Constant<4>(), first);
        break;
      default:
        run(Constant<kMostTerms>(), first);
    }
  }
}

/// Calls run(pack, Constant<packs>, column) for strips that cover the columns. With fewer terms,
/// a strip must be wider to keep enough sums in flight.
template <Size Terms, class Run>
void for_each_strip(Size n_columns, const Run& run) {
  constexpr Size kPacks = Terms <= 2 ? 4 : 2;
  Size column = 0;
  for (; column + kPacks * kLanes <= n_columns; column += kPacks * kLanes) {
    run(Lanes{}, Constant<kPacks>(), column);
  }
  for (; column + kLanes <= n_columns; column += kLanes) {
    run(Lanes{}, Constant<1>(), column);
  }
  for (; column < n_columns; ++column) {
    run(0.0, Constant<1>(), column);
  }
}

template <class Pack, Size Packs, Size Terms, bool WithSquares>
void project_strip(Tile<const double> values, const Size* rows, Tile<const double> basis,
                   Tile<double> coefficients, double* squares) {
  Pack sums[Terms][Packs];
  Pack square_sums[Packs];
#pragma GCC unroll 5
  for (Size v = 0; v < Packs; ++v) {
    square_sums[v] = WithSquares ? load<Pack>(squares + v * kWidth<Pack>) : Pack{};
#pragma GCC unroll 5
    for (Size k = 0; k < Terms; ++k) {
      sums[k][v] = load<Pack>(coefficients.data + k * coefficients.stride + v * kWidth<Pack>);
    }
  }
  for (Size i = 0; i < basis.n_rows; ++i) {
    const double* const row = values.data + rows[i] * values.stride;
    Pack x[Packs];
#pragma GCC unroll 5
    for (Size v = 0; v < Packs; ++v) {
      x[v] = load<Pack>(row + v * kWidth<Pack>);
      if constexpr (WithSquares) {
        square_sums[v] += x[v] * x[v];
      }
    }
#pragma GCC unroll 5
    for (Size k = 0; k < Terms; ++k) {
      const auto term = broadcast<Pack>(basis.data[i * basis.stride + k]);
#pragma GCC unroll 5
      for (Size v = 0; v < Packs; ++v) {
        sums[k][v] += term * x[v];
      }
    }
  }
#pragma GCC unroll 5
  for (Size v = 0; v < Packs; ++v) {
    if constexpr (WithSquares) {
      store(squares + v * kWidth<Pack>, square_sums[v]);
    }
#pragma GCC unroll 5
    for (Size k = 0; k < Terms; ++k) {
      store(coefficients.data + k * coefficients.stride + v * kWidth<Pack>, sums[k][v]);
    }
  }
}

template <class Pack, Size Packs, Size Terms, bool WithFactors>
void subtract_strip(Tile<double> values, Tile<const double> basis, Tile<const double> coefficients,
                    const double* factors) {
  Pack weights[Terms][Packs];
  Pack scales[Packs];
#pragma GCC unroll 5
  for (Size v = 0; v < Packs; ++v) {
    scales[v] = load<Pack>(factors + v * kWidth<Pack>);
#pragma GCC unroll 5
    for (Size k = 0; k < Terms; ++k) {
      weights[k][v] = load<Pack>(coefficients.data + k * coefficients.stride + v * kWidth<Pack>);
    }
  }
  for (Size i = 0; i < values.n_rows; ++i) {
    double* const row = values.data + i * values.stride;
    Pack x[Packs];
#pragma GCC unroll 5
    for (Size v = 0; v < Packs; ++v) {
      x[v] = load<Pack>(row + v * kWidth<Pack>);
#pragma GCC unroll 5
      for (Size k = 0; k < Terms; ++k) {
        x[v] -= basis.data[i * basis.stride + k] * weights[k][v];
      }
    }
#pragma GCC unroll 5
    for (Size v = 0; v < Packs; ++v) {
      store(row + v * kWidth<Pack>, WithFactors ? x[v] * scales[v] : x[v]);
    }
  }
}

void project(Tile<const double> values, const Size* rows, Tile<const double> basis,
             Tile<double> coefficients, double* squares) {
  for_each_band(basis.n_columns, [&]<class Terms>(Terms, Size first) {
    for_each_strip<Terms::kValue>(values.n_columns, [&]<class Pack, class Packs>(Pack, Packs,
                                                                                 Size column) {
      const bool with_squares = first == 0 && squares != nullptr;
      const auto strip = with_squares ? project_strip<Pack, Packs::kValue, Terms::kValue, true>
                                      : project_strip<Pack, Packs::kValue, Terms::kValue, false>;
      strip(from(values, 0, column), rows, from(basis, 0, first), from(coefficients, first, column),
            with_squares ? squares + column : nullptr);
    });
  });
}

void subtract(Tile<double> values, Tile<const double> basis, Tile<const double> coefficients,
              const double* factors) {
  for_each_band(basis.n_columns, [&]<class Terms>(Terms, Size first) {
    const bool last = first + Terms::kValue == basis.n_columns;
    for_each_strip<Terms::kValue>(
        values.n_columns, [&]<class Pack, class Packs>(Pack, Packs, Size column) {
          const auto strip = last ? subtract_strip<Pack, Packs::kValue, Terms::kValue, true>
                                  : subtract_strip<Pack, Packs::kValue, Terms::kValue, false>;
          strip(from(values, 0, column), from(basis, 0, first), from(coefficients, first, column),
                factors + column);
        });
  });
}

}  // namespace
}  // namespace foldwise
