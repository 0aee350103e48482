#include "core/os/processors.hpp"

#include <gtest/gtest.h>

#include "tests/core/support/support.hpp"

namespace covey::test {
namespace {

TEST(ProcessorQuota, IsTheLowestOfACgroupAndItsAncestors) {
  const TempDirectory temp;
  const auto quota = [&] { return os::processor_quota("0::/pods/one\n", temp.path("cgroup")); };
  temp.write("cgroup/pods/one/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
  temp.write("cgroup/pods/cpu.max", "450000 100000\n");
  EXPECT_EQ(quota(), 4);
  temp.write("cgroup/pods/one/cpu.max", "600000 100000\n");
  EXPECT_EQ(quota(), 4);
  temp.write("cgroup/pods/one/cpu.max", "50000 100000\n");
  EXPECT_EQ(quota(), 0);
}

TEST(ProcessorQuota, IsFoundInAContainerOnVersion1) {
  const TempDirectory temp;
  const auto quota = [&] {
    return os::processor_quota("5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n0::/\n",
                               temp.path("cgroup"));
  };
  temp.write("cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  temp.write("cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota(), std::nullopt);
  temp.write("cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
  EXPECT_EQ(quota(), 3);
}

}  // namespace
}  // namespace covey::test
