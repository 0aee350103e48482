#include "core/server/sockets.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "tests/sim/fake_disk.hpp"

namespace covey::server {
namespace {

TEST(Sockets, PeersAreWrittenBeforeClients) {
  sim::FakeDisk disk;
  Context context{.environment = {disk, disk}};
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
