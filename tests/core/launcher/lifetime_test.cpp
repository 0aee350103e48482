#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>

#include "core/base/text.hpp"
#include "tests/core/launcher/fixture.hpp"

namespace covey::test {
namespace {

namespace fs = std::filesystem;
using launcher::ClusterError;
using launcher::LocalCluster;

// An orphan that nobody reaps stays listed, with no command line.
bool is_running(int pid) {
  return std::ifstream(text("/proc/{}/cmdline", pid)).peek() != EOF;
}

std::ptrdiff_t open_descriptors() {
  return std::distance(fs::directory_iterator("/proc/self/fd"), {});
}

TEST(Lifetime, ClustersStartInParallelAndOutliveTheirThreads) {
  std::vector<std::future<std::unique_ptr<LocalCluster>>> launches(12);
  for (auto& launched : launches) {
    launched = std::async(std::launch::async, [] {
      auto cluster = launch();
      cluster->pause(kOne);
      return cluster;
    });
  }
  for (auto& launched : launches) {
    const auto cluster = launched.get();
    EXPECT_EQ(cluster->status(kOne, {}), std::nullopt);
    EXPECT_TRUE(cluster->wait_until_serving(kTestTimeout));
    EXPECT_TRUE(Session(cluster->address(ServerId{2})).create("/first"));
  }
}

TEST(Lifetime, ObserversFollow) {
  const auto cluster = launch({.servers = 1, .observers = 1});
  EXPECT_EQ(cluster->leader(kTestTimeout), kOne);
  EXPECT_EQ(cluster->status(ServerId{2}, kTestTimeout).value().mode, server::Mode::observer);
  EXPECT_TRUE(Session(cluster->address(ServerId{2})).create("/forwarded"));
}

TEST(Lifetime, AKeptDirectoryStartsAgainOnNewPorts) {
  const TempDirectory temp;
  const auto first = launch({.directory = temp.path("kept")});
  ASSERT_TRUE(Session(first->address(kOne)).create("/kept"));
  first->kill(kThree);  // The first cluster keeps its ports reserved.
  const auto cluster = launch({.directory = temp.path("kept")});
  EXPECT_TRUE(Session(cluster->address(kOne)).exists("/kept"));
}

TEST(Lifetime, NoDescriptorLeaksIntoAServerOrStaysAfterStop) {
  const TempDirectory temp;
  const os::Descriptor inheritable(open(temp.write("hosts-own", "").c_str(), O_RDONLY));
  const auto before = open_descriptors();
  const auto cluster = launch({.servers = 1});
  const int pid = cluster->pid(kOne);
  for (const auto& entry : fs::directory_iterator(text("/proc/{}/fd", pid))) {
    std::error_code closed;
    EXPECT_NE(fs::read_symlink(entry, closed).filename(), "hosts-own");
  }

  cluster->stop();
  EXPECT_EQ(open_descriptors(), before);
  EXPECT_EQ(kill(pid, 0), -1);
  EXPECT_FALSE(fs::exists(cluster->log_path(kOne)));
  EXPECT_CONTAINS(cluster->log(kOne), "Listening for clients on " + cluster->address());
}

TEST(Lifetime, StopEndsAWaitThatHasNoLimit) {
  const auto cluster = launch({.servers = 1});
  cluster->pause(kOne);
  auto waiting = std::async(std::launch::async, [&] { return cluster->leader(Duration::max()); });
  EXPECT_EQ(waiting.wait_for(kQuietPeriod), std::future_status::timeout);
  cluster->stop();
  EXPECT_THROW(waiting.get(), ClusterError);
}

TEST(Lifetime, AServerThatCannotStartIsReportedWithItsLog) {
  const TempDirectory temp;
  temp.write("server-2/data/version-2/snapshot.0", "");
  const std::string message =
      message_of<ClusterError>([&] { launch({.directory = temp.path("")}); });
  EXPECT_CONTAINS(message, "server 2 exited with status 1");
  EXPECT_CONTAINS(message, "ZooKeeper");
  EXPECT_CONTAINS(message_of<ClusterError>([&] { launch({.executable = temp.path("none")}); }),
                  "none\": No such file");
}

TEST(Lifetime, BadOptionsAndCallsThrow) {
  EXPECT_THROW(launch({.servers = 0}), std::invalid_argument);
  EXPECT_THROW(launch({.settings = {{"clientPort", "2181"}}}), config::ConfigError);
  EXPECT_THROW(launch({.settings = {{"tickTime", "1\nskipACL=yes"}}}), config::ConfigError);
  const auto cluster = launch({.servers = 1});
  EXPECT_THROW(cluster->restart(ServerId{2}), std::invalid_argument);
  cluster->kill(std::array{kOne});
  EXPECT_THROW(cluster->pause(kOne), std::invalid_argument);
}

TEST(Lifetime, AForkThatEndsLeavesTheServersAlone) {
  auto cluster = launch({.servers = 1});
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = !message_of<ClusterError>([&] { cluster->restart(kOne); }).empty();
    cluster->stop();
    cluster.reset();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(fs::exists(cluster->data_directory(kOne)));
  EXPECT_TRUE(Session(cluster->address()).create("/alive"));
}

// The owner's fork holds every control socket open until the test ends.
[[noreturn]] void own_a_cluster_and_die(const std::string& report, int test_ended) {
  const auto cluster = launch();
  cluster->pause(kOne);
  std::ofstream(report) << text("{} {} {} {}", cluster->pid(kThree[0]), cluster->pid(kThree[1]),
                                cluster->pid(kThree[2]), cluster->log_path(kOne));
  if (char nothing = 0; fork() == 0) {
    _exit(static_cast<int>(read(test_ended, &nothing, 1)));
  }
  kill(getpid(), SIGKILL);
  _exit(1);
}

TEST(Lifetime, ServersAndFilesGoWithAKilledOwnerEvenIfPausedOrForked) {
  const TempDirectory temp;
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  const os::Descriptor reading(ends[0]);
  const os::Descriptor writing(ends[1]);
  const pid_t owner = fork();
  if (owner == 0) {
    close(writing.get());
    own_a_cluster_and_die(temp.path("report"), reading.get());
  }
  waitpid(owner, nullptr, 0);

  std::array<int, 3> pids{};
  std::string log;
  ASSERT_TRUE(std::ifstream(temp.path("report")) >> pids[0] >> pids[1] >> pids[2] >> log);
  EXPECT_TRUE(eventually([&] { return std::ranges::none_of(pids, is_running); }));
  EXPECT_FALSE(fs::exists(fs::path(log).parent_path().parent_path()));
}

}  // namespace
}  // namespace covey::test
