#include "foldwise/encode/banded_ridge.hpp"

#include <algorithm>

#include "fit_writer.hpp"
#include "penalty_search.hpp"
#include "solver.hpp"
#include "target_tiles.hpp"

// Decompositions are made in waves that fit in memory. Each wave then passes over the targets,
// tile by tile.
namespace foldwise {
namespace {

constexpr double kWaveBytes = 300e6;
constexpr double kKeptBytes = 220e6;
constexpr Index kShortestWave = 2;
/// In float32, predictions lose the root of the condition number, and weights all of it.
constexpr double kMostToTune = 1e8;
constexpr double kMostToFit = 1e4;
constexpr double kTuningShare = 0.8;

/// A flag for each job of a wave, and each tile.
using Precisions = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>;

class Fitter {
 public:
  Fitter(const RidgeProblem& problem, RidgeFits& fits)
      : problem_(problem),
        fits_(fits),
        decomposer_(problem),
        tiles_(problem, decomposer_.is_dual),
        search_(problem, fits, tiles_.width),
        n_targets_(problem.targets.view.n_columns),
        n_alphas_(std::ssize(problem.grid.alphas)),
        is_single_(std::holds_alternative<const float*>(problem.targets.view.data)),
        kept_(tiles_.count, tiles_.count) {}

  void run() {
    const std::vector<RidgeJob> tuning = search_.tuning_jobs();
    const double tuning_share = tuning.empty() ? 0 : kTuningShare;
    run_waves(tuning, tuning_share);
    run_waves(search_.fitting_jobs(), 1 - tuning_share);
  }

 private:
  [[nodiscard]] double bytes_of(const RidgeJob& job) const {
    const Index side = decomposer_.is_dual ? decomposer_.n_rows : decomposer_.n_columns;
    const Index back = decomposer_.is_dual && job.tests.empty() ? decomposer_.n_columns : 0;
    return 8 * real(side) * real(side * (1 + std::ssize(job.tests)) + back);
  }

  void run_waves(const std::vector<RidgeJob>& jobs, double share) {
    for (auto first = jobs.begin(), end = first; first != jobs.end(); first = end) {
      // A wave has an even length, which keeps at least two cores busy.
      for (double bytes = 0;
           end != jobs.end() && (bytes < kWaveBytes || (end - first) % kShortestWave != 0);) {
        bytes += bytes_of(*end++);
      }
      const std::span wave(first, end);
      const double step = problem_.share * share / real(std::ssize(jobs)) / 2;
      const bool ends_mix = end == jobs.end() || end->mix != wave.back().mix;
      if (solves_directly()) {
        solve_directly(wave, ends_mix, 2 * step);
        continue;
      }
      std::vector<Components> components = decompose(wave, end == jobs.end(), step);
      const Precisions single = choose_precisions(wave, components);
      const double part = real(single.count()) / real(single.size());
      if (single.all()) {
        pass_over_targets<float>(wave, components, single, ends_mix, step);
        continue;
      }
      if (single.any()) {
        std::vector<Components> copies = components;
        pass_over_targets<float>(wave, copies, single, ends_mix, step * part);
      }
      pass_over_targets<double>(wave, components, !single, ends_mix, step * (1 - part));
    }
  }

  /// Where float32 serves. A tile's precision must not depend on the other tiles' choices.
  [[nodiscard]] Precisions choose_precisions(std::span<const RidgeJob> wave,
                                             const std::vector<Components>& components) const {
    const std::vector<double>& alphas = problem_.grid.alphas;
    Precisions single = Precisions::Constant(std::ssize(wave), tiles_.count, is_single_);
    for (Index k = 0; k < std::ssize(wave) && is_single_; ++k) {
      if (wave[k].tunes && components[k].condition(std::ranges::min(alphas)) > kMostToTune) {
        single.setConstant(false);
      }
      for (Index target = 0; target < n_targets_ && !wave[k].tunes; ++target) {
        const Index choice = fits_.choices[wave[k].folds[0]][target];
        single(k, target / tiles_.width) &=
            choice / n_alphas_ != wave[k].mix ||
            components[k].condition(alphas[choice % n_alphas_]) <= kMostToFit;
      }
    }
    return single;
  }

