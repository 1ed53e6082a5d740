#pragma once

#include "bundle_pipeline.hpp"

namespace foldwise {

/// Fits a few neighbourhoods of a map in one round: as a bundle where that works, and otherwise one
/// by one. References to all arguments are kept.
class Squad {
 public:
  /// How many neighbourhoods it takes at most.
  static Index capacity(const Round& round);

  /// What `predict` gives: weights serve to test a linear model on every neighbourhood.
  static Yield yield(const Job& job);

  Squad(const Job& job, const Round& round, std::span<const Indices> neighborhoods);

  /// Calls take(batch, prediction) for each batch. Each column of `TunedPipeline` becomes
  /// `capacity` columns, which are zero where there is no neighbourhood or it is empty. Settings
  /// are left out unless they are tuned.
  void predict(const MapFold& fold, const std::function<void(Index, const Prediction&)>& take);

  /// Each neighbourhood's model of all rows.
  std::vector<FittedModel> fit();

 private:
  /// One neighbourhood on its own.
  struct Member {
    Member(const Job& shared, const Indices& neighborhood);

    Matrix storage;
    std::optional<Features> copy;
    Indices columns;
    Job job;
  };

  [[nodiscard]] bool is_empty(Index lane) const {
    return lane >= std::ssize(neighborhoods_) || neighborhoods_[lane].empty();
  }
  TunedPipeline pipeline_of(Index lane, const MapFold& fold);

  const Job& job_;
  const Round& round_;
  std::span<const Indices> neighborhoods_;
  std::optional<BundleData> bundle_;
  std::vector<std::optional<Member>> members_;
};

}  // namespace foldwise
