// Tests that need a real server process: signals, resource limits and authenticated peers.

#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <list>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "tests/core/launcher/fixture.hpp"

namespace covey::test {
namespace {

template <typename Resource>
void set_limit(int pid, Resource resource, rlim_t most) {
  const rlimit limit{most, most};
  check(prlimit(pid, resource, &limit, nullptr) == 0, "a child's limit can be lowered");
}

bool logs(const launcher::LocalCluster& cluster, ServerId server, std::string_view part) {
  return eventually([&] { return cluster.log(server).find(part) != std::string::npos; });
}

TEST(ServerProcess, StopsCleanlyOnSigterm) {
  const auto cluster = launch();
  kill(cluster->pid(kOne), SIGTERM);
  EXPECT_TRUE(eventually([&] { return cluster->pid(kOne) == 0; }));
  EXPECT_CONTAINS(cluster->log(kOne), "Stopping on SIGTERM");
  EXPECT_NE(cluster->leader(kTestTimeout).value(), kOne);
}

TEST(ServerProcess, StopsWithoutAcknowledgingAWriteThatTheDiskRefuses) {
  const auto cluster = launch({.servers = 1});
  Session session(cluster->address());
  set_limit(cluster->pid(kOne), RLIMIT_FSIZE, 16 * kKiB);
  EXPECT_FALSE(session.create("/large", Bytes(100 * kKiB, 'x')));
  const std::string message =
      message_of<launcher::ClusterError>([&] { std::ignore = cluster->leader(kTestTimeout); });
  EXPECT_CONTAINS(message, "exited with status 1");
  EXPECT_CONTAINS(message, "covey: cannot write \"" + cluster->data_directory(kOne));
}

TEST(ServerProcess, ManyClientsLeaveDescriptorsForTheLog) {
  const auto cluster = launch(
      {.servers = 1, .settings = {{"logSegmentBytes", "4096"}, {"snapshotLogBytes", "4096"}}});
  Session session(cluster->address());
  set_limit(cluster->pid(kOne), RLIMIT_NOFILE, 100);
  std::list<Socket> clients;
  while (clients.size() < 200) {
    clients.emplace_back(cluster->address());
  }
  EXPECT_TRUE(logs(*cluster, kOne, "Raise ulimit -n"));
  for (int count = 0; count < 20; ++count) {
    ASSERT_TRUE(session.create(text("/{}", count), Bytes(4096, 'x')));
  }
  clients.clear();
  EXPECT_TRUE(eventually([&] { return ask_word(cluster->address(), "ruok") == "imok"; }));
}

TEST(ServerProcess, KeepsServingItsClientsWithNoDescriptorsLeft) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "The sanitizer opens a pipe to check each new type, and aborts if it cannot.";
#endif
  const auto cluster = launch({.servers = 1});
  Session session(cluster->address());
  set_limit(cluster->pid(kOne), RLIMIT_NOFILE, 4);
  const Socket waiting(cluster->address());
  EXPECT_TRUE(logs(*cluster, kOne, "Cannot accept clients: Too many open files"));
  EXPECT_TRUE(session.exists("/"));
}

// No handshake on the peer port times out during these tests.
class PeerHandshakes : public testing::Test {
 public:
  PeerHandshakes() {
    const std::string log = cluster->log(kOne);
    const std::size_t start = log.find("127.0.0.1:", log.find("Listening for peers"));
    peer_address = log.substr(start, log.find(".\n", start) - start);
  }

