#include "foldwise/solvers/ridge.hpp"

#include <algorithm>

#include "built_in.hpp"
#include "foldwise/linalg/stacks.hpp"
#include "foldwise/models/linear.hpp"
#include "foldwise/models/models.hpp"
#include "foldwise/preprocess/bundle.hpp"

namespace foldwise {
namespace {

/// With this many rows to a coefficient, leverages are small and their mean stands in for each.
constexpr Index kRowsForEqualLeverage = 32;

/// The unit of `relative_penalties`.
double mean_eigenvalue(double trace, double n_varying, Index n_train) {
  return trace / std::clamp(n_varying, 1.0, real(n_train));
}

class PreparedRidge final : public PreparedLinear {
 public:
  PreparedRidge(const FoldFeatures& features, const std::vector<double>& alphas)
      : PreparedLinear(features), penalties_(alphas), path_(space()) {
    if (alphas.size() == 1) {
      system_.emplace(space(), 1, alphas[0]);
    } else if (alphas.empty()) {
      const double unit =
          mean_eigenvalue(space().moments().trace(), real(n_varying()), space().n_train());
      for (const double relative : relative_penalties()) {
        penalties_.push_back(relative * unit);
      }
    }
  }

  [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                            const Indices& settings) const override {
    Matrix targets = train.values;
    const RowVector means = center_columns(targets);
    const Matrix rotated = system_ ? Matrix() : path_.rotate(targets);
    std::vector<Matrix> outputs;
    for (const Index setting : settings) {
      outputs.push_back(system_ ? system_->test_outputs(targets)
                                : path_.test_outputs(rotated, penalties_[setting]));
      outputs.back().rowwise() += means;
    }
    return outputs;
  }

  [[nodiscard]] Matrix leave_one_out_errors(const Targets& train) const override {
    Matrix targets = train.values;
    center_columns(targets);
    const Matrix rotated = path_.rotate(targets);
    const RowVector squares = column_dots(targets, targets);
    const RowVector scales = (squares.array() > 0).select(squares.cwiseInverse(), 0);
    const bool tall = space().n_train() >= kRowsForEqualLeverage * space().n_coefficients();
    Matrix errors(std::ssize(penalties_), train.n_relabelings);
    for (Index setting = 0; setting < errors.rows(); ++setting) {
      const double penalty = penalties_[setting];
      const RowVector shares =
          scales.cwiseProduct(tall ? path_.generalized_error(squares, rotated, penalty)
                                   : path_.leave_one_out_error(targets, rotated, penalty));
      errors.row(setting) = column_sums(
          Eigen::Map<const Matrix>(shares.data(), train.n_outputs(), train.n_relabelings));
    }
    return errors;
  }

 private:
  [[nodiscard]] LinearSolution solve(const Targets& train, Index setting) const override {
    Matrix targets = train.values;
    RowVector means = center_columns(targets);
    return {.coefficients = system_
                                ? system_->solve(space().pull(targets))
                                : path_.coefficients(path_.rotate(targets), penalties_[setting]),
            .intercepts = std::move(means)};
  }

  std::vector<double> penalties_;
  RidgePath path_;
  std::optional<RidgeSystem> system_;
};

class BundledRidge final : public PreparedBundle {
 public:
  BundledRidge(const BundleFold& fold, const std::vector<double>& alphas, Index setting)
      : system_(fold.system(Pack::Ones(n_lanes()), penalties(fold, alphas, setting))) {}

  [[nodiscard]] LinearSolution solve(const TargetMoments& train) const override {
    return {system_.solve(train.sums), repeat_columns(train.means, n_lanes())};
  }

 private:
  static Pack penalties(const BundleFold& fold, const std::vector<double>& alphas, Index setting) {
    static const std::vector<double> kRelative = relative_penalties();
    Pack penalties(n_lanes());
    for (Index lane = 0; lane < penalties.size(); ++lane) {
      penalties(lane) = alphas.empty() ? kRelative[setting] * mean_eigenvalue(fold.trace(lane),
                                                                              fold.n_varying(lane),
                                                                              fold.n_train())
                                       : alphas[setting];
    }
    return penalties;
  }

  StackCholesky system_;
};

}  // namespace

std::vector<double> relative_penalties() {
  std::vector<double> penalties;
  for (int half_decades = 6; half_decades >= -10; --half_decades) {
    penalties.push_back(std::pow(10.0, half_decades / 2.0));
  }
  return penalties;
}

std::unique_ptr<Model> make_ridge(std::vector<double> alphas) {
  check_parameters("alpha", alphas, "zero or a positive number",
                   [](double alpha) { return alpha >= 0; });
  const ModelTraits traits{.task = Task::regression,
                           .n_settings = std::ssize(alphas.empty() ? relative_penalties() : alphas),
                           .tunes_itself = alphas.empty(),
                           .most_linear_classes = 0};
  return make_built_in<PreparedRidge, BundledRidge>(traits, std::move(alphas));
}

}  // namespace foldwise
