#pragma once

#include <string>
#include <vector>

namespace foldwise {

/// Those of "baseline", "avx2" and "avx512" that this build and processor have, narrowest first.
std::vector<std::string> instruction_sets();

/// Makes `kernels()` use the named set. This is for tests, while no analysis is running.
void use_instruction_set(const std::string& name);

}  // namespace foldwise
