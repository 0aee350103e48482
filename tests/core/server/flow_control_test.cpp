#include "core/server/clients/flow_control.hpp"

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "tests/core/server/fixture.hpp"

namespace covey::server {
namespace {

constexpr bool kAsRead = false;
constexpr bool kAsWrite = true;
constexpr std::size_t kLargestFrame = 4 * kMiB;

// The parts of a Connection that flow control looks at.
struct ControlledConnection {
  explicit ControlledConnection(SharedBudgets& shared)
      : socket(shared.sockets.open(/*is_peer=*/false)),
        flow(shared, socket, queue, kLargestFrame) {}

  BlockedSet pass() {
    flow.begin_pass(Milliseconds{1});
    return flow.end_pass();
  }
  // Receives the length prefix of a frame and the first `bytes` of the rest.
  void begin_frame(std::uint32_t length, std::size_t bytes) {
    queue.receive(encode(length) + Bytes(bytes, 'x'));
  }
  void write_output(std::size_t bytes) { socket.output.back().append(bytes, 'x'); }

  Socket& socket;
  RequestQueue queue{{}, 0};
  FlowControl flow;
};

struct FlowControlTest : ContextFixture {
  // Another connection fills the request budget until it is reset.
  void fill_request_budget() {
    other.emplace(shared).begin_frame(kMiB, 1);
    other->pass();
    ASSERT_TRUE(shared.requests.is_full());
  }
  // Another connection has this much unsent output.
  void hold_replies(std::size_t bytes) {
    other.emplace(shared).write_output(bytes);
    other->pass();
  }

  Sockets sockets{context};
  std::size_t unsent_writes = 0;
  SharedBudgets shared{context, sockets, [this] { return unsent_writes; }};
  ControlledConnection client{shared};
  FlowControl& flow = client.flow;
  std::optional<ControlledConnection> other;
};

TEST_F(FlowControlTest, AnIdleConnectionIsNotBlockedAndIsToldToReadOnce) {
  EXPECT_EQ(flow.check_admission(kAsRead), Blocked::no);
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::no);
  EXPECT_EQ(flow.check_reply(), Blocked::no);
  EXPECT_TRUE(client.pass().empty());
  EXPECT_TRUE(client.pass().empty());
  EXPECT_TRUE(flow.wants_input());
  EXPECT_EQ(context.effects.readable, std::vector{client.socket.id});
  EXPECT_EQ(context.effects.next_turn, kNever);
}

TEST_F(FlowControlTest, UnsentOutputBlocksEverythingUntilItDrains) {
  client.write_output(kMiB - 1);
  EXPECT_EQ(flow.check_reply(), Blocked::no);
  client.write_output(1);
  EXPECT_EQ(flow.check_reply(), Blocked::unsent_output);
  EXPECT_EQ(flow.check_admission(kAsRead), Blocked::unsent_output);
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::unsent_output);
  client.pass();
  EXPECT_FALSE(flow.has_drained());

  sockets.sent(client.socket.id, 1);
  EXPECT_TRUE(flow.has_drained());
  client.pass();
  EXPECT_FALSE(flow.has_drained());
}

TEST_F(FlowControlTest, AWriteWaitsBehindTooManyReads) {
  for (int xid = 0; xid < 64; ++xid) {
    admit_request(client.queue, xid);
  }
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::no);
  admit_request(client.queue, 64);
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::reads_ahead);
  EXPECT_EQ(flow.check_admission(kAsRead), Blocked::no);
}

TEST_F(FlowControlTest, TheQueueIsLimitedInRequestsAndInBytes) {
  for (std::size_t count = 0; count < 4 * kWriteWindow; ++count) {
    ASSERT_EQ(flow.check_admission(kAsRead), Blocked::no);
    admit_request(client.queue, 1);
  }
  EXPECT_EQ(flow.check_admission(kAsRead), Blocked::queue_full);

  admit_request(other.emplace(shared).queue, 1, Bytes(2 * kWriteWindowBytes, 'x'));
  EXPECT_EQ(other->flow.check_admission(kAsRead), Blocked::queue_full);
}

TEST_F(FlowControlTest, AWriteWaitsBehindALongRead) {
  admit_request(client.queue, 1);
  client.queue.mark_as_long();
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::reads_ahead);
  EXPECT_EQ(flow.check_admission(kAsRead), Blocked::no);
  client.queue.pop();
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::no);
}

TEST_F(FlowControlTest, AConnectionThatHasUsedItsShareGoesOnInTheNextTurn) {
  flow.count_read_reply(128 * kKiB);
  client.pass();
  EXPECT_EQ(flow.check_reply(), Blocked::turn_share);
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::turn_share);
  EXPECT_EQ(flow.check_admission(kAsRead), Blocked::no);

  ++shared.turn;
  client.pass();
  EXPECT_EQ(flow.check_reply(), Blocked::no);
}

TEST_F(FlowControlTest, APassEndsWithItsAllowanceAndReportsWhatStoppedIt) {
  flow.begin_pass(Work{100});
  context.charge(Work{99});
  EXPECT_TRUE(flow.allows(flow.check_time()));
  context.charge(Work{1});
  EXPECT_FALSE(flow.allows(flow.check_time()));
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::pass);
  EXPECT_TRUE(flow.end_pass().contains(Blocked::pass));
  EXPECT_TRUE(client.pass().empty());
}

