#include "foldwise/analysis/compare.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "compare_target.hpp"
#include "foldwise/inference/p_values.hpp"
#include "foldwise/runtime/memory.hpp"

namespace foldwise {
namespace {

/// Differences below this, of correlations or bits, are rounding error.
constexpr double kScale = 1e-3;

struct Wording {
  const char* code;
  const char* evidence;
  const char* remedy;
};

constexpr std::array<Wording, kFlaws> kWordings{{
    {"constant", "Constant in at least one fold",
     "A constant prediction has no information, and constant data give NaN."},
    {"wrong-sign", "Predicts with the wrong sign",
     "There it earns no information of its own, unless wrong_sign=\"keep\". This is expected in "
     "half of the targets that hold only noise."},
    {"identical-predictions", "The two predictions are the same up to their scale",
     "Neither adds anything to the other. Check that the models were meant to be alike."},
    {"nearly-singular", "The two predictions are nearly the same, or nearly determine the data",
     "The atoms then hang on tiny differences. Read them with their standard errors."},
    {"perfect-prediction", "The predictions determine the data",
     "Information is infinite, so the atoms are NaN. Check that the predictions were held out."},
    {"weak-benchmark", "The benchmark's correlation is not above two standard errors",
     "Normalised redundancy is NaN there. Read the redundancy in bits."},
}};

Index count_targets(const Predictions& given) {
  Index count = given.observed.n_columns;
  for (const FeatureView& model : given.models) {
    count = std::max(count, model.n_columns);
  }
  return count;
}

void check(const Predictions& given, const CompareOptions& options) {
  constexpr Index kMostBlocks = 1000;
  require_gaussian_measure(options.pair.measure, 2);
  const Index n_models = std::ssize(given.models);
  const Index n_rows = given.observed.n_rows;
  const auto fits = [&](const FeatureView& view) {
    return view.n_rows == n_rows && (view.n_columns == 1 || view.n_columns == count_targets(given));
  };
  if (std::ssize(given.names) != n_models || !fits(given.observed) ||
      !std::ranges::all_of(given.models, fits) ||
      (given.n_conditions != 0 && given.n_conditions * given.n_conditions != n_rows)) {
    throw InputError("Each model needs a name, and predictions in the shape of the observed data.");
  }
  if (options.pairs.empty() || std::ranges::any_of(options.pairs, [&](const ModelPair& pair) {
        return std::min(pair.model, pair.benchmark) < 0 ||
               std::max({pair.model, pair.benchmark, pair.joint}) >= n_models;
      })) {
    throw InputError("A comparison needs pairs of the ", n_models, " models.");
  }
  if (const Index n = options.n_blocks.value_or(0); n < 0 || n == 1 || n > kMostBlocks) {
    throw InputError("n_blocks must be 0, or between 2 and ", kMostBlocks, ", not ", n, ".");
  }
  if (options.n_permutations < 0) {
    throw InputError("n_permutations must not be negative, but is ", options.n_permutations, ".");
  }
}

void check_size(double n_figures, double n_targets, const ComparedRows& rows,
                const CompareOptions& options) {
  constexpr double kMostHours = 100;
  const double n_nulls = real(options.n_permutations);
  const double n_folds = real(std::ssize(rows.folds));
  const double bytes = sizeof(double) * n_figures * (n_targets * (n_folds + 5) + 16 * n_nulls);
  const double n_tables = n_targets * (n_nulls + n_folds + real(std::ssize(rows.blocks)));
  const double hours = (n_tables * real(std::ssize(options.pairs)) * 3e-5 +
                        n_targets * n_nulls * real(rows.size()) * 5e-9) /
                       3600;
  constexpr const char* kRemedy = "Use fewer permutations, pairs, folds or targets.";
  require_memory(bytes, "This comparison", kRemedy);
  if (hours > kMostHours) {
    throw InputError("This comparison would take about ", hours, " hours of one core. ", kRemedy);
  }
}

/// Gathers the targets into the tables. The order in which they come changes nothing.
class Tables {
 public:
  Tables(const Predictions& given, const CompareOptions& options, const ComparedRows& rows)
      : given_(given), options_(options), n_models_(std::ssize(given.models)) {
    const Index n_figures = pair_start(n_models_, std::ssize(options.pairs));
    const Index n_targets = count_targets(given);
    check_size(real(n_figures), real(n_targets), rows, options);
    result_.findings = rows.findings;
    result_.n_samples = rows.size();
    result_.n_folds = std::ssize(rows.folds);
    result_.n_blocks = std::ssize(rows.blocks);
    result_.estimate.setConstant(n_figures, n_targets, kNaN);
    result_.per_fold.setConstant(result_.n_folds * n_figures, n_targets, kNaN);
    if (result_.n_blocks > 0) {
      result_.standard_error = result_.debiased = result_.estimate;
    }
    if (options.n_permutations > 0) {
      result_.p_value = result_.p_corrected = result_.estimate;
      maxima_.setConstant(options.n_permutations, n_figures, kNaN);
      p_positive_.setConstant(n_targets, 2 * std::ssize(options.pairs), kNaN);
    }
    flaw_counts_.setZero(n_models_ + 1 + std::ssize(options.pairs), kFlaws);
  }

