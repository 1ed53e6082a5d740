#pragma once

#include <functional>

#include "foldwise/design/folds.hpp"
#include "foldwise/design/target_model.hpp"
#include "foldwise/design/targets.hpp"

namespace foldwise {

enum class RelabelingKind : std::uint8_t {
  rows,                ///< single rows swap freely
  rows_within_folds,   ///< ... with rows that every fold treats alike
  rows_within_groups,  ///< ... with rows of their group
  groups,              ///< whole groups swap
  blocks,              ///< whole blocks swap, inside their group
  shifts,              ///< the labels of each run rotate
  surrogates,          ///< each run gets a new time course: see `flip_cosines`
};

/// The relabellings that the null may use: those that keep every dependence but the one under test.
/// Number 0 is the observed labelling. Each is a function of the seed and its number alone.
struct Relabelings {
  RelabelingKind kind = RelabelingKind::rows;
  Index count = 0;          ///< beside number 0
  bool exhaustive = false;  ///< there are no others
  /// The folds depend on the labels and would not survive a relabelling. Each row then takes its
  /// place in the folds along with its label, which is the same as splitting afresh.
  bool carries_folds = false;
  std::uint64_t seed = 0;

  std::vector<Indices> units;       ///< the rows of each unit that swaps, or of each run
  std::vector<Indices> strata;      ///< the units that may swap with each other
  std::vector<Indices> enumerated;  ///< every permutation of the units, if exhaustive
  TargetDensity density;            ///< given the confounds; empty without any
  std::vector<Matrix> chances;      ///< of each stratum, for conditional draws of two classes
  Indices hub;                      ///< where any other conditional draw starts
  GaussianModel surrogate_model;

  [[nodiscard]] bool is_conditional() const { return density.statistics.size() > 0; }

  /// For each row, the row whose target it takes; or such a list for each target in turn.
  [[nodiscard]] Indices sources(Index relabeling, Index n_rows) const;
};

/// Gives some features of the study's rows, if they are asked for.
using FeatureSample = std::function<Matrix()>;

/// Chooses the scheme for a complete study, and at most `limit` relabellings. Where units are few,
/// the features say which product of two confounds the draws must allow for.
Relabelings make_relabelings(const Study& study, const Folds& folds, bool serial, Index limit,
                             std::uint64_t seed, const FeatureSample& features = {});

/// The study's targets as the given lists of sources rearrange them.
Targets relabeled_targets(const Study& study, const std::vector<Indices>& sources);

/// Over the first few draws, the share of labels that change; of numbers, 1 − their correlation.
double changed_share(const Relabelings& relabelings, const Study& study);

}  // namespace foldwise
