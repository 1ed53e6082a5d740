#include "foldwise/posthoc/model.hpp"

#include <cmath>

#include "foldwise/linalg/products.hpp"
#include "foldwise/posthoc/decomposition.hpp"
#include "foldwise/posthoc/search.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "least_squares.hpp"

namespace foldwise {
namespace {

/// Each relabelling in hand has a few copies of its pattern.
constexpr Index kRelabelingsAtOnce = 64;

class PreparedPostHoc final : public PreparedModel {
 public:
  PreparedPostHoc(const PostHocOptions& options, const FoldFeatures& features, Columns columns)
      : PreparedPostHoc(options, features, columns, features.dense()) {}

  /// Before the search, the base's settings are judged by the base itself.
  [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                            const Indices& settings) const override {
    return options_.recipe.is_tuned() ? base_->predict(train, settings)
                                      : predict(train, settings, fixed());
  }

  [[nodiscard]] FittedModel fit(const Targets& train, Index setting) const override {
    return fit(train, setting, fixed());
  }

  [[nodiscard]] Matrix leave_one_out_errors(const Targets& train) const override {
    return base_->leave_one_out_errors(train);
  }

  [[nodiscard]] std::unique_ptr<PreparedModel> searched(
      const Targets& train, Index setting, const std::vector<InnerFold>& inner) const override {
    return std::make_unique<Searched>(
        *this, search(bench_, *validation(train, setting, inner), options_.average));
  }

 private:
  class Searched final : public PreparedModel {
   public:
    Searched(const PreparedPostHoc& model, Search found)
        : model_(model), found_(std::move(found)) {}

    [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                              const Indices& settings) const override {
      return model_.predict(train, settings, found_);
    }

    [[nodiscard]] FittedModel fit(const Targets& train, Index setting) const override {
      return model_.fit(train, setting, found_);
    }

   private:
    const PreparedPostHoc& model_;
    Search found_;
  };

  PreparedPostHoc(const PostHocOptions& options, const FoldFeatures& features, Columns columns,
                  FoldMatrix matrix)
      : options_(options),
        centers_(matrix.scaling.centers),
        bench_(options.recipe, std::move(matrix.values), features.n_train(),
               {columns.begin(), columns.end()}, matrix.scaling.factors,
               features.scatter_shortcut(matrix.scaling)) {
    if (options.base) {
      base_ = options.base->prepare(features);
    } else {
      least_squares_ = std::make_unique<LeastSquares>(bench_, options.penalty);
    }
  }

  [[nodiscard]] Search fixed() const {
    return {Ensemble::of(fixed_setting(options_.recipe)), Vector::Constant(1, kNaN),
            Vector::Ones(1)};
  }

  /// The base's weights in the input's units, a row for each output, and a last column of
  /// intercepts.
  [[nodiscard]] Matrix base_weights(const Targets& train, Index setting) const {
    if (train.n_classes <= options_.base->traits().most_linear_classes) {
      return base_->weights(train, setting).transpose();
    }
    Matrix all(centers_.size() + 1, train.n_outputs() * train.n_relabelings);
    for (Index b = 0; b < train.n_relabelings; ++b) {
      checkpoint();
      const FittedModel fitted = base_->fit(train.relabelings({b}), setting);
      const auto* linear = std::get_if<LinearFit>(&fitted);
      if (linear == nullptr || (linear->pairwise && train.n_classes > 2) ||
          !linear->intercepts.allFinite()) {
        throw InputError(
            "The base model must be linear, with one set of weights for each class or target. Use "
            "least squares, ridge, LDA or logistic regression, or a linear SVM for two classes.");
      }
      set_relabelings(all, {b}, train.n_relabelings,
                      side_by_side(linear->weights, linear->intercepts.transpose()).transpose());
    }
    return all.transpose();
  }

  [[nodiscard]] std::vector<Parts> base_parts(const Targets& train, Index setting) const {
    const MatrixView rows = bench_.space().train();
    Matrix targets = coded(train);
    RowVector means = center_columns(targets);
    Matrix weights;
    Matrix outputs;
    if (base_) {
      const Matrix both = base_weights(train, setting);
      means = row_products(centers_, both.leftCols(rows.cols())) + both.rightCols(1).transpose();
      weights = bench_.unscaled(both.leftCols(rows.cols()));
      outputs = row_products(rows, weights);
    } else {
      outputs = least_squares_->fitted(targets);
      means = train.n_classes > 0 ? class_intercepts(train, outputs) : means;
    }
    std::vector<Parts> models = decompose(rows, outputs, train.n_relabelings);
    for (Index b = 0; b < train.n_relabelings; ++b) {
      const Indices own = outputs_of_model(b, train.n_relabelings, outputs.cols());
      Parts& parts = models[b];
      parts.means = take_columns(means, own);
      parts.weights = base_ ? take_rows(weights, own) : Matrix();
      parts.classifies = train.n_classes > 0;
      if (!parts.classifies) {
        parts.targets = take_columns(targets, own);
      }
    }
    return models;
  }

