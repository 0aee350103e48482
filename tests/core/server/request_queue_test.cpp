#include "core/server/clients/request_queue.hpp"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "tests/core/server/fixture.hpp"

namespace covey::server {
namespace {

TEST(RequestQueue, AnswersInTheOrderOfArrival) {
  RequestQueue queue({}, 0);
  admit_request(queue, 1, "first");
  admit_request(queue, 2, "second");
  EXPECT_EQ(queue.size(), 2);
  EXPECT_EQ(queue.front().header.xid, 1);
  EXPECT_EQ(queue.front_body(), "first");

  queue.pop();
  EXPECT_EQ(queue.front().header.xid, 2);
  EXPECT_EQ(queue.front_body(), "second");
  EXPECT_EQ(queue.admitted_bytes(), request_frame(2, "second").size());

  queue.pop();
  EXPECT_TRUE(queue.empty());
  EXPECT_EQ(queue.admitted_bytes(), 0);
  EXPECT_FALSE(queue.front_is(RequestKind::read));
}

TEST(RequestQueue, KeepsUnadmittedBytesBehindTheAdmittedRequests) {
  const Bytes first = request_frame(1, "sent behind the handshake");
  ByteQueue early_input;
  early_input.back() = first + "par";
  RequestQueue queue(std::move(early_input), 0);
  EXPECT_EQ(queue.unadmitted(), first + "par");

  queue.admit({1, protocol::Opcode::exists}, first.size(), Instant{});
  queue.receive("tial");
  EXPECT_EQ(queue.unadmitted(), "partial");
  EXPECT_EQ(queue.front_body(), "sent behind the handshake");

  queue.pop();
  EXPECT_EQ(queue.unadmitted(), "partial");
}

TEST(RequestQueue, NumbersAStockClientsWritesAfterTheSessionsLast) {
  RequestQueue queue({}, 41);
  for (const int serial : {42, 43}) {
    const QueuedRequest& write = admit_request(queue, serial);
    queue.mark_as_write(std::nullopt);
    EXPECT_EQ(write.kind, RequestKind::write);
    EXPECT_EQ(write.serial, serial);
  }
}

TEST(RequestQueue, AWriteWhoseSerialHasBeenSeenIsARepeat) {
  RequestQueue queue({}, 5);
  const auto kind_with_serial = [&queue](std::uint64_t serial) {
    const QueuedRequest& write = admit_request(queue, 1);
    queue.mark_as_write(serial);
    return write.kind;
  };
  EXPECT_EQ(kind_with_serial(5), RequestKind::repeated_write);
  EXPECT_EQ(kind_with_serial(8), RequestKind::write);
  EXPECT_EQ(kind_with_serial(7), RequestKind::repeated_write);
  EXPECT_EQ(kind_with_serial(8), RequestKind::repeated_write);
  EXPECT_EQ(kind_with_serial(9), RequestKind::write);
  EXPECT_EQ(queue.non_writes(), 3);
}

TEST(RequestQueue, OffersOnlyTheUnansweredWritesForResubmission) {
  RequestQueue queue({}, 0);
  admit_request(queue, 1, "answered write");
  queue.mark_as_write(1);
  admit_request(queue, 2, "read");
  admit_request(queue, 3, "write");
  queue.mark_as_write(2);
  admit_request(queue, 4, "repeat");
  queue.mark_as_write(1);
  admit_request(queue, 5, "last write");
  queue.mark_as_write(3);
  queue.pop();

  using Writes = std::vector<std::pair<std::uint64_t, BytesView>>;
  Writes writes;
  queue.for_each_write(
      [&](const QueuedRequest& write, BytesView body) { writes.emplace_back(write.serial, body); });
  EXPECT_EQ(writes, (Writes{{2, "write"}, {3, "last write"}}));
  EXPECT_EQ(queue.non_writes(), 2);
}

}  // namespace
}  // namespace covey::server
