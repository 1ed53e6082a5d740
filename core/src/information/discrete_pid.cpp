#include <algorithm>
#include <cmath>
#include <numeric>

#include "foldwise/information/pid.hpp"
#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

constexpr double kMatched = 1e-13;

/// The entry of a marginal table that each cell of the full table adds to.
struct Margin {
  Margin(const Indices& shape, SourceSet axes, Index n_cells) : entries(n_cells, 0) {
    Index stride = 1;
    for (Index axis = std::ssize(shape) - 1; axis >= 0; stride *= shape[axis--]) {
      if ((axes >> axis) % 2 == 1) {
        for (Index cell = 0; cell < n_cells; ++cell) {
          entries[cell] += cell / stride % shape[axis] * size;
        }
        size *= shape[axis];
      }
    }
  }

  [[nodiscard]] Array of(const Array& table) const {
    Array sums = Array::Zero(size);
    for (Index cell = 0; cell < table.size(); ++cell) {
      sums(entries[cell]) += table(cell);
    }
    return sums;
  }

  /// Each cell's entry.
  [[nodiscard]] Array spread(const Array& marginal) const {
    Array table(std::ssize(entries));
    for (Index cell = 0; cell < table.size(); ++cell) {
      table(cell) = marginal(entries[cell]);
    }
    return table;
  }

  Indices entries;
  Index size = 1;
};

/// Newton's method on the dual. Cells that the margins force to zero together shrink by a constant
/// factor in each step, where iterative scaling would need one step for each part in the tolerance.
void match_by_newton(Array& table, const Array& pmf, const std::vector<const Margin*>& margins) {
  constexpr Index kMostConstraints = 4000;
  Indices starts{0};
  for (const Margin* margin : margins) {
    starts.push_back(starts.back() + margin->size);
  }
  const Index size = starts.back();
  if (size > kMostConstraints) {
    throw InputError("Iccs of this sparse table needs ", size, " constraints, and at most ",
                     kMostConstraints, " are solved. Use fewer values, or the measure \"imin\".");
  }
  for (int step = 0; step < 300; ++step) {
    Matrix gaps(size, 1);
    Matrix hessian = Matrix::Zero(size, size);
    for (Index j = 0; j < std::ssize(margins); ++j) {
      gaps.middleRows(starts[j], margins[j]->size) = margins[j]->of(pmf - table).matrix();
      for (Index k = 0; k <= j; ++k) {
        for (Index cell = 0; cell < table.size(); ++cell) {
          hessian(starts[j] + margins[j]->entries[cell], starts[k] + margins[k]->entries[cell]) +=
              table(cell);
        }
      }
    }
    if (gaps.cwiseAbs().maxCoeff() < kMatched) {
      return;
    }
    // The constraints repeat each other, so the Hessian is singular without this.
    hessian.diagonal() *= 1 + kMatched;
    const Cholesky factor(hessian, 1, kEpsilon);
    if (!factor.succeeded()) {
      break;
    }
    const Matrix multipliers = factor.solve(gaps);
    Array change = Array::Zero(table.size());
    for (Index j = 0; j < std::ssize(margins); ++j) {
      change += margins[j]->spread(multipliers.middleRows(starts[j], margins[j]->size).array());
    }
    change = (table > 0).select(change, 0);
    table *= (change / std::max(1.0, change.maxCoeff())).exp();
  }
  throw std::runtime_error("The distribution of maximum entropy was not found.");
}

/// The table of greatest entropy that has the given margins of `pmf`.
Array maximum_entropy(const Array& pmf, const std::vector<const Margin*>& margins) {
  Array table = Array::Constant(pmf.size(), 1 / real(pmf.size()));
  std::vector<Array> goals;
  goals.reserve(margins.size());
  for (const Margin* margin : margins) {
    goals.push_back(margin->of(pmf));
  }
  for (int sweep = 0; sweep < 500; ++sweep) {
    checkpoint();
    double gap = 0;
    for (Index j = 0; j < std::ssize(margins); ++j) {
      const Array sums = margins[j]->of(table);
      gap = std::max(gap, (sums - goals[j]).abs().maxCoeff());
      table *= margins[j]->spread((sums > 0).select(goals[j] / sums, 0));
    }
    if (gap < kMatched) {
      return table;
    }
  }
  match_by_newton(table, pmf, margins);
  return table;
}

