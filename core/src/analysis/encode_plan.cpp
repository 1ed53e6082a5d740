#include "encode_plan.hpp"

#include <algorithm>

#include "foldwise/crossval/archive.hpp"

namespace foldwise {

template <>
constexpr int kFields<CompleteStudy> = 2;
template <>
constexpr int kFields<NestedFold> = 2;
template <>
constexpr int kFields<NestedFolds> = 3;
template <>
constexpr int kFields<Lags> = 3;
template <>
constexpr int kFields<PenaltyGrid> = 4;
template <>
constexpr int kFields<EncodePlan> = 12;

namespace {

/// One model, for the targets from `first` up to `end`.
struct TargetChunk {
  Index model;
  Index first;
  Index end;

  [[nodiscard]] Index size() const { return end - first; }
  [[nodiscard]] Ticket ticket() const { return {model, model + 1, first, end}; }
};

/// A chunk's result, in the precision of the outputs.
template <class Value>
struct Fitted {
  MatrixOf<Value> predictions;
  MatrixOf<Value> weights;
  std::vector<Matrix> penalties;
  RowVector intercepts;
};

RidgeFits blank_fits(const EncodePlan& plan, Index model, Index n_targets, TargetArray predictions,
                     TargetArray weights) {
  const std::size_t n_fits = plan.folds.folds.size();
  return {.choices = std::vector<Indices>(n_fits),
          .penalties = std::vector(n_fits, Matrix(plan.grids[model].mixes.cols(), n_targets)),
          .predictions = predictions,
          .weights = weights,
          .intercepts = RowVector(n_targets)};
}

class ModelFitter {
 public:
  ModelFitter(const EncodePlan& plan, const std::vector<Leveled>& features)
      : plan_(plan), features_(features), n_rows_(features[0].view.n_rows) {}

  void fit(Index model, const Leveled& targets, RidgeFits& fits) const {
    std::vector<const Leveled*> parts;
    for (const Index space : plan_.models[model]) {
      parts.push_back(&features_[space]);
    }
    const LaggedDesign design(parts, plan_.trials, plan_.lags);
    const Index n_fits = std::ssize(plan_.folds.folds);
    const bool confounded = !plan_.complete.study.confounds.empty();
    const auto fit_folds = [&](const Indices& chosen, const Matrix& nuisance) {
      fit_banded_ridge(
          {design, targets, nuisance, plan_.folds, chosen, plan_.grids[model], confounded,
           share_of(targets.view.n_columns) * real(std::ssize(chosen)) / real(n_fits),
           plan_.n_targets},
          fits);
    };
    if (!confounded) {
      fit_folds(index_range(n_fits), Matrix::Ones(n_rows_, 1));
    }
    for (Index fold = 0; fold < n_fits && confounded; ++fold) {
      fit_folds({fold}, nuisance_of(fold));
    }
  }

  [[nodiscard]] double share_of(Index n_targets) const {
    return real(n_targets) / real(plan_.n_targets) / real(std::ssize(plan_.models));
  }

  [[nodiscard]] std::string run(const TargetChunk& chunk, const FeatureView& responses) const {
    return plan_.writes_floats ? run_as<float>(chunk, responses) : run_as<double>(chunk, responses);
  }

  /// Writes a chunk's result into its model's fits.
  void place(const TargetChunk& chunk, std::string_view bytes, RidgeFits& fits) const {
    plan_.writes_floats ? place_as<float>(chunk, bytes, fits)
                        : place_as<double>(chunk, bytes, fits);
  }

  /// Whether the run is long, and much longer than the writing of its predictions.
  [[nodiscard]] bool is_long() const {
    constexpr double kToWriteAValue = 300;
    const double n_values = real(std::ssize(plan_.models) * n_rows_) * real(plan_.n_targets);
    return operations() > kLeastGain * std::max(kChunkOperations, kToWriteAValue * n_values) &&
           suitable_parts() * std::ssize(plan_.models) > 1;
  }

  /// Of each model's targets. Every part repeats the decompositions.
  [[nodiscard]] Index suitable_parts() const {
    return static_cast<Index>(
        std::max(operations() / std::max(kLeastGain * operations(0), kChunkOperations), 1.0));
  }

