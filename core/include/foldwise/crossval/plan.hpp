#pragma once

#include <string>
#include <string_view>

#include "foldwise/design/relabeling.hpp"
#include "foldwise/preprocess/cleaning.hpp"
#include "foldwise/preprocess/confound_regression.hpp"
#include "foldwise/scoring/metrics.hpp"

namespace foldwise {

/// What each fold learns from its training rows before the model, in this order.
struct Preprocessing {
  ConfoundModel confound_model = ConfoundModel::automatic;
  bool regress_target = false;  ///< remove the confounds from a continuous target as well
  bool standardize = true;
  double select = 0;        ///< features to keep: a count, or a share below 1; 0 keeps all
  Index pseudo_trials = 1;  ///< rows of one class to average

  [[nodiscard]] bool depends_on_labels() const { return select > 0 || pseudo_trials > 1; }
};

enum class Mapping : std::uint8_t {
  none,            ///< a single decoding
  partition,       ///< a map in which no feature is in two neighbourhoods
  overlapping,     ///< a map in which some are
  generalization,  ///< a map that tests each neighbourhood's model on all of them
};

/// Every decision of a run. With the features and the model, it determines the result.
struct Plan {
  Study study;                         ///< complete
  Indices rows;                        ///< the row of the features for each of the study's
  Indices columns;                     ///< the features that are present and used
  std::vector<Indices> neighborhoods;  ///< the sets of features that are decoded together
  Mapping mapping = Mapping::none;
  Cleaning cleaning;
  Preprocessing preprocessing;
  bool serial = false;  ///< rows depend on their neighbours
  Folds folds;
  Relabelings relabelings;
  std::vector<Metric> metrics;  ///< the first also guides tuning
  std::uint64_t seed = 0;

  /// On how many neighbourhoods each model is tested.
  [[nodiscard]] Index n_tested_neighborhoods() const {
    return mapping == Mapping::generalization ? std::ssize(neighborhoods) : 1;
  }
  [[nodiscard]] Index n_cells() const {
    return std::ssize(neighborhoods) * n_tested_neighborhoods();
  }

  /// The test rows of all folds together.
  [[nodiscard]] Index n_tests() const;
};

/// The plan as bytes, for another process that runs the same version on the same kind of machine.
std::string serialize(const Plan& plan);
Plan deserialize_plan(std::string_view bytes);

}  // namespace foldwise
