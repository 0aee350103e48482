#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <map>
#include <thread>
#include <utility>

#include "core/base/limits.hpp"
#include "core/os/files.hpp"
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

// Python installs its handlers without SA_RESTART, as this test does.
TEST(HostSignals, DoNotInterruptTheReadingOfAFile) {
  struct sigaction interrupting{};
  struct sigaction previous{};
  interrupting.sa_handler = [](int /*signal*/) {};
  sigaction(SIGUSR1, &interrupting, &previous);
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const os::Descriptor reading_end(ends[0]);

  std::thread writer([reader = pthread_self(), writing_end = os::Descriptor(ends[1])] {
    for (int count = 0; count < 50; ++count) {
      pthread_kill(reader, SIGUSR1);
      std::this_thread::sleep_for(Milliseconds{1});
    }
    EXPECT_EQ(write(writing_end.get(), "text", 4), 4);
  });
  EXPECT_EQ(os::read_file("/dev/fd/" + std::to_string(reading_end.get()), kKiB), "text");
  writer.join();
  sigaction(SIGUSR1, &previous, nullptr);
}

}  // namespace
}  // namespace covey::test
