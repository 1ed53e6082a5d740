#pragma once

#include "foldwise/design/folds.hpp"

namespace foldwise {

/// The part of a partition that each row is in, for the round of folds that `fold` belongs to.
/// It is −1 for a row that this round does not test.
Indices partition_around(const Folds& folds, Index fold, Index n_rows);

/// At most five splits of the training rows, for tuning.
///
/// They hold out the other parts of the outer partition. So they are as stratified, grouped and
/// contiguous as the outer folds, under every relabelling. Where those parts do not cover the
/// training rows, new ones are made without the labels.
std::vector<Split> inner_splits(const Indices& train, const Indices& partition, const Study& study,
                                bool serial, std::uint64_t seed);

}  // namespace foldwise
