#include "foldwise/encode/banded_ridge.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "fit_writer.hpp"
#include "foldwise/encode/design_products.hpp"
#include "foldwise/linalg/products.hpp"
#include "solver.hpp"

// Decompositions are made in waves that fit in memory. Each wave then passes over the targets,
// tile by tile.
namespace foldwise {
namespace {

constexpr double kWaveBytes = 300e6;
constexpr double kTileBytes = 32e6;
constexpr double kKeptBytes = 220e6;
constexpr Index kShortestWave = 2;
/// In float32, predictions lose the root of the condition number, and weights all of it.
constexpr double kMostToTune = 1e8;
constexpr double kMostToFit = 1e4;
constexpr double kTuningShare = 0.8;

/// The input of `Components` for each cell, and some targets.
template <class Value>
using Inputs = std::vector<MatrixOf<Value>>;

/// A flag for each job of a wave, and each tile.
using Precisions = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>;

class Fitter {
 public:
  Fitter(const RidgeProblem& problem, RidgeFits& fits)
      : problem_(problem),
        fits_(fits),
        decomposer_(problem),
        n_targets_(problem.targets.view.n_columns),
        n_alphas_(std::ssize(problem.grid.alphas)),
        is_single_(std::holds_alternative<const float*>(problem.targets.view.data)) {
    const Index n_cells = std::ssize(problem.folds.cells);
    input_size_ = decomposer_.is_dual ? problem.nuisance.rows() : n_cells * decomposer_.n_columns;
    const auto widest = static_cast<Index>(kTileBytes / 8 / real(input_size_));
    const Index block = target_block(problem.n_all_targets);
    const std::size_t n_tiles = divide_up(block, std::max<Index>(widest, 128));
    width_ = block / static_cast<Index>(std::bit_ceil(n_tiles));
    searches_.resize(divide_up(n_targets_, width_));
    kept_.first.resize(searches_.size());
    kept_.second.resize(searches_.size());
  }

  void run() {
    for (const Index fold : problem_.chosen) {
      fits_.choices[fold].assign(n_targets_, 0);
      fits_.penalties[fold].resize(problem_.grid.mixes.cols(), n_targets_);
    }
    const std::vector<Job> tuning = tuning_jobs();
    const double tuning_share = tuning.empty() ? 0 : kTuningShare;
    run_waves(tuning, tuning_share);
    if (const Index last = problem_.chosen.back(); last > 0 && is_final(last)) {
      take_median_choice();
    }
    run_waves(fitting_jobs(), 1 - tuning_share);
  }

 private:
  [[nodiscard]] bool is_final(Index fold) const { return fold + 1 == std::ssize(fits_.choices); }
  [[nodiscard]] double alpha_of(Index choice) const {
    return problem_.grid.alphas[choice % n_alphas_];
  }

  /// Two folds that validate on each other's test rows train on the same ones, and share a job.
  std::vector<Job> tuning_jobs() {
    std::map<Indices, Job> by_rows;
    for (const Index fold : problem_.chosen) {
      for (const auto& [train, test] : problem_.folds.folds[fold].inner) {
        by_rows[train].folds.push_back(fold);
        by_rows[train].tests.push_back(test);
      }
    }
    std::vector<Job> jobs;
    for (Index mix = 0; mix < problem_.grid.mixes.rows() && problem_.grid.size() > 1; ++mix) {
      for (const auto& [train, job] : by_rows) {
        jobs.push_back(
            {mix, train, job.folds, job.tests, true, std::ranges::min(problem_.grid.alphas)});
      }
    }
    return jobs;
  }

  [[nodiscard]] std::vector<Job> fitting_jobs() const {
    std::vector<Job> jobs;
    for (const Index fold : problem_.chosen) {
      std::vector<double> least(problem_.grid.mixes.rows(), kInfinity);
      for (const Index choice : fits_.choices[fold]) {
        least[choice / n_alphas_] = std::min(least[choice / n_alphas_], alpha_of(choice));
      }
      for (Index mix = 0; mix < std::ssize(least); ++mix) {
        if (least[mix] < kInfinity) {
          const auto& [train, test] = problem_.folds.folds[fold].outer;
          const std::vector<Indices> tests(is_final(fold) ? 0 : 1, test);
          jobs.push_back({mix, train, {fold}, tests, false, least[mix]});
        }
      }
    }
    return jobs;
  }

