#include "foldwise/runtime/memory.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>

#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/index.hpp"

#if __has_include(<sys/resource.h>)
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace foldwise {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

double lowest_limit(const std::string& mount, std::string group, const char* file) {
  double lowest = kUnlimited;
  for (group += '/'; !group.empty();) {
    group.resize(group.rfind('/'));
    // Version 2 writes "max" where there is no limit.
    if (double limit = 0; std::ifstream(sentence(mount, group, '/', file)) >> limit) {
      lowest = std::min(lowest, limit);
    }
  }
  return lowest;
}

std::string gigabytes(double bytes) {
  const double size = bytes / 1e9;
  if (size < 100) {
    return sentence(std::round(size * 100) / 100, " GB");
  }
  if (!(size < 1e12)) {
    return sentence(size, " GB");
  }
  std::string digits = std::to_string(std::llround(size));
  for (Index place = std::ssize(digits) - 3; place > 0; place -= 3) {
    digits.insert(place, 1, ',');
  }
  return digits + " GB";
}

}  // namespace

double control_group_limit(const std::string& root) {
  double lowest = kUnlimited;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group) && group.starts_with('/')) {
    if (controllers.empty()) {
      lowest = std::min(lowest, lowest_limit(root + "/sys/fs/cgroup", group, "memory.max"));
    } else if (controllers == "memory") {
      lowest = std::min(
          lowest, lowest_limit(root + "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return lowest;
}

double memory_limit() {
  double limit = control_group_limit();
#if __has_include(<sys/resource.h>)
  limit = std::min(limit, static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                              static_cast<double>(sysconf(_SC_PAGESIZE)));
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    limit = std::min(limit, static_cast<double>(space.rlim_cur));
  }
#endif
  return limit;
}

void require_memory(double bytes, std::string_view what, std::string_view remedy) {
  if (bytes < kAlwaysFits) {
    return;
  }
  if (const double limit = memory_limit(); bytes > limit) {
    throw InputError("", what, " would take ", gigabytes(bytes), " of memory, and there are ",
                     gigabytes(limit), ". ", remedy);
  }
}

}  // namespace foldwise
