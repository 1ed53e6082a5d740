#include "compare_target.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/inference/distributions.hpp"
#include "foldwise/inference/jackknife.hpp"
#include "foldwise/linalg/products.hpp"

namespace foldwise {
namespace {

/// The benchmark's correlation must pass this many standard errors to be divided by.
constexpr double kFloor = 2;

/// Sums over some rows. They add, so a block is left out by subtracting its own.
struct Sums {
  Matrix products;  ///< of the scores
  Vector errors;    ///< squared: of each model, and then of the other folds' mean

  void add(const Sums& other, double sign = 1) {
    products += sign * other.products;
    errors += sign * other.errors;
  }
};

Matrix squared_errors(const Matrix& series, const ComparedRows& rows) {
  const auto observed = series.row(series.rows() - 1);
  Matrix errors = series.rowwise() - observed;
  const double total = observed.sum();
  for (const auto [first, size] : rows.folds) {
    const auto own = observed.segment(first, size);
    const double baseline =
        size == rows.size() ? own.mean() : (total - own.sum()) / real(rows.size() - size);
    errors.row(series.rows() - 1).segment(first, size) = own.array() - baseline;
  }
  return errors.array().square();
}

/// A variable that is constant correlates with nothing. `whole` tells that from rounding error.
Matrix correlations_of(const Matrix& products, const Matrix& whole) {
  const Array squares = products.diagonal();
  const Vector scales =
      (squares > kDependent * whole.diagonal().array()).select(squares.rsqrt(), 0);
  return products.cwiseProduct(scales * scales.transpose()).cwiseMax(-1).cwiseMin(1);
}

Correlations of_pair(const Matrix& r, const ModelPair& pair) {
  const Index data = r.rows() - 1;
  return {r(data, pair.model), r(data, pair.benchmark), r(pair.model, pair.benchmark)};
}

/// One-sided, that a share is above 0.
double test_share(double whole, const Vector& without, const Vector& block_shares) {
  const auto [share, error] = jackknife(RowVector{{whole}}, without, block_shares);
  const double degrees = real(without.size() - 1);
  if (!(share(0) > 0) || !std::isfinite(error(0))) {
    return 1;
  }
  const double place = 1 / (1 + degrees * std::pow(error(0) / share(0), 2));
  return std::exp(log_beta_mass(place, 1, 0.5, degrees / 2)) / 2;
}

class Target {
 public:
  Target(Matrix series, const ComparedRows& rows, const Copula& copula,
         const CompareOptions& options)
      : scores_(std::move(series)), rows_(rows), options_(options), n_models_(scores_.rows() - 1) {
    const bool has_joint =
        std::ranges::any_of(options.pairs, [](const ModelPair& pair) { return pair.joint >= 0; });
    errors_ = has_joint ? squared_errors(scores_, rows) : Matrix(0, rows.size());
    result_.flaws.resize(n_models_ + 1 + options.pairs.size());
    for (const auto [first, size] : rows.folds) {
      for (Index k = 0; k <= n_models_; ++k) {
        Series own = scores_.row(k).segment(first, size);
        options.copula ? copula.normalize(own) : center(own);
        const double norm = own.norm();
        own *= norm > 0 ? std::sqrt(real(size)) / norm : 0;
        result_.flaws[k][kConstant] = result_.flaws[k][kConstant] || (norm == 0 && size > 1);
      }
    }
  }

  ComparedTarget finish() {
    std::vector<Sums> folds;
    whole_ = sums({});
    for (const RowSpan fold : rows_.folds) {
      whole_.add(folds.emplace_back(sums({fold})));
    }
    result_.estimate = figures(whole_);
    result_.p_positive.setConstant(2 * std::ssize(options_.pairs), kNaN);
    result_.per_fold.resize(std::ssize(folds), result_.estimate.size());
    for (Index k = 0; k < std::ssize(folds); ++k) {
      result_.per_fold.row(k) = folds.size() == 1 ? result_.estimate : figures(folds[k]);
    }
    if (!rows_.blocks.empty()) {
      leave_out_blocks();
    }
    if (options_.n_permutations > 0) {
      permute();
    }
    look_for_flaws();
    return std::move(result_);
  }

 private:
  /// Of the variance of a chance correlation.
  [[nodiscard]] double inflation() const {
    return options_.cross_validated && rows_.n_conditions == 0 ? 2 : 1;
  }

  [[nodiscard]] Sums sums(const std::vector<RowSpan>& spans) const {
    Sums own{Matrix::Zero(n_models_ + 1, n_models_ + 1), Vector::Zero(errors_.rows())};
    for (const auto [first, size] : spans) {
      const auto part = scores_.middleCols(first, size);
      for (Index i = 0; i <= n_models_; ++i) {
        for (Index j = 0; j <= i; ++j) {
          own.products(i, j) += part.row(i).dot(part.row(j));
        }
      }
      own.errors += errors_.middleCols(first, size).rowwise().sum();
    }
    mirror_lower(own.products);
    return own;
  }

