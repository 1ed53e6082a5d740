#pragma once

#include "foldwise/audit/association.hpp"
#include "foldwise/audit/case.hpp"

/// Each detector adds its findings, or why it could not look. docs/audit.md gives their rules. The
/// levels of their tests sum to about 0.04.
namespace foldwise {

/// Each row's position in its whole run of the input, and the target of the study's row before it.
Confounds order_columns(const Plan& plan, const Study& input);

/// order-effect
void check_order(const Case& audited, Verdict& verdict);

/// nested-subclasses, confounded and precleaned-confounds, from the table's columns.
void check_columns(const Case& audited, Verdict& verdict);

/// precleaned-confounds, from the features alone.
void check_spread(const Case& audited, Verdict& verdict);

/// variance-difference
void check_variances(const Case& audited, Verdict& verdict);

/// mean-amplitude
void check_amplitude(const Case& audited, Verdict& verdict);

/// duplicate-samples that are not exact copies.
void check_near_copies(const Case& audited, Verdict& verdict);

/// Adds to a finding of temporal-leakage the score under the default folds.
void measure_leakage(const Case& audited, Verdict& verdict);

/// confound-leakage and nonlinear-confound
void check_confound_removal(const Case& audited, Verdict& verdict);

}  // namespace foldwise
