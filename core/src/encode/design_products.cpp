#include "foldwise/encode/design_products.hpp"

#include <array>
#include <numbers>

namespace foldwise {
namespace {

constexpr Index kBatch = 16;  // blocks

/// Blocks of consecutive rows, each with the window of features that its lags reach.
struct Blocks {
  std::vector<Rows> rows;
  Index length = 0;  ///< of the transform: odd, and as long as the longest window

  /// No blocks if the plain product is about as cheap.
  Blocks(const LaggedDesign& design, Rows all, Index width) {
    const Lags& lags = design.lags();
    const Index reach = lags.step * (lags.count - 1);
    length = (reach + std::max<Index>(reach, 32)) | 1;
    const Index longest = length - reach;
    for (const Rows stretch : design.stretches(all)) {
      for (Index first = 0; first < std::ssize(stretch); first += longest) {
        rows.push_back(stretch.subspan(first, std::min(longest, std::ssize(stretch) - first)));
      }
    }
    const double p = real(design.n_features());
    const double plain = real(std::ssize(all) * design.n_columns()) * real(2 * width + 20);
    const double each =
        real(length) * (real(width) * (real(2 * longest) + 6 * p) + 2 * real(length) * p);
    if (1.5 * each * real(std::ssize(rows) + kBatch) > plain) {
      rows.clear();
    }
  }

  [[nodiscard]] Index n_batches() const { return divide_up(std::ssize(rows), kBatch); }
  [[nodiscard]] std::span<const Rows> batch(Index k) const {
    return std::span(rows).subspan(k * kBatch, std::min(kBatch, std::ssize(rows) - k * kBatch));
  }
};

/// A spectrum has a row for the cosine and one for the sine of each frequency.
template <class Value>
class Fourier {
 public:
  using Values = MatrixOf<Value>;

  Fourier(const LaggedDesign& design, Index length)
      : waves(length + 1, length), at_lags(length + 1, design.lags().count), design_(design) {
    const Array angles =
        Array::LinSpaced(length, 0, real(length - 1)) * (2 * std::numbers::pi / real(length));
    const std::array<Array, 2> table{angles.cos(), angles.sin()};
    for (Index i = 0; i < waves.rows(); ++i) {
      for (Index t = 0; t < length; ++t) {
        waves(i, t) = static_cast<Value>(table[i % 2](i / 2 * t % length));
      }
      for (Index k = 0; k < at_lags.cols(); ++k) {
        at_lags(i, k) = waves(i, (at_lags.cols() - 1 - k) * design.lags().step) *
                        static_cast<Value>((i < 2 ? 1 : 2) / real(length));
      }
    }
  }

  /// Calls use(f, A) for each frequency. A takes the weights' (cosine, sine) × features there to
  /// the predictions' (cosine, sine) × blocks.
  template <class Use>
  void for_each_frequency(std::span<const Rows> blocks, const Use& use) const {
    const Index p = design_.n_features();
    const Index count = std::ssize(blocks);
    Values spectra(waves.rows(), count * p);
    for (Index b = 0; b < count; ++b) {
      const Values window = design_.window(blocks[b]).template cast<Value>();
      general_product<Value>(spectra.middleCols(b * p, p), waves.leftCols(window.rows()), false,
                             window, false);
    }
    Values a(2 * count, 2 * p);
    for (Index f = 0; 2 * f < waves.rows(); ++f) {
      const auto both = pair_of(spectra, f, p);
      a << both.topRows(count), both.bottomRows(count), both.bottomRows(count),
          -both.topRows(count);
      use(f, a);
    }
  }

  /// The two rows of a frequency, folded to the given width.
  static Eigen::Map<Values> pair_of(Values& spectra, Index frequency, Index width) {
    return {&spectra(2 * frequency, 0), 2 * spectra.cols() / width, width};
  }

  Values waves;
  Values at_lags;  ///< their columns for the lags, with the factors of the inverse transform

