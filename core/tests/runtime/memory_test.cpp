#include "foldwise/runtime/memory.hpp"

#include <filesystem>
#include <fstream>
#include <map>

#include "fixtures.hpp"

namespace foldwise {
namespace {

double limit_among(const std::map<std::string, std::string>& files) {
  const std::string root = sentence(testing::TempDir(), "foldwise-groups-", getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text;
  }
  const double limit = control_group_limit(root);
  std::filesystem::remove_all(root);
  return limit;
}

TEST(Memory, AJobsLimitHoldsForTheStepsInsideIt) {
  EXPECT_EQ(limit_among({{"/proc/self/cgroup", "0::/slurm/job_7/step_0\n"},
                         {"/sys/fs/cgroup/slurm/memory.max", "9000000000\n"},
                         {"/sys/fs/cgroup/slurm/job_7/memory.max", "4000000000\n"},
                         {"/sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n"}}),
            4e9);
}

TEST(Memory, AContainerSeesItsOwnGroupAtTheRoot) {
  EXPECT_EQ(limit_among({{"/proc/self/cgroup", "5:cpu,cpuacct:/a\n4:memory:/docker/b\n0::/\n"},
                         {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000000\n"}}),
            2e9);
  EXPECT_EQ(limit_among({{"/proc/self/cgroup", "0::/\n"}}), kInfinity);
}

TEST(Memory, OnlyWhatCannotFitIsRefused) {
  EXPECT_NO_THROW(require_memory(memory_limit(), "It", "Use less."));
  EXPECT_TRUE(is_refused([] { require_memory(8e15, "It", "Use less."); },
                         "It would take 8,000,000 GB of memory, and there are "));
}

}  // namespace
}  // namespace foldwise
