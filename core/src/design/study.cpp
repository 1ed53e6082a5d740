#include "foldwise/design/study.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "foldwise/runtime/error.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {
namespace {

constexpr std::size_t kFewNumbers = 10;
constexpr Index kMostCategories = 2000;

bool are_whole(MatrixView values) {
  return (values.array().isNaN() || values.array() == values.array().round()).all();
}

void check_length(const char* what, Index length, Index n_rows) {
  if (length != n_rows) {
    throw InputError("X has ", n_rows, " samples, but there are ", length, " rows of ", what, ".");
  }
}

void check_lengths(const Study& study, Index n_rows) {
  check_length("the target", study.n_rows(), n_rows);
  if (!study.confounds.empty()) {
    check_length("confounds", study.confounds.values.rows(), n_rows);
  }
  for (const auto& [what, codes] :
       {std::pair{"groups", &study.groups.codes}, std::pair{"blocks", &study.blocks.codes},
        std::pair{"train and test", &study.uses}}) {
    if (!codes->empty()) {
      check_length(what, std::ssize(*codes), n_rows);
    }
  }
}

void check_finite(const std::string& what, const Vector& values) {
  for (Index row = 0; row < values.size(); ++row) {
    if (std::isinf(values(row))) {
      throw InputError("There is an infinite value in ", what, ", at row ", row, ".");
    }
  }
}

void check_categories(const std::string& name, const Vector& values) {
  std::set<double> levels;
  for (const double value : values) {
    if (!std::isnan(value) && levels.insert(value).second && std::ssize(levels) > kMostCategories) {
      throw InputError("Confound \"", name, "\" has more than ", kMostCategories,
                       " categories. Merge them, or give it as numbers.");
    }
  }
}

bool is_complete(const Study& study, Index row) {
  const auto known = [&](const Indices& codes, Index least) {
    return codes.empty() || codes[row] >= least;
  };
  return !study.targets.row(row).hasNaN() &&
         (study.confounds.empty() || !study.confounds.values.row(row).hasNaN()) &&
         known(study.groups.codes, 0) && known(study.blocks.codes, 0) && known(study.uses, kTrain);
}

/// The division of the given rows, with the codes that remain numbered from 0 in the same order.
Division compact(const Division& division, const Indices& rows) {
  if (division.empty()) {
    return {};
  }
  Division kept{.codes = take(division.codes, rows), .names = {}};
  std::map<Index, Index> new_codes;
  for (const Index code : kept.codes) {
    new_codes.try_emplace(code);
  }
  for (auto& [code, new_code] : new_codes) {
    new_code = std::ssize(kept.names);
    kept.names.push_back(division.name(code));
  }
  for (Index& code : kept.codes) {
    code = new_codes[code];
  }
  return kept;
}

void settle_classes(Study& study) {
  if (study.targets.cols() != 1) {
    throw InputError("Classes are one column, but the target has ", study.targets.cols(),
                     ". Decode each column on its own, or use model=\"ridge\" for numbers.");
  }
  if (!are_whole(study.targets) || study.targets.minCoeff() < 0 || study.targets.maxCoeff() > 1e9) {
    throw InputError("Classes must be coded 0, 1, 2 and so on.");
  }
  const Division classes =
      compact({.codes = study.labels(), .names = study.class_names}, index_range(study.n_rows()));
  if (classes.names.size() < 2) {
    throw InputError("The target has only one class, \"", classes.names.front(),
                     "\". Decoding needs at least two.");
  }
  if (std::ssize(classes.names) > std::clamp<Index>(3 * study.n_rows() / 4, 10, kMostCategories)) {
    throw InputError("The target has ", classes.names.size(), " classes in ", study.n_rows(),
                     " samples, too many to learn. If it is an amount, use model=\"ridge\".");
  }
  study.class_names = classes.names;
  std::ranges::transform(classes.codes, study.targets.data(), real);
}

}  // namespace

std::string Division::name(Index code) const {
  return code < std::ssize(names) ? names[code] : std::to_string(code);
}

Indices Study::labels() const {
  Indices codes(n_rows());
  for (Index row = 0; row < n_rows(); ++row) {
    codes[row] = label(row);
  }
  return codes;
}

