#include "foldwise/design/relabeling.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "foldwise/design/serial.hpp"
#include "foldwise/design/surrogates.hpp"
#include "foldwise/design/swaps.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/basis.hpp"
#include "interactions.hpp"
#include "nameless.hpp"

namespace foldwise {
namespace {

/// 720 orders: enough to swap whole runs in place of drawing surrogates.
constexpr Index kEnoughRuns = 6;

/// More units than this show by their own targets which product of two confounds matters.
constexpr Index kFewUnits = 200;

/// Rows have the same code if every fold gives them the same role.
Indices role_codes(const Folds& folds, Index n_rows) {
  Indices codes(n_rows, 0);
  for (const Split& split : folds.splits) {
    codes = cross_codes(codes, roles_of(split, n_rows));
  }
  return codes;
}

bool keeps_groups_whole(const Folds& folds, const Study& study) {
  const Indices crossed = cross_codes(study.groups.codes, role_codes(folds, study.n_rows()));
  return std::ranges::max(crossed) == std::ranges::max(study.groups.codes);
}

/// Whether every test set has each class, in nearly its share of all rows.
bool look_stratified(const Folds& folds, const Study& study) {
  const Targets all{study.targets, 1, study.n_classes()};
  const Matrix shares = all.class_counts() / real(study.n_rows());
  return std::ranges::all_of(folds.splits, [&](const Split& split) {
    const Matrix counts = all.rows(split.test).class_counts();
    return counts.minCoeff() > 0 &&
           (counts - shares * real(std::ssize(split.test))).cwiseAbs().maxCoeff() < 1.5;
  });
}

/// Units have the same code if they have the same sequence of targets. A unit with one target
/// throughout counts as having it once, so that such units can swap whatever their lengths.
struct Sequences {
  Indices codes;
  Indices lengths;
};

Sequences target_sequences(const Study& study, const std::vector<Indices>& units) {
  Sequences sequences;
  std::map<std::vector<double>, Index> known;
  const bool constant = study.has_one_target_in_each(units);
  for (const Indices& rows : units) {
    const Matrix targets = take_rows(study.targets, constant ? Indices{rows[0]} : rows);
    const std::vector<double> key(targets.data(), targets.data() + targets.size());
    sequences.codes.push_back(known.try_emplace(key, std::ssize(known)).first->second);
    sequences.lengths.push_back(targets.rows());
  }
  return sequences;
}

/// What swaps, given as a code for each row.
struct SwapRule {
  RelabelingKind kind;
  Indices units;
  Indices strata;
  bool carries_folds = false;
};

SwapRule rule_for_rows(const Study& study, const Folds& folds) {
  const Index n = study.n_rows();
  SwapRule rule{
      .kind = study.groups.empty() ? RelabelingKind::rows : RelabelingKind::rows_within_groups,
      .units = index_range(n),
      .strata = study.group_codes()};
  const bool stratified = folds.kind == FoldKind::stratified ||
                          (folds.kind == FoldKind::custom && study.task == Task::classification &&
                           look_stratified(folds, study));
  if (!stratified) {
    return rule;
  }
  const Indices cells = cross_codes(rule.strata, role_codes(folds, n));
  const Index n_groups = std::ranges::max(rule.strata) + 1;
  const Index n_cells = std::ranges::max(cells) + 1;
  if (n_cells == n_groups) {
    return rule;
  }
  // One split has a cell for each fold, and perhaps one that only trains. Repeats cut them finer.
  const bool one_split =
      folds.n_repeats == 1 && n_cells <= n_groups * (std::ssize(folds.splits) + 1);
  if (one_split && 2 * n_cells <= n) {
    rule.kind = RelabelingKind::rows_within_folds;
    rule.strata = cells;
  } else {
    rule.carries_folds = true;
  }
  return rule;
}

bool runs_can_swap(const Study& study) {
  if (study.groups.empty() || !study.confounds.empty() ||
      std::ranges::count(study.uses, kTrainAndTest) < study.n_rows()) {
    return false;
  }
  const auto [codes, lengths] = target_sequences(study, sets_by_code(study.groups.codes));
  return std::ranges::max(codes) + 1 >= kEnoughRuns &&
         std::ranges::count(lengths, lengths[0]) == std::ssize(lengths);
}

std::optional<SwapRule> swap_rule(const Study& study, const Folds& folds, bool serial,
                                  std::uint64_t seed) {
  const Indices anywhere(study.n_rows(), 0);
  if (study.has_one_target_per_group()) {
    const bool follow_labels = folds.kind == FoldKind::group_sets ||
                               (folds.kind == FoldKind::custom && keeps_groups_whole(folds, study));
    return SwapRule{RelabelingKind::groups, study.groups.codes, anywhere, follow_labels};
  }
  const auto swap_blocks = [&](const Indices& blocks) {
    return SwapRule{RelabelingKind::blocks, blocks, study.group_codes(),
                    folds.kind == FoldKind::contiguous_by_class};
  };
  // The model of the target given the confounds is of single values. Taken as independent along a
  // block, they would overstate the evidence, so such blocks count as serial rows.
  if (!study.blocks.empty() && (study.confounds.empty() ||
                                study.has_one_target_in_each(sets_by_code(study.block_codes())))) {
    return swap_blocks(study.block_codes());
  }
  if (!serial) {
    return rule_for_rows(study, folds);
  }
  if (study.task == Task::regression && runs_can_swap(study)) {
    return SwapRule{RelabelingKind::groups, study.groups.codes, anywhere};
  }
  // A shift cannot be drawn given the confounds, and so relies on their regression. That suffices
  // for whatever the classes have in common with its columns, but not for interactions.
  Random random(seed, Stream::checks);
  if (study.task == Task::classification && classes_follow_interactions(study, random)) {
    return swap_blocks(stretches_of_one_target(study));
  }
  return std::nullopt;
}

void set_up_sampler(Relabelings& scheme, Index n_classes, Random& random) {
  if (n_classes != 2) {
    scheme.hub =
        sweep_within(scheme.strata, scheme.density, index_range(std::ssize(scheme.units)), random);
    return;
  }
  constexpr Index kMostUnits = 256;  // The table of chances grows with the square of this.
  scheme.strata = subdivide(scheme.strata, kMostUnits, random);
  scheme.chances.resize(scheme.strata.size());
  parallel_for(std::ssize(scheme.strata), [&](Index s) {
    scheme.chances[s] = selection_chances(scheme.strata[s], scheme.density);
  });
}

void set_up_swaps(Relabelings& scheme, const SwapRule& rule, const Study& study,
                  const FeatureSample& features) {
  scheme.kind = rule.kind;
  scheme.carries_folds = rule.carries_folds;
  scheme.units = sets_by_code(rule.units);
  const auto [values, lengths] = target_sequences(study, scheme.units);
  Indices first_rows;
  Indices uses;
  for (const Indices& rows : scheme.units) {
    first_rows.push_back(rows[0]);
    uses.push_back(kUnused);
    for (const Index row : rows) {
      uses.back() |= study.uses[row];
    }
  }
  scheme.strata =
      sets_by_code(cross_codes(cross_codes(take(rule.strata, first_rows), uses), lengths));

  // Draws are numbered from 1, which leaves stream 0 for this.
  Random random(scheme.seed, Stream::relabeling, 0);
  if (!study.confounds.empty()) {
    const Indices groups = rule.kind == RelabelingKind::groups
                               ? Indices(first_rows.size(), 0)
                               : take(study.group_codes(), first_rows);
    const bool asks_features = features && std::ssize(scheme.units) <= kFewUnits;
    const Matrix product = asks_features ? product_in_features(study, features) : Matrix();
    scheme.density =
        fit_target_density(model_units(study, scheme.units, cross_codes(groups, uses), product));
    set_up_sampler(scheme, study.n_classes(), random);
  } else if (auto all = enumerate_within(scheme.strata, values, scheme.count, random)) {
    scheme.enumerated = std::move(*all);
    scheme.count = std::ssize(scheme.enumerated);
    scheme.exhaustive = true;
  }
}

void set_up_runs(Relabelings& scheme, const Study& study, const Folds& folds) {
  scheme.units = sets_by_code(study.run_codes());
  if (study.task == Task::regression) {
    scheme.kind = RelabelingKind::surrogates;
    scheme.surrogate_model = fit_gaussian_model(model_rows(study));
    return;
  }
  scheme.kind = RelabelingKind::shifts;
  scheme.carries_folds = folds.kind == FoldKind::contiguous_by_class;
  double n_shifts = 1;
  for (const Indices& rows : scheme.units) {
    n_shifts *= real(std::ssize(rows));
  }
  scheme.exhaustive = n_shifts - 1 <= real(scheme.count);
  if (scheme.exhaustive) {
    scheme.count = static_cast<Index>(n_shifts) - 1;
  }
}

Indices draw_shifts(const Relabelings& scheme, Index relabeling, Random& random) {
  if (!scheme.exhaustive) {
    return random_shifts(scheme.units, random);
  }
  Indices shifts;
  for (const Indices& rows : scheme.units) {
    shifts.push_back(relabeling % std::ssize(rows));
    relabeling /= std::ssize(rows);
  }
  return shifts;
}

Indices draw_permutation(const Relabelings& scheme, Index relabeling, Random& random) {
  if (scheme.exhaustive) {
    return scheme.enumerated[relabeling - 1];
  }
  if (!scheme.is_conditional()) {
    return shuffle_within(scheme.strata, std::ssize(scheme.units), random);
  }
  return scheme.hub.empty() ? select_within(scheme.strata, scheme.chances, scheme.density, random)
                            : sweep_within(scheme.strata, scheme.density, scheme.hub, random);
}

}  // namespace

Indices Relabelings::sources(Index relabeling, Index n_rows) const {
  if (relabeling == 0) {
    return index_range(n_rows);
  }
  Random random(seed, Stream::relabeling, relabeling);
  if (kind == RelabelingKind::shifts) {
    return shift_runs(units, draw_shifts(*this, relabeling, random), n_rows);
  }
  if (kind == RelabelingKind::surrogates) {
    return flip_cosines(units, surrogate_model, random);
  }
  Indices permutation = draw_permutation(*this, relabeling, random);
  if (kind != RelabelingKind::groups && kind != RelabelingKind::blocks) {
    return permutation;
  }
  Indices rows(n_rows);
  for (Index unit = 0; unit < std::ssize(units); ++unit) {
    const Indices& takers = units[unit];
    const Indices& givers = units[permutation[unit]];
    for (Index k = 0; k < std::ssize(takers); ++k) {
      rows[takers[k]] = givers[k % std::ssize(givers)];
    }
  }
  return rows;
}

Relabelings make_relabelings(const Study& study, const Folds& folds, bool serial, Index limit,
                             std::uint64_t seed, const FeatureSample& features) {
  Relabelings scheme;
  scheme.count = limit;
  scheme.seed = seed;
  if (limit == 0) {
    return scheme;
  }
  if (const std::optional<SwapRule> rule = swap_rule(study, folds, serial, seed)) {
    Study nameless = study;
    nameless.targets = nameless_targets(study);
    set_up_swaps(scheme, *rule, nameless, features);
  } else {
    set_up_runs(scheme, study, folds);
  }
  return scheme;
}

Targets relabeled_targets(const Study& study, const std::vector<Indices>& sources) {
  const Index n = study.n_rows();
  const Index count = std::ssize(sources);
  Targets batch{allocate(n, study.targets.cols() * count), count, study.n_classes()};
  for (Index row = 0; row < n; ++row) {
    for (Index k = 0; k < study.targets.cols(); ++k) {
      for (Index b = 0; b < count; ++b) {
        const Index list = std::ssize(sources[b]) > n ? k : 0;
        batch.values(row, k * count + b) = study.targets(sources[b][list * n + row], k);
      }
    }
  }
  return batch;
}

double changed_share(const Relabelings& relabelings, const Study& study) {
  const Index n = study.n_rows();
  const Index n_draws = std::clamp<Index>(40'000 / n, 2, 100);
  Study scored;
  scored.targets = study.targets;
  for (Index k = 0; study.task == Task::regression && k < study.targets.cols(); ++k) {
    // Normal scores have unit variance, and no outlier that would count for all.
    scored.targets.col(k) = normal_scores(study.targets.col(k));
  }
  double changed = 0;
  for (Index draw = 1; draw <= n_draws; ++draw) {
    const Matrix change =
        relabeled_targets(scored, {relabelings.sources(draw, n)}).values - scored.targets;
    changed += study.task == Task::regression ? change.squaredNorm() / 2
                                              : real((change.array() != 0).count());
  }
  return changed / real(n_draws * study.targets.size());
}

}  // namespace foldwise
