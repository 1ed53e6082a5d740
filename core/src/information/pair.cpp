#include "foldwise/information/pair.hpp"

#include <algorithm>
#include <cmath>

namespace foldwise {
namespace {

/// Information or explained variance, of each source and of both.
struct Shares {
  double first, second, joint;

  [[nodiscard]] double overlap() const { return first + second - joint; }

  /// What is left if only the named sources may count on their own.
  [[nodiscard]] Shares credited(bool first_counts, bool second_counts) const {
    if (first_counts && second_counts) {
      return *this;
    }
    const double own_first = first_counts ? first : 0;
    const double own_second = second_counts ? second : 0;
    return {own_first, own_second, own_first + own_second - std::min(overlap(), 0.0)};
  }
};

double partial_correlation(double own, double other, const Correlations& r) {
  const double left = (1 - other * other) * (1 - r.between * r.between);
  return left > kDependent ? (own - other * r.between) / std::sqrt(left) : 0;
}

}  // namespace

double model_information(double correlation, const PairOptions& options) {
  return options.respects_sign && correlation < 0 ? 0
                                                  : scalar_information(correlation * correlation);
}

std::array<double, kPairFigures> pair_figures(Correlations r, const PairOptions& options) {
  const bool first_counts = !options.respects_sign || r.first >= 0;
  const bool second_counts = !options.respects_sign || r.second >= 0;
  const Shares explained{r.first * r.first, r.second * r.second, r.joint_r_squared()};
  const double joint = scalar_information(explained.joint);
  const Shares variance = explained.credited(first_counts, second_counts);
  const Shares information =
      Shares{scalar_information(explained.first), scalar_information(explained.second),
             std::isfinite(joint) ? joint : kNaN}
          .credited(first_counts, second_counts);
  const double shared = (first_counts && second_counts) || !std::isfinite(joint)
                            ? scalar_redundancy(r, options.measure)
                            : 0;
  std::array<double, kPairFigures> figures{};
  figures.fill(kNaN);
  figures[kRedundancy] = shared;
  figures[kUniqueModel] = information.first - shared;
  figures[kUniqueBenchmark] = information.second - shared;
  figures[kSynergy] = shared - information.overlap();
  figures[kNormalizedRedundancy] = shared / information.second;
  figures[kJointMi] = information.joint;
  figures[kMiDifference] = std::isfinite(joint) ? information.first - information.second : kNaN;
  figures[kCmiModel] = information.joint - information.second;
  figures[kCmiBenchmark] = information.joint - information.first;
  figures[kCoinformation] = information.overlap();
  figures[kPartialModel] = partial_correlation(r.first, r.second, r);
  figures[kPartialBenchmark] = partial_correlation(r.second, r.first, r);
  figures[kSimilarity] = r.between;
  figures[kCommon] = variance.overlap();
  figures[kOnlyModel] = variance.joint - variance.second;
  figures[kOnlyBenchmark] = variance.joint - variance.first;
  return figures;
}

}  // namespace foldwise
