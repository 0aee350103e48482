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

}  // namespace
}  // namespace covey::server