  TempDirectory temp;
  std::unique_ptr<launcher::LocalCluster> cluster =
      launch({.settings = {{"quorum.keyFile", temp.write("key", std::string(64, 'a'))},
                           {"electionTimeoutMs", "60000"}}});
  std::string peer_address;
};

TEST_F(PeerHandshakes, TheOldestSilentCallerGivesWayToAMember) {
  std::list<Socket> silent;
  while (silent.size() < 300) {
    silent.emplace_back(peer_address);
  }
  silent.front().receive_all();
  EXPECT_TRUE(silent.front().ended());
  silent.back().receive(1, kQuietPeriod);
  EXPECT_FALSE(silent.back().ended());

  cluster->kill(std::array{ServerId{2}});
  cluster->restart(ServerId{3});
  EXPECT_TRUE(cluster->wait_until_serving(kOne, kTestTimeout));
}

TEST_F(PeerHandshakes, ACallerAmongManyIsAnsweredBeforeItMustGiveWay) {
  // A TLS handshake record with an unknown type of message, to which the answer is an alert.
  const Bytes record("\x16\x03\x01\x00\x04\x63\x00\x00\x00", 9);
  const Bytes start_of_alert = "\x15";
  std::list<Socket> stalled;
  const auto add_stalled = [&](int count) {
    for (int added = 0; added < count; ++added) {
      stalled.emplace_back(peer_address).send(record.substr(0, 1));
    }
  };
  cluster->pause(kOne);  // The server then finds all the callers waiting at once.
  add_stalled(200);
  Socket caller(peer_address);
  caller.send(record);
  add_stalled(400);
  cluster->resume(kOne);
  EXPECT_EQ(caller.receive(1), start_of_alert);
}

class KeyedCluster : public testing::Test {
 public:
  // A later line wins over the earlier one.
  void restart_first_with(const std::string& line) const {
    const std::string config = cluster->data_directory(kOne) + "/../zoo.cfg";
    std::ofstream(config, std::ios::app) << line;
    cluster->restart(kOne);
  }

  TempDirectory temp;
  std::unique_ptr<launcher::LocalCluster> cluster =
      launch({.settings = {{"quorum.keyFile", temp.write("key", std::string(64, 'a'))},
                           {"snapshotLogBytes", "1000000"},
                           {"logSegmentBytes", "500000"},
                           {"historyBytes", "0"},
                           {"autopurge.snapRetainCount", "1"}}});
};

TEST_F(KeyedCluster, ReplicatesLargeWritesAndSnapshots) {
  cluster->kill(std::array{kOne});
  ASSERT_TRUE(cluster->wait_until_serving(kTestTimeout));
  Session session(cluster->address(ServerId{2}));
  for (int count = 0; count < 12; ++count) {
    ASSERT_TRUE(session.create(text("/{}", count), Bytes(900 * kKiB, 'x')));
  }
  cluster->restart(kOne);
  ASSERT_TRUE(cluster->wait_until_serving(kTestTimeout));
  EXPECT_CONTAINS(ask_word(cluster->address(kOne), "mntr"), "zk_covey_snap_syncs\t1\n");
  EXPECT_EQ(cluster->status(kOne, kTestTimeout).value().fingerprint,
            cluster->status(ServerId{2}, kTestTimeout).value().fingerprint);
}

TEST_F(KeyedCluster, RefusesAPeerWithAnotherKey) {
  restart_first_with("quorum.keyFile=" + temp.write("other", std::string(64, 'b')));
  EXPECT_TRUE(logs(*cluster, ServerId{2}, "Every server needs the same quorum.keyFile"));
  EXPECT_TRUE(logs(*cluster, kOne, "Every server needs the same quorum.keyFile"));
  EXPECT_FALSE(cluster->wait_until_serving(kOne, kQuietPeriod));
  EXPECT_NE(cluster->leader(kTestTimeout).value(), kOne);
}

TEST_F(KeyedCluster, RefusesAPeerWithNoKey) {
  const std::string config = cluster->data_directory(kOne) + "/../zoo.cfg";
  std::string keyless;
  std::ifstream original(config);
  for (std::string line; std::getline(original, line);) {
    keyless += line.starts_with("quorum.keyFile") ? "" : line + '\n';
  }
  std::ofstream(config) << keyless;
  cluster->restart(kOne);
  EXPECT_TRUE(logs(*cluster, ServerId{2}, "Every server needs the same quorum.keyFile"));
  EXPECT_FALSE(cluster->wait_until_serving(kOne, kQuietPeriod));
  EXPECT_NE(cluster->leader(kTestTimeout).value(), kOne);
}

}  // namespace
}  // namespace covey::test