  [[nodiscard]] RowVector figures(const Sums& own) const {
    const Index n_pairs = std::ssize(options_.pairs);
    RowVector table = RowVector::Constant(pair_start(n_models_, n_pairs), kNaN);
    const Matrix r = correlations_of(own.products, whole_.products);
    if (r(n_models_, n_models_) == 0) {
      return table;
    }
    const auto r_squared = [&](Index k) { return 1 - own.errors(k) / own.errors(n_models_); };
    for (Index k = 0; k < n_models_; ++k) {
      const double information = model_information(r(n_models_, k), options_.pair);
      table(k * kModelFigures + kCorrelation) = r(n_models_, k);
      table(k * kModelFigures + kMi) = std::isfinite(information) ? information : kNaN;
      table(k * kModelFigures + kRSquared) = own.errors.size() > 0 ? r_squared(k) : kNaN;
    }
    for (Index k = 0; k < n_pairs; ++k) {
      const ModelPair& pair = options_.pairs[k];
      auto values = pair_figures(of_pair(r, pair), options_.pair);
      if (pair.joint >= 0) {
        const RowVector parts = partition_variance(
            RowVector{{r_squared(pair.model), r_squared(pair.benchmark), r_squared(pair.joint)}});
        values[kFittedOnlyModel] = parts(0);
        values[kFittedOnlyBenchmark] = parts(1);
        values[kFittedCommon] = parts(2);
      }
      std::ranges::copy(values, &table(pair_start(n_models_, k)));
    }
    return table;
  }

  void leave_out_blocks() {
    Matrix without(std::ssize(rows_.blocks), result_.estimate.size());
    for (Index k = 0; k < without.rows(); ++k) {
      checkpoint();
      Sums rest = whole_;
      rest.add(sums(rows_.blocks[k]), -1);
      without.row(k) = figures(rest);
    }
    auto [debiased, standard_error] = jackknife(result_.estimate, without, rows_.block_shares);
    result_.debiased = result_.estimate + inflation() * (debiased - result_.estimate);
    result_.standard_error = std::move(standard_error);
    for (Index k = 0; k < result_.p_positive.size() && options_.n_permutations > 0; ++k) {
      const ModelPair& pair = options_.pairs[k / 2];
      const Index atom = pair_start(n_models_, k / 2) + kUniqueModel + k % 2;
      const Index all = (k % 2 == 0 ? pair.model : pair.benchmark) * kModelFigures + kMi;
      result_.p_positive(k) =
          test_share(result_.estimate(atom) / result_.estimate(all),
                     without.col(atom).cwiseQuotient(without.col(all)), rows_.block_shares);
    }
  }

  /// The figures that are tested, where `moved` has the variables' products with those of the null.
  [[nodiscard]] RowVector statistics(const Matrix& moved, double inflation) const {
    const Index data = n_models_;
    const Vector scales = (whole_.products.diagonal().array() > 0)
                              .select(whole_.products.diagonal().array().rsqrt(), 0);
    const Matrix cross = moved.cwiseProduct(scales * scales.transpose());
    const Matrix r = correlations_of(whole_.products, whole_.products);
    // The null of a partial correlation moves only what the other model leaves of the data.
    const auto partial = [&](Index own, Index other) {
      const double p = r(own, other);
      const double b = r(data, other);
      const double left = (1 - p * p) * (1 - b * b);
      const double product = cross(own, data) - b * cross(own, other) - p * cross(other, data) +
                             p * b * cross(other, other);
      return left > kDependent ? product * std::sqrt(inflation / left) : 0;
    };
    RowVector table = RowVector::Constant(result_.estimate.size(), kNaN);
    for (Index k = 0; k < n_models_; ++k) {
      const double own = std::sqrt(inflation) * cross(k, data);
      table(k * kModelFigures + kCorrelation) = own;
      table(k * kModelFigures + kMi) = options_.pair.respects_sign ? own : std::abs(own);
    }
    for (Index k = 0; k < std::ssize(options_.pairs); ++k) {
      const auto [model, benchmark, joint] = options_.pairs[k];
      const auto values = pair_figures(
          {cross(model, data), cross(benchmark, data), r(model, benchmark)}, options_.pair);
      double* const own = &table(pair_start(n_models_, k));
      std::copy_n(values.begin(), kSynergy + 1, own);
      own[kPartialModel] = partial(model, benchmark);
      own[kPartialBenchmark] = partial(benchmark, model);
      own[kCmiModel] = std::abs(own[kPartialModel]);
      own[kCmiBenchmark] = std::abs(own[kPartialBenchmark]);
    }
    return result_.estimate.array().isNaN().select(kNaN, table);
  }

