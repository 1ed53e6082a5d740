#include <algorithm>
#include <cmath>
#include <map>

#include "fixtures.hpp"
#include "foldwise/design/serial.hpp"
#include "foldwise/design/surrogates.hpp"
#include "foldwise/design/swaps.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {
namespace {

/// The greatest gap between how often each labelling is drawn and its chance under the density.
template <class Draw>
double sampling_error(const Indices& labels, const TargetDensity& density, const Draw& draw) {
  std::map<Indices, double> gaps;
  double total = 0;
  Indices order = index_range(std::ssize(labels));
  do {
    const double odds =
        std::exp(take_rows(density.statistics, order).cwiseProduct(density.parameters).sum());
    gaps[take(labels, order)] += odds;
    total += odds;
  } while (std::ranges::next_permutation(order).found);
  constexpr int kDraws = 40'000;
  for (int k = 0; k < kDraws; ++k) {
    gaps[take(labels, draw())] -= total / kDraws;
  }
  double greatest = 0;
  for (const auto& [labeling, gap] : gaps) {
    greatest = std::max(greatest, std::abs(gap) / total);
  }
  return greatest;
}

TEST(Swaps, SweepsReachTheConditionalDistribution) {
  for (const Indices& labels : {Indices{0, 1, 2, 0, 1}, Indices{0, 1, 2, 3, 1, 1}}) {
    const Index n = std::ssize(labels);
    const Index width = std::ranges::max(labels);
    const TargetDensity density{one_hot(labels, width + 1).rightCols(width), noise(n, width)};
    Random random(0, Stream::simulation);
    const auto draw = [&] {
      return sweep_within({index_range(n)}, density, index_range(n), random);
    };
    EXPECT_LT(sampling_error(labels, density, draw), 0.008);
  }
}

TEST(Swaps, TwoClassesAreDrawnFromTheConditionalDistribution) {
  const Indices labels{0, 1, 1, 0, 0, 1, 0};
  const TargetDensity density{one_hot(labels, 2).rightCols(1), noise(7, 1)};
  const std::vector<Matrix> chances{selection_chances(index_range(7), density)};
  Random random(0, Stream::simulation);
  const auto draw = [&] { return select_within({index_range(7)}, chances, density, random); };
  EXPECT_LT(sampling_error(labels, density, draw), 0.008);
}

TEST(Serial, TheZScoreHasTheMomentsOfAllShuffles) {
  const Matrix values = noise(6, 3).array().exp();
  Indices order = index_range(6);
  double sum = 0;
  double squares = 0;
  do {
    const double z = neighbor_likeness(take_rows(values, order), Indices(6, 0));
    sum += z;
    squares += z * z;
  } while (std::ranges::next_permutation(order).found);
  EXPECT_NEAR(sum / 720, 0, 1e-12);
  EXPECT_NEAR(squares / 720, 1, 1e-12);
}

TEST(Surrogates, TheyReorderTheValuesAndKeepThemSlow) {
  constexpr Index kRows = 211;  // a prime
  Matrix series = noise(kRows, 1);
  for (Index t = 1; t < kRows; ++t) {
    series(t, 0) += 0.9 * series(t - 1, 0);
  }
  const GaussianModel model{series, Matrix::Zero(kRows, 1), Matrix::Ones(kRows, 1)};
  Random random(0, Stream::simulation);
  const Indices sources = flip_cosines({index_range(kRows)}, model, random);
  const Matrix surrogate = take_rows(series, sources);
  EXPECT_TRUE(std::ranges::is_permutation(sources, index_range(kRows)));
  EXPECT_GT(error_of(surrogate, series), 0.5);
  EXPECT_NEAR(neighbor_likeness(surrogate, Indices(kRows, 0)) /
                  neighbor_likeness(series, Indices(kRows, 0)),
              1, 0.05);
}

}  // namespace
}  // namespace foldwise
