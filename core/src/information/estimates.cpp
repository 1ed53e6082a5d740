#include "foldwise/information/estimates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "samples.hpp"

namespace foldwise {
namespace {

/// A signed sum of joint entropies. Each dimension that others determine adds −∞, so those are
/// counted apart: where they cancel, the sum is finite.
class EntropySum {
 public:
  EntropySum(const Samples& samples, bool corrects_bias)
      : samples_(samples), series_(joined_series(samples)), corrects_bias_(corrects_bias) {
    for (std::size_t k = 0; k < samples.size(); ++k) {
      sizes_.push_back(samples[k]->series.rows());
      discrete_ |= samples[k]->discrete() ? 1U << k : 0;
    }
  }

  /// Bit k of the set stands for variable k.
  EntropySum& add(double sign, SourceSet set) {
    const Indices components = variables_of(set, sizes_);
    const Index n = series_.cols();
    Division& division = division_by(set & discrete_);
    const Index n_classes = std::ssize(division.sizes);
    check_class_sizes(division.sizes, std::ssize(components));
    nats_ += corrects_bias_ ? sign * real(n_classes - 1) / real(2 * n) : 0;
    for (Index k = 0; k < n_classes; ++k) {
      const double weight = real(division.sizes[k]) / real(n);
      nats_ -= sign * weight * std::log(weight);
      if (components.empty()) {
        continue;
      }
      if (std::ssize(division.covariances) == k) {
        division.covariances.push_back(
            covariance_of(n_classes > 1 ? take_columns(series_, division.rows[k]) : series_));
      }
      const GaussianFactor factor(covariance_among(division.covariances[k], components));
      nats_ += sign * weight * gaussian_entropy(factor, corrects_bias_ ? division.sizes[k] : 0);
      n_determined_ += sign * weight * real(factor.root.rows() - factor.root.cols());
    }
    return *this;
  }

  [[nodiscard]] double bits() const {
    if (std::abs(n_determined_) < 1e-9) {
      return kBitsPerNat * nats_;
    }
    // Information about a class is finite, so there the Gaussian model has failed.
    return discrete_ != 0 ? kNaN : -n_determined_ * kInfinity;
  }

 private:
  /// The samples by the combinations of some discrete variables. All terms share its covariances.
  struct Division {
    std::vector<Indices> rows;
    Indices sizes;
    std::vector<Matrix> covariances;
  };

  Division& division_by(SourceSet set) {
    Division& division = divisions_.at(set);
    if (set == 0) {
      division.sizes = {series_.cols()};
    } else if (division.sizes.empty()) {
      Indices classes;
      for (const Index k : variables_of(set, {1, 1, 1})) {
        cross(classes, samples_[k]->classes);
      }
      division.rows = rows_by_class(classes, 0);
      division.sizes = sizes_of(division.rows);
    }
    return division;
  }

