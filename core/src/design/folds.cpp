#include "foldwise/design/folds.hpp"

#include <algorithm>
#include <set>

#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/memory.hpp"
#include "foldwise/runtime/random.hpp"
#include "foldwise/solvers/basis.hpp"
#include "nameless.hpp"

namespace foldwise {
namespace {

constexpr Index kDefaultFolds = 5;
constexpr Index kMostSingleGroups = 20;
/// Folds × rows. Leave-one-out reaches it at 14,000 rows.
constexpr double kMostEntries = 2e8;

void check_size(double n_folds, Index n_rows) {
  constexpr double kBytesOfAFold = 2000;  // its outcomes and tallies
  // The plan and the result each list every fold's rows.
  require_memory(n_folds * (2 * sizeof(Index) * real(n_rows) + kBytesOfAFold),
                 sentence(n_folds, " folds of ", n_rows, " rows"), "Use fewer folds or repeats.");
  if (n_folds * real(n_rows) > kMostEntries) {
    throw InputError("There would be ", n_folds, " folds of ", n_rows,
                     " rows, and folds × rows is ", "limited to ", kMostEntries,
                     ". Use fewer folds or repeats.");
  }
}

/// The rows or whole groups that folds are made of.
struct Units {
  Indices of_row;
  Matrix targets;  ///< each unit's mean target or class shares