  /// A lone fit would leave the other cores idle. With one mix it need not wait for the tuning.
  std::vector<Components> decompose(std::span<const RidgeJob> wave, bool is_last, double step) {
    std::vector<Components> components(wave.size());
    if (early_fit_) {
      components[0] = std::move(*early_fit_);
      advance_progress(step);
      return components;
    }
    const bool adds_fit =
        is_last && wave[0].tunes && problem_.chosen.size() == 1 && problem_.grid.mixes.rows() == 1;
    const Index n_added = adds_fit ? 1 : 0;
    parallel_for(n_added + std::ssize(wave), [&](Index k) {
      if (k < n_added) {
        early_fit_ = decomposer_.decompose(search_.fitting_job(problem_.chosen[0], 0));
      } else {
        components[k - n_added] = decomposer_.decompose(wave[k - n_added]);
        advance_progress(step);
      }
    });
    return components;
  }

  /// Compares the operations of a job, divided by the square of the columns.
  [[nodiscard]] bool solves_directly() const {
    const Index size = decomposer_.n_columns;
    return !decomposer_.is_dual && problem_.n_all_targets <= tiles_.width &&
           n_alphas_ * (size / 3 + 6 * n_targets_) < 13 * size;
  }

  void solve_directly(std::span<const RidgeJob> wave, bool ends_mix, double step) {
    Inputs<double>& inputs = kept_.first[0];
    if (inputs.empty()) {
      inputs = tiles_.read<double>(0);
    }
    WaveErrors errors(wave.size());
    parallel_for(std::ssize(wave), [&](Index k) {
      const NormalEquations equations = decomposer_.equations(wave[k]);
      if (wave[k].tunes) {
        errors[k] = validate_directly(wave[k], equations, inputs);
      } else {
        fit_directly(wave[k], equations, tiles_.join(inputs, wave[k].train));
      }
      advance_progress(step);
    });
    if (wave[0].tunes) {
      search_.add_errors(wave, errors, 0, ends_mix);
    }
  }

  [[nodiscard]] std::vector<Matrix> validate_directly(const RidgeJob& job,
                                                      const NormalEquations& equations,
                                                      const Inputs<double>& inputs) const {
    const Matrix input = tiles_.join(inputs, job.train);
    Matrix weights = allocate(input.rows(), n_alphas_ * n_targets_);
    parallel_for(n_alphas_, [&](Index k) {
      weights.middleCols(k * n_targets_, n_targets_) =
          equations.solve(problem_.grid.alphas[k], input, true);
    });
    std::vector<Matrix> errors;
    for (const Indices& cells : job.tests) {
      Matrix gradients = product(decomposer_.gram(cells), weights);
      gradients -= 2 * tiles_.join(inputs, cells).replicate(1, n_alphas_);
      errors.emplace_back(
          Eigen::Map<const Matrix>(column_dots(weights, gradients).data(), n_alphas_, n_targets_));
    }
    return errors;
  }

  void fit_directly(const RidgeJob& job, const NormalEquations& equations, const Matrix& input) {
    const Indices targets = search_.claim_targets(job, equations.fit.penalties, 0);
    const std::vector<Indices> by_alpha = sets_by_code(search_.alphas_of(job, targets));
    Matrix weights(input.rows(), std::ssize(targets));
    parallel_for(std::ssize(by_alpha), [&](Index k) {
      if (!by_alpha[k].empty()) {
        weights(Eigen::all, by_alpha[k]) = equations.solve(
            problem_.grid.alphas[k], take_columns(input, take(targets, by_alpha[k])),
            !problem_.predicts_residuals);
      }
    });
    FitWriter(problem_, fits_, targets).apply(job.tests, weights);
  }

  template <class Value>
  void pass_over_targets(std::span<const RidgeJob> wave, std::vector<Components>& components,
                         const Precisions& taken, bool ends_mix, double step) {
    std::vector<Solver<Value>> solvers(wave.size());
    parallel_for(std::ssize(wave),
                 [&](Index k) { solvers[k].take_over(components[k], problem_.grid.alphas); });
    auto& kept = std::get<std::is_same_v<Value, float>>(kept_);
    const bool keeps = real(tiles_.input_size) * real(n_targets_) * sizeof(Value) <= kKeptBytes &&
                       is_single_ == std::is_same_v<Value, float>;
    parallel_for(std::ssize(kept), [&](Index tile) {
      if (!taken.col(tile).any()) {
        return;
      }
      Inputs<Value> inputs = kept[tile].empty() ? tiles_.read<Value>(tile) : std::move(kept[tile]);
      if (!wave[0].tunes) {
        parallel_for(std::ssize(wave), [&](Index k) {
          if (taken(k, tile)) {
            fit(wave[k], solvers[k], inputs, tile);
          }
        });
      } else {
        validate(wave, solvers, inputs, tile, ends_mix);
      }
      kept[tile] = keeps ? std::move(inputs) : Inputs<Value>();
      advance_progress(step * real(std::ssize(wave)) / real(std::ssize(kept)));
    });
  }

