// These tests drive one QuorumPeer by hand. The simulator tests whole ensembles.

#include "core/zab/quorum_peer.hpp"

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

DurableState state(std::uint32_t accepted, std::uint32_t current, Zxid last = {}) {
  return {{kCluster, Epoch{accepted}, kSelf, Epoch{current}}, last};
}

PeerOptions config() {
  return {kSelf, Milliseconds{5000}, kMiB, kLastCounter};
}

History history_of_three(Zxid base = {}) {
  return {base, {.voters = {kSelf, kSecond, kThird}}};
}

// Server 1 of three. Its disk completes a store only when the test says so.
class OnePeer : public testing::Test, public EffectSink {
 protected:
  void send(ServerId peer, const Message& message) override {
    if (const auto* status = std::get_if<PeerStatus>(&message)) {
      role = status->role;
    } else if (const auto* to_leader = std::get_if<ToLeader>(&message)) {
      if (const auto* acknowledgement = std::get_if<Ack>(&to_leader->message)) {
        ack = *acknowledgement;
      }
      sent_ack_epoch = sent_ack_epoch || std::holds_alternative<AckEpoch>(to_leader->message);
    } else if (const auto* to_follower = std::get_if<ToFollower>(&message)) {
      if (std::holds_alternative<StartSync>(to_follower->message)) {
        told_to_sync.insert(peer);
      }
    }
  }
  bool has_room(ServerId /*peer*/) override { return true; }
  void disconnect(ServerId peer) override { disconnected = peer; }
  void store(StoreRequest store) override { unstored.push_back(std::move(store)); }
  void read_log(DiskReadId /*id*/, const storage::LogCursor& /*from*/, Zxid /*through*/) override {}
  void read_snapshot(DiskReadId /*id*/, const storage::SnapshotCursor& /*from*/) override {}
  bool deliver(const LogEntry& entry) override {
    delivered = is_applying ? entry.last() : delivered;
    return is_applying;
  }
  void drop_requests_from(ServerId learner) override { requests_dropped.insert(learner); }
  std::optional<History> install_snapshot_part(const SnapshotPart& /*part*/,
                                               bool /*first*/) override {
    return {};
  }
  void snapshot_rejected(Zxid /*zxid*/) override {}
  void read_index_reached(std::uint64_t number) override { read_index_answered = number; }

  void receive(ServerId peer, const Message& message) {
    self.receive(peer, message);
    self.advance();
  }

  void sync_disk(std::size_t count) {
    unstored.erase(unstored.begin(), unstored.begin() + static_cast<std::ptrdiff_t>(count));
    self.stored(count);
    self.advance();
  }
  void sync_disk() { sync_disk(unstored.size()); }

  void campaign() {
    receive(kSecond, PeerStatus{state(1, 1), Role::looking, kSelf});
    sync_disk();
  }

  void lead() {
    campaign();
    receive(kSecond, ToLeader{Epoch{2}, AckEpoch{state(2, 1)}});
    receive(kSecond, ToLeader{Epoch{2}, Ack{.round = 1}});
    sync_disk();
    receive(kSecond, ToLeader{Epoch{2}, Ack{.round = 1, .synced = true}});
    ASSERT_TRUE(self.serving_period());
  }

  // Follows server 2 in epoch 2, with an empty log.
  void follow() {
    receive(kSecond, PeerStatus{state(2, 2), Role::leading});
    sync_disk();
    receive(kSecond, ToFollower{Epoch{2}, StartSync{}});
    sync_disk();
    ASSERT_TRUE(self.serving_period());
  }

  void receive_committed(const LogEntry& entry) {
    receive(kSecond, ToFollower{Epoch{2}, Proposal{entry.encoded()}});
    receive(kSecond, ToFollower{Epoch{2}, Commit{entry.last()}});
    sync_disk();
  }

  void resume_applying() {
    is_applying = true;
    self.advance();
  }

