#include "foldwise/information/lattice.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "foldwise/linalg/tiles.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

bool is_below(const Node& lower, const Node& upper) {
  return std::ranges::all_of(upper, [&](SourceSet whole) {
    return std::ranges::any_of(lower, [&](SourceSet part) { return (part & whole) == part; });
  });
}

const char* name_of(PidMeasure measure) {
  constexpr std::array kNames{"iccs", "iccs-2019", "iccs-independent", "mmi", "idep", "imin"};
  return kNames.at(static_cast<std::size_t>(measure));
}

}  // namespace

void require_measure(PidMeasure measure, const std::vector<PidMeasure>& allowed, const char* kind) {
  if (std::ranges::find(allowed, measure) == allowed.end()) {
    std::string names;
    for (const PidMeasure other : allowed) {
      names += sentence(names.empty() ? "" : ", ", '"', name_of(other), '"');
    }
    throw InputError("The measure \"", name_of(measure), "\" is not defined for ", kind,
                     ". Use one of ", names, ".");
  }
}

const std::vector<Node>& lattice(Index n_sources) {
  static const std::vector<Node> two{{1, 2}, {1}, {2}, {3}};
  static const std::vector<Node> three{{1, 2, 4}, {1, 2}, {1, 4}, {2, 4}, {1, 6},    {2, 5},
                                       {4, 3},    {1},    {2},    {4},    {3, 5, 6}, {3, 5},
                                       {3, 6},    {5, 6}, {3},    {5},    {6},       {7}};
  if (n_sources != 2 && n_sources != 3) {
    throw InputError("A decomposition takes two or three sources and a target, but there are ",
                     n_sources, " sources. Join some of them into one.");
  }
  return n_sources == 2 ? two : three;
}

std::string node_name(const Node& node) {
  std::string name;
  for (const SourceSet set : node) {
    name += '{';
    for (const Index source : variables_of(set, {1, 1, 1})) {
      name += std::to_string(source + 1);
    }
    name += '}';
  }
  return name;
}

Indices variables_of(SourceSet set, const Indices& sizes) {
  Indices variables;
  Index first = 0;
  for (const Index size : sizes) {
    for (Index j = 0; j < size && set % 2 == 1; ++j) {
      variables.push_back(first + j);
    }
    first += size;
    set /= 2;
  }
  return variables;
}

RowVector atoms_of(RowVector redundancies, Index n_sources) {
  const std::vector<Node>& nodes = lattice(n_sources);
  for (Index upper = 0; upper < redundancies.size(); ++upper) {
    for (Index lower = 0; lower < upper; ++lower) {
      redundancies(upper) -= is_below(nodes[lower], nodes[upper]) ? redundancies(lower) : 0;
    }
  }
  return redundancies;
}

double least_of(const Node& node, const BySet& values) {
  return values[std::ranges::min(node, {}, [&](SourceSet set) { return values[set]; })];
}

double sum_common_changes(const Node& node, const Matrix& logs, bool tests_union,
                          const Array& weights) {
  if (node.size() > 1) {
    return kernels().sum_common_changes(tile(logs), node.data(), std::ssize(node), tests_union,
                                        weights.size() > 0 ? weights.data() : nullptr);
  }
  const auto local = logs.row(node[0]) - logs.row(0);
  return weights.size() > 0 ? local.dot(weights.matrix()) : local.sum();
}

Pid average_atoms(const Matrix& redundancies, Index n_sources) {
  Matrix atoms = redundancies;
  for (auto row : atoms.rowwise()) {
    row = atoms_of(row, n_sources);
  }
  const RowVector mean = center_columns(atoms);
  const double n = real(atoms.rows());
  return {mean, (column_dots(atoms, atoms) / (n * (n - 1))).cwiseSqrt()};
}

}  // namespace foldwise