  [[nodiscard]] Index size() const { return targets.rows(); }
};

Units make_units(const Study& study) {
  const Matrix targets = nameless_targets(study).leftCols(1);
  if (study.groups.empty()) {
    return {.of_row = index_range(study.n_rows()), .targets = targets};
  }
  const std::vector<Indices> groups = sets_by_code(study.groups.codes);
  const Matrix columns =
      study.task == Task::regression
          ? targets
          : one_hot(Indices(targets.data(), targets.data() + targets.size()), study.n_classes());
  Units units{.of_row = study.groups.codes, .targets = Matrix(std::ssize(groups), columns.cols())};
  for (Index group = 0; group < units.size(); ++group) {
    units.targets.row(group) = take_rows(columns, groups[group]).colwise().mean();
  }
  return units;
}

/// Deals the units to folds like cards, in the order of their targets, equal ones shuffled.
Indices deal(const Units& units, Index n_folds, Task task, Random& random) {
  Indices order = random.permutation(units.size());
  std::ranges::stable_sort(order, [&](Index a, Index b) {
    const double* first = &units.targets(a, 0);
    const double* second = &units.targets(b, 0);
    const Index width = units.targets.cols();
    return std::lexicographical_compare(first, first + width, second, second + width);
  });
  Indices seats = index_range(n_folds);
  Indices parts(units.size());
  for (Index rank = 0; rank < units.size(); ++rank) {
    if (task == Task::regression && rank % n_folds == 0) {
      random.shuffle(seats);
    }
    parts[order[rank]] = seats[rank % n_folds];
  }
  return take(parts, units.of_row);
}

/// The fewest units in which a class occurs.
Index rarest_class(const Study& study, const Units& units) {
  Index fewest = units.size();
  for (const Indices& rows : sets_by_code(study.labels())) {
    const Indices owners = take(units.of_row, rows);
    fewest = std::min(fewest, std::ssize(std::set(owners.begin(), owners.end())));
  }
  return fewest;
}

Index default_count(const Study& study, const Units& units) {
  // Held out alone, a single value is always on the far side of the training mean.
  const Index units_per_fold = study.groups.empty() || study.has_one_target_per_group() ? 3 : 1;
  const Index most =
      study.task == Task::regression ? units.size() / units_per_fold : rarest_class(study, units);
  return std::clamp<Index>(most, 2, kDefaultFolds);
}

Folds contiguous_folds(const Study& study, Index n_folds) {
  const Indices units = study.blocks.empty() ? index_range(study.n_rows()) : study.block_codes();
  Folds folds{FoldKind::contiguous, splits_of_partition(contiguous_parts(units, n_folds)), 1};
  if (study.task == Task::regression) {
    return folds;
  }
  Indices changes = study.labels();
  changes.erase(std::unique(changes.begin(), changes.end()), changes.end());
  const bool trainable = std::ranges::all_of(
      folds.splits, [&](const Split& split) { return study.covers_targets(split.train); });
  if (trainable && std::ssize(changes) > study.n_classes()) {
    return folds;
  }
  Indices parts(study.n_rows());
  for (const Indices& rows : sets_by_code(study.labels())) {
    const Indices spans = contiguous_parts(take(units, rows), n_folds);
    for (Index k = 0; k < std::ssize(rows); ++k) {
      parts[rows[k]] = spans[k];
    }
  }
  return {FoldKind::contiguous_by_class, splits_of_partition(parts), 1};
}

/// Whether no row or group is both trained and tested on, so that one split leaks nothing.
bool uses_are_apart(const Study& study, const Units& units) {
  Indices uses(units.size(), kUnused);
  for (Index row = 0; row < study.n_rows(); ++row) {
    uses[units.of_row[row]] |= study.uses[row];
  }
  return std::ranges::count(uses, kTrainAndTest) == 0;
}

void check_request(const Study& study, const FoldOptions& options, const Units& units) {
  if (options.n_repeats < 1) {
    throw InputError("n_repeats must be at least 1, not ", options.n_repeats, ".");
  }
  if (options.n_folds < 0 || options.n_folds == 1 ||
      (study.groups.empty() && options.n_folds > study.n_rows())) {
    throw InputError("cv must be between 2 and the number of samples, ", study.n_rows(), ", not ",
                     options.n_folds, ".");
  }
  if (options.request == FoldRequest::leave_one_per_class && study.task == Task::regression) {
    throw InputError("cv=\"leave-one-per-class\" needs classes, but the target is continuous.");
  }
  if (options.request != FoldRequest::custom && units.size() < 2) {
    throw InputError("All rows are in one group, \"", study.groups.name(0),
                     "\", so none can be held out. Leave out groups=.");
  }
}

Index choose_count(const Study& study, const FoldOptions& options, const Units& units) {
  if (options.request == FoldRequest::leave_one_out) {
    return units.size();
  }
  if (options.request == FoldRequest::leave_one_per_class) {
    return std::max<Index>(rarest_class(study, units), 2);
  }
  if (options.n_folds > 0) {
    return std::min(options.n_folds, units.size());
  }
  const auto complete = [&](const Indices& rows) { return study.covers_targets(rows); };
  const bool singly = !study.groups.empty() && units.size() <= kMostSingleGroups &&
                      std::ranges::all_of(sets_by_code(study.groups.codes), complete);
  return singly ? units.size() : default_count(study, units);
}

std::string where_class_occurs(const Study& study, Index code) {
  const Indices rows = sets_by_code(study.labels())[code];
  const Indices groups = take(study.group_codes(), rows);
  if (!study.groups.empty() && std::ranges::count(groups, groups[0]) == std::ssize(groups)) {
    return sentence("occurs only in group \"", study.groups.name(groups[0]),
                    "\". Use other groups");
  }
  return sentence("has ", rows.size(), rows.size() == 1 ? " sample" : " samples",
                  " in all. Use other folds");
}

}  // namespace

std::vector<Split> splits_of_partition(const Indices& parts) {
  std::vector<Split> splits;
  for (Indices& test : sets_by_code(parts)) {
    if (test.empty()) {
      continue;
    }
    Indices train = index_range(std::ssize(parts));
    std::erase_if(train, [&](Index row) { return parts[row] < 0 || parts[row] == parts[test[0]]; });
    splits.push_back({.train = std::move(train), .test = std::move(test)});
  }
  return splits;
}

Indices contiguous_parts(const Indices& units, Index n_parts) {
  const Indices in_order = cross_codes(units, units);
  Indices parts;
  Index before = 0;
  for (const Indices& rows : sets_by_code(in_order)) {
    const Index middle = 2 * before + std::ssize(rows);
    parts.push_back(middle * n_parts / (2 * std::ssize(units)));
    before += std::ssize(rows);
  }
  return take(parts, in_order);
}

Folds make_folds(const Study& study, const FoldOptions& options, bool serial, std::uint64_t seed) {
  const Units units = make_units(study);
  check_request(study, options, units);
  if (options.request == FoldRequest::custom) {
    return {FoldKind::custom, options.custom, 1};
  }
  if (uses_are_apart(study, units)) {
    const Indices all = index_range(study.n_rows());
    return {FoldKind::train_and_test, {Split{all, all}}, 1};
  }
  const bool grouped = !study.groups.empty();
  const Index n_folds = choose_count(study, options, units);
  check_size(real(n_folds) * real(options.n_repeats), study.n_rows());
  if (!grouped && !study.blocks.empty() && options.request == FoldRequest::leave_one_out) {
    return {FoldKind::leave_one_group_out, splits_of_partition(study.block_codes()), 1};
  }
  if (!grouped &&
      (!study.blocks.empty() || (serial && options.request == FoldRequest::automatic))) {
    return contiguous_folds(study, n_folds);
  }
  if (n_folds == units.size()) {
    return {grouped ? FoldKind::leave_one_group_out : FoldKind::leave_one_out,
            splits_of_partition(units.of_row), 1};
  }
  Folds folds{grouped ? FoldKind::group_sets : FoldKind::stratified, {}, options.n_repeats};
  for (Index repeat = 0; repeat < options.n_repeats; ++repeat) {
    Random random(seed, Stream::folds, repeat);
    for (Split& split : splits_of_partition(deal(units, n_folds, study.task, random))) {
      folds.splits.push_back(std::move(split));
    }
  }
  return folds;
}

Indices roles_of(const Split& split, Index n_rows) {
  Indices roles(n_rows, kUnused);
  for (const Index row : split.train) {
    roles[row] |= kTrain;
  }
  for (const Index row : split.test) {
    roles[row] |= kTest;
  }
  return roles;
}

Split restrict_to_uses(Split split, const Study& study) {
  std::erase_if(split.train, [&](Index row) { return (study.uses[row] & kTrain) == 0; });
  std::erase_if(split.test, [&](Index row) { return (study.uses[row] & kTest) == 0; });
  return split;
}

void check_folds(const Folds& folds, const Study& study) {
  if (folds.splits.empty()) {
    throw InputError("No fold has any sample to test. Check cv= and test=.");
  }
  for (Index fold = 0; fold < std::ssize(folds.splits); ++fold) {
    const Split split = restrict_to_uses(folds.splits[fold], study);
    std::vector<bool> learned(study.n_classes());
    for (Index k = 0; study.task == Task::classification && k < std::ssize(split.train); ++k) {
      learned[study.label(split.train[k])] = true;
    }
    if (std::ranges::count(roles_of(split, study.n_rows()), kTrainAndTest) > 0) {
      throw InputError("Fold ", fold + 1, " tests on samples that it also trains on. Check cv=.");
    }
    const Index missing = std::find(learned.begin(), learned.end(), false) - learned.begin();
    if (missing < study.n_classes()) {
      throw InputError("Fold ", fold + 1, " has no training samples of class \"",
                       study.class_names[missing], "\", which ", where_class_occurs(study, missing),
                       ", or leave it out with classes=.");
    }
    if (std::ssize(split.train) < 2) {
      throw InputError("Fold ", fold + 1, " has fewer than two training samples. Use other folds.");
    }
  }
}

}  // namespace foldwise