  QuorumPeer self{
      LocalState(config(), *this, state(1, 1).epochs, history_of_three(), [] { return 1; }, {})};
  std::vector<StoreRequest> unstored;
  bool sent_ack_epoch = false;
  Role role = Role::looking;
  Ack ack;
  std::set<ServerId> told_to_sync;
  ServerId disconnected = kNoServer;
  bool is_applying = true;
  Zxid delivered{};
  std::set<ServerId> requests_dropped;
  std::uint64_t read_index_answered = 0;
};

TEST_F(OnePeer, AFollowerAcknowledgesOnlyWhatIsOnItsDisk) {
  receive(kSecond, PeerStatus{state(2, 2), Role::leading});
  EXPECT_FALSE(sent_ack_epoch);
  sync_disk();
  EXPECT_TRUE(sent_ack_epoch);

  receive(kSecond, ToFollower{Epoch{2}, StartSync{false, {}, zxid(1, 1)}});
  EXPECT_TRUE(unstored.empty());
  const LogEntry entry({{}, zxid(1, 1), {}}, "");
  receive(kSecond, ToFollower{Epoch{2}, Proposal{entry.encoded()}});
  ASSERT_EQ(unstored.size(), 2U);
  EXPECT_EQ(std::get<storage::Epochs>(unstored[1]).current, Epoch{2});
  EXPECT_EQ(ack, Ack{});

  sync_disk(1);
  EXPECT_EQ(ack, Ack{zxid(1, 1)});
  sync_disk(1);
  EXPECT_TRUE(ack.synced);
  EXPECT_FALSE(self.serving_period());
  receive(kSecond, ToFollower{Epoch{2}, Commit{zxid(1, 1)}});
  EXPECT_TRUE(self.serving_period());
}

TEST_F(OnePeer, ALeaderCountsItsOwnCopyOnlyOnceItIsDurable) {
  lead();
  self.propose("", 3, {});
  receive(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 3), .synced = true}});
  EXPECT_EQ(delivered, Zxid{});
  sync_disk();
  EXPECT_EQ(delivered, zxid(2, 3));
}

TEST_F(OnePeer, AnAcknowledgementOfHalfAnEntryCountsForNothingAndEndsTheLink) {
  lead();
  self.propose("", 3, {});
  sync_disk();
  receive(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 2), .synced = true}});
  EXPECT_EQ(disconnected, kSecond);
  EXPECT_EQ(delivered, Zxid{});
}

TEST_F(OnePeer, ALeaderThatTurnsOutToBeForeignIsNoLongerFollowed) {
  PeerStatus leader{state(2, 2), Role::leading};
  receive(kSecond, leader);
  sync_disk();
  receive(kSecond, ToFollower{Epoch{2}, StartSync{}});
  leader.state.epochs.cluster = successor(kCluster);
  receive(kSecond, leader);
  sync_disk();
  EXPECT_FALSE(self.serving_period());
}

TEST_F(OnePeer, ACandidateResignsIfAFollowerHasALaterHistory) {
  campaign();
  receive(kSecond, ToLeader{Epoch{2}, AckEpoch{state(2, 1, zxid(1, 5))}});
  EXPECT_TRUE(told_to_sync.empty());
  EXPECT_EQ(self.local().state().epochs.current, Epoch{1});
}

TEST_F(OnePeer, AReadIndexNeedsARoundThatBeganAfterTheRequest) {
  lead();
  self.request_read_index(1);
  self.advance();
  self.request_read_index(2);
  receive(kSecond, ToLeader{Epoch{2}, Ack{.round = 2, .synced = true}});
  EXPECT_EQ(read_index_answered, 1U);
  receive(kSecond, ToLeader{Epoch{2}, Ack{.round = 3, .synced = true}});
  EXPECT_EQ(read_index_answered, 2U);
}

TEST_F(OnePeer, AWipedServerIsSyncedOnlyAfterAQuorumWithoutItHasAnswered) {
  lead();
  DurableState wiped = state(2, 0);
  wiped.epochs.rebuilding = true;
  receive(kThird, ToLeader{Epoch{2}, AckEpoch{wiped}});
  receive(kThird, ToLeader{Epoch{2}, Ack{.round = 2}});
  EXPECT_FALSE(told_to_sync.contains(kThird));
  receive(kSecond, ToLeader{Epoch{2}, Ack{.round = 2, .synced = true}});
  EXPECT_TRUE(told_to_sync.contains(kThird));
}

