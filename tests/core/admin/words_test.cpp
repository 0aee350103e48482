#include "core/admin/words.hpp"

#include <gtest/gtest.h>

#include "core/admin/version.hpp"
#include "core/base/text.hpp"
#include "tests/core/runtime/support.hpp"

namespace covey::admin {
namespace {

class Words : public testing::Test, public Subject {
 public:
  const config::Config& config() const override { return settings; }
  server::Report report() const override { return state; }
  Duration uptime() const override { return Milliseconds{1500}; }
  Platform platform() const override { return {"db1", "Linux", "6.1", "x86_64"}; }
  std::size_t open_descriptors() const override { return 20; }
  std::size_t descriptor_limit() const override { return 1024; }
  std::uint64_t directory_bytes(const std::string& /*any*/) const override { return 77; }

  std::string ask(std::string_view word) const { return answer_word(word, *this); }

  config::Config settings{.data_directory = "/data", .log_directory = "/log", .allowed_words{"*"}};
  server::Report state{
      .mode = server::Mode::leader,
      .applied = Zxid{0x1000000AB},
      .nodes = 4,
      .connections = 2,
      .traffic = {.received = 9,
                  .sent = 8,
                  .latency = {Duration{40}, Duration{7900}, Duration{10'000}, 4}},
      .synced_followers = 2,
      .proposals = {50, 40, 60},
  };
};

TEST_F(Words, SrvrHasZooKeepersLinesInOrder) {
  EXPECT_EQ(ask("srvr"), text("Zookeeper version: {}\n"
                              "Latency min/avg/max: 0/2.5000/7\n"
                              "Received: 9\n"
                              "Sent: 8\n"
                              "Connections: 2\n"
                              "Outstanding: 0\n"
                              "Zxid: 0x1000000ab\n"
                              "Mode: leader\n"
                              "Node count: 5\n"
                              "Proposal sizes last/min/max: 50/40/60\n",
                              zookeeper_version()));
  state.mode = server::Mode::follower;
  EXPECT_TRUE(ask("srvr").ends_with("Mode: follower\nNode count: 5\n"));
}

TEST_F(Words, MntrIsOneKeyAndValueToALine) {
  const std::string answer = ask("mntr");
  EXPECT_TRUE(answer.starts_with("zk_version\t3.9."));
  EXPECT_CONTAINS(answer, "\nzk_server_state\tleader\n");
  EXPECT_CONTAINS(answer, "\nzk_synced_followers\t2\n");
  EXPECT_CONTAINS(answer, "\nzk_uptime\t1500\n");
  EXPECT_EQ(std::ranges::count(answer, '\t'), std::ranges::count(answer, '\n'));
}

TEST_F(Words, ConfListsTheMembersAndKeepsPathsOnOneLine) {
  settings.members = {{ServerId{1}, {"db1", 2888}, 3888}, {ServerId{2}, {"::1", 1}, 2, true}};
  settings.data_directory = "/a\nserverId=9";
  EXPECT_CONTAINS(ask("conf"), "dataDir=\"/a\\nserverId=9\"\n");
  EXPECT_TRUE(ask("conf").ends_with(
      "membership: \nserver.1=db1:2888:3888:participant\nserver.2=[::1]:1:2:observer\nversion=0"));
}

TEST_F(Words, OnlySrvrIsAllowedUnlessListed) {
  settings.allowed_words = {"isro"};
  EXPECT_EQ(ask("isro"), "rw");
  EXPECT_EQ(ask("ruok"), "ruok is not executed because it is not in the whitelist.\n");
  EXPECT_TRUE(ask("srvr").starts_with("Zookeeper version"));
  EXPECT_EQ(ask("what"), "");
}

TEST_F(Words, WithoutAQuorumOnlyProbesAreAnswered) {
  state.mode = server::Mode::not_serving;
  EXPECT_EQ(ask("ruok"), "imok");
  EXPECT_EQ(ask("isro"), "null");
  EXPECT_TRUE(ask("envi").starts_with("Environment:\nzookeeper.version=3.9."));
  EXPECT_EQ(ask("srvr"), "This ZooKeeper instance is not currently serving requests\n");
}

}  // namespace
}  // namespace covey::admin
