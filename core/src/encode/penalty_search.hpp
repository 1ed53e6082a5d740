#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "foldwise/encode/banded_ridge.hpp"
#include "job.hpp"

namespace foldwise {

/// For each job of a wave and each of its test sets: penalties × targets.
using WaveErrors = std::vector<std::vector<Matrix>>;

/// Lists the jobs, and chooses each target's penalty from their errors. Tiles of `width` targets
/// may be worked on at the same time.
class PenaltySearch {
 public:
  PenaltySearch(const RidgeProblem& problem, RidgeFits& fits, Index width)
      : problem_(problem),
        fits_(fits),
        n_targets_(problem.targets.view.n_columns),
        n_alphas_(std::ssize(problem.grid.alphas)),
        width_(width),
        standings_(divide_up(n_targets_, width)) {
    for (const Index fold : problem.chosen) {
      fits.choices[fold].assign(n_targets_, 0);
      fits.penalties[fold].resize(problem.grid.mixes.cols(), n_targets_);
    }
  }

  /// Two folds that validate on each other's test rows train on the same ones, and share a job.
  [[nodiscard]] std::vector<RidgeJob> tuning_jobs() const {
    std::map<Indices, RidgeJob> by_rows;
    for (const Index fold : problem_.chosen) {
      for (const auto& [train, test] : problem_.folds.folds[fold].inner) {
        by_rows[train].folds.push_back(fold);
        by_rows[train].tests.push_back(test);
      }
    }
    std::vector<RidgeJob> jobs;
    for (Index mix = 0; mix < problem_.grid.mixes.rows() && problem_.grid.size() > 1; ++mix) {
      for (const auto& [train, job] : by_rows) {
        jobs.push_back({mix, train, job.folds, job.tests, true});
      }
    }
    return jobs;
  }

  [[nodiscard]] RidgeJob fitting_job(Index fold, Index mix) const {
    const auto& [train, test] = problem_.folds.folds[fold].outer;
    return {mix, train, {fold}, std::vector<Indices>(is_final(fold) ? 0 : 1, test), false};
  }

  /// Ends the tuning.
  std::vector<RidgeJob> fitting_jobs() {
    if (const Index last = problem_.chosen.back(); last > 0 && is_final(last)) {
      take_median_choice();
    }
    std::vector<RidgeJob> jobs;
    for (const Index fold : problem_.chosen) {
      std::vector<bool> is_chosen(problem_.grid.mixes.rows());
      for (const Index choice : fits_.choices[fold]) {
        is_chosen[choice / n_alphas_] = true;
      }
      for (Index mix = 0; mix < std::ssize(is_chosen); ++mix) {
        if (is_chosen[mix]) {
          jobs.push_back(fitting_job(fold, mix));
        }
      }
    }
    return jobs;
  }

  void add_errors(std::span<const RidgeJob> wave, const WaveErrors& errors, Index tile,
                  bool ends_mix) {
    for (Index k = 0; k < std::ssize(wave); ++k) {
      for (Index check = 0; check < std::ssize(errors[k]); ++check) {
        add_to(standings_[tile][wave[k].folds[check]].errors, errors[k][check]);
      }
      if (k + 1 < std::ssize(wave) ? wave[k + 1].mix != wave[k].mix : ends_mix) {
        choose(wave[k].mix, tile);
      }
    }
  }

  /// The tile's targets that chose this job's mix. It records their penalties.
  Indices claim_targets(const RidgeJob& job, const RowVector& penalties, Index tile) {
    const Index fold = job.folds[0];
    Indices targets;
    for (Index target = tile * width_; target < std::min((tile + 1) * width_, n_targets_);
         ++target) {
      if (const Index choice = fits_.choices[fold][target]; choice / n_alphas_ == job.mix) {
        targets.push_back(target);
        fits_.penalties[fold].col(target) = alpha_of(choice) * penalties.transpose();
      }
    }
    return targets;
  }

  [[nodiscard]] Indices alphas_of(const RidgeJob& job, const Indices& targets) const {
    Indices alphas = take(fits_.choices[job.folds[0]], targets);
    std::ranges::for_each(alphas, [&](Index& choice) { choice %= n_alphas_; });
    return alphas;
  }

 private:
  [[nodiscard]] bool is_final(Index fold) const { return fold + 1 == std::ssize(fits_.choices); }
  [[nodiscard]] double alpha_of(Index choice) const {
    return problem_.grid.alphas[choice % n_alphas_];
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

  /// Lets each target take a penalty of this mix, if that is the best so far.
  void choose(Index mix, Index tile) {
    for (auto& [fold, standing] : standings_[tile]) {
      const Matrix errors = std::exchange(standing.errors, {});
      standing.least.resize(errors.cols(), kInfinity);
      for (Index alpha = 0; alpha < n_alphas_; ++alpha) {
        for (Index j = 0; j < errors.cols(); ++j) {
          if (errors(alpha, j) < standing.least[j]) {
            standing.least[j] = errors(alpha, j);
            fits_.choices[fold][tile * width_ + j] = mix * n_alphas_ + alpha;
          }
        }
      }
    }
  }

  struct Standing {
    Matrix errors;  ///< of the current mix
    std::vector<double> least;
  };

  const RidgeProblem& problem_;
  RidgeFits& fits_;
  Index n_targets_;
  Index n_alphas_;
  Index width_;
  std::vector<std::map<Index, Standing>> standings_;  ///< for each tile and fold
};

}  // namespace foldwise