  void add(Index target, const ComparedTarget& own) {
    result_.estimate.col(target) = own.estimate;
    result_.per_fold.col(target) = own.per_fold.reshaped<Eigen::RowMajor>();
    if (result_.n_blocks > 0) {
      result_.standard_error.col(target) = own.standard_error;
      result_.debiased.col(target) = own.debiased;
    }
    const auto null = own.statistics.bottomRows(options_.n_permutations);
    for (Index k = 0; k < null.cols(); ++k) {
      if (!std::isnan(own.statistics(0, k))) {
        result_.p_value(k, target) =
            upper_tails(own.statistics.block(0, k, 1, 1), null.col(k), kScale)(0);
        result_.p_corrected(k, target) = own.statistics(0, k);
      }
    }
    if (p_positive_.size() > 0) {
      p_positive_.row(target) = own.p_positive;
    }
    const std::scoped_lock lock(mutex_);
    maxima_ = maxima_.binaryExpr(null, [](double a, double b) { return std::fmax(a, b); });
    ++n_present_;
    for (Index k = 0; k < flaw_counts_.size(); ++k) {
      flaw_counts_(k / kFlaws, k % kFlaws) += own.flaws[k / kFlaws][k % kFlaws] ? 1 : 0;
    }
  }

  Comparison finish() {
    if (n_present_ == 0) {
      throw InputError("No target has both data and all models' predictions: all are NaN.");
    }
    for (Index k = 0; k < maxima_.cols(); ++k) {
      result_.p_corrected.row(k) = upper_tails(result_.p_corrected.row(k), maxima_.col(k), kScale);
    }
    for (Matrix* table : {&result_.p_value, &result_.p_corrected}) {
      const double n_tests = table == &result_.p_value ? 1 : real(n_present_);
      for (Index target = 0; target < table->cols(); ++target) {
        table->col(target) = with_implied_tests(
            table->col(target), n_tests * p_positive_.row(target), n_models_, options_.pairs);
      }
    }
    for (Index flaw = 0; flaw < kFlaws; ++flaw) {
      describe(flaw);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::string subject(Index k) const {
    if (k <= n_models_) {
      return k < n_models_ ? given_.names[k] : "the observed data";
    }
    const ModelPair& pair = options_.pairs[k - n_models_ - 1];
    return given_.names[pair.model] + " vs " + given_.names[pair.benchmark];
  }

  void describe(Index flaw) {
    std::string list;
    for (Index k = 0; k < flaw_counts_.rows(); ++k) {
      if (const auto count = static_cast<Index>(flaw_counts_(k, flaw)); count > 0) {
        list +=
            sentence(list.empty() ? ": " : "; ", subject(k),
                     n_present_ > 1 ? sentence(" in ", count, " of ", n_present_, " targets") : "");
      }
    }
    if (!list.empty()) {
      const auto [code, evidence, remedy] = kWordings[flaw];
      result_.findings.push_back({code, evidence + list + ".", remedy});
    }
  }

  const Predictions& given_;
  const CompareOptions& options_;
  Index n_models_;
  Comparison result_;  ///< until the end, `p_corrected` holds the observed statistics
  std::mutex mutex_;
  Matrix maxima_;      ///< over the targets: permutations × figures
  Matrix p_positive_;  ///< targets × unique atoms
  Matrix flaw_counts_;
  Index n_present_ = 0;
};

Comparison run(const Predictions& given, const CompareOptions& options) {
  const ComparedRows rows = arrange_rows(given, options);
  const Copula copula;
  Tables tables(given, options, rows);
  const Index n_models = std::ssize(given.models);
  const Index n_targets = count_targets(given);
  // Few targets are not loaded together, so that all threads get some.
  const Index width =
      std::min(targets_per_load((n_models + 1) * rows.size()), divide_up(n_targets, 16));
  parallel_for(divide_up(n_targets, width), [&](Index part) {
    Indices columns = index_range(std::min(width, n_targets - part * width));
    for (Index& column : columns) {
      column += part * width;
    }
    std::vector<Matrix> loaded;
    for (Index k = 0; k <= n_models; ++k) {
      const FeatureView& view = k < n_models ? given.models[k] : given.observed;
      loaded.push_back(load_series(view, rows.rows, view.n_columns > 1 ? columns : Indices{0},
                                   k < n_models ? given.names[k] : "the observed data"));
    }
    for (Index j = 0; j < std::ssize(columns); ++j) {
      Matrix series(n_models + 1, rows.size());
      for (Index k = 0; k <= n_models; ++k) {
        series.row(k) = loaded[k].row(j % loaded[k].rows());
      }
      if (!series.col(0).hasNaN()) {
        tables.add(columns[j], compare_target(std::move(series), rows, copula, options));
      }
      advance_progress(1 / real(n_targets));
      checkpoint();
    }
  });
  return tables.finish();
}

}  // namespace

Comparison compare(const Predictions& predictions, const CompareOptions& options,
                   const Execution& execution) {
  check(predictions, options);
  Comparison result;
  execute(execution, [&] { result = run(predictions, options); });
  return result;
}

}  // namespace foldwise
