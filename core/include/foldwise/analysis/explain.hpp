#pragma once

#include "foldwise/information/lattice.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

/// Held-out outputs of two decoders of the same classes: samples × outputs.
struct DecodedSources {
  Indices classes;
  Indices groups;    ///< optional
  Matrix measured;   ///< from the brain's response
  Matrix predicted;  ///< from a low-level model's held-out prediction of it
  /// That the measured response can be decoded at all. If NaN, its standard error decides.
  double p_value = kNaN;
};

struct ExplainOptions {
  PidMeasure measure = PidMeasure::iccs;
  /// If not 0, single outputs are binned and several are replaced by the class that wins. Otherwise
  /// the outputs are Gaussian in each class, with one covariance.
  Index n_bins = 0;
  double alpha = 0.05;
  std::uint64_t seed = 0;
};

enum ExplainFigure : std::uint8_t {
  kExplainRedundancy,
  kUniqueMeasured,
  kUniquePredicted,
  kExplainSynergy,
  kMiMeasured,
  kMiPredicted,
  kRedundantShare,  ///< of the measured response's information
  /// Of the classes' separation in the measured outputs: what is left once the predicted
  /// ones are regressed out within classes. Unlike bits, it does not saturate as decoding improves.
  kResidualShare,
  kExplainFigures,
};

enum class ExplainVerdict : std::uint8_t {
  not_decodable,
  explained,    ///< at least 80% is redundant, and at most 30% of the separation is left
  unexplained,  ///< first of all, if more than 20% is left, and reliably more than none
  inconclusive,
};

struct Explanation {
  RowVector estimate;  ///< each `ExplainFigure`
  RowVector standard_error;
  RowVector chance;  ///< the mean information under shuffled classes, which is its bias
  ExplainVerdict verdict = ExplainVerdict::inconclusive;
  Index n_blocks = 0;
  std::vector<Finding> findings;
};

/// Is decoding a side effect of low-level encoding? Decomposes the information about the class.
Explanation explain_decoding(const DecodedSources& sources, const ExplainOptions& options = {},
                             const Execution& execution = {});

}  // namespace foldwise