TEST_F(OnePeer, ALeaderResignsWhenItsDiskStalls) {
  lead();
  self.propose("", 1, {});
  self.set_time(self.next_deadline());
  self.advance();
  EXPECT_FALSE(self.serving_period());
}

TEST_F(OnePeer, ACandidateTakesANewEpochRatherThanShutOutAVoter) {
  campaign();
  DurableState promised_elsewhere = state(2, 1);
  promised_elsewhere.epochs.accepted_leader = kThird;
  receive(kThird, PeerStatus{promised_elsewhere});
  EXPECT_EQ(self.local().state().epochs.accepted, Epoch{3});
}

TEST_F(OnePeer, DiscoveryNeedsARoundThatBeganAfterTheLastAckEpoch) {
  campaign();
  receive(kSecond, ToLeader{Epoch{2}, AckEpoch{state(2, 1)}});
  receive(kThird, ToLeader{Epoch{2}, AckEpoch{state(2, 1)}});
  receive(kSecond, ToLeader{Epoch{2}, Ack{.round = 1}});
  EXPECT_TRUE(told_to_sync.empty());
  receive(kSecond, ToLeader{Epoch{2}, Ack{.round = 2}});
  EXPECT_EQ(told_to_sync, (std::set{kSecond, kThird}));
}

TEST_F(OnePeer, AChangeOfVotersNeedsAMajorityOfTheOldAndOfTheNew) {
  lead();
  receive(kThird, ToLeader{Epoch{2}, AckEpoch{state(2, 1)}});
  self.propose("", 1, {kThird, ServerId{4}, kSelf});
  sync_disk();
  receive(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 1), .synced = true}});
  EXPECT_EQ(delivered, Zxid{});
  receive(kThird, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 1), .synced = true}});
  EXPECT_EQ(delivered, zxid(2, 1));

  self.propose("", 1, {});
  sync_disk();
  receive(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 2), .synced = true}});
  EXPECT_EQ(delivered, zxid(2, 1));
}

TEST_F(OnePeer, AFollowerAcknowledgesWithoutApplyingUntilItsBacklogIsLarge) {
  follow();
  is_applying = false;
  receive_committed(LogEntry({{}, zxid(2, 1), {}}, ""));
  EXPECT_EQ(ack.durable, zxid(2, 1));
  receive_committed(LogEntry({zxid(2, 1), zxid(2, 2), {}}, Bytes(kMiB, 'x')));
  EXPECT_EQ(ack.durable, zxid(2, 1));
  resume_applying();
  EXPECT_EQ(ack.durable, zxid(2, 2));
}

TEST_F(OnePeer, CommittedEntriesAreDeliveredEvenWithoutALeader) {
  follow();
  is_applying = false;
  receive_committed(LogEntry({{}, zxid(2, 1), {}}, ""));
  self.link_down(kSecond);
  EXPECT_EQ(self.local().durable_commit(), zxid(2, 1));
  resume_applying();
  EXPECT_EQ(delivered, zxid(2, 1));
}

TEST_F(OnePeer, ACommittedEntryIsKeptFromTruncationBeforeItIsDelivered) {
  follow();
  is_applying = false;
  receive_committed(LogEntry({{}, zxid(2, 1), {}}, ""));
  self.link_down(kSecond);
  receive(kThird, PeerStatus{state(3, 3), Role::leading});
  sync_disk();
  receive(kThird, ToFollower{Epoch{3}, StartSync{}});
  EXPECT_TRUE(self.is_withdrawn());
  EXPECT_EQ(self.local().history().last(), zxid(2, 1));
}

