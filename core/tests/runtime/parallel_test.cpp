#include "foldwise/runtime/parallel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <thread>

#include "foldwise/runtime/lazy.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

TEST(Parallel, NestedLoopsVisitEveryIndexOnce) {
  Indices visits(1000, 0);
  execute({.n_threads = 4, .poll = {}}, [&] {
    parallel_for(20, [&](Index i) { parallel_for(50, [&](Index j) { ++visits[50 * i + j]; }); });
  });
  EXPECT_EQ(std::ranges::count(visits, 1), 1000);
}

TEST(Parallel, ALoopInsideASharedLazyValueDoesNotDeadlock) {
  const Lazy<Indices> shared;
  Indices seen(40);
  const auto make = [] {
    Indices squares(200);
    parallel_for(200, [&](Index k) { squares[k] = k * k; });
    return squares;
  };
  execute({.n_threads = 4, .poll = {}},
          [&] { parallel_for(40, [&](Index i) { seen[i] = shared.get(make)[7]; }); });
  EXPECT_EQ(std::ranges::count(seen, 49), 40);
}

TEST(Parallel, AWorkersExceptionReachesTheCaller) {
  const auto fail_once = [](Index i) {
    if (i == 57) {
      throw std::out_of_range("57");
    }
  };
  EXPECT_THROW(execute({.n_threads = 3, .poll = {}}, [&] { parallel_for(100, fail_once); }),
               std::out_of_range);
}

TEST(Parallel, ThePollRunsOnTheCallingThreadAndStopsEndlessWork) {
  std::thread::id polled;
  const auto poll = [&](double /*done*/) {
    polled = std::this_thread::get_id();
    throw std::domain_error("stop");
  };
  const auto endless = [](Index /*task*/) {
    while (true) {
      checkpoint();
    }
  };
  EXPECT_THROW(execute({.n_threads = 3, .poll = poll}, [&] { parallel_for(8, endless); }),
               std::domain_error);
  EXPECT_EQ(polled, std::this_thread::get_id());
}

TEST(Random, TheNormalQuantileInvertsTheErrorFunction) {
  for (const double probability : {1e-9, 0.001, 0.3, 0.5, 0.975}) {
    EXPECT_NEAR(std::erfc(-normal_quantile(probability) / std::sqrt(2.0)) / 2, probability,
                1e-10 * probability);
  }
}

}  // namespace
}  // namespace foldwise
