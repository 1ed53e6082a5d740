#include "foldwise/crossval/pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "foldwise/preprocess/pseudo_trials.hpp"
#include "foldwise/preprocess/selection.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {
namespace {

Index count_selected(double select, Index n_features) {
  const double count = select == 0 ? kInfinity : (select < 1 ? select * real(n_features) : select);
  return static_cast<Index>(std::min(std::max(std::round(count), 1.0), real(n_features)));
}

void rule_out_absent_classes(const Targets& train, MatrixSpan outputs) {
  constexpr double kHopeless = -1e300;
  const Matrix counts = train.n_classes > 0 ? train.class_counts() : Matrix();
  for (Index k = 0; k < train.n_classes; ++k) {
    for (Index b = 0; b < train.n_relabelings; ++b) {
      if (counts(k, b) > 0) {
        continue;
      }
      if (train.n_classes == 2) {
        outputs.col(b).setConstant(k == 1 ? kHopeless : -kHopeless);
      } else {
        outputs.col(k * train.n_relabelings + b).setConstant(kHopeless);
      }
    }
  }
}

/// The sets of the test rows of several neighbourhoods, one after the other.
Indices repeat_sets(const Indices& sets, Index n_rows) {
  const Index n_sets = sets.empty() ? 0 : std::ranges::max(sets) + 1;
  Indices repeated(n_rows);
  for (Index row = 0; row < n_rows; ++row) {
    repeated[row] = sets[row % std::ssize(sets)] + row / std::ssize(sets) * n_sets;
  }
  return repeated;
}

}  // namespace

/// The model's input under one relabelling: its selected features, in its pseudo-trials.
class Pipeline::Variant {
 public:
  Variant(const Pipeline& pipeline, const FoldTargets& targets, const Indices& selection)
      : train_(targets.train), test_(targets.test), model_(pipeline.shared_) {
    if (model_) {
      return;
    }
    const Plan& plan = pipeline.job_.plan;
    const FoldFeatures* features = &pipeline.input();
    if (!selection.empty()) {
      for (const Index position : selection) {
        columns_.push_back(pipeline.columns_[position]);
      }
      features = &selected_.emplace(pipeline.job_.features, pipeline.setup_.confounds.fit, columns_,
                                    plan.preprocessing.standardize);
      if (pipeline.transfer_ != nullptr) {
        features = &transferred_.emplace(*features, *pipeline.transfer_, selection);
      }
    }
    if (const Index size = plan.preprocessing.pseudo_trials; size > 1) {
      Random random(plan.seed, Stream::pseudo_trials, pipeline.setup_.split.train.back());
      const Indices train_sets = draw_pseudo_trials(targets.train.labels(), size, random);
      test_sets_ =
          repeat_sets(draw_pseudo_trials(targets.test.labels(), size, random), features->n_test());
      features =
          &averaged_.emplace(*features, train_sets, test_sets_, selected_ ? gram_ : pipeline.gram_);
      train_.values.resize(features->n_train(), 1);
      train_.values(train_sets, 0) = targets.train.values.col(0);
    }
    model_ = pipeline.job_.model.prepare_columns(
        *features,
        pipeline.job_.features.origins(selected_ ? Columns(columns_) : pipeline.columns_));
  }

  void search(Index setting, const std::vector<InnerFold>& inner) {
    unsearched_ = model_;
    model_ = unsearched_->searched(train_, setting, inner);
  }

  /// The result keeps the variant alive.
  static InnerFold as_inner_fold(const std::shared_ptr<const Variant>& variant) {
    InnerFold fold{{variant, variant->model_.get()}, variant->train_, variant->test_};
    if (variant->averaged_) {
      fold.test.values.resize(variant->averaged_->n_test(), 1);
      fold.test.values(variant->test_sets_, 0) = variant->test_.values.col(0);
    }
    return fold;
  }

  /// Each row of a pseudo-trial gets that pseudo-trial's outputs.
  [[nodiscard]] std::vector<Matrix> predict(const Indices& settings) const {
    std::vector<Matrix> outputs = model_->predict(train_, settings);
    for (Index k = 0; averaged_ && k < std::ssize(outputs); ++k) {
      outputs[k] = take_rows(outputs[k], test_sets_);
    }
    return outputs;
  }

  [[nodiscard]] FittedModel fit(Index setting) const { return model_->fit(train_, setting); }

 private:
  Targets train_;
  Targets test_;
  Indices columns_;
  Indices test_sets_;
  Lazy<FoldGram> gram_;
  std::optional<ResidualFeatures> selected_;
  std::optional<TransferFeatures> transferred_;
  std::optional<AveragedFeatures> averaged_;
  std::shared_ptr<const PreparedModel> unsearched_;
  std::shared_ptr<const PreparedModel> model_;
};

