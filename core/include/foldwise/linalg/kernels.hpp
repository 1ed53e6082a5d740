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

/// `add_weighted_gram` takes rows of exactly this many values, and this many spare rows and
/// columns.
inline constexpr std::ptrdiff_t kGramWidth = 128;
inline constexpr std::ptrdiff_t kGramPadding = 4;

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

struct Kernels {
  const char* instruction_set;

  /// out = values − shift
  void (*shift_doubles)(const double* values, const double* shift, double* out,
                        std::ptrdiff_t count);
  void (*shift_floats)(const float* values, const double* shift, double* out, std::ptrdiff_t count);

  /// coefficients += basisᵀ·X and squares += the column sums of X², where row i of X is row rows[i]
  /// of `values`. `squares` may be null.
  void (*project)(Tile<const double> values, const std::ptrdiff_t* rows, Tile<const double> basis,
                  Tile<double> coefficients, double* squares);

  /// The lower triangle of sums += X·diag(weights)·Xᵀ. Near the diagonal the upper changes too.
  /// Unlike the BLAS, it reads X where it lies, which pays when many weights share one X.
  void (*add_weighted_gram)(const double* rows, std::ptrdiff_t n_rows, const double* weights,
                            Tile<double> sums);

  /// sums += few·manyᵀ, reading each row of `many` once and where it lies.
  void (*add_inner_products)(Tile<const double> few, Tile<const double> many, Tile<double> sums);

  /// values = (values − basis·coefficients)·diag(factors)
  void (*subtract)(Tile<double> values, Tile<const double> basis, Tile<const double> coefficients,
                   const double* factors);

  /// values = exp(values), for values of at most 700. Results under 1e-304 are rounded up to that.
  void (*exponentiate)(double* values, std::ptrdiff_t count);

  /// gradient −= step · (rising − falling), for those two rows of the kernel matrix. Returns the
  /// variable of greatest gradient that can rise, or −1.
  std::ptrdiff_t (*svm_step)(const SvmState& state, const double* rising, const double* falling,
                             double step);

  /// The variable whose fall gains most beside the rise of `index`, whose kernel row is `row`.
  SvmPartner (*svm_partner)(const SvmState& state, std::ptrdiff_t index, const double* row);
};

/// The kernels of the widest instruction set that this processor has.
const Kernels& kernels();

}  // namespace foldwise
