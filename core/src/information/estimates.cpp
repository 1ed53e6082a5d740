#include "foldwise/information/estimates.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

/// One target's samples of a variable: components × samples, or else the classes.
struct Sample {
  Matrix series;
  Indices classes;
  Index task = 0;  ///< of its first component, for random ties
  bool is_missing = false;
  bool has_constant = false;

  [[nodiscard]] bool discrete() const { return !classes.empty(); }
  [[nodiscard]] Index size() const { return discrete() ? std::ssize(classes) : series.cols(); }
};

using Samples = std::vector<const Sample*>;

void cross(Indices& classes, const Indices& others) {
  classes = classes.empty() ? others : cross_codes(classes, others);
}

void normalize(Sample& sample, const Copula& copula) {
  for (Index k = 0; k < sample.series.rows(); ++k) {
    copula.normalize(sample.series.row(k), sample.task + k);
  }
}

/// The continuous components one under the other, and the combinations of the classes.
Sample join(const Samples& parts) {
  Sample whole;
  Index n_rows = 0;
  for (const Sample* part : parts) {
    n_rows += part->series.rows();
  }
  whole.series.resize(n_rows, parts[0]->size());
  n_rows = 0;
  for (const Sample* part : parts) {
    if (part->discrete()) {
      cross(whole.classes, part->classes);
    } else {
      whole.series.middleRows(n_rows, part->series.rows()) = part->series;
      n_rows += part->series.rows();
    }
  }
  return whole;
}

/// Reads the variables a few targets at a time, and estimates each target.
class Batch {
 public:
  Batch(std::vector<Variable> variables, const InfoOptions& options)
      : copula(options.ties, options.seed),
        points(options.n_points, options.seed),
        variables_(std::move(variables)),
        rows_(index_range(variables_[0].values.n_rows)) {
    for (const Variable& own : variables_) {
      if (own.values.n_rows != std::ssize(rows_) || own.values.n_rows < 2) {
        throw InputError("All variables need the same samples, at least 2, on their first axis. ",
                         variables_[0].name, " has ", rows_.size(), " and ", own.name, " has ",
                         own.values.n_rows, ".");
      }
      if (own.targets.empty() || own.targets.size() != variables_[0].targets.size() ||
          own.n_components < 1 || std::ranges::min(own.targets) < 0 ||
          std::ranges::max(own.targets) >= own.values.n_columns / own.n_components) {
        throw InputError("The targets of ", own.name, " do not match its values or the others'.");
      }
    }
  }

  Estimates run(Index n_values, bool normalizes, const std::function<Pid(const Samples&)>& body) {
    const Index n_targets = std::ssize(variables_[0].targets);
    std::vector<std::vector<Sample>> shared(variables_.size());
    Index n_components = 0;
    for (Index v = 0; v < std::ssize(variables_); ++v) {
      n_components += variables_[v].n_components;
      if (variables_[v].values.n_columns == variables_[v].n_components) {
        shared[v] = load(v, 0, 1, normalizes);
      }
    }
    Estimates result{Matrix::Constant(n_targets, n_values, kNaN), {}, {}};
    std::once_flag has_errors;
    std::atomic<Index> n_constant = 0;
    std::atomic<Index> n_singular = 0;
    const Index width = targets_per_load(n_components * std::ssize(rows_));
    parallel_for(divide_up(n_targets, width), [&](Index part) {
      const Index count = std::min(width, n_targets - part * width);
      std::vector<std::vector<Sample>> loaded(variables_.size());
      for (Index v = 0; v < std::ssize(variables_); ++v) {
        loaded[v] = load(v, part * width, shared[v].empty() ? count : 0, normalizes);
      }
      Samples samples(variables_.size());
      for (Index k = 0; k < count; ++k) {
        checkpoint();
        for (Index v = 0; v < std::ssize(variables_); ++v) {
          samples[v] = shared[v].empty() ? &loaded[v][k] : shared[v].data();
        }
        if (std::ranges::any_of(samples, &Sample::is_missing)) {
          continue;
        }
        const Pid own = body(samples);
        result.values.row(part * width + k) = own.atoms;
        if (own.standard_error.size() > 0) {
          std::call_once(has_errors, [&] { result.standard_errors.setZero(n_targets, n_values); });
          result.standard_errors.row(part * width + k) = own.standard_error;
        }
        n_constant += std::ranges::any_of(samples, &Sample::has_constant) ? 1 : 0;
        n_singular += std::isfinite(own.atoms.sum()) ? 0 : 1;
      }
    });
    if (n_constant > 0) {
      result.findings.push_back({"constant",
                                 sentence("A variable is constant in ", n_constant.load(), " of ",
                                          n_targets, " targets."),
                                 "It carries no information. Check that this is meant."});
    }
    if (n_singular > 0) {
      result.findings.push_back(
          {"singular",
           sentence("The information is infinite or undefined in ", n_singular.load(), " of ",
                    n_targets, " targets, where some variables or classes determine another."),
           "Check that no variable was given twice. If one has few values, treat it as classes."});
    }
    return result;
  }

