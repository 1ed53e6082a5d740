#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

enum class Task : std::uint8_t { classification, regression };

/// Which group or block each row is in. No codes means that there is no such division.
struct Division {
  Indices codes;                   ///< −1 where it is missing
  std::vector<std::string> names;  ///< of each code, for messages; optional

  [[nodiscard]] bool empty() const { return codes.empty(); }
  [[nodiscard]] std::string name(Index code) const;
};

enum class ConfoundKind : std::uint8_t {
  automatic,  ///< categories if the column has at most 10 distinct whole numbers
  number,
  category,
};

struct Confounds {
  Matrix values;                    ///< rows × confounds; NaN where missing
  std::vector<ConfoundKind> kinds;  ///< optional
  std::vector<std::string> names;   ///< optional

  [[nodiscard]] Index size() const { return values.cols(); }
  [[nodiscard]] bool empty() const { return size() == 0; }
};

/// In cross-decoding, what a row may be used for.
enum Use : std::uint8_t { kUnused = 0, kTrain = 1, kTest = 2, kTrainAndTest = 3 };

/// All that is known about the samples but their features. Only `targets` is required.
struct Study {
  Task task = Task::classification;
  /// rows × targets; NaN where missing. Classes are one column of codes 0, 1, ....
  Matrix targets;
  std::vector<std::string> class_names;
  Confounds confounds;
  Division groups;  ///< held out whole: runs, sessions or participants
  Division blocks;  ///< consecutive rows that stay whole in folds and relabellings
  Indices uses;     ///< a `Use` for each row

  [[nodiscard]] Index n_rows() const { return targets.rows(); }
  /// 0 in regression.
  [[nodiscard]] Index n_classes() const { return std::ssize(class_names); }
  [[nodiscard]] Index label(Index row) const { return static_cast<Index>(targets(row, 0)); }
  [[nodiscard]] Indices labels() const;
  /// Each row's group; all 0 without groups.
  [[nodiscard]] Indices group_codes() const;
  /// Each row's group, with the two sides of a cross-decoding told apart.
  [[nodiscard]] Indices run_codes() const;
  /// Each row's block, with blocks of one name in different groups told apart.
  [[nodiscard]] Indices block_codes() const;
  [[nodiscard]] bool has_one_target(const Indices& rows) const;
  [[nodiscard]] bool has_one_target_in_each(const std::vector<Indices>& sets) const;
  [[nodiscard]] bool has_one_target_per_group() const;
  /// Whether the rows have every class, or in regression a target that varies.
  [[nodiscard]] bool covers_targets(const Indices& rows) const;
  /// One column per class but the first, or the targets themselves.
  [[nodiscard]] Matrix target_columns() const;
};

/// Whether the values other than NaN are all whole, and at most 10 distinct.
bool are_few_whole_numbers(const Vector& values);

/// Classes for a few whole numbers, regression for fractions. Other whole numbers could be ages or
/// stimulus codes, and are refused.
Task infer_task(MatrixView targets);

/// Gives every confound a name and a definite kind. Throws if one is infinite.
Confounds resolve(Confounds confounds);

/// A study cut down to the rows that can be used, with every optional field filled.
struct CompleteStudy {
  Study study;
  Indices rows;  ///< their positions in the input
};

/// Leaves out rows without a target, confound, group, block or use, and classes without rows.
/// Throws if lengths differ from `n_rows`, or if what is left cannot be decoded.
CompleteStudy complete_rows(const Study& study, Index n_rows);

}  // namespace foldwise
