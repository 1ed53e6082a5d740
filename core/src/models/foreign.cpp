#include "foldwise/models/foreign.hpp"

#include "built_in.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/models/linear.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

class PreparedForeign final : public PreparedModel {
 public:
  PreparedForeign(const FoldFeatures& features, const ForeignModel& model)
      : features_(features), model_(model), rows_(rows_for_model(features)) {}

  [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                            const Indices& /*settings*/) const override {
    Matrix outputs(features_.n_test(), train.n_outputs() * train.n_relabelings);
    for (Index b = 0; b < train.n_relabelings; ++b) {
      checkpoint();
      const Matrix own =
          model_.predict(train_rows(), train.relabelings({b}), rows_.bottomRows(outputs.rows()));
      if (own.rows() != outputs.rows() || own.cols() != train.n_outputs() || own.hasNaN()) {
        throw InputError("The model must give ", outputs.rows(), " × ", train.n_outputs(),
                         " outputs without NaN, but gave ", own.rows(), " × ", own.cols(),
                         own.hasNaN() ? " with NaN." : ".");
      }
      set_relabelings(outputs, {b}, train.n_relabelings, own.cwiseMin(1e299).cwiseMax(-1e299));
    }
    return {outputs};
  }

  [[nodiscard]] FittedModel fit(const Targets& train, Index /*setting*/) const override {
    const std::optional<Matrix> weights = model_.weights(train_rows(), train);
    if (!weights || weights->cols() != rows_.cols() + 1 || weights->rows() != train.n_outputs()) {
      return {};
    }
    const MatrixView slopes = weights->leftCols(rows_.cols());
    Matrix outputs = row_products(train_rows(), slopes);
    const RowVector means = center_columns(outputs) + weights->rightCols(1).transpose();
    return to_input_units(features_, {slopes.transpose(), means}, false, outputs);
  }

 private:
  /// Asked for no preprocessing, a model gets the values themselves: it may need counts or signs.
  static Matrix rows_for_model(const FoldFeatures& features) {
    if (std::optional<Matrix> original = features.original()) {
      return std::move(*original);
    }
    return features.dense().values;
  }

  [[nodiscard]] MatrixView train_rows() const { return rows_.topRows(features_.n_train()); }

  const FoldFeatures& features_;
  const ForeignModel& model_;
  Matrix rows_;
};

}  // namespace

std::unique_ptr<Model> make_foreign(ForeignModel model) {
  const ModelTraits traits{.task = model.task,
                           .takes_gram = false,
                           .may_have_weights = static_cast<bool>(model.weights),
                           .thread_safe = false};
  return make_built_in<PreparedForeign>(traits, std::move(model));
}

}  // namespace foldwise
