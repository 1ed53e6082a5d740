#pragma once

#include "foldwise/crossval/driver.hpp"
#include "foldwise/runtime/error.hpp"

/// The checks that cost next to nothing, and so run in every decoding.
namespace foldwise {

/// What a decoding gave for the plan's first metric. Without a null, the figures of that are NaN.
struct Scored {
  Metric metric = Metric::balanced_accuracy;
  double score = kNaN;
  double chance = kNaN;
  Vector null;

  /// How much better than chance a score is, on a scale on which a perfect one has about 0.5.
  [[nodiscard]] double height(double value) const;
  [[nodiscard]] double height() const { return height(score); }
  [[nodiscard]] double p_value() const;
  [[nodiscard]] double p_worse() const;
  [[nodiscard]] double null_mean() const;

  /// The null's standard deviation, as a height.
  [[nodiscard]] double null_spread() const;

  /// The height of the null's mean, or 0 if that is within three standard errors of chance.
  [[nodiscard]] double null_bias() const;
};

/// A figure for a sentence.
std::string rounded(double value);

/// Adds the finding, unless there is one with its code.
void add_once(std::vector<Finding>& findings, Finding finding);

/// Folds whose classes are out of balance, and samples that are in a fold twice.
void check_design(const Plan& plan, const FeatureView& features, std::vector<Finding>& findings);

/// A null that is wide or off centre, and an offset or reversal in cross-decoding.
void check_scores(const Plan& plan, const Scored& scored, const std::vector<FoldReport>& folds,
                  std::vector<Finding>& findings);

/// The part of `check_design` that finds duplicate-samples.
void check_exact_copies(const Plan& plan, const FeatureView& features,
                        std::vector<Finding>& findings);

}  // namespace foldwise
