#include "foldwise/linalg/instruction_sets.hpp"

#include "foldwise/linalg/kernels.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {

namespace baseline {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}

namespace {

std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> sets{&baseline::kKernels};
#ifdef FOLDWISE_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    sets.push_back(&avx2::kKernels);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
      sets.push_back(&avx512::kKernels);
    }
  }
#endif
  return sets;
}

const Kernels*& chosen() {
  static const Kernels* set = supported().back();
  return set;
}

}  // namespace

const Kernels& kernels() { return *chosen(); }

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Kernels* set : supported()) {
    names.emplace_back(set->instruction_set);
  }
  return names;
}

void use_instruction_set(const std::string& name) {
  for (const Kernels* set : supported()) {
    if (name == set->instruction_set) {
      chosen() = set;
      return;
    }
  }
  throw InputError("This processor or build has no instruction set \"", name, "\".");
}

}  // namespace foldwise
