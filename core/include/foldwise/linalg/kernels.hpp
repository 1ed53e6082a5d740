#pragma once

#include <cstddef>

/// The hot loops. Each is written once and compiled for every instruction set. This header stays
/// free of inline code, whose copies from those builds would collide in the linker.
namespace foldwise {

/// Row-major memory.
template <class Value>
struct Tile {
  Value* data;
  std::ptrdiff_t n_rows;
  std::ptrdiff_t n_columns;
  std::ptrdiff_t stride;
};

/// A matrix for each lane: see `stacks.hpp`. Steps count values.
template <class Value>
struct Stack {
  Value* data = nullptr;
  std::ptrdiff_t n_rows = 0;
  std::ptrdiff_t n_columns = 0;
  std::ptrdiff_t row_step = 0;
  std::ptrdiff_t column_step = 0;
};

/// Stacks are worked on in blocks of this many packs each way. A packed triangle has the blocks on
/// and below the diagonal of a stack whose size is a multiple of this, one after the other, row by
/// row.
inline constexpr std::ptrdiff_t kBlock = 3;

/// Which side of a product is an ordinary matrix, whose entries serve all lanes.
enum class Shared : unsigned char { neither, left, right };

/// result = start ± left·right. Only `left` may be transposed.
struct StackProduct {
  Stack<const double> left{};
  Stack<const double> right{};
  Stack<const double> start{};  ///< zero without data
  Stack<double> result{};
  Shared shared = Shared::neither;
  bool subtracts = false;
};

/// Some rows and columns of an array with any strides.
template <class Value>
struct Gathered {
  const Value* data;
  const std::ptrdiff_t* rows;
  const std::ptrdiff_t* columns;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
};

/// `count_wins` takes at most this many rows in all.
inline constexpr std::ptrdiff_t kMostRanked = 1024;

/// `add_fourth_powers` is fastest on a multiple of this many rows.
inline constexpr std::ptrdiff_t kFourthPowerRows = 5;

/// `add_weighted_gram` takes at most this many columns.
inline constexpr std::ptrdiff_t kGramWidth = 256;

/// `subtract_squares` and `log_share` take a multiple of this many points.
inline constexpr std::ptrdiff_t kPointGroup = 16;

/// See `multiply_rough`. A pack has twice as many floats as doubles.
inline constexpr std::ptrdiff_t kRoughPacks = 3;

/// The dual of a support vector machine between two steps. All arrays have `size` entries.
struct SvmState {
  std::ptrdiff_t size;
  double* gradient;
  const double* diagonal;
  const double* cannot_rise;  ///< infinity at an upper bound, else 0
  const double* cannot_fall;  ///< infinity at a lower bound, else 0
};

struct SvmPartner {
  std::ptrdiff_t index;    ///< −1 if no step gains anything
  double lowest_gradient;  ///< among the variables that can fall
};

/// The part of the (u, v) plane where a quadratic has the sign that all strips have. Strip k is
/// positive for v − slopes[k]·u between edges[2k] and edges[2k + 1], and negative outside.
struct StripRegion {
  std::ptrdiff_t n_strips;  ///< 2 or 3
  double edges[6];
  double slopes[3];
  double constant, u, v, uu, uv, vv;  ///< the quadratic's coefficients
};

namespace interior {

/// The state of the interior-point SVM has a column for each sample, and these rows. Columns that
/// only fill the last pack start at 1, with `kIsRow` and their steps at 0.
enum Row : unsigned char {
  kAlpha,
  kExcess,
  kLoss,
  kMargin,
  kAlphaStep,
  kExcessStep,
  kLossStep,
  kMarginStep,
  kMu,
  kInverseAlpha,
  kInverseExcess,
  kInverseLoss,
  kInverseMu,
  kTheta,
  kPull,
  kIsRow,
  kRows
};

}  // namespace interior

struct InteriorSums {
  double gap;
  double loss;  ///< times the costs
};

struct InteriorStep {
  double steepest;   ///< the greatest share of its way to zero that any variable covers
  double gap_slope;  ///< the gap is a parabola in the step's length
  double gap_curvature;
};

struct Kernels {
  const char* instruction_set;
  std::ptrdiff_t n_lanes;

