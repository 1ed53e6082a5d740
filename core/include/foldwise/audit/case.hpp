#pragma once

#include "foldwise/audit/quick_checks.hpp"
#include "foldwise/crossval/held_out.hpp"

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

/// Orthonormal columns, with the study's rows.
struct Bases {
  explicit Bases(const Study& study);

  Matrix constant;
  Matrix targets;   ///< see `target_basis`
  Matrix declared;  ///< the constant, and the study's confounds with their splines
  Matrix declared_and_targets;
};

/// A decoding under audit, which can be run again with a change. It keeps references to its parts.
struct Case {
  const Job& job;
  const Model& plain_model;  ///< the job's, if that can take any columns as features
  bool is_linear;
  const Scored& scored;
  const Confounds& order;    ///< see `order_columns`
  const Confounds& columns;  ///< the table's other columns, for the study's rows; none is missing
  const Sketch& sketch;      ///< empty without data
  const Bases bases{job.plan.study};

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

/// The same without the constant.
Matrix terms_of(const Confounds& confounds, Index n_rows, bool splines);

/// The target's columns, at unit length and uncorrelated.
Matrix target_basis(const Study& study);

/// Numbers the values of a single column in their order of appearance.
Indices level_codes(const Confounds& column);

/// The confounds= argument that adds a column to the declared ones.
std::string with_confound(const Study& study, const std::string& name);

}  // namespace foldwise
