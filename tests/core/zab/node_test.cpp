// One node at a time, driven by hand. Whole ensembles are tested in the simulator.

#include "core/zab/node.hpp"

#include <gtest/gtest.h>

#include "core/zab/election.hpp"

namespace covey::zab {
namespace {

constexpr ServerId kSelf{1};
constexpr ServerId kSecond{2};
constexpr ServerId kThird{3};
constexpr ServerId kObserver{4};
constexpr ClusterId kCluster{7};
constexpr std::uint32_t kLastCounter = 0xF000'0000;

constexpr Zxid zxid(std::uint32_t epoch, std::uint32_t counter) {
  return make_zxid(Epoch{epoch}, counter);
}

Profile profile(std::uint32_t accepted, std::uint32_t current, Zxid last = {}) {
  return {{kCluster, Epoch{accepted}, kSelf, Epoch{current}}, last};
}

Config config() {
  return {kSelf, Milliseconds{5000}, kMiB, kLastCounter};
}

History history_of_three(Zxid base = {}) {
  return {base, {.voters = {kSelf, kSecond, kThird}}};
}

// Member 1 of three, whose disk finishes only when the test says so.
class OneNode : public testing::Test, public Host {
 protected:
  void send(ServerId peer, const Message& message) override {
    if (const auto* to_leader = std::get_if<ToLeader>(&message)) {
      if (const auto* acknowledgement = std::get_if<Ack>(&to_leader->message)) {
        ack = *acknowledgement;
      }
      joined = joined || std::holds_alternative<Join>(to_leader->message);
    } else if (const auto* to_follower = std::get_if<ToFollower>(&message)) {
      if (std::holds_alternative<Sync>(to_follower->message)) {
        told_to_sync.insert(peer);
      }
    }
  }
  void hang_up(ServerId peer) override { hung_up_on = peer; }
  void store(Store store) override { unstored.push_back(std::move(store)); }
  void read_log(ReadId /*id*/, const storage::LogCursor& /*from*/, Zxid /*through*/) override {}
  void read_snapshot(ReadId /*id*/, const storage::SnapshotCursor& /*from*/) override {}
  void deliver(const Entry& entry) override { delivered = entry.last(); }
  std::optional<History> install(const SnapshotPart& /*part*/, bool /*first*/) override {
    return {};
  }
  void snapshot_rejected(Zxid /*zxid*/) override {}
  void confirmed(std::uint64_t number) override { confirmation = number; }

  void hear(ServerId peer, const Message& message) {
    node.receive(peer, message);
    node.advance();
  }

  void sync_disk(std::size_t count) {
    unstored.erase(unstored.begin(), unstored.begin() + static_cast<std::ptrdiff_t>(count));
    node.stored(count);
    node.advance();
  }
  void sync_disk() { sync_disk(unstored.size()); }

  void campaign() {
    hear(kSecond, Status{profile(1, 1), Activity::looking, kSelf});
    sync_disk();
  }

  void lead() {
    campaign();
    hear(kSecond, ToLeader{Epoch{2}, Join{profile(2, 1)}});
    hear(kSecond, ToLeader{Epoch{2}, Ack{.round = 1}});
    sync_disk();
    hear(kSecond, ToLeader{Epoch{2}, Ack{.round = 1, .synced = true}});
    ASSERT_TRUE(node.stint());
  }

  Node node{
      Member(config(), *this, profile(1, 1).epochs, history_of_three(), [] { return 1; }, {})};
  std::vector<Store> unstored;
  bool joined = false;
  Ack ack;
  std::set<ServerId> told_to_sync;
  ServerId hung_up_on = kNoServer;
  Zxid delivered{};
  std::uint64_t confirmation = 0;
};

TEST_F(OneNode, AFollowerVouchesForNothingBeforeItsDiskHasIt) {
  hear(kSecond, Status{profile(2, 2), Activity::leading});
  EXPECT_FALSE(joined);
  sync_disk();
  EXPECT_TRUE(joined);

  hear(kSecond, ToFollower{Epoch{2}, Sync{false, {}, zxid(1, 1)}});
  EXPECT_TRUE(unstored.empty());
  const Entry entry({{}, zxid(1, 1), {}}, "");
  hear(kSecond, ToFollower{Epoch{2}, Proposal{entry.encoded()}});
  ASSERT_EQ(unstored.size(), 2U);
  EXPECT_EQ(std::get<storage::Epochs>(unstored[1]).current, Epoch{2});
  EXPECT_EQ(ack, Ack{});

  sync_disk(1);
  EXPECT_EQ(ack, Ack{zxid(1, 1)});
  sync_disk(1);
  EXPECT_TRUE(ack.synced);
  EXPECT_FALSE(node.stint());
  hear(kSecond, ToFollower{Epoch{2}, Progress{zxid(1, 1)}});
  EXPECT_TRUE(node.stint());
}

TEST_F(OneNode, ALeaderCountsItsOwnCopyOnlyOnceItIsDurable) {
  lead();
  node.propose("", 3, {});
  hear(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 3), .synced = true}});
  EXPECT_EQ(delivered, Zxid{});
  sync_disk();
  EXPECT_EQ(delivered, zxid(2, 3));
}

