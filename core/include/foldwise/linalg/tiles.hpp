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

/// An ordinary matrix, for `StackProduct::shared`.
template <class Block>
Stack<const double> shared(const Block& block) {
  return {block.data(), block.rows(), block.cols(), block.outerStride(), 1};
}

template <class Value>
Stack<Value> transposed(Stack<Value> a) {
  return {a.data, a.n_columns, a.n_rows, a.column_step, a.row_step};
}

}  // namespace foldwise
