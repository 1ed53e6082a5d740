#pragma once

#include "foldwise/information/pid.hpp"

/// Information about a class, from continuous variables that are Gaussian within each class.
namespace foldwise {

struct Mixture {
  Vector weights;
  Matrix means;                     ///< classes × variables
  std::vector<Matrix> covariances;  ///< one for each class, or one for all
};

/// Throws unless each class has more samples than `n_variables`.
void check_class_sizes(const Indices& sizes, Index n_variables);

Indices sizes_of(const std::vector<Indices>& sets);

/// The rows of each class that occurs, after that check.
std::vector<Indices> rows_by_class(const Indices& classes, Index n_variables);

/// Fits the rows of `series`. A class whose covariance is singular gains 1e-9 of each total
/// variance, so that copies, constants and variables that the class determines all have a density.
Mixture fit_mixture(const Matrix& series, const Indices& classes, bool shares_covariance);

/// I(variables; class) in bits.
double mixture_information(const Mixture& mixture, const NormalPoints& points);

/// The same from 2·d sigma points of each class, as in Ince et al. (2017). It can be 0.1 bit off.
double sigma_point_information(const Mixture& mixture);

/// The sources have `sizes` variables each, and the class is the target.
Pid mixture_pid(const Mixture& mixture, const Indices& sizes, PidMeasure measure,
                const NormalPoints& points);

}  // namespace foldwise