Indices Study::group_codes() const { return groups.empty() ? Indices(n_rows(), 0) : groups.codes; }

Indices Study::run_codes() const { return cross_codes(group_codes(), uses); }

Indices Study::block_codes() const { return cross_codes(group_codes(), blocks.codes); }

bool Study::has_one_target(const Indices& rows) const {
  return std::ranges::all_of(rows,
                             [&](Index row) { return targets.row(row) == targets.row(rows[0]); });
}

bool Study::has_one_target_in_each(const std::vector<Indices>& sets) const {
  return std::ranges::all_of(sets, [&](const Indices& rows) { return has_one_target(rows); });
}

bool Study::has_one_target_per_group() const {
  return !groups.empty() && has_one_target_in_each(sets_by_code(groups.codes));
}

bool Study::covers_targets(const Indices& rows) const {
  if (task == Task::regression) {
    return !has_one_target(rows);
  }
  std::vector<bool> seen(n_classes());
  for (const Index row : rows) {
    seen[label(row)] = true;
  }
  return std::count(seen.begin(), seen.end(), true) == n_classes();
}

Matrix Study::target_columns() const {
  return task == Task::regression
             ? targets
             : Matrix(one_hot(labels(), n_classes()).rightCols(n_classes() - 1));
}

bool are_few_whole_numbers(const Vector& values) {
  std::set<double> distinct;
  for (const double value : values) {
    if (!std::isnan(value) && (value != std::round(value) ||
                               (distinct.insert(value).second && distinct.size() > kFewNumbers))) {
      return false;
    }
  }
  return true;
}

Task infer_task(MatrixView targets) {
  if (!are_whole(targets)) {
    return Task::regression;
  }
  if (targets.cols() == 1 && are_few_whole_numbers(targets.col(0))) {
    return Task::classification;
  }
  throw InputError(
      "The target has ", targets.cols() == 1 ? "more than 10 distinct" : "several columns of",
      " whole numbers, which could be amounts or codes of classes. Choose with model=\"ridge\" "
      "for amounts, or model=\"lda\" for classes. A PostHoc model takes task=.");
}

Confounds resolve(Confounds confounds) {
  confounds.kinds.resize(confounds.size(), ConfoundKind::automatic);
  for (Index column = 0; column < confounds.size(); ++column) {
    if (column == std::ssize(confounds.names)) {
      confounds.names.push_back(std::to_string(column));
    }
    check_finite(sentence("confound \"", confounds.names[column], '"'),
                 confounds.values.col(column));
    if (confounds.kinds[column] == ConfoundKind::automatic) {
      confounds.kinds[column] = are_few_whole_numbers(confounds.values.col(column))
                                    ? ConfoundKind::category
                                    : ConfoundKind::number;
    }
    if (confounds.kinds[column] == ConfoundKind::category) {
      check_categories(confounds.names[column], confounds.values.col(column));
    }
  }
  return confounds;
}

CompleteStudy complete_rows(const Study& study, Index n_rows) {
  check_lengths(study, n_rows);
  for (Index column = 0; column < study.targets.cols(); ++column) {
    check_finite("the target", study.targets.col(column));
  }
  Indices rows = index_range(n_rows);
  std::erase_if(rows, [&](Index row) { return !is_complete(study, row); });
  if (std::ssize(rows) < 2 || study.targets.cols() == 0) {
    throw InputError("Only ", rows.size(), " of the ", n_rows,
                     " rows have a target and all of their confounds and groups.");
  }
  Study kept{
      .task = study.task,
      .targets = take_rows(study.targets, rows),
      .class_names = study.class_names,
      .confounds = resolve(study.confounds),
      .groups = compact(study.groups, rows),
      .blocks = compact(study.blocks, rows),
      .uses = study.uses.empty() ? Indices(rows.size(), kTrainAndTest) : take(study.uses, rows)};
  kept.confounds.values = study.confounds.empty() ? Matrix(std::ssize(rows), 0)
                                                  : take_rows(study.confounds.values, rows);
  if (kept.task == Task::classification) {
    settle_classes(kept);
  } else {
    kept.class_names.clear();
  }
  return {.study = std::move(kept), .rows = std::move(rows)};
}

}  // namespace foldwise
