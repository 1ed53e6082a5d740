#pragma once

#include <string>
#include <string_view>

namespace foldwise {

/// Less than this is granted without asking the system, which takes a few files to read.
inline constexpr double kAlwaysFits = 1e8;

/// The lowest memory limit, in bytes, of the process's control group and of those around it, as
/// SLURM and containers set them. Infinite without one. `root` holds `proc` and `sys`.
double control_group_limit(const std::string& root = "");

/// The bytes that this process may use: the least of the machine's memory, its control group's
/// limit and `ulimit -v`. What is in use is not subtracted, so a refusal does not come and go.
double memory_limit();

/// Throws an `InputError` if `bytes` cannot fit:
/// "<what> would take 8,000 GB of memory, and there are 16 GB. <remedy>"
void require_memory(double bytes, std::string_view what, std::string_view remedy);

}  // namespace foldwise
