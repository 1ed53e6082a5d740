#pragma once

#include "foldwise/preprocess/fold_features.hpp"

namespace foldwise {

/// `ResidualFeatures::gram` of several fits that use much the same rows, from one pass over them.
///
/// A fit's preprocessed rows are Q·X·W, where W is diagonal and Q = I − basis·basis_trainᵀ acts on
/// the rows alone. So its Gram matrix is Q·(X·W²·Xᵀ)·Qᵀ, and only W² differs in the long sum.
/// Features for which Q would cancel more than three digits take the direct way.
std::vector<FoldGram> shared_grams(const Features& features, std::span<const RowFit* const> fits,
                                   Columns columns, bool standardize);

}  // namespace foldwise
