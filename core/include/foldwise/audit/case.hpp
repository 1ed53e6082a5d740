#pragma once

#include <functional>

#include "foldwise/audit/quick_checks.hpp"
#include "foldwise/crossval/held_out.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {

/// A check that could not be made.
struct Unchecked {
  std::string code;
  std::string reason;
};

struct Verdict {
  std::vector<Finding> findings;
  std::vector<Unchecked> unchecked;
  Confounds suspects;  ///< the columns that were found to confound
};

/// What the audit knows of the standardised features Z of all rows. They only serve tests of
/// association, and no score.
struct Sketch {
  /// F, with F·Fᵀ = Z·Zᵀ. For over 1000 rows that holds on average: features are summed into 256
  /// columns with random signs.
  Matrix factor;
  bool is_spectral =
      false;  ///< its columns are orthogonal, and there are no fewer features than rows
  RowVector correlations;  ///< of each feature with the first target column
  /// Each row's length along the direction in which all features rise alike and, if the features
  /// have a large mean, along that.
  Matrix amplitudes;
};

Sketch sketch_features(const Job& job);

/// A decoding under audit, which can be run again with a change. It keeps references to its parts.
struct Case {
  const Job& job;
  const Model& plain_model;  ///< the job's, if that can take any columns as features
  bool is_linear;
  const Scored& scored;
  const Confounds& order;    ///< see `order_columns`
  const Confounds& columns;  ///< the table's other columns, for the study's rows; none is missing
  const Sketch& sketch;      ///< empty without data

  [[nodiscard]] const Plan& plan() const { return job.plan; }
  [[nodiscard]] const Study& study() const { return job.plan.study; }
  [[nodiscard]] bool has_data() const { return sketch.factor.size() > 0; }

  /// The plan, with the first metric and this many relabellings given these confounds.
  [[nodiscard]] Plan given(Confounds confounds, Index n_relabelings = 0) const;

  /// Runs a changed plan on the real features.
  [[nodiscard]] Scored run(const Plan& changed, HeldOut* held_out = nullptr) const;

  /// The same with other features, which have the study's rows. The plain model takes them unless
  /// they stand in for the real ones.
  [[nodiscard]] Scored run_on(const Matrix& features, Plan changed, bool stand_in = false) const;

  /// The score of other features under the plan's own confounds.
  [[nodiscard]] double score_of(const Matrix& features) const {
    return run_on(features, given(study().confounds)).score;
  }
};

/// Both sets of confounds, or column `k` of one.
Confounds joined(Confounds first, const Confounds& second);
Confounds one_of(const Confounds& confounds, Index k);

/// An orthonormal basis of the constant, the confounds and, if asked, their splines.
Matrix basis_of(const Confounds& confounds, Index n_rows, bool splines);

/// Draws rows in place of the study's, such that `values` keep what the design fixes of them: whole
/// groups swap if they are constant in each, serial rows rotate, and others move inside groups.
class Shuffler {
 public:
  Shuffler(const Plan& plan, MatrixView values);

  [[nodiscard]] Indices draw(Random& random) const;

 private:
  std::vector<Indices> groups_;
  Index n_rows_;
  bool serial_;
  bool swaps_groups_;
};

/// Whether draws of a statistic reach the observed one no more often than `level`. It stops as soon
/// as they clearly do (Besag and Clifford 1991).
bool is_significant(double observed, double level, std::uint64_t seed,
                    const std::function<double(Random&)>& draw);

/// Tests of the association between the columns of `values` and those of `others`, given a basis:
/// ‖othersᵀ·v‖² / ‖v‖², where v is what the basis leaves of the values.
class Association {
 public:
  Association(const Plan& plan, Matrix values, const Matrix& others, const Matrix& given);

  [[nodiscard]] double observed() const { return observed_; }
  [[nodiscard]] bool is_high(double level) const { return test(1, level); }
  [[nodiscard]] bool is_low(double level) const { return test(-1, level); }

 private:
  [[nodiscard]] double of(const Matrix& values) const;
  [[nodiscard]] bool test(double sign, double level) const;

  Matrix values_;
  const Matrix& others_;
  const Matrix& given_;
  Shuffler shuffler_;
  std::uint64_t seed_;
  double observed_;
};

}  // namespace foldwise
