#pragma once

#include <type_traits>

#include "foldwise/linalg/kernels.hpp"

namespace foldwise {

/// A row-major matrix or block, as the kernels take it.
template <class Block>
auto tile(Block&& block) {
  return Tile<std::remove_pointer_t<decltype(block.data())>>{block.data(), block.rows(),
                                                             block.cols(), block.outerStride()};
}

template <class Block>
auto stack(Block&& block) {
  const std::ptrdiff_t width = kernels().n_lanes;
  return Stack<std::remove_pointer_t<decltype(block.data())>>{
      block.data(), block.rows(), block.cols() / width, block.outerStride(), width};
}

}  // namespace foldwise