  /// out = values − shift
  void (*shift_doubles)(const double* values, const double* shift, double* out,
                        std::ptrdiff_t count);
  void (*shift_floats)(const float* values, const double* shift, double* out, std::ptrdiff_t count);
  void (*gather_doubles)(Gathered<double> values, const double* shift, Tile<double> out);
  void (*gather_floats)(Gathered<float> values, const double* shift, Tile<double> out);

  /// coefficients += basisᵀ·X and squares += the column sums of X², where row i of X is row rows[i]
  /// of `values`. `squares` may be null.
  void (*project)(Tile<const double> values, const std::ptrdiff_t* rows, Tile<const double> basis,
                  Tile<double> coefficients, double* squares);

  /// Cuts X into panels of `n_lanes` rows. Each becomes a row of `panels`, with a pack for each
  /// column of X. Lanes past the last row repeat it.
  void (*pack_rows)(Tile<const double> values, Tile<double> panels);

  /// The same panels for X = valuesᵀ. Lanes past the last column of `values` are left alone.
  void (*pack_columns)(Tile<const double> values, Tile<double> panels);

  /// The lower triangle of sums += X·diag(weights)·Xᵀ, from X's panels. `sums` has a row and a
  /// column for every lane, and near the diagonal its upper triangle changes too. Unlike the BLAS,
  /// it does not repack X, which pays when many weights share one X or when it has few rows.
  void (*add_weighted_gram)(Tile<const double> panels, const double* weights, Tile<double> sums);

  /// out = fewᵀ·X in single precision, where X is one panel of `kRoughPacks` packs of floats, with
  /// a row for each row of `few`.
  void (*multiply_rough)(Tile<const float> few, const float* panel, Tile<double> out);

  /// sums += few·manyᵀ, reading each row of `many` once and where it lies.
  void (*add_inner_products)(Tile<const double> few, Tile<const double> many, Tile<double> sums);

  /// values = (values − basis·coefficients)·diag(factors)
  void (*subtract)(Tile<double> values, Tile<const double> basis, Tile<const double> coefficients,
                   const double* factors);

  /// sums += the column sums of the values, or of the products left(i, j) · right(i, j).
  void (*add_column_sums)(Tile<const double> values, double* sums);
  void (*add_column_dots)(Tile<const double> left, Tile<const double> right, double* sums);

  /// values = values·diag(factors)
  void (*scale_columns)(Tile<double> values, const double* factors);

  /// values = exp(values), for values of at most 700. Results under 1e-304 are rounded up to that.
  void (*exponentiate)(double* values, std::ptrdiff_t count);

  /// gradient −= step · (rising − falling), for those two rows of the kernel matrix. Returns the
  /// variable of greatest gradient that can rise, or −1.
  std::ptrdiff_t (*svm_step)(const SvmState& state, const double* rising, const double* falling,
                             double step);

  /// The variable whose fall gains most beside the rise of `index`, whose kernel row is `row`.
  SvmPartner (*svm_partner)(const SvmState& state, std::ptrdiff_t index, const double* row);

  /// Σ weight·φ(u)·∫ quadratic·φ(v) dv over the region, for a multiple of 8 nodes u.
  double (*integrate_strips)(const StripRegion& region, const double* nodes, const double* weights,
                             std::ptrdiff_t count);

  /// out = level − ‖map·x‖² for each column x of the points.
  void (*subtract_squares)(double level, Tile<const double> map, Tile<const double> points,
                           double* out);

  /// out = logs(row) − log Σ_i exp(logs(i)) in each column. The logs are overwritten.
  void (*log_share)(Tile<double> logs, std::ptrdiff_t row, double* out);

