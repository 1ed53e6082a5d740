#pragma once

#include "foldwise/inference/adjacency.hpp"
#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

struct TfceOptions {
  double extent_power = 0.5;
  double height_power = 2;
  /// 0 gives the integral. Otherwise it is a sum over the levels step, 2·step, ...
  double step = 0;
};

/// Threshold-free cluster enhancement (Smith and Nichols 2009): ∫ extent(h)^E · h^H dh from 0 to a
/// cell's height, where extent(h) counts the connected cells around it that are above h.
/// It holds scratch space for one thread, and refers to `adjacency`.
class Tfce {
 public:
  /// A height within `tolerance` of a level is not above it.
  Tfce(const Adjacency& adjacency, const TfceOptions& options, double tolerance);

  /// Replaces each height by its enhancement, which is 0 for NaN and for those not above 0.
  void enhance(RowVector& heights);

 private:
  using Cell = Adjacency::Cell;
  struct Entry {
    double height;
    Cell cell;
    std::uint32_t key;
  };
  /// A cell of the sweep, named by its rank. Only a component's root has a valid size and last.
  struct Node {
    Cell leader;
    Cell size;
    Cell last;  ///< the component's lowest cell so far
    Cell next;  ///< the cell that next joined the component whose last this one was
  };

  void sort_descending(const RowVector& heights);
  void integrate_heights();
  void sweep();
  Cell root_of(Cell rank);
  void close(Cell root, Cell next);

  const Adjacency& adjacency_;
  TfceOptions options_;
  double tolerance_;
  std::vector<Entry> sorted_, spare_;
  std::vector<Node> nodes_;
  std::vector<Cell> ranks_, touched_;
  std::vector<double> integrals_, gains_, level_sums_{0}, extent_powers_;
};

}  // namespace foldwise
