#pragma once

#include "foldwise/preprocess/residualize.hpp"

namespace foldwise {

/// For each fit, whether all of its basis suits the training rows better than the first `n_linear`
/// columns: by the mean over features of log(residual sum of squares) − 2·log(n − columns).
std::vector<bool> full_bases_fit_better(const Features& features,
                                        std::span<const RowFit* const> fits,
                                        const Indices& n_linear, Columns columns);

}  // namespace foldwise
