#include "foldwise/analysis/explain.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/inference/distributions.hpp"
#include "foldwise/inference/jackknife.hpp"
#include "foldwise/information/copula.hpp"
#include "foldwise/information/mixture.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/scoring/classes.hpp"

namespace foldwise {
namespace {

constexpr Index kJackknifeBlocks = 20;
constexpr Index kShuffles = 20;
constexpr double kLeastRedundant = 0.8;
constexpr double kTolerableResidual = 0.2;
constexpr double kMostResidual = 0.3;

/// Figures that only the verdict needs. Separations are squared.
enum Evidence : std::uint8_t {
  kMeasuredSeparation = kExplainFigures,
  kPredictedSeparation,
  kSquaredResidual,
  kAllFigures
};

/// Outputs × samples. What all classes' outputs share says nothing about which wins.
Matrix contrasts(const Matrix& outputs) {
  if (outputs.cols() == 1) {
    return outputs.transpose();
  }
  return (outputs.rightCols(outputs.cols() - 1).colwise() - outputs.col(0)).transpose();
}

Indices discretize(const Matrix& outputs, Index n_bins) {
  return outputs.cols() == 1 ? equal_count_bins(outputs.transpose(), n_bins)
                             : predicted_classes(outputs);
}

/// The variance of the classes' means in units of the spread within them, summed over the outputs.
double separation(Matrix means, const Matrix& covariance, const Vector& weights) {
  means.rowwise() -= RowVector(weights.transpose().lazyProduct(means));
  const GaussianFactor factor(covariance);
  const Matrix white = row_products(take_columns(means, factor.kept), factor.whitener());
  return weights.dot(white.rowwise().squaredNorm());
}

class Sources {
 public:
  Sources(const DecodedSources& given, const ExplainOptions& options)
      : options_(options), points_(Index{1} << 14U, options.seed) {
    const Matrix measured = contrasts(given.measured);
    const Matrix predicted = contrasts(given.predicted);
    sizes_ = {measured.rows(), predicted.rows()};
    series_.resize(sizes_[0] + sizes_[1], measured.cols());
    series_ << measured, predicted;
    if (options.n_bins > 0) {
      codes_ = {discretize(given.measured, options.n_bins),
                discretize(given.predicted, options.n_bins)};
    }
  }

  /// The `ExplainFigure`s, and then the `Evidence`.
  [[nodiscard]] RowVector figures(const Indices& rows, const Indices& classes) const {
    const Mixture fit = fit_mixture(take_columns(series_, rows), classes, true);
    RowVector table(kAllFigures);
    table.head(4) = codes_.empty()
                        ? mixture_pid(fit, sizes_, options_.measure, points_).atoms
                        : discrete_pid({take(codes_[0], rows), take(codes_[1], rows), classes},
                                       options_.measure)
                              .atoms;
    table(kMiMeasured) = table(kExplainRedundancy) + table(kUniqueMeasured);
    table(kMiPredicted) = table(kExplainRedundancy) + table(kUniquePredicted);
    table(kRedundantShare) = table(kExplainRedundancy) / table(kMiMeasured);

    const Index m = sizes_[0];
    const Index p = sizes_[1];
    const Matrix& within = fit.covariances[0];
    const Matrix whitener = GaussianFactor(within.bottomRightCorner(p, p)).whitener();
    const Matrix slopes = product(whitener, within.bottomLeftCorner(p, m));
    const Matrix expected = product(row_products(fit.means.rightCols(p), whitener), slopes);
    const Matrix spread = within.topLeftCorner(m, m);
    table(kMeasuredSeparation) = separation(fit.means.leftCols(m), spread, fit.weights);
    table(kPredictedSeparation) =
        separation(fit.means.rightCols(p), within.bottomRightCorner(p, p), fit.weights) / real(p);
    table(kSquaredResidual) = separation(fit.means.leftCols(m) - expected, spread, fit.weights) /
                              table(kMeasuredSeparation);
    table(kResidualShare) = std::sqrt(table(kSquaredResidual));
    return table;
  }

