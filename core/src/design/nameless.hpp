#pragma once

#include <algorithm>

#include "foldwise/design/study.hpp"

namespace foldwise {

/// The targets, with classes numbered as they first occur and not as their names sort. What is
/// drawn at random from these is the same whatever the classes are called.
inline Matrix nameless_targets(const Study& study) {
  Matrix targets = study.targets;
  if (study.task == Task::classification) {
    const Indices labels = study.labels();
    std::ranges::transform(cross_codes(labels, labels), targets.data(), real);
  }
  return targets;
}

}  // namespace foldwise
