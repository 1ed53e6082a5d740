#include "foldwise/solvers/logistic.hpp"

#include <deque>

#include "built_in.hpp"
#include "foldwise/models/linear.hpp"
#include "foldwise/models/models.hpp"

namespace foldwise {
namespace {

class PreparedLogistic final : public PreparedLinear {
 public:
  PreparedLogistic(const FoldFeatures& features, const std::vector<double>& costs)
      : PreparedLinear(features) {
    for (const double cost : costs) {
      solvers_.emplace_back(space(), 1 / cost);
    }
  }

 private:
  [[nodiscard]] LinearSolution solve(const Targets& train, Index setting) const override {
    return solve_each(train.n_relabelings, [&](Index b) {
      return solvers_[setting].solve(train.labels(b), train.n_classes, train.balanced_weights(b),
                                     train.n_relabelings);
    });
  }

  std::deque<LogisticSolver> solvers_;
};

}  // namespace

std::unique_ptr<Model> make_logistic(std::vector<double> costs) {
  check_costs(costs);
  const ModelTraits traits{.n_settings = std::ssize(costs), .most_linear_classes = kAnyNumber};
  return make_built_in<PreparedLogistic>(traits, std::move(costs));
}

}  // namespace foldwise
