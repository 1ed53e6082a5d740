#include <algorithm>

#include "foldwise/analysis/planning.hpp"

namespace foldwise {
namespace {

enum class FeatureState : std::uint8_t { missing, constant, varying };

/// For each feature, the last neighbourhood that has it, or −1; and whether any is in several.
std::pair<Indices, bool> check_lists(const std::vector<Indices>& neighborhoods, Index n_features) {
  Indices owners(n_features, -1);
  bool overlap = false;
  for (Index place = 0; place < std::ssize(neighborhoods); ++place) {
    for (const Index feature : neighborhoods[place]) {
      if (feature < 0 || feature >= n_features) {
        throw InputError("Neighbourhood ", place, " names feature ", feature, ", but X has ",
                         n_features, " features, numbered from 0.");
      }
      if (owners[feature] == place) {
        throw InputError("Neighbourhood ", place, " names feature ", feature, " twice.");
      }
      overlap = overlap || owners[feature] >= 0;
      owners[feature] = place;
    }
  }
  return {std::move(owners), overlap};
}

/// Features must keep their positions, so one that is missing must be so in every neighbourhood.
void check_alignment(const std::vector<Indices>& neighborhoods,
                     const std::vector<FeatureState>& states, const FeatureView& features) {
  const Indices& model = *std::ranges::max_element(neighborhoods, {}, &Indices::size);
  for (const Indices& own : neighborhoods) {
    if (!own.empty() && own.size() != model.size()) {
      throw InputError("To test a model on other neighbourhoods, all must have one size, not ",
                       own.size(), " and ", model.size(), " features.");
    }
    for (Index j = 0; j < std::ssize(own); ++j) {
      const bool missing = states[own[j]] == FeatureState::missing;
      if (missing != (states[model[j]] == FeatureState::missing)) {
        throw InputError("X is NaN throughout in ", features.name(missing ? own[j] : model[j]),
                         " but not in ", features.name(missing ? model[j] : own[j]),
                         ", so a model of one cannot be tested on the other. Leave out both.");
      }
    }
  }
}

}  // namespace

Planned plan_map(const FeatureView& features, const Study& study, const ModelTraits& model,
                 const DecodeOptions& options, std::vector<Indices> neighborhoods,
                 bool generalize) {
  const auto [owners, overlap] = check_lists(neighborhoods, features.n_columns);
  const ModelTraits of_cells{.task = model.task, .takes_gram = false};  // none holds all features
  Planned planned = plan_decoding(features, study, of_cells, options);
  Plan& plan = planned.plan;
  std::vector states(features.n_columns, FeatureState::missing);
  for (const Index feature : plan.columns) {
    states[feature] = FeatureState::varying;
  }
  for (const Index feature : planned.constant_features) {
    states[feature] = FeatureState::constant;
  }
  for (Indices& own : neighborhoods) {
    if (std::ranges::none_of(own, [&](Index j) { return states[j] == FeatureState::varying; })) {
      own.clear();
    }
  }
  if (std::ranges::all_of(neighborhoods, &Indices::empty)) {
    throw InputError("None of the ", neighborhoods.size(),
                     " neighbourhoods has a feature that varies between the samples.");
  }
  if (generalize) {
    check_alignment(neighborhoods, states, features);
  }
  for (Index place = 0; planned.n_missing_features > 0 && place < std::ssize(neighborhoods);
       ++place) {
    std::erase_if(neighborhoods[place],
                  [&](Index j) { return states[j] == FeatureState::missing; });
  }
  std::erase_if(plan.columns, [&, &owners = owners](Index feature) { return owners[feature] < 0; });
  plan.neighborhoods = std::move(neighborhoods);
  plan.mapping = generalize ? Mapping::generalization
                 : overlap  ? Mapping::overlapping
                            : Mapping::partition;
  return planned;
}

}  // namespace foldwise
