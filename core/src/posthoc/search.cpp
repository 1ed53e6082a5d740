#include "foldwise/posthoc/search.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/lbfgs.hpp"

namespace foldwise {
namespace {

constexpr Index kStarts = 4;
constexpr Index kMostSteps = 30;
/// In positions, which run from 0 to 1.
constexpr double kFirstStep = 0.1;
constexpr double kLongestStep = 0.3;
constexpr double kDifference = 1e-5;
/// Settings with less than this share of the greatest weight are not worth a factorisation.
constexpr double kLeastWeight = 0.01;

struct Point {
  Vector position;
  Merit merit;
};

/// A lattice over the free parameters among `count` from `first` on, as whole positions that are 0
/// elsewhere. It has `sizes[0]` points for one such parameter, `sizes[1]` for two, and twice as
/// many for more.
std::vector<Vector> lattice(const std::vector<Parameter>& parameters, Index first, Index count,
                            std::array<Index, 2> sizes) {
  Indices free;
  for (Index k = first; k < first + count; ++k) {
    if (parameters[k].range.is_free()) {
      free.push_back(k);
    }
  }
  const Index size = free.empty() ? 1 : (free.size() > 2 ? 2 * sizes[1] : sizes[free.size() - 1]);
  std::vector<Vector> points(size, Vector::Zero(std::ssize(parameters)));
  for (Index d = 0; d < std::ssize(free); ++d) {
    // The golden ratio and its kin, whose multiples fill the unit interval most evenly.
    const double stride = d == 0 ? 1 / real(size) : (real(d) + std::sqrt(real(d * d + 4))) / 2;
    for (Index i = 0; i < size; ++i) {
      const Interval likely = parameters[free[d]].likely;
      points[i](free[d]) =
          std::lerp(likely.low, likely.high, std::fmod((real(i) + 0.5) * stride, 1.0));
    }
  }
  return points;
}

class Searcher {
 public:
  Searcher(const Workbench& bench, const Validation& validation)
      : validation_(validation),
        parameters_(bench.parameters()),
        analytic_(bench.recipe().has_closed_form()) {
    // A covariance costs a factorisation, and a pattern next to nothing.
    const Index first = std::ssize(bench.recipe().covariance.parameters);
    covariances_ = lattice(parameters_, 0, first, {8, 8});
    patterns_ = lattice(parameters_, first, std::ssize(parameters_) - first, {13, 55});
  }

  [[nodiscard]] Vector setting_at(const Vector& position) const {
    Vector setting(position.size());
    for (Index k = 0; k < position.size(); ++k) {
      setting(k) = parameters_[k].value(position(k));
    }
    return setting;
  }

  /// Every pattern with every covariance.
  [[nodiscard]] std::vector<Point> survey() const {
    std::vector<Point> points(covariances_.size() * patterns_.size());
    parallel_for(std::ssize(covariances_), [&](Index c) {
      std::vector<Vector> settings(patterns_.size());
      std::ranges::transform(patterns_, settings.begin(), [&](const Vector& pattern) {
        return setting_at(covariances_[c] + pattern);
      });
      const std::vector<Matrix> outputs = validation_.outputs(settings);
      for (Index k = 0; k < std::ssize(patterns_); ++k) {
        points[c * patterns_.size() + k] = {covariances_[c] + patterns_[k],
                                            validation_.judge(outputs[k])};
      }
    });
    return points;
  }

  /// The best points of the survey that differ in both their covariance and their pattern.
  [[nodiscard]] Indices starts(const Vector& scores) const {
    const Index n_patterns = std::ssize(patterns_);
    Indices chosen;
    for (const Index point : ascending_order(-scores)) {
      const auto is_like = [&](Index other) {
        return (covariances_.size() > 1 && point / n_patterns == other / n_patterns) ||
               (n_patterns > 1 && point % n_patterns == other % n_patterns);
      };
      if (std::ssize(chosen) < kStarts && std::ranges::none_of(chosen, is_like)) {
        chosen.push_back(point);
      }
    }
    return chosen;
  }