  [[nodiscard]] std::unique_ptr<Validation> validation(const Targets& train, Index setting,
                                                       const std::vector<InnerFold>& inner) const {
    if (inner.empty()) {
      if (base_ || train.n_outputs() > 1 || !options_.recipe.has_closed_form() ||
          train.n_rows() < 2) {
        throw InputError("There are too few training rows to tune on. Give every parameter.");
      }
      Matrix target = coded(train);
      center_columns(target);
      return leave_one_out(bench_, least_squares_->space(), target, options_.penalty);
    }
    std::vector<HeldOutFold> folds(inner.size());
    parallel_for(std::ssize(inner), [&](Index f) {
      const auto& model = dynamic_cast<const PreparedPostHoc&>(*inner[f].model);
      const Targets& test = inner[f].test;
      folds[f] = {&model.bench_, std::move(model.base_parts(inner[f].train, setting)[0]),
                  test.n_classes > 2 ? test.indicators() : test.values};
    });
    return hold_out(std::move(folds));
  }

  [[nodiscard]] std::vector<Matrix> predict(const Targets& train, const Indices& settings,
                                            const Search& found) const {
    const MatrixView test = bench_.space().test();
    const Index n = train.n_relabelings;
    std::vector<Matrix> outputs(settings.size(), Matrix(test.rows(), train.n_outputs() * n));
    parallel_for(divide_up(n, kRelabelingsAtOnce), [&](Index part) {
      Indices chosen;
      for (Index b = part * kRelabelingsAtOnce; b < std::min(n, (part + 1) * kRelabelingsAtOnce);
           ++b) {
        chosen.push_back(b);
      }
      for (Index s = 0; s < std::ssize(settings); ++s) {
        const std::vector<Parts> models =
            bench_.reassemble(base_parts(train.relabelings(chosen), settings[s]), found.ensemble);
        for (Index b = 0; b < std::ssize(chosen); ++b) {
          set_relabelings(outputs[s], {chosen[b]}, n,
                          row_products(test, models[b].weights).rowwise() + models[b].means);
        }
      }
    });
    return outputs;
  }

  [[nodiscard]] LinearFit fit(const Targets& train, Index setting, const Search& found) const {
    const std::vector<Parts> base = base_parts(train, setting);
    LinearFit fit =
        in_input_units(bench_, centers_, base[0], bench_.reassemble(base, found.ensemble)[0]);
    if (fit.modification) {
      fit.modification->settings = found.ensemble.settings;
      fit.modification->scores = found.scores;
      fit.modification->shares = found.weights;
    }
    return fit;
  }

  const PostHocOptions& options_;
  RowVector centers_;
  Workbench bench_;
  std::unique_ptr<PreparedModel> base_;
  std::unique_ptr<LeastSquares> least_squares_;
};

class PostHoc final : public Model {
 public:
  explicit PostHoc(PostHocOptions options) : options_(std::move(options)) {}

  [[nodiscard]] ModelTraits traits() const override {
    const Recipe& recipe = options_.recipe;
    const ModelTraits base = options_.base ? options_.base->traits() : ModelTraits{};
    return {.task = options_.task,
            .n_settings = base.n_settings,
            .tunes_itself = base.tunes_itself,
            .takes_gram = options_.base && base.takes_gram,
            .thread_safe = base.thread_safe && !recipe.has_functions(),
            .searches = recipe.is_tuned(),
            .searches_itself = !options_.base && recipe.has_closed_form()};
  }

  [[nodiscard]] std::unique_ptr<PreparedModel> prepare(
      const FoldFeatures& features) const override {
    return prepare_columns(features, index_range(features.n_features()));
  }

  [[nodiscard]] std::unique_ptr<PreparedModel> prepare_columns(const FoldFeatures& features,
                                                               Columns columns) const override {
    if (!columns.empty() && std::ranges::max(columns) >= options_.recipe.n_features) {
      throw InputError("The recipe is for ", options_.recipe.n_features,
                       " features, but X has more.");
    }
    return std::make_unique<PreparedPostHoc>(options_, features, columns);
  }

 private:
  PostHocOptions options_;
};

}  // namespace

std::unique_ptr<Model> make_posthoc(PostHocOptions options) {
  check_recipe(options.recipe);
  if (options.base && options.base->traits().task != options.task) {
    throw InputError("The base model and the task disagree about classes or numbers.");
  }
  if (!(options.penalty >= 0) || std::isinf(options.penalty)) {
    throw InputError("alpha must be zero or a positive number, not ", options.penalty, ".");
  }
  return std::make_unique<PostHoc>(std::move(options));
}

}  // namespace foldwise
