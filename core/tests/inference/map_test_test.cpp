#include "foldwise/inference/map_test.hpp"

#include "fixtures.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

MapInference in_slabs(const Matrix& maps, Correction method, Index height, int n_threads) {
  Edges chain;
  for (Index cell = 1; cell < maps.cols(); ++cell) {
    chain.emplace_back(cell - 1, cell);
  }
  CorrectionOptions options;
  options.method = method;
  MapInference result;
  execute({.n_threads = n_threads, .poll = {}}, [&] {
    MapTest test(maps.row(0), 0, 1, maps.rows() - 1, chain, options);
    for (Index first = 1; first < maps.rows(); first += height) {
      test.add(maps.middleRows(first, std::min(height, maps.rows() - first)));
    }
    result = test.finish();
  });
  return result;
}

TEST(MapTest, GivesTheSameBitsForAnySlabsAndThreads) {
  const Matrix maps = noise(1100, 601);
  for (const Correction method :
       {Correction::max_statistic, Correction::cluster_mass, Correction::tfce, Correction::fdr}) {
    const MapInference whole = in_slabs(maps, method, maps.rows(), 1);
    for (const Index height : {1, 37}) {
      const MapInference cut = in_slabs(maps, method, height, 3);
      for (const auto field :
           {&MapInference::p_value, &MapInference::p_worse, &MapInference::p_corrected,
            &MapInference::null_mean, &MapInference::null_low, &MapInference::null_high}) {
        EXPECT_EQ(cut.*field, whole.*field);
      }
      EXPECT_EQ(cut.null_maxima, whole.null_maxima);
    }
  }
}

TEST(MapTest, RefusesANullOrEdgesThatDoNotFitTheMap) {
  MapTest test(noise(1, 4), 0, 1, 2, {}, {});
  EXPECT_TRUE(is_refused([&] { test.add(noise(1, 5)); }, "of 4 cells"));
  EXPECT_TRUE(is_refused([&] { test.add(noise(3, 4)); }, "must be 2 relabellings"));
  EXPECT_TRUE(is_refused([] { Adjacency({{0, 4}}, 4); }, "numbered 0 to 3"));
}

}  // namespace
}  // namespace foldwise
