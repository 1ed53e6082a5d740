#include "foldwise/design/surrogates.hpp"

#include <complex>
#include <unsupported/Eigen/FFT>

#include "foldwise/solvers/basis.hpp"

namespace foldwise {
namespace {

/// The first length from `least` on without a prime factor above 13, which the FFT is quick for.
Index smooth_length(Index least) {
  for (Index length = least;; ++length) {
    Index rest = length;
    for (const Index factor : {2, 3, 5, 7, 11, 13}) {
      while (rest % factor == 0) {
        rest /= factor;
      }
    }
    if (rest == 1) {
      return length;
    }
  }
}

/// Multiplies the series' cosine transform by `signs`. That transform is the Fourier transform of
/// the series followed by its mirror image, which also pads it to the length of `signs`.
Vector with_signs(const Vector& series, const Vector& signs) {
  const Index n = series.size();
  const Index length = signs.size();
  std::vector<double> mirrored(2 * length);
  for (Index t = 0; t < length; ++t) {
    mirrored[t] = mirrored[2 * length - 1 - t] = series(t < n ? t : 2 * n - 1 - t);
  }
  thread_local Eigen::FFT<double> fft({}, Eigen::FFT<double>::HalfSpectrum);
  std::vector<std::complex<double>> spectrum;
  fft.fwd(spectrum, mirrored);
  for (Index k = 1; k < length; ++k) {
    spectrum[k] *= signs(k);
  }
  fft.inv(mirrored, spectrum);
  return Eigen::Map<const Vector>(mirrored.data(), n);
}

}  // namespace

Indices shift_runs(const std::vector<Indices>& runs, const Indices& shifts, Index n_rows) {
  Indices sources(n_rows);
  for (Index r = 0; r < std::ssize(runs); ++r) {
    const Indices& rows = runs[r];
    for (Index t = 0; t < std::ssize(rows); ++t) {
      sources[rows[t]] = rows[(t + shifts[r]) % std::ssize(rows)];
    }
  }
  return sources;
}

Indices random_shifts(const std::vector<Indices>& runs, Random& random) {
  Indices shifts;
  for (const Indices& rows : runs) {
    shifts.push_back(random.below(std::ssize(rows)));
  }
  return shifts;
}

Indices flip_cosines(const std::vector<Indices>& runs, const GaussianModel& model, Random& random) {
  const Index n_rows = model.scores.rows();
  Indices sources(model.scores.size());
  for (const Indices& rows : runs) {
    Vector signs(smooth_length(std::ssize(rows)));
    for (double& sign : signs) {
      sign = random.uniform() < 0.5 ? -1 : 1;
    }
    for (Index k = 0; k < model.scores.cols(); ++k) {
      const Vector scores = model.scores(rows, k);
      const Vector mean = model.mean(rows, k);
      const Vector spread = model.spread(rows, k);
      const Vector noise = with_signs((scores - mean).cwiseQuotient(spread), signs);
      const Indices takers = ascending_order(mean + spread.cwiseProduct(noise));
      const Indices givers = ascending_order(scores);
      for (Index rank = 0; rank < std::ssize(rows); ++rank) {
        sources[k * n_rows + rows[takers[rank]]] = rows[givers[rank]];
      }
    }
  }
  return sources;
}

}  // namespace foldwise
