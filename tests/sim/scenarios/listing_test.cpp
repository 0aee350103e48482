// A server keeps sorted child lists of large nodes, and must never return a stale list.

#include <algorithm>
#include <set>
#include <string>

#include "core/server/clients/name_list.hpp"
#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

using protocol::CreateMode;
using Names = std::set<std::string>;

constexpr std::size_t kMany = server::NameList::kMinIndexedNames + 10;

Names children(World& world, ClientProcess& client, std::string_view path) {
  EXPECT_TRUE(world.call(client, op::Sync{}).ok());
  const client::Reply first = world.call(client, op::GetChildren{path});
  EXPECT_EQ(world.call(client, op::GetChildren{path}).names, first.names);
  EXPECT_EQ(first.names.size(), first.stat.num_children);
  return {first.names.begin(), first.names.end()};
}

TEST(Listing, FollowsEveryKindOfChange) {
  for (const std::string prefix : {"/", "/large/"}) {
    SCOPED_TRACE(prefix);
    ThreeVoters cluster({.server = {.reap_interval = 100ms}});
    auto& [world, a, b, c, client] = cluster;
    const std::string parent = prefix == "/" ? prefix : "/large";
    ClientProcess& reader = world.connect({&b});
    world.call(client, op::Create{parent});
    for (std::size_t number = 0; number < kMany; ++number) {
      client.submit(op::Create{prefix + std::to_string(number)});
    }
    Names expected = children(world, client, parent);
    ASSERT_GE(expected.size(), kMany);
    EXPECT_EQ(children(world, reader, parent), expected);

    const std::string gone = prefix + "0";
    const std::string box = prefix + "box";
    const std::vector<op::Write> swap{op::Remove{gone}, op::Create{box, "", CreateMode::container}};
    ASSERT_TRUE(world.call(client, op::Multi{swap}).ok());
    expected.erase("0");
    expected.insert("box");
    EXPECT_EQ(children(world, reader, parent), expected);

    ASSERT_TRUE(world.call(client, op::Create{prefix + "own", "", CreateMode::ephemeral}).ok());
    ASSERT_TRUE(world.call(client, op::Create{box + "/own", "", CreateMode::ephemeral}).ok());
    expected.insert("own");
    EXPECT_EQ(children(world, reader, parent), expected);

    client.close();
    world.run_for(1s);
    expected.erase("own");
    expected.erase("box");
    EXPECT_EQ(children(world, reader, parent), expected);
  }
}

TEST(Listing, IsDroppedWhenASnapshotReplacesTheTree) {
  server::Options options = short_retention();
  options.leaderless_grace = 60s;
  ThreeVoters cluster({.server = options});
  auto& [world, a, b, c, client] = cluster;
  append(world, client, "/large", kMany);
  EXPECT_EQ(children(world, world.connect({&b}), "/large").size(), kMany);

  world.isolate(b);
  append(world, client, "/large", 1);
  append(world, client, "/other", 4 * kMany);  // Now only a snapshot has that change.
  world.run_for(1s);
  world.heal();
  world.await_convergence();
  ASSERT_EQ(b.syncs().snap, 1);
  EXPECT_EQ(children(world, world.connect({&b}), "/large").size(), kMany + 1);
}

// The first listing takes many turns. It must see the write before it, and not the one after it.
TEST(Listing, ThatPausesKeepsItsPlaceBetweenTwoWrites) {
  constexpr std::size_t kChildren = server::NameList::kMaxQuickNames + 1;
  ThreeVoters cluster({.server = {.slice_work = std::chrono::microseconds{100}}});
  auto& [world, a, b, c, client] = cluster;
  world.call(client, op::Create{"/large"});
  const op::Create child{"/large/", "", CreateMode::persistent_sequential};
  const std::vector<op::Write> creations(kChildren, child);
  ASSERT_TRUE(world.call(client, op::Multi{creations}).ok());

  client.submit(child);
  Pending listed = client.submit(op::GetChildren{"/large"});
  ASSERT_TRUE(world.call(client, child).ok());
  const client::Reply listing = world.await(listed);
  EXPECT_EQ(listing.names.size(), kChildren + 1);
  EXPECT_EQ(listing.stat.num_children, kChildren + 1);
}

}  // namespace
}  // namespace covey::sim
