#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>

#include "foldwise/information/estimates.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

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

inline void cross(Indices& classes, const Indices& others) {
  classes = classes.empty() ? others : cross_codes(classes, others);
}

inline void normalize(Sample& sample, const Copula& copula) {
  for (Index k = 0; k < sample.series.rows(); ++k) {
    copula.normalize(sample.series.row(k), sample.task + k);
  }
}

/// The continuous components, one under the other.
inline Matrix joined_series(const Samples& parts) {
  Index n_rows = 0;
  for (const Sample* part : parts) {
    n_rows += part->series.rows();
  }
  Matrix series(n_rows, parts[0]->size());
  n_rows = 0;
  for (const Sample* part : parts) {
    if (!part->discrete()) {
      series.middleRows(n_rows, part->series.rows()) = part->series;
      n_rows += part->series.rows();
    }
  }
  return series;
}

/// Reads the variables a few targets at a time, and estimates each target.
class Estimator {
 public:
  Estimator(std::vector<Variable> variables, const InfoOptions& options)
      : copula(options.ties, options.seed),
        points(options.points(std::ranges::any_of(variables, &Variable::discrete))),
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

}  // namespace foldwise
