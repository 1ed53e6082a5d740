#include "foldwise/crossval/plan.hpp"

#include "foldwise/crossval/archive.hpp"

namespace foldwise {

template <>
constexpr int kFields<TargetDensity> = 2;
template <>
constexpr int kFields<Cleaning> = 3;
template <>
constexpr int kFields<Folds> = 3;
template <>
constexpr int kFields<GaussianModel> = 3;
template <>
constexpr int kFields<Preprocessing> = 5;
template <>
constexpr int kFields<Relabelings> = 12;
template <>
constexpr int kFields<Plan> = 12;

Index Plan::n_tests() const {
  Index count = 0;
  for (const Split& split : folds.splits) {
    count += std::ssize(split.test);
  }
  return count;
}

std::string serialize(const Plan& plan) {
  Plan copy = plan;
  return to_bytes(copy);
}

Plan deserialize_plan(std::string_view bytes) {
  Plan plan;
  from_bytes(bytes, plan);
  return plan;
}

}  // namespace foldwise
