#pragma once

#include "lanes.hpp"

// The work on each row in a step of the interior-point SVM. The names are those of svm_primal.cpp.
namespace foldwise {
namespace {

/// One pack of columns of a tile whose rows are named quantities.
struct Strip {
  double* data;
  Size stride;

  Lanes operator[](Size row) const { return load<Lanes>(data + row * stride); }
  void set(Size row, Lanes values) const { store(data + row * stride, values); }
};

template <class Run>
[[gnu::always_inline]] inline void for_each_interior(Tile<double> state, const Run& run) {
  // The rows are padded to whole packs with values that never move.
  for (Size column = 0; column < state.n_columns; column += kLanes) {
    run(Strip{state.data + column, state.stride});
  }
}

double total_of(Lanes values) {
  double total = 0;
  for (Size lane = 0; lane < kLanes; ++lane) {
    total += values[lane];
  }
  return total;
}

[[gnu::flatten]] InteriorSums interior_move(Tile<double> state, double length) {
  using namespace interior;
  Lanes gap{};
  Lanes loss{};
  for_each_interior(state, [&](Strip at) {
    for (Size row = kAlpha; row <= kMargin; ++row) {
      at.set(row, at[row] + length * at[row + kAlphaStep]);
    }
    at.set(kMu, at[kMu] - length * at[kAlphaStep]);
    const Lanes alpha_part = 1 / (at[kAlpha] * at[kExcess]);
    const Lanes mu_part = 1 / (at[kMu] * at[kLoss]);
    at.set(kInverseAlpha, alpha_part * at[kExcess]);
    at.set(kInverseExcess, alpha_part * at[kAlpha]);
    at.set(kInverseMu, mu_part * at[kLoss]);
    at.set(kInverseLoss, mu_part * at[kMu]);
    at.set(kTheta, at[kIsRow] / (at[kExcess] * at[kInverseAlpha] + at[kLoss] * at[kInverseMu]));
    gap += at[kIsRow] * (at[kAlpha] * at[kExcess] + at[kMu] * at[kLoss]);
    loss += at[kIsRow] * (at[kAlpha] + at[kMu]) * at[kLoss];
  });
  return {.gap = total_of(gap), .loss = total_of(loss)};
}

[[gnu::flatten]] void interior_aim(Tile<double> state, double aim, double correction) {
  using namespace interior;
  for_each_interior(state, [&](Strip at) {
    const Lanes alpha_change = at[kIsRow] * (aim - at[kAlpha] * at[kExcess] -
                                             correction * at[kAlphaStep] * at[kExcessStep]);
    const Lanes mu_change =
        at[kIsRow] * (aim - at[kMu] * at[kLoss] + correction * at[kAlphaStep] * at[kLossStep]);
    const Lanes shortfall = 1 + at[kExcess] - at[kLoss] - at[kMargin];
    at.set(kAlphaStep, at[kTheta] * (shortfall + alpha_change * at[kInverseAlpha] -
                                     mu_change * at[kInverseMu]));
    at.set(kExcessStep, alpha_change);
    at.set(kLossStep, mu_change);
    at.set(kPull, at[kAlpha] + at[kAlphaStep]);
  });
}

[[gnu::flatten]] InteriorStep interior_step(Tile<double> state) {
  using namespace interior;
  Lanes steepest{};
  Lanes linear{};
  Lanes quadratic{};
  for_each_interior(state, [&](Strip at) {
    const Lanes alpha = at[kAlphaStep] - at[kTheta] * at[kMarginStep];
    const Lanes excess = (at[kExcessStep] - at[kExcess] * alpha) * at[kInverseAlpha];
    const Lanes loss = (at[kLossStep] + at[kLoss] * alpha) * at[kInverseMu];
    linear += at[kExcessStep] + at[kLossStep];
    quadratic += alpha * (excess - loss);
    steepest =
        smaller(steepest, smaller(smaller(alpha * at[kInverseAlpha], -alpha * at[kInverseMu]),
                                  smaller(excess * at[kInverseExcess], loss * at[kInverseLoss])));
    at.set(kAlphaStep, alpha);
    at.set(kExcessStep, excess);
    at.set(kLossStep, loss);
  });
  double least = 0;
  for (Size lane = 0; lane < kLanes; ++lane) {
    least = smaller<double>(least, steepest[lane]);
  }
  return {.steepest = -least, .gap_slope = total_of(linear), .gap_curvature = total_of(quadratic)};
}

}  // namespace
}  // namespace foldwise
