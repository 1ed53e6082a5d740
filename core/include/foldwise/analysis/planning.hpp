#pragma once

#include <optional>

#include "foldwise/crossval/model.hpp"
#include "foldwise/crossval/plan.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {

/// What is done to each feature inside each run, before any row is left out.
enum class CleanRequest : std::uint8_t {
  automatic,  ///< detrend if every run has its blocks in the same order
  none,
  detrend,
  scale,
  detrend_and_scale,
};

struct DecodeOptions {
  FoldOptions folds;  ///< custom ones count rows as the input does
  Preprocessing preprocessing;
  CleanRequest clean = CleanRequest::automatic;
  Indices runs;                   ///< of each row, if a group has several; else groups are runs
  bool independent_rows = false;  ///< do not look for dependence between neighbours
  std::vector<Metric> metrics;    ///< by default balanced accuracy, or correlation
  Index n_permutations = 1000;
  std::uint64_t seed = 0;
};

/// A plan, and what was noticed in making it.
struct Planned {
  Plan plan;
  std::vector<Finding> findings;
  Index n_features = 0;
  Index n_missing_features = 0;
  Indices constant_features;
};

/// Checks the input, and chooses the folds and relabellings that suit it.
/// Throws `InputError` if it cannot be decoded.
Planned plan_decoding(const FeatureView& features, const Study& study, const ModelTraits& model,
                      const DecodeOptions& options);

/// The same for a map. Missing features are left out of the neighbourhoods, and one in which
/// nothing varies is emptied.
Planned plan_map(const FeatureView& features, const Study& study, const ModelTraits& model,
                 const DecodeOptions& options, std::vector<Indices> neighborhoods, bool generalize);

}  // namespace foldwise
