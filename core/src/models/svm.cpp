#include "foldwise/solvers/svm.hpp"

#include <algorithm>

#include "built_in.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/models/linear.hpp"
#include "foldwise/models/models.hpp"
#include "foldwise/solvers/kernel_matrix.hpp"

namespace foldwise {
namespace {

/// Up to this many training rows, a kernel matrix is held whole.
constexpr Index kMostKernelRows = 4096;

/// Solves for the given training rows, whose signed costs are given too. The coefficients are those
/// of these rows or, in the primal form, of the features.
using PairSolver = std::function<SvmSolution(const Indices& rows, const Array& costs)>;

/// One machine for each pair of classes and relabelling, in the order of `pairwise_votes`.
LinearSolution solve_pairs(const Targets& train, double cost,
                           const std::vector<double>& class_weights, Index n_primal,
                           const PairSolver& solve) {
  const Index n_classes = train.n_classes;
  if (!class_weights.empty() && std::ssize(class_weights) != n_classes) {
    throw InputError("There are ", n_classes, " classes, but ", class_weights.size(),
                     " class weights.");
  }
  return solve_each(train.n_relabelings, [&](Index b) {
    const Indices labels = train.labels(b);
    const Array weights =
        class_weights.empty()
            ? train.balanced_weights(b)
            : Array(Eigen::Map<const Array>(class_weights.data(), n_classes)(labels));
    const Index n_pairs = n_classes * (n_classes - 1) / 2;
    LinearSolution all{Matrix::Zero(n_primal > 0 ? n_primal : train.n_rows(), n_pairs),
                       RowVector(n_pairs)};
    Index pair = 0;
    for (Index first = 0; first < n_classes; ++first) {
      for (Index second = first + 1; second < n_classes; ++second, ++pair) {
        Indices rows = index_range(train.n_rows());
        std::erase_if(rows,
                      [&](Index row) { return labels[row] != first && labels[row] != second; });
        Array costs = cost * weights(rows);
        for (Index k = 0; k < costs.size(); ++k) {
          costs(k) *= labels[rows[k]] == second ? 1 : -1;
        }
        if ((costs > 0).all() || (costs < 0).all()) {
          all.intercepts(pair) = rows.empty() ? 0 : std::copysign(1, costs(0));
          continue;
        }
        const SvmSolution solution = solve(rows, costs);
        all.coefficients(n_primal > 0 ? index_range(n_primal) : rows, pair) = solution.coefficients;
        all.intercepts(pair) = solution.intercept;
      }
    }
    return all;
  });
}

SvmSolution solve_with_kernel(MatrixView kernel, const Indices& rows, const Array& costs) {
  return std::ssize(rows) == kernel.rows() ? solve_svm_kernel(kernel, costs)
                                           : solve_svm_kernel(Matrix(kernel(rows, rows)), costs);
}

/// `pairwise_votes` for each relabelling of a batch.
Matrix batch_votes(const Matrix& pair_outputs, const Targets& train) {
  if (train.n_classes == 2) {
    return pair_outputs;
  }
  const Index n_relabelings = train.n_relabelings;
  Matrix votes(pair_outputs.rows(), train.n_classes * n_relabelings);
  for (Index b = 0; b < n_relabelings; ++b) {
    const Matrix own =
        pair_outputs(Eigen::indexing::all, Eigen::seq(b, Eigen::indexing::last, n_relabelings));
    set_relabelings(votes, {b}, n_relabelings, pairwise_votes(own, train.n_classes));
  }
  return votes;
}

class PreparedLinearSvm final : public PreparedLinear {
 public:
  PreparedLinearSvm(const FoldFeatures& features, const SvmOptions& options)
      : PreparedLinear(features), options_(options) {}

  [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                            const Indices& settings) const override {
    std::vector<Matrix> outputs = PreparedLinear::predict(train, settings);
    for (Matrix& pairs : outputs) {
      pairs = batch_votes(pairs, train);
    }
    return outputs;
  }

  [[nodiscard]] FittedModel fit(const Targets& train, Index setting) const override {
    FittedModel fitted = PreparedLinear::fit(train, setting);
    std::get<LinearFit>(fitted).pairwise = true;
    return fitted;
  }

 private:
  [[nodiscard]] LinearSolution solve(const Targets& train, Index setting) const override {
    return solve_pairs(train, options_.costs[setting], options_.class_weights,
                       space().is_dual() ? 0 : space().n_coefficients(),
                       [&](const Indices& rows, const Array& costs) {
                         return space().is_dual() ? solve_with_kernel(space().train(), rows, costs)
                                                  : solve_primal(rows, costs);
                       });
  }

  /// Few rows to a feature are nearly separable, where the dual method needs few steps.
  [[nodiscard]] SvmSolution solve_primal(const Indices& rows, const Array& costs) const {
    const MatrixView all = space().train();
    if (2 * std::ssize(rows) > 3 * all.cols() || all.rows() > kMostKernelRows) {
      return std::ssize(rows) == all.rows() ? solve_svm_primal(all, costs)
                                            : solve_svm_primal(take_rows(all, rows), costs);
    }
    SvmSolution solution =
        solve_with_kernel(gram_.get([&] { return row_products(all, all); }), rows, costs);
    solution.coefficients =
        cross_product(take_rows(all, rows), Matrix(solution.coefficients)).col(0);
    return solution;
  }

