#pragma once

#include <algorithm>
#include <bit>

#include "foldwise/encode/banded_ridge.hpp"
#include "foldwise/encode/design_products.hpp"

namespace foldwise {

/// The input of `Components` for each cell, and a tile of targets.
template <class Value>
using Inputs = std::vector<MatrixOf<Value>>;

/// Reads the targets a few hundred at a time.
class TargetTiles {
 public:
  TargetTiles(const RidgeProblem& problem, bool is_dual)
      : input_size(is_dual ? problem.nuisance.rows()
                           : std::ssize(problem.folds.cells) *
                                 (problem.design.n_columns() + problem.nuisance.cols())),
        width(width_for(target_block(problem.n_all_targets), input_size)),
        count(divide_up(problem.targets.view.n_columns, width)),
        problem_(problem),
        is_dual_(is_dual) {}

  template <class Value>
  [[nodiscard]] Inputs<Value> read(Index tile) const {
    const auto load = [&](Rows rows) {
      MatrixOf<Value> values(std::ssize(rows), width_of(tile));
      problem_.targets.load<Value>(rows, tile * width, values);
      return values;
    };
    const std::vector<Indices>& cells = problem_.folds.cells;
    Inputs<Value> inputs(cells.size());
    parallel_for(std::ssize(cells), [&](Index k) {
      inputs[k] = is_dual_ ? load(cells[k])
                           : cross_design<Value>(problem_.design, problem_.nuisance, cells[k],
                                                 width_of(tile), load);
    });
    return inputs;
  }

  template <class Value>
  [[nodiscard]] MatrixOf<Value> join(const Inputs<Value>& inputs, const Indices& cells) const {
    MatrixOf<Value> joined = MatrixOf<Value>::Zero(
        is_dual_ ? problem_.folds.count_rows(cells) : inputs[0].rows(), inputs[0].cols());
    Index first = 0;
    for (const Index cell : cells) {
      joined.middleRows(first, inputs[cell].rows()) += inputs[cell];
      first += is_dual_ ? inputs[cell].rows() : 0;
    }
    return joined;
  }

  const Index input_size;  ///< values for each target
  const Index width;
  const Index count;

 private:
  static Index width_for(Index block, Index input_size) {
    constexpr Index kTileValues = 4'000'000;
    const std::size_t n_tiles = divide_up(block, std::max<Index>(kTileValues / input_size, 128));
    return block / static_cast<Index>(std::bit_ceil(n_tiles));
  }

  [[nodiscard]] Index width_of(Index tile) const {
    return std::min(width, problem_.targets.view.n_columns - tile * width);
  }

  const RidgeProblem& problem_;
  bool is_dual_;
};

}  // namespace foldwise