 private:
  ExplainOptions options_;
  NormalPoints points_;
  Matrix series_;
  Indices sizes_;
  std::vector<Indices> codes_;
};

void check(const DecodedSources& given, const ExplainOptions& options) {
  const Index n = std::ssize(given.classes);
  if (given.measured.rows() != n || given.predicted.rows() != n ||
      (!given.groups.empty() && std::ssize(given.groups) != n) || given.measured.size() == 0 ||
      given.predicted.size() == 0 || !std::isfinite(given.measured.sum() + given.predicted.sum()) ||
      std::ranges::min(given.classes) < 0) {
    throw InputError("Each sample needs a class, and finite outputs of both decoders.");
  }
  if (const Index least = 10 * std::ssize(rows_by_class(given.classes, 0)); n < least) {
    throw InputError("Explaining a decoding of these classes needs at least ", least,
                     " held-out samples, not ", n, ".");
  }
  if (options.n_bins < 0 || options.n_bins == 1 || options.n_bins > n) {
    throw InputError("n_bins must be between 2 and the number of samples, not ", options.n_bins,
                     ".");
  }
  if (!(options.alpha > 0 && options.alpha < 1)) {
    throw InputError("alpha must be between 0 and 1, not ", options.alpha, ".");
  }
}

/// The rows outside a block. A class that would keep just one has no spread, and goes too.
Indices rows_without(Index block, const Indices& blocks, const Indices& classes) {
  Indices rows = index_range(std::ssize(blocks));
  std::erase_if(rows, [&](Index row) { return blocks[row] == block; });
  const std::vector<Indices> sets = sets_by_code(take(classes, rows));
  std::erase_if(rows, [&](Index row) { return sets[classes[row]].size() < 2; });
  return rows;
}

void judge(Explanation& result, const Jackknife& spread, const RowVector& whole, double p_value,
           double alpha) {
  constexpr double kCeiling = 100;
  const double threshold = student_threshold(alpha / 2, real(result.n_blocks - 1));
  // These figures are squares. Their roots, with half the relative error, are nearer to normal.
  const auto is_positive = [&](Index k) {
    return spread.debiased(k) > threshold * spread.standard_error(k) / 2;
  };
  const double residual = std::sqrt(std::max(spread.debiased(kSquaredResidual), 0.0));
  const bool remains = residual > kTolerableResidual && is_positive(kSquaredResidual);
  if (std::isnan(p_value) ? !is_positive(kMeasuredSeparation) : p_value > alpha) {
    result.verdict = ExplainVerdict::not_decodable;
    result.estimate.tail(2).setConstant(kNaN);
    result.standard_error.tail(2).setConstant(kNaN);
  } else if (!remains && residual <= kMostResidual && whole(kRedundantShare) >= kLeastRedundant) {
    result.verdict = ExplainVerdict::explained;
  } else if (whole(kPredictedSeparation) > kCeiling) {
    result.findings.push_back(
        {"prediction-is-the-class",
         "The low-level prediction hardly varies within classes, so it is redundant with any "
         "decoding of them.",
         "Use stimuli whose low-level features vary within each class."});
  } else if (remains) {
    result.verdict = ExplainVerdict::unexplained;
  }
}

Explanation run(const DecodedSources& given, const ExplainOptions& options) {
  const Sources sources(given, options);
  const Indices all = index_range(std::ssize(given.classes));
  const Indices blocks = jackknife_blocks(
      given.groups.empty() ? Indices(all.size(), 0) : given.groups, kJackknifeBlocks);
  const Index n_blocks = std::ranges::max(blocks) + 1;
  const RowVector whole = sources.figures(all, given.classes);
  Matrix others(n_blocks + kShuffles, whole.size());
  Vector shares(n_blocks);
  parallel_for(others.rows(), [&](Index k) {
    if (k < n_blocks) {
      const Indices rows = rows_without(k, blocks, given.classes);
      shares(k) = real(std::ranges::count(blocks, k)) / real(std::ssize(all));
      others.row(k) = sources.figures(rows, take(given.classes, rows));
    } else {
      Indices shuffled = given.classes;
      Random(options.seed, Stream::relabeling, k).shuffle(shuffled);
      others.row(k) = sources.figures(all, shuffled);
    }
    advance_progress(1 / real(others.rows()));
  });
  const Jackknife spread = jackknife(whole, others.topRows(n_blocks), shares);
  Explanation result;
  result.estimate = whole.head(kExplainFigures);
  result.standard_error = spread.standard_error.head(kExplainFigures);
  result.chance = column_sums(others.bottomRows(kShuffles)).head(kExplainFigures) / kShuffles;
  result.chance.tail(2).setConstant(kNaN);
  result.n_blocks = n_blocks;
  judge(result, spread, whole, given.p_value, options.alpha);
  return result;
}

}  // namespace

Explanation explain_decoding(const DecodedSources& sources, const ExplainOptions& options,
                             const Execution& execution) {
  check(sources, options);
  Explanation result;
  execute(execution, [&] { result = run(sources, options); });
  return result;
}

}  // namespace foldwise