  const Samples& samples_;
  Matrix series_;
  Indices sizes_;  ///< the continuous components of each variable
  SourceSet discrete_ = 0;
  std::array<Division, 8> divisions_;
  bool corrects_bias_;
  double nats_ = 0;
  double n_determined_ = 0;
};

double mutual(const Samples& pair, bool corrects_bias) {
  return EntropySum(pair, corrects_bias).add(1, 0b01).add(1, 0b10).add(-1, 0b11).bits();
}

/// `mutual` of two centred scalars, whose short series would be outweighed by its set-up.
double scalar_mutual(const Sample& x, const Sample& y, double correction) {
  if (x.has_constant || y.has_constant) {
    return 0;
  }
  const double product = x.series.row(0).dot(y.series.row(0));
  return scalar_information(product * product / (x.series.squaredNorm() * y.series.squaredNorm())) +
         correction;
}

Sample restrict(const Sample& sample, const Indices& rows) {
  if (sample.discrete()) {
    return {{}, take(sample.classes, rows)};
  }
  return {take_columns(sample.series, rows), {}, sample.task};
}

double median(const RowVector& values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

/// Normal scores inside each class, at that class's median and robust spread.
Matrix normalize_in_classes(Sample sample, const Indices& classes, const Copula& copula) {
  constexpr double kSpreadPerDeviation = 1.482602218505602;
  for (const Indices& rows : rows_by_class(classes, sample.series.rows())) {
    const Matrix raw = take_columns(sample.series, rows);
    Sample own = restrict(sample, rows);
    normalize(own, copula);
    for (Index k = 0; k < raw.rows(); ++k) {
      const double middle = median(raw.row(k));
      const RowVector deviations = (raw.row(k).array() - middle).abs();
      // Where most values are tied, the median deviation is 0 although the others vary.
      const double typical = median(deviations);
      const double spread = kSpreadPerDeviation * (typical > 0 ? typical : deviations.mean());
      for (Index j = 0; j < raw.cols(); ++j) {
        sample.series(k, rows[j]) = middle + spread * own.series(k, j);
      }
    }
  }
  return sample.series;
}

Indices binned(const Sample& sample, Index n_bins) {
  Indices classes = sample.classes;
  for (const auto row : sample.series.rowwise()) {
    cross(classes, equal_count_bins(row, n_bins));
  }
  return classes;
}

}  // namespace

Estimates copula_scores(const Variable& x, const InfoOptions& options) {
  return Estimator({x}, options).run(x.values.n_rows, true, [](const Samples& samples) {
    return Pid{samples[0]->series.row(0), {}};
  });
}

Estimates entropy(const Variable& x, const InfoOptions& options) {
  return Estimator({x}, options).run(false, [&](const Samples& samples) {
    return EntropySum(samples, options.correct_bias).add(1, 1).bits();
  });
}

Estimates mutual_information(const Variable& x, const Variable& y, const InfoOptions& options) {
  const Index n = x.values.n_rows;
  if (options.class_model == ClassModel::gaussian && options.copula && n > 2 && !x.discrete &&
      !y.discrete && x.n_components == 1 && y.n_components == 1) {
    const auto uncorrelated = [&](Index size) {
      return gaussian_entropy(GaussianFactor(Matrix::Identity(size, size)), n);
    };
    const double correction =
        options.correct_bias ? kBitsPerNat * (2 * uncorrelated(1) - uncorrelated(2)) : 0;
    return Estimator({x, y}, options).run(true, [&](const Samples& samples) {
      return scalar_mutual(*samples[0], *samples[1], correction);
    });
  }
  if (options.class_model == ClassModel::gaussian) {
    return Estimator({x, y}, options).run(options.copula, [&](const Samples& samples) {
      return mutual(samples, options.correct_bias);
    });
  }
  if (x.discrete == y.discrete) {
    throw InputError("A mixture is for one continuous variable and one of classes.");
  }
  Estimator estimator({x.discrete ? y : x, x.discrete ? x : y}, options);
  return estimator.run(false, [&](const Samples& samples) {
    const Indices& classes = samples[1]->classes;
    const Mixture mixture =
        fit_mixture(options.copula ? normalize_in_classes(*samples[0], classes, estimator.copula)
                                   : samples[0]->series,
                    classes, false);
    return options.class_model == ClassModel::mixture
               ? mixture_information(mixture, estimator.points)
               : sigma_point_information(mixture);
  });
}

Estimates conditional_information(const Variable& x, const Variable& y, const Variable& z,
                                  const InfoOptions& options) {
  Estimator estimator({x, y, z}, options);
  return estimator.run(options.copula && !z.discrete, [&](const Samples& s) {
    if (!z.discrete) {
      const Samples zxy{s[2], s[0], s[1]};
      EntropySum sum(zxy, options.correct_bias);
      return sum.add(1, 0b011).add(1, 0b101).add(-1, 0b111).add(-1, 0b001).bits();
    }
    double sum = 0;
    for (const Indices& rows :
         rows_by_class(s[2]->classes, s[0]->series.rows() + s[1]->series.rows())) {
      Sample first = restrict(*s[0], rows);
      Sample second = restrict(*s[1], rows);
      if (options.copula) {
        normalize(first, estimator.copula);
        normalize(second, estimator.copula);
      }
      sum += real(std::ssize(rows)) * mutual({&first, &second}, options.correct_bias);
    }
    return sum / real(s[2]->size());
  });
}

Estimates coinformation(const Variable& x, const Variable& y, const Variable& z,
                        const InfoOptions& options) {
  return Estimator({x, y, z}, options).run(options.copula, [&](const Samples& samples) {
    EntropySum sum(samples, options.correct_bias);
    for (SourceSet set = 1; set < 8; ++set) {
      sum.add(std::popcount(set) == 2 ? -1 : 1, set);
    }
    return sum.bits();
  });
}

Estimates sample_pid(const std::vector<Variable>& variables, const InfoOptions& options) {
  const Index n_atoms = std::ssize(lattice(std::ssize(variables) - 1));
  const Index n_discrete = std::ranges::count_if(variables, &Variable::discrete);
  const bool counts = options.n_bins != 0 || n_discrete == std::ssize(variables);
  if (options.n_bins < 0 || options.n_bins == 1 || options.n_bins > variables[0].values.n_rows) {
    throw InputError("n_bins must be between 2 and the number of samples, not ", options.n_bins,
                     ".");
  }
  if (!counts && n_discrete > (variables.back().discrete ? 1 : 0)) {
    throw InputError(
        "Discrete sources are decomposed only beside other discrete variables. Bin the continuous "
        "ones with n_bins=3, or pass all as floats.");
  }
  Indices sizes;
  for (const Variable& own : variables) {
    if (!own.discrete) {
      sizes.push_back(own.n_components);
    }
  }
  Estimator estimator(variables, options);
  return estimator.run(n_atoms, options.copula && !counts, [&](const Samples& samples) {
    if (counts) {
      std::vector<Indices> codes;
      for (const Sample* sample : samples) {
        codes.push_back(binned(*sample, options.n_bins));
      }
      return discrete_pid(codes, options.measure);
    }
    Matrix series = joined_series(samples);
    if (samples.back()->discrete()) {
      return mixture_pid(fit_mixture(series, samples.back()->classes, false), sizes,
                         options.measure, estimator.points);
    }
    return gaussian_pid(covariance_of(std::move(series)), sizes, options.measure, estimator.points);
  });
}

Estimates decompose_each(Index count, Index n_sources, const std::function<Pid(Index)>& decompose) {
  constexpr Index kPart = 16;
  const Index n_atoms = std::ssize(lattice(n_sources));
  Estimates result{Matrix(count, n_atoms), Matrix::Zero(count, n_atoms), {}};
  parallel_for(divide_up(count, kPart), [&](Index part) {
    for (Index k = part * kPart; k < std::min(count, (part + 1) * kPart); ++k) {
      const Pid own = decompose(k);
      result.values.row(k) = own.atoms;
      result.standard_errors.row(k).head(own.standard_error.size()) = own.standard_error;
    }
    checkpoint();
  });
  if (const Index n_undefined = result.values.col(0).array().isNaN().count(); n_undefined > 0) {
    result.findings.push_back(
        {"singular",
         sentence("The atoms are undefined in ", n_undefined, " of ", count,
                  " problems: the sources determine the target, or the input has NaN."),
         "Check that the target is not among the sources."});
  }
  return result;
}

}  // namespace foldwise