TEST_F(FlowControlTest, UncommittedWritesBlockEveryWriterUntilTheyCommitOrTheirConnectionEnds) {
  other.emplace(shared).flow.reserve_write(32 * kMiB);
  client.queue.receive(request_frame(1));
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::write_budget);
  EXPECT_EQ(flow.check_admission(kAsRead), Blocked::no);
  EXPECT_TRUE(shared.is_full(Blocked::write_budget));

  other->flow.release_write(1);
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::no);
  other.reset();
  EXPECT_EQ(shared.write_bytes, 0);

  unsent_writes = 32 * kMiB;
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::write_budget);
}

TEST_F(FlowControlTest, ALargeFrameIsReadOnlyOnceTheBudgetHoldsAllOfIt) {
  fill_request_budget();
  client.begin_frame(kMiB, 64 * kKiB);
  EXPECT_TRUE(client.pass().contains(Blocked::request_budget));
  EXPECT_FALSE(flow.wants_input());

  other.reset();
  EXPECT_FALSE(shared.requests.is_full());
  client.pass();
  EXPECT_TRUE(flow.wants_input());
  EXPECT_EQ(context.effects.readable.back(), client.socket.id);

  ASSERT_TRUE(shared.requests.is_full());
  client.pass();
  EXPECT_TRUE(flow.wants_input()) << "a frame that has begun must be able to end";
}

TEST_F(FlowControlTest, AFullRequestBudgetStillAdmitsALittle) {
  fill_request_budget();
  EXPECT_EQ(flow.check_admission(kAsWrite), Blocked::no);
  admit_request(client.queue, 1, Bytes(MemoryBudget::kFreeBytes, 'x'));
  EXPECT_EQ(flow.check_admission(kAsRead), Blocked::request_budget);
}

TEST_F(FlowControlTest, RepliesThatWaitForEventsCountButDoNotMakeTheClientStalled) {
  client.socket.held.back().append(kMiB, 'x');
  client.pass();
  EXPECT_EQ(flow.check_reply(), Blocked::unsent_output);
  EXPECT_TRUE(shared.is_full(Blocked::reply_budget));
  EXPECT_TRUE(sockets.replies().stalled_connections(context.now + Milliseconds{5000}).empty());
}

TEST_F(FlowControlTest, ASenderThatTricklesIsStalledAndASlowOneIsNot) {
  other.emplace(shared);
  for (ControlledConnection* sender : {&client, &*other}) {
    sender->begin_frame(900 * kKiB, 1);
    sender->pass();
  }
  context.now += Milliseconds{1000};
  client.queue.receive("x");
  client.pass();
  other->queue.receive(Bytes(MemoryBudget::kFreeBytes, 'x'));
  other->pass();
  EXPECT_EQ(shared.requests.stalled_connections(context.now), std::vector{client.socket.id});
}

TEST_F(FlowControlTest, ASenderWhoseInputWaitsForTheDriverIsNotStalled) {
  other.emplace(shared);
  for (ControlledConnection* sender : {&client, &*other}) {
    sender->begin_frame(900 * kKiB, 1);
    sender->pass();
  }
  context.now += Milliseconds{1000};
  shared.requests.note_progress(other->socket.id, context.now);
  EXPECT_EQ(shared.requests.stalled_connections(context.now), std::vector{client.socket.id});
}

TEST_F(FlowControlTest, AFullReplyBudgetAllowsOnlySmallReads) {
  const auto small = [](std::size_t bytes) { return bytes >= 100; };
  const auto large = [](std::size_t bytes) { return bytes >= kMiB; };
  EXPECT_EQ(flow.check_read(large), Blocked::no);

  hold_replies(kMiB);
  EXPECT_EQ(flow.check_read(large), Blocked::reply_budget);
  EXPECT_EQ(flow.check_read(small), Blocked::no);
  client.write_output(MemoryBudget::kFreeBytes / 2);
  EXPECT_EQ(flow.check_read(small), Blocked::reply_budget);
}

TEST_F(FlowControlTest, TheOutputOfAnEndedConnectionCountsUntilItsSocketCloses) {
  other.emplace(shared).write_output(kMiB);
  const ConnectionId id = other->socket.id;
  other.reset();
  EXPECT_TRUE(sockets.replies().is_full());
  sockets.close(id);
  EXPECT_FALSE(sockets.replies().is_full());
}

TEST_F(FlowControlTest, TheLimitOnForcedOutputTightensAsTheReplyBudgetFills) {
  client.write_output(kMiB);
  EXPECT_FALSE(flow.is_too_far_behind());
  client.write_output(1);
  EXPECT_TRUE(flow.is_too_far_behind());

  sockets.sent(client.socket.id, kMiB - MemoryBudget::kFreeBytes);
  EXPECT_FALSE(flow.is_too_far_behind());
  hold_replies(2 * kMiB);
  EXPECT_TRUE(flow.is_too_far_behind());
}

TEST_F(FlowControlTest, AFrameOverTheLimitReservesNothing) {
  other.emplace(shared).begin_frame(kLargestFrame, 0);
  EXPECT_FALSE(other->flow.next_request_is_too_large());
  client.begin_frame(kLargestFrame + 1, 0);
  EXPECT_TRUE(flow.next_request_is_too_large());
  client.pass();
  EXPECT_FALSE(shared.requests.is_full());
}

}  // namespace
}  // namespace covey::server