  const SvmOptions& options_;
  Lazy<Matrix> gram_;
};

class PreparedKernelSvm final : public PreparedModel {
 public:
  PreparedKernelSvm(const FoldFeatures& features, const SvmOptions& options)
      : features_(features),
        options_(options),
        whole_(features.is_wide() || features.n_train() <= kMostKernelRows) {
    if (!whole_) {
      rows_ = features.dense().values;
      gamma_ = choose_gamma(train_rows().squaredNorm() / real(features.n_train()));
      return;
    }
    FoldGram gram = features.gram(false);
    rows_ = std::move(gram.products);
    const Vector norms = rows_.diagonal();
    gamma_ = choose_gamma(norms.mean());
    to_gaussian_kernel(rows_.topRows(features.n_train()), norms, norms, gamma_);
    to_gaussian_kernel(rows_.bottomRows(features.n_test()), gram.test_norms, norms, gamma_);
  }

  [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                            const Indices& settings) const override {
    const MatrixView test = rows_.bottomRows(features_.n_test());
    std::vector<Matrix> outputs;
    for (const Index setting : settings) {
      const auto [coefficients, intercepts] = solve(train, setting);
      const Matrix sums = whole_ ? product(test, coefficients)
                                 : gaussian_kernel_times(test, train_rows(), gamma_, coefficients);
      outputs.push_back(batch_votes(sums.rowwise() + intercepts, train));
    }
    return outputs;
  }

  [[nodiscard]] FittedModel fit(const Targets& train, Index setting) const override {
    const LinearSolution solution = solve(train, setting);
    Indices support = index_range(features_.n_train());
    std::erase_if(support, [&](Index row) { return solution.coefficients.row(row).isZero(0); });
    const double scale = std::sqrt(gamma_);
    const auto [values, scaling] = features_.dense();
    return KernelFit{.scaling = {scaling.centers, scale * scaling.factors},
                     .support = scale * take_rows(values, support),
                     .coefficients = take_rows(solution.coefficients, support),
                     .intercepts = solution.intercepts};
  }

 private:
  /// `variance` is summed over the features. As in scikit-learn, differences between their means
  /// count too, if the features come as they are.
  [[nodiscard]] double choose_gamma(double variance) const {
    if (options_.gamma > 0) {
      return options_.gamma;
    }
    if (features_.is_only_centered()) {
      RowArray centers(features_.n_features());
      features_.for_each_block([&](Index first, MatrixView block, const Scaling& scaling) {
        centers.segment(first, block.cols()) = scaling.centers;
      });
      variance += (centers - centers.mean()).square().sum();
    }
    return variance > 0 ? 1 / variance : 1;
  }

  [[nodiscard]] MatrixView train_rows() const { return rows_.topRows(features_.n_train()); }

  [[nodiscard]] LinearSolution solve(const Targets& train, Index setting) const {
    return solve_pairs(train, options_.costs[setting], options_.class_weights, 0,
                       [&](const Indices& rows, const Array& costs) {
                         if (whole_) {
                           return solve_with_kernel(train_rows(), rows, costs);
                         }
                         return solve_on_demand(rows, costs);
                       });
  }

  [[nodiscard]] SvmSolution solve_on_demand(const Indices& rows, const Array& costs) const {
    GaussianKernelCache cache(take_rows(train_rows(), rows), gamma_);
    if (auto solution = solve_svm_dual([&](Index i) { return cache.row(i); },
                                       Vector::Ones(costs.size()), costs)) {
      return *solution;
    }
    throw InputError("The support vector machine did not converge. Lower C.");
  }

  const FoldFeatures& features_;
  const SvmOptions& options_;
  bool whole_;
  Matrix rows_;  ///< the kernel if `whole_`, else the features
  double gamma_ = 1;
};

}  // namespace

std::unique_ptr<Model> make_svm(SvmOptions options) {
  check_costs(options.costs);
  check_parameters("gamma", {options.gamma}, "a positive number",
                   [](double gamma) { return gamma >= 0; });
  check_parameters("A class weight", options.class_weights, "a positive number",
                   [](double weight) { return weight > 0; });
  const bool linear = options.kernel == SvmKernel::linear;
  const ModelTraits traits{.n_settings = std::ssize(options.costs),
                           .may_have_weights = linear,
                           .most_linear_classes = linear ? 2 : -1};
  return linear ? make_built_in<PreparedLinearSvm>(traits, std::move(options))
                : make_built_in<PreparedKernelSvm>(traits, std::move(options));
}

Matrix outputs_of(const KernelFit& fit, MatrixView rows) {
  const Matrix scaled = (rows.rowwise() - fit.scaling.centers) * fit.scaling.factors.asDiagonal();
  return gaussian_kernel_times(scaled, fit.support, 1, fit.coefficients).rowwise() + fit.intercepts;
}

Matrix pairwise_votes(const Matrix& pair_outputs, Index n_classes) {
  if (n_classes == 2) {
    return pair_outputs;
  }
  Matrix wins = Matrix::Zero(pair_outputs.rows(), n_classes);
  Matrix margins = wins;
  Index pair = 0;
  for (Index first = 0; first < n_classes; ++first) {
    for (Index second = first + 1; second < n_classes; ++second, ++pair) {
      const auto output = pair_outputs.col(pair).array();
      wins.col(first).array() += (1 - output.sign()) / 2;
      wins.col(second).array() += (1 + output.sign()) / 2;
      margins.col(first).array() -= output;
      margins.col(second).array() += output;
    }
  }
  return wins.array() + margins.array() / (3 * (margins.array().abs() + 1));
}

}  // namespace foldwise