  void permute() {
    constexpr Index kBand = 512;
    result_.statistics.resize(options_.n_permutations + 1, result_.estimate.size());
    result_.statistics.row(0) = statistics(whole_.products, 1);
    parallel_for(options_.n_permutations, [&](Index number) {
      const Indices sources = rows_.null_sources(Random(options_.seed, Stream::relabeling, number));
      Matrix moved = Matrix::Zero(n_models_ + 1, n_models_ + 1);
      Matrix band(n_models_ + 1, kBand);
      for (Index first = 0; first < rows_.size(); first += kBand) {
        const Index size = std::min(kBand, rows_.size() - first);
        for (Index k = 0; k <= n_models_; ++k) {
          for (Index j = 0; j < size; ++j) {
            band(k, j) = scores_(k, sources[first + j]);
          }
        }
        moved += row_products(scores_.middleCols(first, size), band.leftCols(size));
      }
      result_.statistics.row(number + 1) = statistics(moved, inflation());
      checkpoint();
    });
  }

  void look_for_flaws() {
    const Matrix r = correlations_of(whole_.products, whole_.products);
    for (Index k = 0; k < n_models_; ++k) {
      result_.flaws[k][kWrongSign] = r(n_models_, k) < 0;
    }
    for (Index k = 0; k < std::ssize(options_.pairs) && r(n_models_, n_models_) > 0; ++k) {
      const Correlations own = of_pair(r, options_.pairs[k]);
      const double alone = std::max(own.first * own.first, own.second * own.second);
      const double left = 1 - own.joint_r_squared();
      auto& flaws = result_.flaws[n_models_ + 1 + k];
      flaws[kIdentical] = own.has_identical_sources();
      flaws[kDetermined] = left <= kDependent;
      flaws[kNearlySingular] = !flaws[kIdentical] && !flaws[kDetermined] &&
                               left * (1 - own.between * own.between) < 0.005 * (1 - alone);
      flaws[kWeakBenchmark] = blank_weak_benchmark(k);
    }
  }

  /// Iccs does not vanish with the benchmark's information, so their ratio would be arbitrary.
  bool blank_weak_benchmark(Index pair) {
    const Index ratio = pair_start(n_models_, pair) + kNormalizedRedundancy;
    const Index place = options_.pairs[pair].benchmark * kModelFigures + kCorrelation;
    const auto is_weak = [&](double correlation, Index n, double error) {
      return !((options_.pair.respects_sign ? correlation : std::abs(correlation)) >
               kFloor * std::fmax(1 / std::sqrt(real(n)), error));
    };
    const bool has_errors = result_.standard_error.size() > 0;
    const bool weak = is_weak(result_.estimate(place), rows_.size(),
                              has_errors ? result_.standard_error(place) : 0);
    for (Index k = 0; k < result_.per_fold.rows(); ++k) {
      if (weak || is_weak(result_.per_fold(k, place), rows_.folds[k].size, 0)) {
        result_.per_fold(k, ratio) = kNaN;
      }
    }
    for (RowVector* table : {&result_.estimate, &result_.standard_error, &result_.debiased}) {
      if (weak && table->size() > 0) {
        (*table)(ratio) = kNaN;
      }
    }
    return weak;
  }

  Matrix scores_;  ///< centred, and of unit variance inside each fold
  Matrix errors_;  ///< no rows without joint fits
  const ComparedRows& rows_;
  const CompareOptions& options_;
  Index n_models_;
  Sums whole_;
  ComparedTarget result_;
};

}  // namespace

ComparedTarget compare_target(Matrix series, const ComparedRows& rows, const Copula& copula,
                              const CompareOptions& options) {
  return Target(std::move(series), rows, copula, options).finish();
}

RowVector with_implied_tests(RowVector p_values, const RowVector& p_positive, Index n_models,
                             const std::vector<ModelPair>& pairs) {
  for (Index k = 0; k < std::ssize(pairs); ++k) {
    const double model = p_values(pairs[k].model * kModelFigures + kMi);
    const double benchmark = p_values(pairs[k].benchmark * kModelFigures + kMi);
    double* const own = &p_values(pair_start(n_models, k));
    own[kRedundancy] = std::max({own[kRedundancy], model, benchmark});
    own[kUniqueModel] = std::max({own[kUniqueModel], model, own[kCmiModel]});
    own[kUniqueBenchmark] = std::max({own[kUniqueBenchmark], benchmark, own[kCmiBenchmark]});
    own[kSynergy] = std::max({own[kSynergy], own[kCmiModel], own[kCmiBenchmark]});
    for (const Index role : {0, 1}) {
      const double sign_test = p_positive(2 * k + role);
      double& unique = own[kUniqueModel + role];
      unique = std::isnan(sign_test) ? kNaN : std::max(unique, std::min(sign_test, 1.0));
    }
  }
  return p_values;
}

}  // namespace foldwise
