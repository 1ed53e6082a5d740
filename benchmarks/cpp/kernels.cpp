// Prints the GFLOP/s of the headline kernels on one core, for benchmarks/kernels.py. The first line
// is the machine's peak: the BLAS's product of two large matrices. Only needed operations count.
#include <chrono>
#include <foldwise/linalg/factorizations.hpp>
#include <foldwise/linalg/panels.hpp>
#include <foldwise/linalg/products.hpp>
#include <foldwise/linalg/stacks.hpp>
#include <foldwise/linalg/tiles.hpp>
#include <iostream>

namespace fw = foldwise;

namespace {

template <class Work>
void report(const char* name, double operations, const Work& work) {
  double least = fw::kInfinity;
  for (double spent = 0; spent < 0.3;) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
    spent += taken.count();
  }
  std::cout << operations / least / 1e9 << ' ' << name << '\n';
}

void time_single_decodings() {
  const fw::Matrix square = fw::Matrix::Random(1200, 1200);
  report("The BLAS's product, 1,200³", 2 * 1200.0 * 1200 * 1200,
         [&] { return fw::product(square, square); });
  fw::Panels panels(200, fw::kGramWidth);
  panels.pack(square.topLeftCorner(200, fw::kGramWidth));
  fw::Matrix sums;
  report("A fold's weighted Gram matrix, 200 samples", 200.0 * 201 * fw::kGramWidth,
         [&] { panels.add_gram(sums, square.data()); });
  const fw::Matrix tall = fw::Matrix::Random(5000, 100);
  report("A scatter matrix, 5,000 × 100", 5000.0 * 100 * 101, [&] { return fw::scatter(tall); });
  const fw::Matrix scatter = fw::scatter(square.leftCols(800));
  report("Cholesky, 800 features", 800.0 * 800 * 800 / 3, [&] { return fw::Cholesky(scatter); });
}

void time_spheres() {
  constexpr fw::Index kVoxels = 33;
  const fw::Index n_lanes = fw::n_lanes();
  const double entries = fw::real(kVoxels * kVoxels * n_lanes);
  const fw::Matrix rows = fw::Matrix::Random(40, kVoxels * n_lanes);
  fw::RowVector packed = fw::RowVector::Zero(kVoxels * kVoxels * n_lanes);
  report("Spheres of 33 voxels: the scatter of 40 samples", 40 * entries,
         [&] { fw::kernels().add_packed_scatter(fw::stack(rows), packed.data(), packed.data()); });
  const fw::Matrix scatter = fw::stack_cross_product(rows, rows);
  const fw::RowVector ones = fw::RowVector::Ones(rows.cols());
  const auto factor = [&] {
    return fw::StackCholesky(scatter, ones.head(n_lanes), ones.head(n_lanes), ones);
  };
  report("Spheres: Cholesky", entries * kVoxels / 3, factor);
  const fw::StackCholesky lower = factor();
  const fw::Matrix labels = fw::Matrix::Random(40, 45);
  const fw::Matrix sums = fw::Matrix::Random(kVoxels, 45 * n_lanes);
  report("Spheres: the class sums of 45 permutations", 2.0 * 45 * fw::real(rows.size()),
         [&] { return fw::shared_cross_product(labels, rows); });
  report("Spheres: solving for 45 permutations", 2 * 45 * entries,
         [&] { return lower.solve(sums); });
}

}  // namespace

int main() try {
  time_single_decodings();
  time_spheres();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
