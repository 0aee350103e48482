#include <gtest/gtest.h>

#include <csignal>
#include <map>
#include <utility>

#include "core/runtime/server/embedded.hpp"
#include "tests/core/support/support.hpp"

namespace covey::test {
namespace {

// Returns each standard signal's handler, and whether this thread blocks it.
std::map<int, std::pair<void (*)(int), bool>> signal_settings() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  std::map<int, std::pair<void (*)(int), bool>> settings;
  for (int signal = SIGHUP; signal <= SIGSYS; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    settings[signal] = {action.sa_handler, sigismember(&blocked, signal) == 1};
  }
  return settings;
}

TEST(EmbeddedServer, LeavesTheSignalsOfItsHostAlone) {
  const TempDirectory temp;
  const auto before = signal_settings();
  runtime::EmbeddedServer server(
      {.overrides = {{"dataDir", temp.path("data")}, {"clientPort", "0"}}}, Logger{});
  ASSERT_TRUE(server.wait_until_serving(kTestTimeout));
  EXPECT_EQ(signal_settings(), before);
  server.stop();
  EXPECT_EQ(signal_settings(), before);
}

}  // namespace
}  // namespace covey::test