TEST_F(OnePeer, ANewLeaderInvitesNoRequestsUntilItHasDeliveredItsHistory) {
  follow();
  is_applying = false;
  receive_committed(LogEntry({{}, zxid(2, 1), {}}, ""));
  self.link_down(kSecond);
  self.link_up(kThird);
  receive(kThird, PeerStatus{state(2, 2), Role::looking, kSelf});
  sync_disk();
  receive(kThird, ToLeader{Epoch{3}, AckEpoch{state(3, 2, zxid(2, 1))}});
  receive(kThird, ToLeader{Epoch{3}, Ack{.round = 1}});
  sync_disk();
  receive(kThird, ToLeader{Epoch{3}, Ack{.durable = zxid(2, 1), .round = 1, .synced = true}});
  EXPECT_FALSE(self.serving_period());
  EXPECT_EQ(role, Role::campaigning);
  resume_applying();
  EXPECT_TRUE(self.serving_period());
  EXPECT_EQ(role, Role::leading);
}

TEST_F(OnePeer, TheLeadersOwnReadIndexWaitsForDelivery) {
  lead();
  is_applying = false;
  self.propose("", 1, {});
  self.request_read_index(1);
  sync_disk();
  receive(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 1), .round = 2, .synced = true}});
  EXPECT_EQ(self.local().history().committed(), zxid(2, 1));
  EXPECT_EQ(read_index_answered, 0U);
  resume_applying();
  EXPECT_EQ(read_index_answered, 1U);
}

TEST_F(OnePeer, ARemovedLeaderNoLongerCountsAndResignsOnceItHasDeliveredTheChange) {
  lead();
  is_applying = false;
  self.propose("", 1, {kSecond});
  self.propose("", 1, {});
  sync_disk(1);
  receive(kSecond, ToLeader{Epoch{2}, Ack{.durable = zxid(2, 2), .synced = true}});
  EXPECT_EQ(self.local().history().committed(), zxid(2, 2));
  resume_applying();
  EXPECT_TRUE(self.serving_period());
  self.advance();
  EXPECT_FALSE(self.serving_period());
}

TEST_F(OnePeer, ALearnersRequestsAreDroppedWithItsLink) {
  lead();
  requests_dropped.clear();
  self.link_down(kSecond);
  EXPECT_EQ(requests_dropped, std::set{kSecond});
}

TEST_F(OnePeer, ANewEpochExceedsEveryOneThatHasBeenAccepted) {
  receive(kSecond, PeerStatus{state(2, 1), Role::looking, kSelf});
  EXPECT_EQ(self.local().state().epochs.accepted, Epoch{3});
}

TEST_F(OnePeer, AnObserversVoteAndAckEpochDoNotCount) {
  receive(kObserver, PeerStatus{state(1, 1), Role::looking, kSelf});
  EXPECT_EQ(self.local().state().epochs.accepted, Epoch{1});
  campaign();
  receive(kObserver, ToLeader{Epoch{2}, AckEpoch{state(2, 1)}});
  receive(kObserver, ToLeader{Epoch{2}, Ack{.round = 1, .synced = true}});
  sync_disk();
  EXPECT_TRUE(told_to_sync.empty());
  EXPECT_FALSE(self.serving_period());
}

TEST_F(OnePeer, AFollowerTakesNoProposalThatSkipsARecord) {
  receive(kSecond, PeerStatus{state(2, 2), Role::leading});
  sync_disk();
  receive(kSecond, ToFollower{Epoch{2}, StartSync{false, {}, zxid(1, 2)}});
  const LogEntry entry({zxid(1, 1), zxid(1, 2), {}}, "");
  receive(kSecond, ToFollower{Epoch{2}, Proposal{entry.encoded()}});
  EXPECT_EQ(disconnected, kSecond);
  EXPECT_EQ(self.local().history().last(), Zxid{});
}

TEST_F(OnePeer, ALeaderLeavesItsEpochBeforeTheCounterCanCarry) {
  lead();
  self.propose("", kLastCounter - 1, {});
  sync_disk();
  EXPECT_TRUE(self.serving_period());
  self.propose("", 5, {});
  self.advance();
  EXPECT_FALSE(self.serving_period());
  EXPECT_EQ(self.local().history().last(), zxid(2, kLastCounter + 4));
}

