// Compiled once for each instruction set, which FOLDWISE_SET and FOLDWISE_SET_NAME name.
#include "exponential.hpp"
#include "gram.hpp"
#include "residuals.hpp"
#include "stacks.hpp"
#include "svm_scans.hpp"
#include "wins.hpp"

namespace foldwise::FOLDWISE_SET {

extern const Kernels kKernels = {
    .instruction_set = FOLDWISE_SET_NAME,
    .n_lanes = kLanes,
    .shift_doubles = shift_values<double>,
    .shift_floats = shift_values<float>,
    .project = project,
    .add_weighted_gram = add_weighted_gram,
    .add_inner_products = add_inner_products,
    .subtract = subtract,
    .exponentiate = exponentiate,
    .svm_step = svm_step,
    .svm_partner = svm_partner,
    .multiply_stacks = multiply_stacks,
    .factor_stack = factor_stack,
    .substitute = substitute,
    .scale_symmetric = scale_symmetric,
    .fourth_powers = fourth_powers,
    .count_wins = count_wins,
};

}  // namespace foldwise::FOLDWISE_SET