  Estimates run(bool normalizes, const std::function<double(const Samples&)>& body) {
    return run(1, normalizes,
               [&](const Samples& samples) { return Pid{RowVector{{body(samples)}}, {}}; });
  }

  const Copula copula;
  const NormalPoints points;

 private:
  [[nodiscard]] std::vector<Sample> load(Index v, Index first, Index count, bool normalizes) const {
    const Variable& own = variables_[v];
    const Index size = own.n_components;
    Indices columns;
    for (Index k = 0; k < count * size; ++k) {
      columns.push_back(own.targets[first + k / size] * size + k % size);
    }
    std::vector<Sample> samples(count);
    const Matrix all = count > 0 ? load_series(own.values, rows_, columns, own.name) : Matrix();
    for (Index k = 0; k < count; ++k) {
      Sample& sample = samples[k];
      const auto series = all.middleRows(k * size, size);
      sample.is_missing = series.col(0).hasNaN();
      sample.task = v * (Index{1} << 40U) + columns[k * size];
      for (Index j = 0; j < size && !sample.is_missing; ++j) {
        sample.has_constant |= (series.row(j).array() == series(j, 0)).all();
        if (own.discrete) {
          cross(sample.classes, Indices(series.row(j).begin(), series.row(j).end()));
        }
      }
      if (!own.discrete && !sample.is_missing) {
        sample.series = series;
        if (normalizes) {
          normalize(sample, copula);
        }
      }
    }
    return samples;
  }

  std::vector<Variable> variables_;
  Indices rows_;
};

/// A signed sum of joint entropies. Each dimension that others determine adds −∞, so those are
/// counted apart: where they cancel, the sum is finite.
class EntropySum {
 public:
  explicit EntropySum(bool corrects_bias) : corrects_bias_(corrects_bias) {}

  /// All terms must list the variables in the same order.
  EntropySum& add(double sign, const Samples& parts) {
    Sample whole = join(parts);
    const Index size = whole.series.rows();
    const Index n = whole.series.cols();
    if (!whole.discrete()) {
      if (n <= size) {
        rows_by_class(Indices(n, 0), size);
      }
      add_gaussian(sign, std::move(whole.series));
      return *this;
    }
    has_classes_ = true;
    const std::vector<Indices> sets = rows_by_class(whole.classes, size);
    nats_ += corrects_bias_ ? sign * real(std::ssize(sets) - 1) / real(2 * n) : 0;
    for (const Indices& rows : sets) {
      const double weight = real(std::ssize(rows)) / real(n);
      nats_ -= sign * weight * std::log(weight);
      if (size > 0) {
        add_gaussian(sign * weight, take_columns(whole.series, rows));
      }
    }
    return *this;
  }

  [[nodiscard]] double bits() const {
    if (std::abs(n_determined_) < 1e-9) {
      return kBitsPerNat * nats_;
    }
    // Information about a class is finite, so there the Gaussian model has failed.
    return has_classes_ ? kNaN : -n_determined_ * kInfinity;
  }