 private:
  const LaggedDesign& design_;
};

template <class Value>
MatrixOf<Value> nuisance_in(const Matrix& nuisance, Rows rows) {
  return take_rows(nuisance, {rows.begin(), rows.end()}).cast<Value>();
}

}  // namespace

template <class Value>
MatrixOf<Value> cross_design(const LaggedDesign& design, const Matrix& nuisance, Rows rows,
                             Index width, const std::function<MatrixOf<Value>(Rows)>& load) {
  using Values = MatrixOf<Value>;
  const Index size = design.n_columns() + nuisance.cols();
  const Blocks blocks(design, rows, width);
  if (blocks.rows.empty()) {
    return sum_over_bands<Value>(rows, size, width, [&](Rows band, Values& sum) {
      general_product<Value>(sum, design.load<Value>(band, nuisance), true, load(band), false, 1,
                             1);
    });
  }
  const Fourier<Value> fourier(design, blocks.length);
  const Index p = design.n_features();
  const Index n_waves = fourier.waves.rows();
  const auto add = [&](Index batch, Values& sum) {
    const std::span<const Rows> own = blocks.batch(batch);
    Values spectra(n_waves, std::ssize(own) * width);
    for (Index b = 0; b < std::ssize(own); ++b) {
      const Values values = load(own[b]);
      general_product<Value>(spectra.middleCols(b * width, width),
                             fourier.waves.leftCols(values.rows()), false, values, false);
      general_product<Value>(sum.bottomRows(nuisance.cols()), nuisance_in<Value>(nuisance, own[b]),
                             true, values, false, 1, 1);
    }
    fourier.for_each_frequency(own, [&](Index f, const Values& a) {
      general_product<Value>(sum.middleRows(2 * f * p, 2 * p), a, true,
                             fourier.pair_of(spectra, f, width), false, 1, 1);
    });
  };
  const Values sums =
      sum_in_parts<Value>(blocks.n_batches(), 4, n_waves * p + nuisance.cols(), width, add);
  Values result(size, width);
  Eigen::Map<Values> by_lag(result.data(), design.lags().count, p * width);
  general_product<Value>(by_lag, fourier.at_lags, true,
                         Eigen::Map<const Values>(sums.data(), n_waves, p * width), false);
  result.bottomRows(nuisance.cols()) = sums.bottomRows(nuisance.cols());
  return result;
}

template <class Value>
void apply_design(const LaggedDesign& design, const Matrix& nuisance, Rows rows,
                  const MatrixOf<Value>& weights,
                  const std::function<void(Rows, const MatrixOf<Value>&)>& keep) {
  using Values = MatrixOf<Value>;
  const Index width = weights.cols();
  const Blocks blocks(design, rows, width);
  if (blocks.rows.empty()) {
    parallel_for(divide_up(std::ssize(rows), kRowBand), [&](Index band) {
      const Rows own = band_of(rows, band);
      keep(own, product_of<Value>(design.load<Value>(own, nuisance), false, weights));
    });
    return;
  }
  const Fourier<Value> fourier(design, blocks.length);
  Values filters = product_of<Value>(
      fourier.at_lags, false,
      Eigen::Map<const Values>(weights.data(), design.lags().count, design.n_features() * width));
  parallel_for(blocks.n_batches(), [&](Index batch) {
    const std::span<const Rows> own = blocks.batch(batch);
    Values spectra(filters.rows(), std::ssize(own) * width);
    fourier.for_each_frequency(own, [&](Index f, const Values& a) {
      auto out = fourier.pair_of(spectra, f, width);
      general_product<Value>(out, a, false, fourier.pair_of(filters, f, width), false);
    });
    for (Index b = 0; b < std::ssize(own); ++b) {
      Values values = product_of<Value>(nuisance_in<Value>(nuisance, own[b]), false,
                                        weights.bottomRows(nuisance.cols()));
      general_product<Value>(values, fourier.waves.leftCols(values.rows()), true,
                             spectra.middleCols(b * width, width), false, 1, 1);
      keep(own[b], values);
    }
  });
}

template MatrixOf<float> cross_design(const LaggedDesign&, const Matrix&, Rows, Index,
                                      const std::function<MatrixOf<float>(Rows)>&);
template Matrix cross_design(const LaggedDesign&, const Matrix&, Rows, Index,
                             const std::function<Matrix(Rows)>&);
template void apply_design(const LaggedDesign&, const Matrix&, Rows, const MatrixOf<float>&,
                           const std::function<void(Rows, const MatrixOf<float>&)>&);
template void apply_design(const LaggedDesign&, const Matrix&, Rows, const Matrix&,
                           const std::function<void(Rows, const Matrix&)>&);

}  // namespace foldwise
