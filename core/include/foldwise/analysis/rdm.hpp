#pragma once

#include "foldwise/design/neighborhoods.hpp"
#include "foldwise/encode/banded_ridge.hpp"

namespace foldwise {

enum class Dissimilarity : std::uint8_t {
  /// δ_trainᵀ·Σ⁻¹·δ_test / features, for the difference δ of two conditions' means, averaged over
  /// the groups as each is held out (Walther et al. 2016). It is 0 on average if they are alike.
  crossnobis,
  correlation,  ///< 1 − r of the conditions' means
  euclidean,
};

/// The Σ of crossnobis. It comes from what the conditions and groups leave of the training rows.
enum class NoiseModel : std::uint8_t {
  shrinkage,  ///< the covariance, shrunk towards its diagonal (Ledoit and Wolf 2004)
  diagonal,
  identity,
};

struct RdmOptions {
  Dissimilarity dissimilarity = Dissimilarity::crossnobis;
  NoiseModel noise = NoiseModel::shrinkage;
  FeatureLists neighborhoods;  ///< none for all features
  Indices places;              ///< the row of `out` for each neighbourhood; by default its number
};

/// Writes a row of conditions × conditions values for each neighbourhood. The conditions are the
/// study's classes that have rows. Constant and missing features are left out. A value is NaN if
/// too few features remain, or if no fold both trains and tests on the two conditions.
void rdm(const FeatureView& features, const Study& study, const RdmOptions& options,
         TargetArray out, const Execution& execution = {});

}  // namespace foldwise
