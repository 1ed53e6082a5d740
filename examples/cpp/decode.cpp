// Decodes two classes from features that know them only through a confound.
#include <foldwise/analysis/decode.hpp>
#include <foldwise/runtime/random.hpp>
#include <iostream>

namespace fw = foldwise;

namespace {

void report(const char* name, const fw::Matrix& features, const fw::Study& study) {
  const fw::DecodeResult result = fw::decode(fw::FeatureView::of(features), study, *fw::make_lda());
  std::cout << name << ": balanced accuracy " << result.metrics[0].score
            << ", p = " << result.metrics[0].p_value << '\n';
}

}  // namespace

int main() try {
  constexpr fw::Index kSamples = 200;
  fw::Random random(0, fw::Stream::simulation);
  fw::Matrix features(kSamples, 50);
  fw::Matrix head_size(kSamples, 1);
  fw::Study study;
  study.targets.resize(kSamples, 1);
  for (fw::Index i = 0; i < kSamples; ++i) {
    study.targets(i, 0) = fw::real(i % 2);
    head_size(i, 0) = 2 * study.targets(i, 0) + random.normal();
    for (double& feature : features.row(i)) {
      feature = head_size(i, 0) + random.normal();
    }
  }
  report("No control", features, study);
  study.confounds.values = head_size;
  report("Head size controlled", features, study);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
