#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "foldwise/linalg/matrix.hpp"

/// The redundancy lattice of Williams and Beer (2010), for two or three sources.
namespace foldwise {

enum class PidMeasure : std::uint8_t {
  iccs,              ///< common change in surprisal (Ince 2017)
  iccs_2019,         ///< without the test of the joint term's sign, as until September 2019
  iccs_independent,  ///< as if the sources were independent given the target, as until 2017
  mmi,               ///< the least mutual information (Barrett 2015)
  idep,              ///< dependency constraints (Kay and Ince 2018)
  imin,              ///< the least specific information (Williams and Beer 2010)
};

/// Throws unless `measure` is among those that `kind` of variables have.
void require_measure(PidMeasure measure, const std::vector<PidMeasure>& allowed, const char* kind);

/// Bit j is set for source j.
using SourceSet = unsigned;

/// A value for each set of sources. That of the empty set is not used.
using BySet = std::array<double, 8>;

/// Sets of sources, of which none contains another.
using Node = std::vector<SourceSet>;

/// In bits, in the lattice's order. For two sources: redundancy, both unique atoms and synergy.
struct Pid {
  RowVector atoms;
  RowVector standard_error;  ///< of a quasi-Monte Carlo integration; else empty
};

/// The nodes from the bottom up. Throws for other counts than two and three.
const std::vector<Node>& lattice(Index n_sources);

/// Such as "{1}{23}".
std::string node_name(const Node& node);

/// The variables of a set, if source j has sizes[j] and the sources come one after the other.
Indices variables_of(SourceSet set, const Indices& sizes);

/// The atoms, from each node's redundancy.
RowVector atoms_of(RowVector redundancies, Index n_sources);

/// The least value of the node's sets.
double least_of(const Node& node, const BySet& values);

/// Row s of `logs` has log p(target | set s) at some points, so a set's local information is its
/// row less the first. This sums the node's local co-information, times the weights if there are
/// any, wherever it has the sign of each set's local information and, with `tests_union`, their
/// union's.
double sum_common_changes(const Node& node, const Matrix& logs, bool tests_union,
                          const Array& weights = {});

/// The mean and its standard error, from the redundancies of independent integrations in the rows.
Pid average_atoms(const Matrix& redundancies, Index n_sources);

}  // namespace foldwise
