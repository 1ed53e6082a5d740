#pragma once

#include <memory>
#include <vector>

#include "foldwise/crossval/model.hpp"

/// The built-in models. A list of several parameters is tuned. Classifiers weigh classes equally.
namespace foldwise {

/// Linear discriminant analysis with the covariance (1 − λ)·S_within/n + λ·tr(S_total)/(n·p)·I.
/// Without a shrinkage λ, it is Ledoit and Wolf's, taken from the features without their labels.
std::unique_ptr<Model> make_lda(std::vector<double> shrinkages = {});

/// Minimises ‖y − Xw − b‖² + α‖w‖². Without any α, it is tuned over `relative_penalties`.
std::unique_ptr<Model> make_ridge(std::vector<double> alphas = {});

/// 10³ down to 10⁻⁵, in half decades: multiples of the mean eigenvalue of the training scatter.
std::vector<double> relative_penalties();

/// Minimises C·Σ weight·(log loss) + ½‖W‖²; multinomial for more than two classes.
std::unique_ptr<Model> make_logistic(std::vector<double> costs = {1});

enum class SvmKernel : std::uint8_t { linear, rbf };

struct SvmOptions {
  std::vector<double> costs{1};
  SvmKernel kernel = SvmKernel::linear;
  /// Of exp(−γ‖x − x′‖²). 0 means 1 / (features · variance of all training values).
  double gamma = 0;
  /// A factor on the cost for each class. None weighs classes equally.
  std::vector<double> class_weights;
};

/// Minimises C·Σ weight·(hinge loss) + ½‖w‖² with a free intercept, for each pair of classes.
std::unique_ptr<Model> make_svm(SvmOptions options = {});

/// Gaussian naive Bayes. Every variance gains 1e-9 of the greatest variance of any feature.
/// Outputs are log odds for two classes, else log posterior probabilities.
std::unique_ptr<Model> make_naive_bayes();

/// A fitted model's outputs for new rows. Those of an SVM are for the pairs of classes.
Matrix outputs_of(const LinearFit& fit, MatrixView rows);
Matrix outputs_of(const KernelFit& fit, MatrixView rows);
Matrix outputs_of(const GaussianFit& fit, MatrixView rows);

/// From outputs for the pairs (0, 1), (0, 2), ..., (1, 2), ..., each positive for its second class,
/// to each class's wins, plus under a third of a win for its margins. Two classes keep their
/// output.
Matrix pairwise_votes(const Matrix& pair_outputs, Index n_classes);

}  // namespace foldwise
