#include "core/server/sockets.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "tests/core/server/fixture.hpp"

namespace covey::server {
namespace {

using SocketsTest = ContextFixture;

TEST_F(SocketsTest, PeersAreWrittenBeforeClients) {
  Sockets sockets(context);
  Socket& first = sockets.open(/*is_peer=*/false);
  Socket& second = sockets.open(/*is_peer=*/false);
  Socket& peer = sockets.open(/*is_peer=*/true);
  for (Socket* socket : {&first, &second, &peer, &first, &peer}) {
    sockets.output(*socket).append("news");
  }
  EXPECT_EQ(context.effects.writable, (std::vector{peer.id, first.id, second.id}));
}

TEST_F(SocketsTest, ASocketThatHasSentItsOutputPassesItsBufferOn) {
  Sockets sockets(context);
  Socket& first = sockets.open(/*is_peer=*/false);
  Socket& second = sockets.open(/*is_peer=*/false);
  const char* buffer = sockets.output(first).append(200 * kKiB, 'x').data();
  sockets.sent(first.id, 200 * kKiB);
  EXPECT_LE(first.output.back().capacity(), BufferPool::kKeptBytes);
  EXPECT_EQ(static_cast<const void*>(sockets.output(second).append("x").data()), buffer);
  EXPECT_EQ(sockets.unsent(second.id), "x");
}

TEST_F(SocketsTest, AReaderIsNotStalledWhileItsDriverReportsProgress) {
  Sockets sockets(context);
  Socket& steady = sockets.open(/*is_peer=*/false);
  Socket& stopped = sockets.open(/*is_peer=*/false);
  for (Socket* socket : {&steady, &stopped}) {
    sockets.output(*socket).append(kMiB, 'x');
    sockets.count_replies(*socket);
  }
  context.now += Milliseconds{1000};
  sockets.sent(steady.id, 0);
  EXPECT_EQ(sockets.replies().stalled_connections(context.now), std::vector{stopped.id});
}

}  // namespace
}  // namespace covey::server
