#pragma once

#include <gtest/gtest.h>

#include <array>
#include <memory>

#include "core/base/check.hpp"
#include "core/launcher/local_cluster.hpp"
#include "tests/core/support/support.hpp"

namespace covey::test {

inline constexpr ServerId kOne{1};
inline constexpr std::array kThree{ServerId{1}, ServerId{2}, ServerId{3}};

inline std::unique_ptr<launcher::LocalCluster> launch(launcher::ClusterOptions options = {}) {
  if (options.executable.empty()) {
    options.executable = COVEY_EXECUTABLE;
  }
  auto launched = std::make_unique<launcher::LocalCluster>(std::move(options));
  check(launched->wait_until_serving(kTestTimeout), "a new cluster serves");
  return launched;
}

inline ServerId other_than(ServerId server) {
  return ServerId{raw(server) % 3 + 1};
}

}  // namespace covey::test
