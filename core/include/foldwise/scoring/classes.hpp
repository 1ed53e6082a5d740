#pragma once

#include "foldwise/design/targets.hpp"

/// From a classifier's outputs, laid out as `Targets` describes, to what is counted.
namespace foldwise {

/// rows × (classes · relabellings): 1 for the class of greatest output. A tie shares it.
Matrix prediction_shares(MatrixView outputs, Index n_classes, Index n_relabelings);

/// In the same layout, the share of the other classes that each class beats. A tie counts half.
Matrix pairwise_shares(MatrixView outputs, Index n_classes, Index n_relabelings);

/// For one relabelling: the first class of greatest output in each row.
Indices predicted_classes(const Matrix& outputs);

/// For one relabelling: how many rows of each true class (rows) were given each class (columns).
Matrix confusion_counts(const Targets& truth, const Matrix& outputs);

/// For each relabelling and cell, the mean over pairs of classes of the chance that the difference
/// between their outputs ranks a row of one above a row of the other. NaN without any such pair.
RowVector areas_under_curve(const Targets& truth, MatrixView outputs);

}  // namespace foldwise