TEST_F(OneNode, AnAcknowledgementOfHalfAnEntryCountsForNothingAndEndsTheLink) {
  lead();
  node.propose("", 3, {});
  sync_disk();
  hear(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 2), .synced = true}});
  EXPECT_EQ(hung_up_on, kSecond);
  EXPECT_EQ(delivered, Zxid{});
}

TEST_F(OneNode, ALeaderThatTurnsOutToBeForeignIsNoLongerFollowed) {
  Status leader{profile(2, 2), Activity::leading};
  hear(kSecond, leader);
  sync_disk();
  hear(kSecond, ToFollower{Epoch{2}, Sync{}});
  leader.profile.epochs.cluster = successor(kCluster);
  hear(kSecond, leader);
  sync_disk();
  EXPECT_FALSE(node.stint());
}

TEST_F(OneNode, ACandidateGivesWayToALaterHistory) {
  campaign();
  hear(kSecond, ToLeader{Epoch{2}, Join{profile(2, 1, zxid(1, 5))}});
  EXPECT_TRUE(told_to_sync.empty());
  EXPECT_EQ(node.member().profile().epochs.current, Epoch{1});
}

TEST_F(OneNode, AConfirmationNeedsARoundThatBeganAfterIt) {
  lead();
  node.confirm(1);
  node.advance();
  node.confirm(2);
  hear(kSecond, ToLeader{Epoch{2}, Ack{.round = 2, .synced = true}});
  EXPECT_EQ(confirmation, 1U);
  hear(kSecond, ToLeader{Epoch{2}, Ack{.round = 3, .synced = true}});
  EXPECT_EQ(confirmation, 2U);
}

TEST_F(OneNode, AWipedMemberIsFilledOnlyAfterAQuorumWithoutItHasAnswered) {
  lead();
  Profile wiped = profile(2, 0);
  wiped.epochs.rebuilding = true;
  hear(kThird, ToLeader{Epoch{2}, Join{wiped}});
  hear(kThird, ToLeader{Epoch{2}, Ack{.round = 2}});
  EXPECT_FALSE(told_to_sync.contains(kThird));
  hear(kSecond, ToLeader{Epoch{2}, Ack{.round = 2, .synced = true}});
  EXPECT_TRUE(told_to_sync.contains(kThird));
}

TEST_F(OneNode, ALeaderResignsWhenItsDiskStalls) {
  lead();
  node.propose("", 1, {});
  node.set_time(node.next_deadline());
  node.advance();
  EXPECT_FALSE(node.stint());
}

TEST_F(OneNode, ACandidateTakesANewEpochRatherThanShutOutAVoter) {
  campaign();
  Profile promised_elsewhere = profile(2, 1);
  promised_elsewhere.epochs.promised_to = kThird;
  hear(kThird, Status{promised_elsewhere});
  EXPECT_EQ(node.member().profile().epochs.accepted, Epoch{3});
}

TEST_F(OneNode, PromisesCountOnlyIfAllAreStillHeldAfterTheLast) {
  campaign();
  hear(kSecond, ToLeader{Epoch{2}, Join{profile(2, 1)}});
  hear(kThird, ToLeader{Epoch{2}, Join{profile(2, 1)}});
  hear(kSecond, ToLeader{Epoch{2}, Ack{.round = 1}});
  EXPECT_TRUE(told_to_sync.empty());
  hear(kSecond, ToLeader{Epoch{2}, Ack{.round = 2}});
  EXPECT_EQ(told_to_sync, (std::set{kSecond, kThird}));
}

TEST_F(OneNode, AChangeOfVotersNeedsAMajorityOfTheOldAndOfTheNew) {
  lead();
  hear(kThird, ToLeader{Epoch{2}, Join{profile(2, 1)}});
  node.propose("", 1, {kThird, ServerId{4}, kSelf});
  sync_disk();
  hear(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 1), .synced = true}});
  EXPECT_EQ(delivered, Zxid{});
  hear(kThird, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 1), .synced = true}});
  EXPECT_EQ(delivered, zxid(2, 1));

  node.propose("", 1, {});
  sync_disk();
  hear(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 2), .synced = true}});
  EXPECT_EQ(delivered, zxid(2, 1));
}

TEST_F(OneNode, ANewEpochExceedsEveryOneThatHasBeenAccepted) {
  hear(kSecond, Status{profile(2, 1), Activity::looking, kSelf});
  EXPECT_EQ(node.member().profile().epochs.accepted, Epoch{3});
}

TEST_F(OneNode, AnObserversVoteAndPromiseCountForNothing) {
  hear(kObserver, Status{profile(1, 1), Activity::looking, kSelf});
  EXPECT_EQ(node.member().profile().epochs.accepted, Epoch{1});
  campaign();
  hear(kObserver, ToLeader{Epoch{2}, Join{profile(2, 1)}});
  hear(kObserver, ToLeader{Epoch{2}, Ack{.round = 1, .synced = true}});
  sync_disk();
  EXPECT_TRUE(told_to_sync.empty());
  EXPECT_FALSE(node.stint());
}