 private:
  [[nodiscard]] double operations() const { return operations(plan_.n_targets); }

  [[nodiscard]] double operations(Index n_targets) const {
    constexpr double kTargetsToADecomposition = 4;  // for each of its rows
    double n_splits = 0;
    for (const NestedFold& fold : plan_.folds.folds) {
      n_splits += real(1 + std::ssize(fold.inner));
    }
    double total = 0;
    for (Index model = 0; model < std::ssize(plan_.models); ++model) {
      const double side = real(std::min(n_rows_, n_columns(model)));
      total += n_splits * real(plan_.grids[model].mixes.rows()) * side * side *
               (kTargetsToADecomposition * side + real(n_targets)) / 2;
    }
    return total;
  }

  [[nodiscard]] Index n_columns(Index model) const {
    Index count = 0;
    for (const Index space : plan_.models[model]) {
      count += features_[space].view.n_columns * plan_.lags.count;
    }
    return count;
  }

  [[nodiscard]] Matrix nuisance_of(Index fold) const {
    const auto [fit, n_linear] = fit_fold_confounds(plan_, fold);
    const bool curved = std::ranges::count(plan_.curved_folds, fold) > 0;
    Matrix nuisance = Matrix::Zero(n_rows_, curved ? fit.basis.cols() : n_linear);
    for (Index i = 0; i < fit.basis.rows(); ++i) {
      nuisance.row(fit.rows[i]) = fit.basis.row(i).head(nuisance.cols());
    }
    return nuisance;
  }

  template <class Value>
  [[nodiscard]] std::string run_as(const TargetChunk& chunk, FeatureView responses) const {
    std::visit([&](auto& data) { data += chunk.first * responses.column_stride; }, responses.data);
    responses.n_columns = chunk.size();
    using Values = MatrixOf<Value>;
    Values predictions = Values::Zero(plan_.predicts ? n_rows_ : 0, chunk.size());
    Values weights = Values::Zero(plan_.keeps_weights ? n_columns(chunk.model) : 0, chunk.size());
    RidgeFits fits =
        blank_fits(plan_, chunk.model, chunk.size(), predictions.data(), weights.data());
    fit(chunk.model, Leveled(responses, plan_.complete.rows, "Y"), fits);
    // The largest comes last, so that the bytes are not moved again.
    return to_bytes(fits.penalties, fits.intercepts, weights, predictions);
  }

  template <class Value>
  void place_as(const TargetChunk& chunk, std::string_view bytes, RidgeFits& fits) const {
    Fitted<Value> own;
    from_bytes(bytes, own.penalties, own.intercepts, own.weights, own.predictions);
    const auto has_rows = [&](const auto& matrix, Index count) {
      return matrix.rows() == count && matrix.cols() == chunk.size();
    };
    if (!has_rows(own.predictions, plan_.predicts ? n_rows_ : 0) ||
        !has_rows(own.weights, plan_.keeps_weights ? n_columns(chunk.model) : 0) ||
        !has_rows(own.intercepts, 1) ||
        !std::ranges::equal(own.penalties, fits.penalties, [&](const Matrix& a, const Matrix& b) {
          return has_rows(a, b.rows());
        })) {
      throw InputError("A chunk belongs to another plan.");
    }
    Indices targets = index_range(chunk.end);
    targets.erase(targets.begin(), targets.begin() + chunk.first);
    for (Index fold = 0; fold < std::ssize(own.penalties); ++fold) {
      fits.penalties[fold].middleCols(chunk.first, chunk.size()) = own.penalties[fold];
      for (const Index row :
           plan_.predicts ? plan_.folds.rows_of(plan_.folds.folds[fold].outer.test) : Indices()) {
        write_row(fits.predictions, plan_.n_targets, row, targets, own.predictions.row(row));
      }
    }
    for (Index row = 0; row < own.weights.rows(); ++row) {
      write_row(fits.weights, plan_.n_targets, row, targets, own.weights.row(row));
    }
    fits.intercepts.segment(chunk.first, chunk.size()) = own.intercepts;
  }