  /// See `sum_common_changes` in `lattice.hpp`. There are two or three sets; `weights` may be null.
  double (*sum_common_changes)(Tile<const double> logs, const unsigned* sets, std::ptrdiff_t n_sets,
                               bool tests_union, const double* weights);

  /// out = left·right, which must not overlap. If `lower`, the left is zero above its diagonal.
  void (*multiply_small)(Tile<const double> left, Tile<const double> right, bool lower,
                         Tile<double> out);

  /// The lower triangle of sums += Σ E·Eᵀ, where each row is an E of channels × times.
  void (*add_channel_scatter)(Tile<const double> epochs, Tile<double> sums);

  /// Takes this much of the step, and finds the inverses and theta there.
  InteriorSums (*interior_move)(Tile<double> state, double length);

  /// Starts the step that takes alpha·excess and mu·loss to `aim`, allowing for `correction` times
  /// the second-order term of the step before. Newton's right side is then Aᵀ·pull − (w, 0).
  void (*interior_aim)(Tile<double> state, double aim, double correction);

  /// Completes that step, once the margins' step is known.
  InteriorStep (*interior_step)(Tile<double> state);

  void (*multiply_stacks)(const StackProduct& product);

  /// result = start + rowsᵀ·rows, as packed triangles.
  void (*add_packed_scatter)(Stack<const double> rows, const double* start, double* result);

  /// The lower triangle of result = total − less + more − rowsᵀ·rows, from packed triangles.
  void (*unpack_scatter)(const double* total, const double* less, const double* more,
                         Stack<const double> rows, Stack<double> result);

  /// See `StackCholesky`.
  void (*factor_stack)(Stack<const double> matrix, const double* scales, const double* shifts,
                       const double* diagonal, Stack<double> lower);

  /// result = lower⁻¹·right, for a triangle that holds the reciprocals of its diagonal.
  void (*substitute)(Stack<const double> lower, Stack<const double> right, Stack<double> result);

  /// From the sums of squares of a stack of features: a row of their variances in `n_rows`, or of
  /// ones if that is 0; a row of the factors that scale by those; and a row that starts with a pack
  /// of the scaled sums' total and one of the features' count. A feature whose floor is 0 does not
  /// count, and has the factor 0. One that does not pass its floor gives NaN.
  void (*choose_scaling)(const double* squares, const double* floors, double n_rows,
                         Tile<double> out);

  /// ‖diag(factors)·A·diag(factors)‖² in each lane, from the lower triangle of a symmetric A.
  void (*scaled_norm)(Stack<const double> matrix, const double* factors, double* squared_norms);

  /// sums += Σ_i ‖z_i‖⁴ in each lane, where z = values·diag(factors) − basis·coefficients. The
  /// first column of the basis is taken as 1, and rows in which it is 0 are skipped.
  void (*add_fourth_powers)(Tile<const double> values, Tile<const double> basis,
                            Tile<const double> coefficients, const double* factors, double* sums);

  /// In each lane, the pairs of a `high` and a `low` pack in which the first is greater. A tie
  /// counts half.
  void (*count_wins)(const double* high, std::ptrdiff_t n_high, const double* low,
                     std::ptrdiff_t n_low, double* wins);

  /// See `prediction_shares`.
  void (*share_wins)(Tile<const double> outputs, std::ptrdiff_t n_classes, Tile<double> shares);

  /// A row for each class of the shares that its members got, then one of its members' count, and
  /// then one of the shares that all rows got.
  void (*sum_by_class)(Tile<const double> labels, Tile<const double> shares, Tile<double> sums);

  /// With t and p the truth and the outputs less the baseline: a row each of the column sums of t,
  /// p, t², p², t·p, (t − p)² and |t − p|. Here and above, a column of the truth may serve several.
  void (*sum_errors)(Tile<const double> truth, const double* baseline, Tile<const double> outputs,
                     double* sums);
};

/// The kernels of the widest instruction set that this processor has.
const Kernels& kernels();

}  // namespace foldwise