class Table {
 public:
  Table(const RowVector& pmf, const Indices& shape)
      : pmf_(pmf.transpose() / pmf.sum()), target_(1U << (shape.size() - 1)) {
    for (SourceSet axes = 0; axes < 2 * target_; ++axes) {
      margins_.emplace_back(shape, axes, pmf.size());
    }
  }

  [[nodiscard]] double iccs(const Node& node) const {
    const SourceSet all = std::reduce(node.begin(), node.end(), 0U, std::bit_or());
    std::vector<const Margin*> constraints{&margins_[all]};
    for (const SourceSet set : node) {
      constraints.push_back(&margins_[set | target_]);
    }
    const Array table = maximum_entropy(pmf_, constraints);
    Matrix locals = Matrix::Zero(target_, table.size());
    for (SourceSet set = 1; set < target_; ++set) {
      locals.row(set) = local_information(table, set);
    }
    return sum_common_changes(node, locals, true, table);
  }

  /// The least of the sets' information, for each of the target's values or `overall`.
  [[nodiscard]] double least(const Node& node, bool overall) const {
    const Margin& margin = margins_[overall ? 0 : target_];
    Array least = Array::Constant(margin.size, kInfinity);
    for (const SourceSet set : node) {
      least = least.min(margin.of(pmf_ * local_information(pmf_, set)));
    }
    return least.sum();
  }

 private:
  [[nodiscard]] Array local_information(const Array& table, SourceSet set) const {
    const auto mass = [&](SourceSet axes) {
      return margins_[axes].spread(margins_[axes].of(table).log());
    };
    return (table > 0).select(kBitsPerNat * (mass(set | target_) - mass(set) - mass(target_)), 0);
  }

  Array pmf_;
  SourceSet target_;
  std::vector<Margin> margins_;  ///< for each set of axes
};

Index count_cells(const Indices& shape) {
  constexpr double kMostCells = 1e6;
  const double count = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
  if (count > kMostCells) {
    throw InputError("The variables' values make a table of ", count, " cells, and at most ",
                     kMostCells, " are decomposed. Use fewer values or bins.");
  }
  return static_cast<Index>(count);
}

}  // namespace

Pid discrete_pid(const RowVector& pmf, const Indices& shape, PidMeasure measure) {
  using enum PidMeasure;
  const Index n_sources = std::ssize(shape) - 1;
  const std::vector<Node>& nodes = lattice(n_sources);
  require_measure(measure, {iccs, imin, mmi}, "discrete variables");
  if (count_cells(shape) != pmf.size() || !pmf.allFinite() || (pmf.array() < 0).any() ||
      pmf.sum() <= 0) {
    throw InputError("pmf must hold probabilities or counts: none negative or NaN, not all 0.");
  }
  const Table table(pmf, shape);
  RowVector redundancies(std::ssize(nodes));
  for (Index k = 0; k < redundancies.size(); ++k) {
    redundancies(k) = measure == iccs && nodes[k].size() > 1
                          ? table.iccs(nodes[k])
                          : table.least(nodes[k], measure == mmi);
  }
  return {atoms_of(redundancies, n_sources), {}};
}

Pid discrete_pid(const std::vector<Indices>& codes, PidMeasure measure) {
  Indices shape;
  for (const Indices& own : codes) {
    shape.push_back(std::ranges::max(own) + 1);
  }
  RowVector counts = RowVector::Zero(count_cells(shape));
  for (Index row = 0; row < std::ssize(codes[0]); ++row) {
    Index cell = 0;
    for (Index axis = 0; axis < std::ssize(shape); ++axis) {
      cell = cell * shape[axis] + codes[axis][row];
    }
    ++counts(cell);
  }
  return discrete_pid(counts, shape, measure);
}

}  // namespace foldwise