 private:
  void add_gaussian(double weight, Matrix series) {
    const Index n = series.cols();
    const GaussianFactor factor(covariance_of(std::move(series)));
    nats_ += weight * gaussian_entropy(factor, corrects_bias_ ? n : 0);
    n_determined_ += weight * real(factor.root.rows() - factor.root.cols());
  }

  bool corrects_bias_;
  bool has_classes_ = false;
  double nats_ = 0;
  double n_determined_ = 0;
};

double mutual(const Sample* x, const Sample* y, bool corrects_bias) {
  return EntropySum(corrects_bias).add(1, {x}).add(1, {y}).add(-1, {x, y}).bits();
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
  return Batch({x}, options).run(x.values.n_rows, true, [](const Samples& samples) {
    return Pid{samples[0]->series.row(0), {}};
  });
}

Estimates entropy(const Variable& x, const InfoOptions& options) {
  return Batch({x}, options).run(false, [&](const Samples& samples) {
    return EntropySum(options.correct_bias).add(1, samples).bits();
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
    return Batch({x, y}, options).run(true, [&](const Samples& samples) {
      return scalar_mutual(*samples[0], *samples[1], correction);
    });
  }
  if (options.class_model == ClassModel::gaussian) {
    return Batch({x, y}, options).run(options.copula, [&](const Samples& samples) {
      return mutual(samples[0], samples[1], options.correct_bias);
    });
  }
  if (x.discrete == y.discrete) {
    throw InputError("A mixture is for one continuous variable and one of classes.");
  }
  Batch batch({x.discrete ? y : x, x.discrete ? x : y}, options);
  return batch.run(false, [&](const Samples& samples) {
    const Indices& classes = samples[1]->classes;
    const Mixture mixture =
        fit_mixture(options.copula ? normalize_in_classes(*samples[0], classes, batch.copula)
                                   : samples[0]->series,
                    classes, false);
    return options.class_model == ClassModel::mixture ? mixture_information(mixture, batch.points)
                                                      : sigma_point_information(mixture);
  });
}

Estimates conditional_information(const Variable& x, const Variable& y, const Variable& z,
                                  const InfoOptions& options) {
  Batch batch({x, y, z}, options);
  return batch.run(options.copula && !z.discrete, [&](const Samples& s) {
    if (!z.discrete) {
      EntropySum sum(options.correct_bias);
      sum.add(1, {s[2], s[0]}).add(1, {s[2], s[1]}).add(-1, {s[2], s[0], s[1]}).add(-1, {s[2]});
      return sum.bits();
    }
    double sum = 0;
    for (const Indices& rows :
         rows_by_class(s[2]->classes, s[0]->series.rows() + s[1]->series.rows())) {
      Sample first = restrict(*s[0], rows);
      Sample second = restrict(*s[1], rows);
      if (options.copula) {
        normalize(first, batch.copula);
        normalize(second, batch.copula);
      }
      sum += real(std::ssize(rows)) * mutual(&first, &second, options.correct_bias);
    }
    return sum / real(s[2]->size());
  });
}

Estimates coinformation(const Variable& x, const Variable& y, const Variable& z,
                        const InfoOptions& options) {
  return Batch({x, y, z}, options).run(options.copula, [&](const Samples& samples) {
    EntropySum sum(options.correct_bias);
    for (SourceSet set = 1; set < 8; ++set) {
      const Samples parts = take(samples, variables_of(set, {1, 1, 1}));
      sum.add(parts.size() == 2 ? -1 : 1, parts);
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
  Batch batch(variables, options);
  return batch.run(n_atoms, options.copula && !counts, [&](const Samples& samples) {
    if (counts) {
      std::vector<Indices> codes;
      for (const Sample* sample : samples) {
        codes.push_back(binned(*sample, options.n_bins));
      }
      return discrete_pid(codes, options.measure);
    }
    const Sample whole = join(samples);
    if (whole.discrete()) {
      return mixture_pid(fit_mixture(whole.series, whole.classes, false), sizes, options.measure,
                         batch.points);
    }
    return gaussian_pid(covariance_of(whole.series), sizes, options.measure, batch.points);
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