FoldOutcome FoldTargets::outcome() const {
  return {.truth = test,
          .outputs = {},
          .baseline = test.n_classes > 0
                          ? RowVector()
                          : RowVector(column_sums(train.values) / real(train.n_rows()))};
}

FoldTargets fold_targets(const Plan& plan, const FoldSetup& setup, const Targets& all) {
  FoldTargets fold{.train = all.rows(setup.split.train), .test = all.rows(setup.split.test)};
  if (plan.preprocessing.regress_target) {
    Matrix both(fold.train.n_rows() + fold.test.n_rows(), all.values.cols());
    both.topRows(fold.train.n_rows()) = fold.train.values;
    both.bottomRows(fold.test.n_rows()) = fold.test.values;
    both = residuals(setup.confounds.fit.basis, both, fold.train.n_rows());
    fold.train.values = both.topRows(fold.train.n_rows());
    fold.test.values = both.bottomRows(fold.test.n_rows());
  }
  return fold;
}

Pipeline::Pipeline(const Job& job, const FoldSetup& setup, Columns columns, const Matrix* transfer)
    : job_(job),
      setup_(setup),
      columns_(columns),
      features_(job.features, setup.confounds.fit, columns, job.plan.preprocessing.standardize,
                setup.shared),
      transfer_(transfer),
      n_selected_(count_selected(job.plan.preprocessing.select, features_.n_features())) {
  if (transfer != nullptr) {
    transferred_.emplace(features_, *transfer, index_range(features_.n_features()));
  }
  if (n_selected_ == features_.n_features() && job.plan.preprocessing.pseudo_trials == 1) {
    shared_ = job.model.prepare_columns(input(), job.features.origins(columns));
  }
}

std::vector<Indices> Pipeline::selections(const Targets& train) const {
  return n_selected_ < features_.n_features() ? select_features(features_, train, n_selected_)
                                              : std::vector<Indices>(train.n_relabelings);
}

std::vector<Matrix> Pipeline::predict(const FoldTargets& targets, const Indices& settings) const {
  std::vector<Matrix> outputs;
  if (shared_) {
    outputs = shared_->predict(targets.train, settings);
  } else {
    const Index n_relabelings = targets.train.n_relabelings;
    const std::vector<Indices> selected = selections(targets.train);
    outputs.assign(settings.size(),
                   Matrix(input().n_test(), targets.test.n_outputs() * n_relabelings));
    parallel_for(n_relabelings, [&](Index b) {
      const std::vector<Matrix> own =
          Variant(*this, targets.relabelings({b}), selected[b]).predict(settings);
      for (Index k = 0; k < std::ssize(own); ++k) {
        set_relabelings(outputs[k], {b}, n_relabelings, own[k]);
      }
    });
  }
  for (Matrix& own : outputs) {
    rule_out_absent_classes(targets.train, own);
  }
  return outputs;
}

Matrix Pipeline::weights(const FoldTargets& targets, Index setting) const {
  Matrix weights = shared_->weights(targets.train, setting);
  rule_out_absent_classes(targets.train, weights.bottomRows(1));
  return weights;
}

Matrix Pipeline::leave_one_out_errors(const FoldTargets& targets) const {
  return shared_->leave_one_out_errors(targets.train);
}

Matrix Pipeline::search_and_predict(const FoldTargets& targets, Index setting,
                                    const std::vector<InnerFold>& inner) const {
  Variant variant(*this, targets, selections(targets.train)[0]);
  variant.search(setting, inner);
  Matrix outputs = std::move(variant.predict({setting})[0]);
  rule_out_absent_classes(targets.train, outputs);
  return outputs;
}

InnerFold Pipeline::as_inner_fold(const FoldTargets& targets) const {
  return Variant::as_inner_fold(
      std::make_shared<const Variant>(*this, targets, selections(targets.train)[0]));
}

FittedModel Pipeline::fit(const FoldTargets& targets, Index setting,
                          const std::vector<InnerFold>& inner) const {
  const Indices selection = selections(targets.train)[0];
  Variant variant(*this, targets, selection);
  if (job_.model.traits().searches) {
    variant.search(setting, inner);
  }
  FittedModel fitted = variant.fit(setting);
  if (auto* linear = std::get_if<LinearFit>(&fitted); linear != nullptr && !selection.empty()) {
    for (Matrix* matrix : linear->by_feature()) {
      *matrix = spread_columns(*matrix, selection, features_.n_features());
    }
  }
  return fitted;
}

}  // namespace foldwise
