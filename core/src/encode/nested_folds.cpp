#include "foldwise/encode/nested_folds.hpp"

#include <algorithm>

#include "foldwise/design/inner_folds.hpp"
#include "foldwise/encode/lagged.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

constexpr Index kMostFolds = 200;
constexpr Index kFewestTested = 3;

/// Divides the complete rows ever more finely, until every set that it was shown is whole cells.
class CellCutter {
 public:
  CellCutter(const Indices& rows, Indices bounds, Index gap)
      : rows_(rows), bounds_(std::move(bounds)), gap_(gap), cells_(rows.size()) {}

  /// Takes the gap out of the training rows.
  [[nodiscard]] Split separate(Split split) const {
    std::vector<bool> close(bounds_.back());
    Index done = 0;
    std::ranges::sort(split.test);
    for (const Index row : take(rows_, split.test)) {
      const auto end = std::ranges::upper_bound(bounds_, row);
      for (done = std::max({done, row - gap_, end[-1]}); done < std::min(row + gap_ + 1, *end);) {
        close[done++] = true;
      }
    }
    std::erase_if(split.train, [&](Index row) { return close[rows_[row]]; });
    return split;
  }

  void add(const Split& split) {
    checkpoint();
    const Indices roles = roles_of(split, std::ssize(rows_));
    Indices renamed(4 * n_cells_, -1);
    n_cells_ = 0;
    for (Index row = 0; row < std::ssize(rows_); ++row) {
      Index& name = renamed[4 * cells_[row] + roles[row]];
      cells_[row] = name = name < 0 ? n_cells_++ : name;
    }
    roles_.emplace_back(roles.begin(), roles.end());
  }

  [[nodiscard]] std::vector<Indices> cells() const { return sets_by_code(cells_); }

  /// The k-th split that was added, as lists of the final cells.
  [[nodiscard]] Split in_cells(Index k, const std::vector<Indices>& cells) const {
    Split split;
    for (Index cell = 0; cell < std::ssize(cells); ++cell) {
      if (const auto role = roles_[k][cells[cell][0]]; role != kUnused) {
        (role == kTrain ? split.train : split.test).push_back(cell);
      }
    }
    return split;
  }

 private:
  const Indices& rows_;
  Indices bounds_;
  Index gap_;
  Indices cells_;
  Index n_cells_ = 1;
  std::vector<std::vector<std::uint8_t>> roles_;
};

/// The user's splits, with the rows numbered among the complete ones.
void renumber(std::vector<Split>& splits, const Indices& rows, Index n_rows) {
  Indices numbers(n_rows, -1);
  for (Index k = 0; k < std::ssize(rows); ++k) {
    numbers[rows[k]] = k;
  }
  for (Split& split : splits) {
    for (Indices* part : {&split.train, &split.test}) {
      if (std::ranges::any_of(*part, [&](Index row) { return row < 0 || row >= n_rows; })) {
        throw InputError("cv names a row outside 0 to ", n_rows - 1, ".");
      }
      *part = take(numbers, *part);
      std::erase(*part, -1);
    }
  }
}

void check_tests(const std::vector<Split>& splits, Index n_rows) {
  std::vector<bool> tested(n_rows);
  for (Index fold = 0; fold < std::ssize(splits); ++fold) {
    if (std::ssize(splits[fold].test) < kFewestTested) {
      throw InputError("Fold ", fold + 1, " tests ", splits[fold].test.size(),
                       " of the samples, and a score needs at least ", kFewestTested,
                       ". Use fewer folds.");
    }
    for (const Index row : splits[fold].test) {
      if (tested[row]) {
        throw InputError("Fold ", fold + 1, " tests a sample again, but each has one held-out ",
                         "prediction. Use folds whose test sets do not overlap.");
      }
      tested[row] = true;
    }
  }
}

}  // namespace

Indices NestedFolds::rows_of(const Indices& chosen) const {
  Indices rows;
  for (const Index cell : chosen) {
    rows.insert(rows.end(), cells[cell].begin(), cells[cell].end());
  }
  return rows;
}

Index NestedFolds::count_rows(const Indices& chosen) const {
  Index count = 0;
  for (const Index cell : chosen) {
    count += std::ssize(cells[cell]);
  }
  return count;
}

NestedFolds nest_folds(const CompleteStudy& complete, const Indices& trials, Index n_rows,
                       const NestingOptions& options) {
  const auto& [study, rows] = complete;
  Folds outer;
  if (options.tests || options.tunes) {
    FoldOptions request = options.folds;
    renumber(request.custom, rows, n_rows);
    outer = make_folds(study, request, true, options.seed);
    if (std::ssize(outer.splits) > kMostFolds) {
      throw InputError("There would be ", outer.splits.size(), " folds, and an encoding model ",
                       "takes at most ", kMostFolds, ". Use cv=10.");
    }
    check_folds(outer, study);
  }
  CellCutter cutter(rows, trial_bounds(trials, n_rows), std::min(options.gap, n_rows));
  const auto add = [&](const Split& given) {
    Split split = cutter.separate(given);
    if (split.train.empty()) {
      throw InputError("A gap of ", options.gap, " samples leaves a fold nothing to train on. ",
                       "Use a shorter gap= or lags=, or hold out whole trials with groups=.");
    }
    cutter.add(split);
    return split;
  };
  Indices n_inner;
  if (options.tests) {
    check_tests(outer.splits, study.n_rows());
    const Indices partition = partition_around(outer, 0, study.n_rows());
    for (const Split& split : outer.splits) {
      const Indices train = add(split).train;
      std::vector<Split> inner;
      if (options.tunes) {
        inner = inner_splits(train, partition, study, true, options.seed);
      }
      std::ranges::for_each(inner, add);
      n_inner.push_back(std::ssize(inner));
    }
    outer.splits.clear();
  }
  add({.train = index_range(study.n_rows()), .test = {}});
  std::ranges::for_each(outer.splits, add);
  n_inner.push_back(std::ssize(outer.splits));

  NestedFolds nested{.cells = cutter.cells(), .folds = {}, .kind = outer.kind};
  Index next = 0;
  for (const Index count : n_inner) {
    NestedFold& fold = nested.folds.emplace_back();
    fold.outer = cutter.in_cells(next++, nested.cells);
    while (std::ssize(fold.inner) < count) {
      fold.inner.push_back(cutter.in_cells(next++, nested.cells));
    }
  }
  for (Indices& cell : nested.cells) {
    cell = take(rows, cell);
  }
  return nested;
}

}  // namespace foldwise
