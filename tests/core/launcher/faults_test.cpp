#include <system_error>

#include "tests/core/launcher/fixture.hpp"

namespace covey::test {
namespace {

class Faults : public testing::Test {
 public:
  void TearDown() override {
    for (const ServerId server : kThree) {
      EXPECT_FALSE(HasFailure()) << "The log of server " << raw(server) << ":\n"
                                 << cluster->log(server);
    }
  }

  std::unique_ptr<launcher::LocalCluster> cluster = launch();
  ServerId leader = cluster->leader(kTestTimeout).value();
  ServerId follower = other_than(leader);
  Session session{cluster->address(follower)};
};

TEST_F(Faults, AKilledLeaderRefusesConnectionsAndCatchesUpOnRestart) {
  cluster->kill(std::array{leader});
  EXPECT_EQ(cluster->pid(leader), 0);
  EXPECT_THROW(Socket{cluster->address(leader)}, std::system_error);
  EXPECT_NE(cluster->leader(kTestTimeout).value(), leader);
  ASSERT_TRUE(session.create("/missed"));

  cluster->restart(leader);
  ASSERT_TRUE(cluster->wait_until_serving(leader, kTestTimeout));
  EXPECT_EQ(cluster->status(leader, kTestTimeout).value().fingerprint,
            cluster->status(follower, kTestTimeout).value().fingerprint);
  EXPECT_TRUE(Session(cluster->address(leader)).exists("/missed"));
}

TEST_F(Faults, KillingAllLosesNothing) {
  ASSERT_TRUE(session.create("/kept"));
  cluster->kill(kThree);
  EXPECT_EQ(cluster->leader(kQuietPeriod), std::nullopt);
  for (const ServerId server : kThree) {
    cluster->restart(server);
  }
  ASSERT_TRUE(cluster->wait_until_serving(kTestTimeout));
  EXPECT_TRUE(Session(cluster->address(kOne)).exists("/kept"));
}

TEST_F(Faults, APausedLeaderIsReplacedAndThenFollows) {
  cluster->pause(leader);
  EXPECT_NE(cluster->leader(kTestTimeout).value(), leader);
  EXPECT_TRUE(session.create("/meanwhile"));
  cluster->resume(leader);
  ASSERT_TRUE(cluster->wait_until_serving(kTestTimeout));
  EXPECT_EQ(cluster->status(leader, kTestTimeout).value().mode, server::Mode::follower);
}

TEST_F(Faults, ALeaderInAMinorityIsNeverReportedAndCommitsNothing) {
  Session stranded(cluster->address(leader));
  const auto partition = cluster->partition(std::array{leader}, {});
  stranded.send_create("/stranded");
  EXPECT_NE(cluster->leader(kTestTimeout).value(), leader);
  EXPECT_EQ(stranded.outcome(kQuietPeriod), std::nullopt);
  EXPECT_FALSE(session.exists("/stranded"));

  cluster->restart(leader);
  EXPECT_FALSE(cluster->wait_until_serving(leader, kQuietPeriod));
  cluster->heal(partition);
  EXPECT_TRUE(cluster->wait_until_serving(leader, kTestTimeout));
}

TEST_F(Faults, APartitionedSessionHearsNothingFromAnyServer) {
  Session bystander(cluster->address(follower));
  cluster->partition({}, std::array{session.credentials.id});
  session.send_create("/delayed");
  Session resumed(cluster->address(leader), session.credentials);
  EXPECT_FALSE(resumed.await_handshake(kQuietPeriod));
  EXPECT_EQ(session.outcome(kQuietPeriod), std::nullopt);
  EXPECT_FALSE(session.socket.ended() || resumed.socket.ended());
  EXPECT_FALSE(bystander.exists("/delayed"));

  cluster->heal();
  EXPECT_EQ(session.outcome(), protocol::Error::ok);
}

TEST_F(Faults, ExpiryIsVisibleEverywhereButBehindAPartition) {
  Session witness(cluster->address(other_than(follower)));
  ASSERT_TRUE(session.create("/mine", {}, protocol::CreateMode::ephemeral));
  cluster->partition({}, std::array{session.credentials.id});
  ASSERT_TRUE(cluster->expire(session.credentials.id, kTestTimeout));
  EXPECT_FALSE(witness.exists("/mine"));
  session.frame(kQuietPeriod);
  EXPECT_FALSE(session.socket.ended());

  cluster->heal();
  session.socket.receive_all();
  EXPECT_TRUE(session.socket.ended());
  EXPECT_FALSE(Session(cluster->address(leader), session.credentials).await_handshake());
}

TEST_F(Faults, ADroppedReplyLeavesTheWriteApplied) {
  ASSERT_TRUE(cluster->drop_next_reply(session.credentials.id, kTestTimeout));
  session.socket.send(
      encode(8, protocol::RequestHeader{protocol::kPingXid, protocol::Opcode::ping}));
  EXPECT_EQ(session.outcome(), protocol::Error::ok);
  EXPECT_FALSE(session.create("/applied"));
  EXPECT_TRUE(session.socket.ended());

  Session resumed(cluster->address(leader), session.credentials);
  ASSERT_TRUE(resumed.await_handshake());
  EXPECT_TRUE(resumed.exists("/applied"));
}

}  // namespace
}  // namespace covey::test