TEST_F(OneNode, AFollowerTakesNoProposalThatSkipsARecord) {
  hear(kSecond, Status{profile(2, 2), Activity::leading});
  sync_disk();
  hear(kSecond, ToFollower{Epoch{2}, Sync{false, {}, zxid(1, 2)}});
  const Entry entry({zxid(1, 1), zxid(1, 2), {}}, "");
  hear(kSecond, ToFollower{Epoch{2}, Proposal{entry.encoded()}});
  EXPECT_EQ(hung_up_on, kSecond);
  EXPECT_EQ(node.member().history().last(), Zxid{});
}

TEST_F(OneNode, ALeaderLeavesItsEpochBeforeTheCounterCanCarry) {
  lead();
  node.propose("", kLastCounter - 1, {});
  sync_disk();
  EXPECT_TRUE(node.stint());
  node.propose("", 5, {});
  node.advance();
  EXPECT_FALSE(node.stint());
  EXPECT_EQ(node.member().history().last(), zxid(2, kLastCounter + 4));
}

TEST_F(OneNode, ANewClusterNeedsEveryVoter) {
  const Member blank(config(), *this, {}, history_of_three(), {}, {});
  Peers peers{{kSecond, Status{.choice = kSelf}}};
  EXPECT_FALSE(Election(blank, peers).is_won());
  EXPECT_EQ(Election(blank, peers).obstacle(),
            "a new cluster forms once all 3 voters are present; server 3 is not connected");
  peers[kThird] = Status{.choice = kSelf};
  EXPECT_TRUE(Election(blank, peers).is_won());
}

TEST_F(OneNode, NoClusterIsFoundedBesideAPeerThatHasData) {
  const Member blank(config(), *this, {}, history_of_three(), {}, {});
  const Peers peers{{kSecond, Status{.choice = kSelf}},
                    {kThird, Status{.choice = kSelf}},
                    {ServerId{4}, Status{profile(1, 1)}}};
  EXPECT_FALSE(Election(blank, peers).is_won());
}

TEST_F(OneNode, AnEmptyMemberCannotVoteInAClusterThatHasData) {
  const Peers peers{{kSecond, Status{.choice = kSelf}}};
  EXPECT_FALSE(Election(node.member(), peers).is_electable());
}

TEST(Histories, PartAtTheLastZxidThatBothHold) {
  History history = history_of_three(zxid(1, 2));
  history.append(Entry({zxid(1, 2), zxid(1, 4), {}}, ""));
  history.append(Entry({zxid(1, 4), zxid(3, 2), {}}, ""));
  history.append(Entry({zxid(3, 2), zxid(3, 5), {}}, ""));
  EXPECT_EQ(history.epochs().common_with({{zxid(1, 2)}}), zxid(1, 2));
  EXPECT_EQ(history.epochs().common_with({{zxid(1, 9)}}), zxid(1, 4));
  EXPECT_EQ(history.epochs().common_with({{zxid(2, 1)}}), zxid(1, 4));
  EXPECT_EQ(history.epochs().common_with({{zxid(3, 2)}}), zxid(3, 2));
  history.truncate(zxid(3, 2));
  EXPECT_EQ(history.epochs().common_with({{zxid(3, 5)}}), zxid(3, 2));
  history.truncate(zxid(1, 2));
  EXPECT_EQ(history.epochs().common_with({{zxid(3, 5)}}), zxid(1, 2));
}

TEST(Histories, PartBeforeAnEpochThatEachHasUsedForItself) {
  const EpochHistory ours({{zxid(1, 9), 100}, {zxid(2, 7), 200}, {zxid(4, 1), 400}});
  EXPECT_EQ(ours.common_with({{zxid(1, 9), 100}, {zxid(2, 3), 200}}), zxid(2, 3));
  EXPECT_EQ(ours.common_with({{zxid(1, 5), 100}, {zxid(2, 3), 201}}), zxid(1, 5));
  EXPECT_EQ(ours.common_with({{zxid(1, 20), 100}, {zxid(3, 3), 300}}), zxid(1, 9));
}

TEST(Histories, KnowWhereTheLatestRecoveryCutThem) {
  EpochHistory history(zxid(3, 8));
  EXPECT_EQ(history.latest_recovery(), ForcedRecovery{});
  history.extend(zxid(50, 0), 1);
  history.extend(zxid(51, 0), 2);  // It was run again, with no write in between.
  history.extend(zxid(52, 4), 3);
  EXPECT_EQ(history.latest_recovery(), (ForcedRecovery{zxid(3, 8), zxid(51, 0)}));
  EXPECT_TRUE(history.contains(zxid(50, 0)));
  EXPECT_FALSE(history.contains(zxid(3, 9)));
}

TEST_F(OneNode, IgnoresAPeerInTheLastEpochRatherThanCampaignPastIt) {
  hear(kThird, Status{profile(0xFFFF'FFFF, 1)});
  campaign();
  EXPECT_EQ(node.member().profile().epochs.accepted, Epoch{2});
  EXPECT_NE(node.conflict().find("impossible epoch"), std::string_view::npos);
}

}  // namespace
}  // namespace covey::zab