TEST_F(OnePeer, ANewClusterNeedsEveryVoter) {
  const LocalState uninitialized(config(), *this, {}, history_of_three(), {}, {});
  PeerStatuses peers{{kSecond, PeerStatus{.vote = kSelf}}};
  EXPECT_FALSE(Election(uninitialized, peers).is_won());
  EXPECT_EQ(Election(uninitialized, peers).no_leader_reason(),
            "a new cluster forms once all 3 voters are present; server 3 is not connected");
  peers[kThird] = PeerStatus{.vote = kSelf};
  EXPECT_TRUE(Election(uninitialized, peers).is_won());
}

TEST_F(OnePeer, NoClusterIsBootstrappedBesideAPeerThatHasData) {
  const LocalState uninitialized(config(), *this, {}, history_of_three(), {}, {});
  const PeerStatuses peers{{kSecond, PeerStatus{.vote = kSelf}},
                           {kThird, PeerStatus{.vote = kSelf}},
                           {ServerId{4}, PeerStatus{state(1, 1)}}};
  EXPECT_FALSE(Election(uninitialized, peers).is_won());
}

TEST_F(OnePeer, AnEmptyMemberCannotVoteInAClusterThatHasData) {
  const PeerStatuses peers{{kSecond, PeerStatus{.vote = kSelf}}};
  EXPECT_FALSE(Election(self.local(), peers).is_electable());
}

TEST(Histories, DivergeAfterTheLastZxidThatBothHold) {
  History history = history_of_three(zxid(1, 2));
  history.append(LogEntry({zxid(1, 2), zxid(1, 4), {}}, ""));
  history.append(LogEntry({zxid(1, 4), zxid(3, 2), {}}, ""));
  history.append(LogEntry({zxid(3, 2), zxid(3, 5), {}}, ""));
  EXPECT_EQ(history.epochs().common_with({{zxid(1, 2)}}), zxid(1, 2));
  EXPECT_EQ(history.epochs().common_with({{zxid(1, 9)}}), zxid(1, 4));
  EXPECT_EQ(history.epochs().common_with({{zxid(2, 1)}}), zxid(1, 4));
  EXPECT_EQ(history.epochs().common_with({{zxid(3, 2)}}), zxid(3, 2));
  history.truncate(zxid(3, 2));
  EXPECT_EQ(history.epochs().common_with({{zxid(3, 5)}}), zxid(3, 2));
  history.truncate(zxid(1, 2));
  EXPECT_EQ(history.epochs().common_with({{zxid(3, 5)}}), zxid(1, 2));
}

TEST(Histories, DivergeBeforeAnEpochNumberThatWasUsedTwice) {
  const EpochHistory ours({{zxid(1, 9), 100}, {zxid(2, 7), 200}, {zxid(4, 1), 400}});
  EXPECT_EQ(ours.common_with({{zxid(1, 9), 100}, {zxid(2, 3), 200}}), zxid(2, 3));
  EXPECT_EQ(ours.common_with({{zxid(1, 5), 100}, {zxid(2, 3), 201}}), zxid(1, 5));
  EXPECT_EQ(ours.common_with({{zxid(1, 20), 100}, {zxid(3, 3), 300}}), zxid(1, 9));
}

TEST(Histories, KnowWhereTheLatestRecoveryCutThem) {
  EpochHistory history(zxid(3, 8));
  EXPECT_EQ(history.latest_recovery(), ForcedRecovery{});
  history.extend(zxid(50, 0), 1);
  history.extend(zxid(51, 0), 2);  // Recovery ran again, with no write in between.
  history.extend(zxid(52, 4), 3);
  EXPECT_EQ(history.latest_recovery(), (ForcedRecovery{zxid(3, 8), zxid(51, 0)}));
  EXPECT_TRUE(history.contains(zxid(50, 0)));
  EXPECT_FALSE(history.contains(zxid(3, 9)));
}

TEST_F(OnePeer, IgnoresAPeerInTheLastEpochRatherThanCampaignPastIt) {
  receive(kThird, PeerStatus{state(0xFFFF'FFFF, 1)});
  campaign();
  EXPECT_EQ(self.local().state().epochs.accepted, Epoch{2});
  EXPECT_NE(self.history_conflict().find("impossible epoch"), std::string_view::npos);
}

}  // namespace
}  // namespace covey::zab
