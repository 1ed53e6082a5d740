#pragma once

#include <cstdint>
#include <vector>

#include "foldwise/design/study.hpp"

namespace foldwise {

/// The rows that one fold trains and tests on.
struct Split {
  Indices train;
  Indices test;
};

enum class FoldRequest : std::uint8_t { automatic, leave_one_out, leave_one_per_class, custom };

struct FoldOptions {
  FoldRequest request = FoldRequest::automatic;
  Index n_folds = 0;          ///< for `automatic`; 0 leaves it to the design
  Index n_repeats = 1;        ///< of shuffled folds
  std::vector<Split> custom;  ///< for `custom`
};

enum class FoldKind : std::uint8_t {
  stratified,           ///< shuffled rows, with each class or quantile spread evenly
  leave_one_out,        ///< one row at a time
  leave_one_group_out,  ///< one group at a time
  group_sets,           ///< shuffled whole groups, with their targets spread evenly
  contiguous,           ///< consecutive spans of rows
  contiguous_by_class,  ///< a consecutive span of each class
  train_and_test,       ///< one split, from one condition to another
  custom,
};

/// The folds before cross-decoding narrows them: see `restrict_to_uses`.
struct Folds {
  FoldKind kind = FoldKind::stratified;
  std::vector<Split> splits;
  Index n_repeats = 1;
};

/// Folds for a complete study. `serial` says that rows depend on their neighbours.
Folds make_folds(const Study& study, const FoldOptions& options, bool serial, std::uint64_t seed);

/// The `Use` that the split has for each row.
Indices roles_of(const Split& split, Index n_rows);

/// Keeps the training rows that may train and the test rows that may be tested.
Split restrict_to_uses(Split split, const Study& study);

/// Throws if a fold cannot be trained, naming the fold and the class that it lacks.
void check_folds(const Folds& folds, const Study& study);

/// The splits whose test sets are the rows of each part. Rows in no part (−1) are not used.
std::vector<Split> splits_of_partition(const Indices& parts);

/// Cuts rows into `n_parts` consecutive spans of about equal length, between units only.
Indices contiguous_parts(const Indices& units, Index n_parts);

}  // namespace foldwise
