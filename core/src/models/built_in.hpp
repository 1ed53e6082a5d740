#pragma once

#include <algorithm>
#include <cmath>

#include "foldwise/crossval/model.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {

inline constexpr Index kAnyNumber = std::numeric_limits<Index>::max();

/// A model that is no more than its options, from which `Prepared` is made for each fold, and
/// any `Bundled` for each fold of a bundle.
template <class Prepared, class Bundled, class Options>
class BuiltIn final : public Model {
 public:
  BuiltIn(ModelTraits traits, Options options) : traits_(traits), options_(std::move(options)) {
    traits_.takes_bundles = !std::is_void_v<Bundled>;
  }

  [[nodiscard]] ModelTraits traits() const override { return traits_; }

  [[nodiscard]] std::unique_ptr<PreparedModel> prepare(
      const FoldFeatures& features) const override {
    return std::make_unique<Prepared>(features, options_);
  }

  [[nodiscard]] std::unique_ptr<PreparedBundle> prepare_bundle(const BundleFold& fold,
                                                               Index setting) const override {
    if constexpr (std::is_void_v<Bundled>) {
      return Model::prepare_bundle(fold, setting);
    } else {
      return std::make_unique<Bundled>(fold, options_, setting);
    }
  }

 private:
  ModelTraits traits_;
  Options options_;
};

template <class Prepared, class Bundled = void, class Options>
std::unique_ptr<Model> make_built_in(ModelTraits traits, Options options) {
  return std::make_unique<BuiltIn<Prepared, Bundled, Options>>(traits, std::move(options));
}

/// Throws unless every value is finite and `allowed`, which `rule` puts in words.
template <class Allowed>
void check_parameters(const char* name, const std::vector<double>& values, const char* rule,
                      const Allowed& allowed) {
  for (const double value : values) {
    if (!std::isfinite(value) || !allowed(value)) {
      throw InputError(name, " must be ", rule, ", not ", value, ".");
    }
  }
}

inline void check_costs(const std::vector<double>& costs) {
  if (costs.empty()) {
    throw InputError("C must have at least one value.");
  }
  check_parameters("C", costs, "a positive number", [](double cost) { return cost > 0; });
}

}  // namespace foldwise