  void take_median_choice() {
    Indices own(fits_.choices.size() - 1);
    for (Index target = 0; target < n_targets_; ++target) {
      for (Index fold = 0; fold < std::ssize(own); ++fold) {
        own[fold] = fits_.choices[fold][target];
      }
      std::ranges::sort(own, {}, [&](Index choice) { return std::pair(alpha_of(choice), choice); });
      fits_.choices.back()[target] = own[own.size() / 2];
    }
  }

  [[nodiscard]] double bytes_of(const Job& job) const {
    const Index side = decomposer_.is_dual ? decomposer_.n_rows : decomposer_.n_columns;
    const Index back = decomposer_.is_dual && job.tests.empty() ? decomposer_.n_columns : 0;
    return 8 * real(side) * real(side * (1 + std::ssize(job.tests)) + back);
  }

  void run_waves(const std::vector<Job>& jobs, double share) {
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
      std::vector<Components> components(wave.size());
      parallel_for(std::ssize(wave), [&](Index k) {
        components[k] = decomposer_.decompose(wave[k]);
        advance_progress(step);
      });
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
  [[nodiscard]] Precisions choose_precisions(std::span<const Job> wave,
                                             const std::vector<Components>& components) const {
    Precisions single = Precisions::Constant(std::ssize(wave), std::ssize(searches_), is_single_);
    for (Index k = 0; k < std::ssize(wave) && is_single_; ++k) {
      if (wave[k].tunes && components[k].condition(wave[k].least_alpha) > kMostToTune) {
        single.setConstant(false);
      }
      for (Index target = 0; target < n_targets_ && !wave[k].tunes; ++target) {
        const Index choice = fits_.choices[wave[k].folds[0]][target];
        single(k, target / width_) &= choice / n_alphas_ != wave[k].mix ||
                                      components[k].condition(alpha_of(choice)) <= kMostToFit;
      }
    }
    return single;
  }

  /// Compares the operations of a job, divided by the square of the columns.
  [[nodiscard]] bool solves_directly() const {
    const Index size = decomposer_.n_columns;
    return !decomposer_.is_dual && problem_.n_all_targets <= width_ &&
           n_alphas_ * (size / 3 + 6 * n_targets_) < 13 * size;
  }

  void solve_directly(std::span<const Job> wave, bool ends_mix, double step) {
    Inputs<double>& inputs = kept_.first[0];
    if (inputs.empty()) {
      inputs = read<double>(0);
    }
    std::vector<std::vector<Matrix>> errors(wave.size());
    parallel_for(std::ssize(wave), [&](Index k) {
      const NormalEquations equations = decomposer_.equations(wave[k]);
      if (wave[k].tunes) {
        errors[k] = validate_directly(wave[k], equations, inputs);
      } else {
        fit_directly(wave[k], equations, join(inputs, wave[k].train));
      }
      advance_progress(step);
    });
    if (wave[0].tunes) {
      add_errors(wave, errors, 0, ends_mix);
    }
  }

  [[nodiscard]] std::vector<Matrix> validate_directly(const Job& job,
                                                      const NormalEquations& equations,
                                                      const Inputs<double>& inputs) const {
    const Matrix input = join(inputs, job.train);
    Matrix weights = allocate(input.rows(), n_alphas_ * n_targets_);
    parallel_for(n_alphas_, [&](Index k) {
      weights.middleCols(k * n_targets_, n_targets_) = equations.solve(alpha_of(k), input, true);
    });
    std::vector<Matrix> errors;
    for (const Indices& cells : job.tests) {
      Matrix gradients = product(decomposer_.gram(cells), weights);
      gradients -= 2 * join(inputs, cells).replicate(1, n_alphas_);
      errors.emplace_back(
          Eigen::Map<const Matrix>(column_dots(weights, gradients).data(), n_alphas_, n_targets_));
    }
    return errors;
  }

  void fit_directly(const Job& job, const NormalEquations& equations, const Matrix& input) {
    const Indices targets = claim_targets(job, equations.fit.penalties, 0);
    const std::vector<Indices> by_alpha = sets_by_code(alphas_of(job, targets));
    Matrix weights(input.rows(), std::ssize(targets));
    parallel_for(std::ssize(by_alpha), [&](Index k) {
      if (!by_alpha[k].empty()) {
        weights(Eigen::all, by_alpha[k]) =
            equations.solve(alpha_of(k), take_columns(input, take(targets, by_alpha[k])),
                            !problem_.predicts_residuals);
      }
    });
    FitWriter(problem_, fits_, targets).apply(job.tests, weights);
  }

  template <class Value>
  void pass_over_targets(std::span<const Job> wave, std::vector<Components>& components,
                         const Precisions& taken, bool ends_mix, double step) {
    std::vector<Solver<Value>> solvers(wave.size());
    parallel_for(std::ssize(wave),
                 [&](Index k) { solvers[k].take_over(components[k], problem_.grid.alphas); });
    auto& kept = std::get<std::is_same_v<Value, float>>(kept_);
    const bool keeps = real(input_size_) * real(n_targets_) * sizeof(Value) <= kKeptBytes &&
                       is_single_ == std::is_same_v<Value, float>;
    parallel_for(std::ssize(kept), [&](Index tile) {
      if (!taken.col(tile).any()) {
        return;
      }
      Inputs<Value> inputs = kept[tile].empty() ? read<Value>(tile) : std::move(kept[tile]);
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

  [[nodiscard]] Index width_of(Index tile) const {
    return std::min(width_, n_targets_ - tile * width_);
  }

  template <class Value>
  [[nodiscard]] Inputs<Value> read(Index tile) const {
    const auto load = [&](Rows rows) {
      MatrixOf<Value> values(std::ssize(rows), width_of(tile));
      problem_.targets.load<Value>(rows, tile * width_, values);
      return values;
    };
    const std::vector<Indices>& cells = problem_.folds.cells;
    Inputs<Value> inputs(cells.size());
    parallel_for(std::ssize(cells), [&](Index k) {
      inputs[k] = decomposer_.is_dual ? load(cells[k])
                                      : cross_design<Value>(problem_.design, problem_.nuisance,
                                                            cells[k], width_of(tile), load);
    });
    return inputs;
  }

  template <class Value>
  [[nodiscard]] MatrixOf<Value> join(const Inputs<Value>& inputs, const Indices& cells) const {
    const bool stacks = decomposer_.is_dual;
    MatrixOf<Value> joined = MatrixOf<Value>::Zero(
        stacks ? problem_.folds.count_rows(cells) : decomposer_.n_columns, inputs[0].cols());
    Index first = 0;
    for (const Index cell : cells) {
      joined.middleRows(first, inputs[cell].rows()) += inputs[cell];
      first += stacks ? inputs[cell].rows() : 0;
    }
    return joined;
  }

  template <class Value>
  void validate(std::span<const Job> wave, const std::vector<Solver<Value>>& solvers,
                const Inputs<Value>& inputs, Index tile, bool ends_mix) {
    std::vector<std::vector<Matrix>> errors(wave.size());
    parallel_for(std::ssize(wave), [&](Index k) {
      const Solver<Value>& solver = solvers[k];
      const auto z = product_of<Value>(solver.rotation, true, join(inputs, wave[k].train));
      for (Index check = 0; check < std::ssize(solver.errors); ++check) {
        const auto& rotation = decomposer_.is_dual ? solver.outputs[check] : solver.rotation;
        auto b = product_of<Value>(rotation.leftCols(solver.gains.cols()), true,
                                   join(inputs, wave[k].tests[check]));
        errors[k].emplace_back(
            solver.errors[check](z, std::move(b), solver.gains).template cast<double>());
      }
    });
    add_errors(wave, errors, tile, ends_mix);
  }

  void add_errors(std::span<const Job> wave, const std::vector<std::vector<Matrix>>& errors,
                  Index tile, bool ends_mix) {
    for (Index k = 0; k < std::ssize(wave); ++k) {
      for (Index check = 0; check < std::ssize(errors[k]); ++check) {
        add_to(searches_[tile][wave[k].folds[check]].errors, errors[k][check]);
      }
      if (k + 1 < std::ssize(wave) ? wave[k + 1].mix != wave[k].mix : ends_mix) {
        choose(wave[k].mix, tile);
      }
    }
  }

  /// Lets each target take a penalty of this mix, if that is the best so far.
  void choose(Index mix, Index tile) {
    for (auto& [fold, search] : searches_[tile]) {
      const Matrix errors = std::exchange(search.errors, {});
      search.least.resize(errors.cols(), kInfinity);
      for (Index alpha = 0; alpha < n_alphas_; ++alpha) {
        for (Index j = 0; j < errors.cols(); ++j) {
          if (errors(alpha, j) < search.least[j]) {
            search.least[j] = errors(alpha, j);
            fits_.choices[fold][tile * width_ + j] = mix * n_alphas_ + alpha;
          }
        }
      }
    }
  }

  /// The tile's targets that chose this job's mix. It records their penalties.
  Indices claim_targets(const Job& job, const RowVector& penalties, Index tile) {
    const Index fold = job.folds[0];
    Indices targets;
    for (Index target = tile * width_; target < tile * width_ + width_of(tile); ++target) {
      if (const Index choice = fits_.choices[fold][target]; choice / n_alphas_ == job.mix) {
        targets.push_back(target);
        fits_.penalties[fold].col(target) = alpha_of(choice) * penalties.transpose();
      }
    }
    return targets;
  }

  [[nodiscard]] Indices alphas_of(const Job& job, const Indices& targets) const {
    Indices alphas = take(fits_.choices[job.folds[0]], targets);
    std::ranges::for_each(alphas, [&](Index& choice) { choice %= n_alphas_; });
    return alphas;
  }

  template <class Value>
  void fit(const Job& job, const Solver<Value>& solver, const Inputs<Value>& inputs, Index tile) {
    const Indices targets = claim_targets(job, solver.penalties, tile);
    if (targets.empty()) {
      return;
    }
    const Index count = std::ssize(targets);
    MatrixOf<Value> input = join(inputs, job.train);
    for (Index i = 0; i < input.rows() && count < input.cols(); ++i) {
      for (Index j = 0; j < count; ++j) {
        input(i, j) = input(i, targets[j] - tile * width_);
      }
    }
    MatrixOf<Value> z = product_of<Value>(solver.rotation, true, input.leftCols(count));
    const Indices alphas = alphas_of(job, targets);
    for (Index i = 0; i < solver.gains.cols(); ++i) {
      for (Index j = 0; j < count; ++j) {
        z(i, j) *= solver.gains(alphas[j], i);
      }
    }
    if (problem_.predicts_residuals) {
      z.bottomRows(z.rows() - solver.gains.cols()).setZero();
    }
    const FitWriter writer(problem_, fits_, targets);
    if (decomposer_.is_dual && !job.tests.empty()) {
      writer.write_predictions(problem_.folds.rows_of(job.tests[0]),
                               product_of<Value>(solver.outputs[0], false, z));
    } else {
      writer.apply(job.tests, product_of<Value>(decomposer_.is_dual ? solver.back : solver.rotation,
                                                false, z));
    }
  }

  struct Search {
    Matrix errors;  ///< of the current mix
    std::vector<double> least;
  };

  const RidgeProblem& problem_;
  RidgeFits& fits_;
  Decomposer decomposer_;
  Index n_targets_;
  Index n_alphas_;
  bool is_single_;
  Index input_size_;  ///< values for each target
  Index width_;       ///< of a tile
  std::pair<std::vector<Inputs<double>>, std::vector<Inputs<float>>> kept_;
  std::vector<std::map<Index, Search>> searches_;  ///< for each tile and fold
};

}  // namespace

void fit_banded_ridge(const RidgeProblem& problem, RidgeFits& fits) { Fitter(problem, fits).run(); }

}  // namespace foldwise