  template <class Value>
  void validate(std::span<const RidgeJob> wave, const std::vector<Solver<Value>>& solvers,
                const Inputs<Value>& inputs, Index tile, bool ends_mix) {
    WaveErrors errors(wave.size());
    parallel_for(std::ssize(wave), [&](Index k) {
      const Solver<Value>& solver = solvers[k];
      const auto z = product_of<Value>(solver.rotation, true, tiles_.join(inputs, wave[k].train));
      for (Index check = 0; check < std::ssize(solver.errors); ++check) {
        const auto& rotation = decomposer_.is_dual ? solver.outputs[check] : solver.rotation;
        auto b = product_of<Value>(rotation.leftCols(solver.gains.cols()), true,
                                   tiles_.join(inputs, wave[k].tests[check]));
        errors[k].emplace_back(
            solver.errors[check](z, std::move(b), solver.gains).template cast<double>());
      }
    });
    search_.add_errors(wave, errors, tile, ends_mix);
  }

  template <class Value>
  void fit(const RidgeJob& job, const Solver<Value>& solver, const Inputs<Value>& inputs,
           Index tile) {
    const Indices targets = search_.claim_targets(job, solver.fit.penalties, tile);
    if (targets.empty()) {
      return;
    }
    const Index count = std::ssize(targets);
    MatrixOf<Value> input = tiles_.join(inputs, job.train);
    for (Index i = 0; i < input.rows() && count < input.cols(); ++i) {
      for (Index j = 0; j < count; ++j) {
        input(i, j) = input(i, targets[j] - tile * tiles_.width);
      }
    }
    MatrixOf<Value> z = product_of<Value>(solver.rotation, true, input.leftCols(count));
    const Indices alphas = search_.alphas_of(job, targets);
    for (Index i = 0; i < solver.gains.cols(); ++i) {
      for (Index j = 0; j < count; ++j) {
        z(i, j) *= solver.gains(alphas[j], i);
      }
    }
    if (problem_.predicts_residuals) {
      z.bottomRows(z.rows() - solver.gains.cols()).setZero();
    }
    const FitWriter writer(problem_, fits_, targets);
    if (!decomposer_.is_dual) {
      writer.apply(job.tests, product_of<Value>(solver.rotation, false, z));
    } else if (job.tests.empty()) {
      writer.apply({}, dual_weights(job, solver, z));
    } else {
      writer.write_predictions(problem_.folds.rows_of(job.tests[0]),
                               product_of<Value>(solver.outputs[0], false, z));
    }
  }

  template <class Value>
  [[nodiscard]] MatrixOf<Value> dual_weights(const RidgeJob& job, const Solver<Value>& solver,
                                             const MatrixOf<Value>& z) const {
    const Index rank = solver.gains.cols();
    const Indices rows = problem_.folds.rows_of(job.train);
    const auto duals = product_of<Value>(solver.rotation.leftCols(rank), false, z.topRows(rank));
    const auto load = [&](Rows some) -> MatrixOf<Value> {
      return duals.middleRows(some.data() - rows.data(), std::ssize(some));
    };
    return solver.fit.template from_dual<Value>(
        cross_design<Value>(problem_.design, problem_.nuisance, rows, z.cols(), load), solver.size,
        z.bottomRows(z.rows() - rank));
  }

  const RidgeProblem& problem_;
  RidgeFits& fits_;
  Decomposer decomposer_;
  TargetTiles tiles_;
  PenaltySearch search_;
  Index n_targets_;
  Index n_alphas_;
  bool is_single_;
  std::pair<std::vector<Inputs<double>>, std::vector<Inputs<float>>> kept_;
  std::optional<Components> early_fit_;
};

}  // namespace

void fit_banded_ridge(const RidgeProblem& problem, RidgeFits& fits) { Fitter(problem, fits).run(); }

}  // namespace foldwise