  const EncodePlan& plan_;
  const std::vector<Leveled>& features_;
  Index n_rows_;
};

std::vector<TargetChunk> cut_targets(const EncodePlan& plan, Index count) {
  const Index block = target_block(plan.n_targets);
  const Index n_blocks = divide_up(plan.n_targets, block);
  // Models differ much in cost, so each is shared out as widely as the whole run.
  const Index n_parts = std::clamp<Index>(count, 1, n_blocks);
  std::vector<TargetChunk> chunks;
  for (Index model = 0; model < std::ssize(plan.models); ++model) {
    for (Index k = 0; k < n_parts; ++k) {
      chunks.push_back({model, n_blocks * k / n_parts * block,
                        std::min(n_blocks * (k + 1) / n_parts * block, plan.n_targets)});
    }
  }
  return chunks;
}

}  // namespace

ConfoundFit fit_fold_confounds(const EncodePlan& plan, Index fold) {
  const Split& split = plan.folds.folds[fold].outer;
  Indices rows = plan.folds.rows_of(split.train);
  const Index n_train = std::ssize(rows);
  std::ranges::copy(plan.folds.rows_of(split.test), std::back_inserter(rows));
  Indices places = rows;
  for (Index& row : places) {
    row = std::ranges::lower_bound(plan.complete.rows, row) - plan.complete.rows.begin();
  }
  Confounds confounds = plan.complete.study.confounds;
  confounds.values = take_rows(confounds.values, places);
  ConfoundFit full = fit_confounds(rows, n_train, confounds, plan.confound_model);
  if (full.n_linear >= n_train) {
    throw InputError("The confounds take ", full.n_linear, " columns, which leaves nothing of ",
                     n_train, " training samples. Use fewer.");
  }
  return full;
}

std::vector<Leveled> level_spaces(const EncodePlan& plan, const std::vector<FeatureSpace>& spaces) {
  const bool looks_around = plan.lags.before() + plan.lags.after() > 0;
  std::vector<Leveled> features;
  features.reserve(spaces.size());
  for (const auto& [name, values] : spaces) {
    features.emplace_back(values, looks_around ? index_range(values.n_rows) : plan.complete.rows,
                          name);
  }
  return features;
}

std::vector<RidgeFits> fit_models(const EncodePlan& plan, const std::vector<Leveled>& features,
                                  const Leveled& targets, const EncodeOutputs& outputs,
                                  Courier* courier) {
  const ModelFitter fitter(plan, features);
  const bool is_cut = courier != nullptr && (fitter.is_long() || courier->takes_short_runs());
  std::vector<RidgeFits> fits;
  for (Index model = 0; model < std::ssize(plan.models); ++model) {
    fits.push_back(blank_fits(plan, model, plan.n_targets,
                              plan.predicts ? outputs.predictions.at(model) : TargetArray(),
                              plan.keeps_weights ? outputs.weights.at(model) : TargetArray()));
    if (!is_cut) {
      fitter.fit(model, targets, fits[model]);
    }
  }
  if (!is_cut) {
    return fits;
  }
  EncodePlan copy = plan;
  const std::vector<TargetChunk> chunks =
      cut_targets(plan, courier->open(to_bytes(copy), fitter.suitable_parts()));
  std::vector<Ticket> tickets(chunks.size());
  std::ranges::transform(chunks, tickets.begin(), &TargetChunk::ticket);
  courier->expect(tickets);
  for (const TargetChunk& chunk : chunks) {
    const auto place = [&](std::string_view bytes) {
      fitter.place(chunk, bytes, fits[chunk.model]);
    };
    if (is_delivered(*courier, chunk.ticket(), place)) {
      advance_progress(fitter.share_of(chunk.size()));
      checkpoint();
    } else {
      const std::string bytes = fitter.run(chunk, targets.view);
      courier->keep(chunk.ticket(), bytes);
      place(bytes);
    }
  }
  return fits;
}

std::string run_encoding_chunk(const std::vector<FeatureSpace>& spaces,
                               const FeatureView& responses, std::string_view plan_bytes,
                               const Ticket& ticket, const Execution& execution) {
  EncodePlan plan;
  from_bytes(plan_bytes, plan);
  std::string bytes;
  execute(execution, [&] {
    bytes = ModelFitter(plan, level_spaces(plan, spaces))
                .run({ticket[0], ticket[2], ticket[3]}, responses);
  });
  return bytes;
}

}  // namespace foldwise
