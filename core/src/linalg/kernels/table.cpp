// Compiled once for each instruction set, which FOLDWISE_SET and FOLDWISE_SET_NAME name.
#include "exponential.hpp"
#include "gram.hpp"
#include "residuals.hpp"
#include "svm_scans.hpp"

namespace foldwise::FOLDWISE_SET {

extern const Kernels kKernels = {
    .instruction_set = FOLDWISE_SET_NAME,
    .shift_doubles = shift_values<double>,
    .shift_floats = shift_values<float>,
    .project = project,
    .add_weighted_gram = add_weighted_gram,
    .add_inner_products = add_inner_products,
    .subtract = subtract,
    .exponentiate = exponentiate,
    .svm_step = svm_step,
    .svm_partner = svm_partner,
};

}  // namespace foldwise::FOLDWISE_SET
