#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

/// The first position of the greatest value above `floor`, or −1. `value_at(pack, j)` gives the
/// values from position j on.
template <class ValueAt>
Size first_greatest(Size count, double floor, const ValueAt& value_at) {
  auto greatest = broadcast<Lanes>(floor);
  auto starts = broadcast<Lanes>(-1);
  Lanes start{};
  Size j = 0;
  for (; j + kLanes <= count; j += kLanes, start += kLanes) {
    const Lanes values = value_at(Lanes{}, j);
    starts = larger(starts, values > greatest ? start : broadcast<Lanes>(-1));
    greatest = larger(values, greatest);
  }
  Size best = -1;
  const auto offer = [&](double value, Size position) {
    if (value > floor || (value == floor && position < best)) {
      floor = value;
      best = position;
    }
  };
  for (Size lane = 0; lane < kLanes; ++lane) {
    offer(greatest[lane], static_cast<Size>(starts[lane]) + lane);
  }
  for (; j < count; ++j) {
    offer(value_at(0.0, j), j);
  }
  return best;
}

Size svm_step(const SvmState& state, const double* rising, const double* falling, double step) {
  double* const gradients = state.gradient;
  const double* const cannot_rise = state.cannot_rise;
  return first_greatest(state.size, -kHuge, [=]<class Pack>(Pack, Size j) {
    const Pack gradient =
        load<Pack>(gradients + j) - step * (load<Pack>(rising + j) - load<Pack>(falling + j));
    store(gradients + j, gradient);
    return gradient - load<Pack>(cannot_rise + j);
  });
}

SvmPartner svm_partner(const SvmState& state, Size index, const double* row) {
  const double highest = state.gradient[index];
  const double own = state.diagonal[index];
  const double least_curvature = 1e-12 * own + 1e-300;
  auto lowest = broadcast<Lanes>(kHuge);
  const Size partner = first_greatest(state.size, 0, [&]<class Pack>(Pack, Size j) {
    const Pack gradient = load<Pack>(state.gradient + j) + load<Pack>(state.cannot_fall + j);
    lowest = smaller(lowest, gradient - Lanes{});
    const Pack gap = larger(highest - gradient, Pack{});
    const Pack curvature = own + load<Pack>(state.diagonal + j) - 2 * load<Pack>(row + j);
    return gap * gap / larger(curvature, broadcast<Pack>(least_curvature));
  });
  double lowest_gradient = kHuge;
  for (Size lane = 0; lane < kLanes; ++lane) {
    lowest_gradient = smaller(lowest_gradient, lowest[lane]);
  }
  return {.index = partner, .lowest_gradient = lowest_gradient};
}

}  // namespace
}  // namespace foldwise