  /// Climbs until a step promises less than `worthwhile`.
  [[nodiscard]] Point climb(const Vector& start, double worthwhile) const {
    Point here = with_gradient(start);
    StepHistory history;
    double length = 1;
    for (Index count = 0; count < kMostSteps; ++count) {
      const Array at = here.position;
      const Array slope = here.merit.gradient;
      const Vector uphill = ((at <= 0 && slope < 0) || (at >= 1 && slope > 0)).select(0, slope);
      const StepHistory::Update* last = history.last();
      const double scale = last != nullptr ? last->curvature / last->gradient_change.squaredNorm()
                                           : kFirstStep / uphill.norm();
      Vector step =
          history.solve(uphill, [&](const Matrix& g) { return Step{scale * g}; }).coefficients;
      step *= length * std::min(1.0, kLongestStep / step.norm());
      step = (at + step.array()).max(0.0).min(1.0) - at;
      if (!(uphill.dot(step) > worthwhile)) {
        break;
      }
      Point there = with_gradient(here.position + step);
      history.add({step, step}, here.merit.gradient - there.merit.gradient);
      const bool better = there.merit.score > here.merit.score;
      length = better ? 1 : length / 2;
      if (better) {
        here = std::move(there);
      }
    }
    return here;
  }

 private:
  [[nodiscard]] Merit judge(const Vector& position) const {
    return validation_.judge(validation_.outputs({setting_at(position)})[0]);
  }

  [[nodiscard]] Point with_gradient(const Vector& position) const {
    Merit merit = analytic_ ? validation_.differentiate(setting_at(position)) : judge(position);
    merit.gradient.conservativeResize(position.size());
    for (Index k = 0; k < position.size(); ++k) {
      if (!parameters_[k].range.is_free()) {
        merit.gradient(k) = 0;
      } else if (analytic_) {
        merit.gradient(k) *= parameters_[k].slope(position(k));
      } else {
        const double step = position(k) < 0.5 ? kDifference : -kDifference;
        merit.gradient(k) =
            (judge(position + step * Vector::Unit(position.size(), k)).score - merit.score) / step;
      }
    }
    return {position, std::move(merit)};
  }

  const Validation& validation_;
  std::vector<Parameter> parameters_;
  bool analytic_;
  std::vector<Vector> covariances_;
  std::vector<Vector> patterns_;
};

Vector scores_of(const std::vector<Point>& points) {
  Vector scores(std::ssize(points));
  std::ranges::transform(points, scores.begin(), [](const Point& point) {
    return point.merit.spread > 0 ? point.merit.score : -1;
  });
  return scores;
}

}  // namespace

Search search(const Workbench& bench, const Validation& validation, bool average) {
  const Searcher searcher(bench, validation);
  std::vector<Point> points = searcher.survey();
  Vector scores = scores_of(points);
  const double temperature = 0.6 * std::max(1 - std::pow(scores.maxCoeff(), 2), 1e-6) /
                             std::sqrt(real(validation.n_rows()));
  const Indices starts = searcher.starts(scores);
  std::vector<Point> peaks(starts.size());
  parallel_for(std::ssize(starts), [&](Index k) {
    peaks[k] = searcher.climb(points[starts[k]].position, temperature * (average ? 0.2 : 1e-4));
  });
  for (Index k = 0; k < std::ssize(starts); ++k) {
    if (peaks[k].position != points[starts[k]].position) {
      points.push_back(std::move(peaks[k]));
    }
  }
  scores = scores_of(points);

  Index best = 0;
  const Array weights = ((scores.array() - scores.maxCoeff(&best)) / temperature).exp();
  Indices kept = index_range(scores.size());
  std::erase_if(kept, [&](Index k) {
    return k != best && !(average && weights(k) >= kLeastWeight && points[k].merit.spread > 0);
  });
  Search result{{Matrix(std::ssize(kept), points[0].position.size()), Vector(std::ssize(kept))},
                scores(kept),
                {}};
  for (Index row = 0; row < std::ssize(kept); ++row) {
    const Point& point = points[kept[row]];
    result.ensemble.settings.row(row) = searcher.setting_at(point.position);
    result.ensemble.shares(row) =
        weights(kept[row]) / (point.merit.spread > 0 ? point.merit.spread : 1);
  }
  result.ensemble.shares /= result.ensemble.shares.sum();
  result.weights = weights(kept) / weights(kept).sum();
  return result;
}

}  // namespace foldwise
