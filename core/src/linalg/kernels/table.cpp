// Compiled once for each instruction set, which FOLDWISE_SET and FOLDWISE_SET_NAME name.
#include "columns.hpp"
#include "epochs.hpp"
#include "exponential.hpp"
#include "gather.hpp"
#include "gram.hpp"
#include "inner_products.hpp"
#include "interior.hpp"
#include "residuals.hpp"
#include "rough.hpp"
#include "scaling.hpp"
#include "stacks.hpp"
#include "strips.hpp"
#include "surprisals.hpp"
#include "svm_scans.hpp"
#include "tallies.hpp"

namespace foldwise::FOLDWISE_SET {

extern const Kernels kKernels = {
    .instruction_set = FOLDWISE_SET_NAME,
    .n_lanes = kLanes,
    .shift_doubles = shift_values<double>,
    .shift_floats = shift_values<float>,
    .gather_doubles = gather_values<double>,
    .gather_floats = gather_values<float>,
    .project = project,
    .pack_rows = pack_rows,
    .pack_columns = pack_columns,
    .add_weighted_gram = add_weighted_gram,
    .multiply_rough = multiply_rough,
    .add_inner_products = add_inner_products,
    .subtract = subtract,
    .add_column_sums = add_column_sums,
    .add_column_dots = add_columns<true>,
    .scale_columns = scale_columns,
    .exponentiate = exponentiate,
    .svm_step = svm_step,
    .svm_partner = svm_partner,
    .integrate_strips = integrate_strips,
    .subtract_squares = subtract_squares,
    .log_share = log_share,
    .sum_common_changes = sum_common_changes,
    .multiply_small = multiply_small,
    .add_channel_scatter = add_channel_scatter,
    .interior_move = interior_move,
    .interior_aim = interior_aim,
    .interior_step = interior_step,
    .multiply_stacks = multiply_stacks,
    .add_packed_scatter = add_packed_scatter,
    .unpack_scatter = unpack_scatter,
    .factor_stack = factor_stack,
    .substitute = substitute,
    .choose_scaling = choose_scaling,
    .scaled_norm = scaled_norm,
    .add_fourth_powers = add_fourth_powers,
    .count_wins = count_wins,
    .share_wins = share_wins,
    .sum_by_class = sum_by_class,
    .sum_errors = sum_errors,
};

}  // namespace foldwise::FOLDWISE_SET
