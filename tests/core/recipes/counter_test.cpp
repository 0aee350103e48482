#include <algorithm>
#include <limits>
#include <set>

#include "core/base/codec.hpp"
#include "tests/core/recipes/recipe_fixture.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::recipes {
namespace {

class Counter : public RecipeTest {
 protected:
  Counter() = default;
  explicit Counter(const sim::WorldOptions& options) : RecipeTest(options) {}

  static Pending<StartResult> begin_add(ClientProcess& client, std::int64_t amount,
                                        RecipeId fence = {}) {
    Pending<StartResult> done;
    client.in_turn(
        [&] { client.recipes().add_to_counter("/ids/n", amount, fence, {.done = done}); });
    return done;
  }
  StartResult add(ClientProcess& client, std::int64_t amount, RecipeId fence = {}) {
    return world.await(begin_add(client, amount, fence));
  }
};
INSTANTIATE_TEST_SUITE_P(Extensions, Counter, testing::Bool());

TEST_P(Counter, ContendersGetEachValueOnce) {
  std::vector<ClientProcess*> clients(10);
  std::ranges::generate(clients, [this] { return &connect(); });
  EXPECT_EQ(add(*clients.front(), 0).count, 0);
  const Zxid before = call(op::Create{"/before"}).stat.czxid;
  std::vector<Pending<StartResult>> adds;
  adds.reserve(200);
  for (std::size_t index = 0; index < 200; ++index) {
    adds.push_back(begin_add(*clients[index % clients.size()], 1));
  }
  std::set<std::int64_t> values;
  for (const auto& pending : adds) {
    values.insert(world.await(pending).count);
  }
  EXPECT_EQ(values.size(), 200U);
  EXPECT_EQ(*values.begin(), 1);
  EXPECT_EQ(call(op::GetData{"/ids/n"}).data, encode(std::int64_t{200}));
  // The leader needs one write for each add. Without it, a client's adds share their writes.
  const std::uint64_t writes = raw(call(op::Exists{"/ids/n"}).stat.mzxid) - raw(before);
  EXPECT_TRUE(GetParam() ? writes == 200 : writes < 100) << writes;
}

TEST_P(Counter, NeverGivesAWrongNumber) {
  ClientProcess& client = connect();
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  EXPECT_EQ(add(client, kLargest).count, kLargest);
  EXPECT_TRUE(is(add(client, 1), Status::bad_arguments, "cannot hold"));
  EXPECT_EQ(add(client, -kLargest).count, 0);
  EXPECT_TRUE(is(add(client, 0x3131'3131'3131'3131), Status::bad_arguments, "cannot hold"));
  for (const BytesView kazoos : {"7", "12345678", "-1234.56"}) {
    world.call(client, op::SetData{"/ids/n", kazoos});
    EXPECT_TRUE(is(add(client, 1), Status::bad_arguments, "kazoo"));
    EXPECT_EQ(call(op::GetData{"/ids/n"}).data, kazoos);
  }
}

TEST_P(Counter, NeedsPermissionToReadAndToWrite) {
  ClientProcess& client = connect();
  add(client, 1);
  namespace permission = protocol::permission;
  for (const std::uint32_t allowed : {permission::kRead, permission::kWrite}) {
    const std::vector<client::Acl> acl{{allowed | permission::kAdmin, "world", "anyone"}};
    world.call(client, op::SetAcl{"/ids/n", acl});
    EXPECT_TRUE(is(add(client, 1), Status::no_auth));
  }
}

TEST_P(Counter, ALostReplyNeverAddsTwice) {
  ClientProcess& client = connect();
  add(client, 1);
  const auto added = begin_add(client, 10);
  if (!GetParam()) {
    // The read comes first, and must be answered.
    const std::uint64_t calls = client.client().counts().calls;
    world.await("the write", [&] { return client.client().counts().calls > calls; });
  }
  drop_replies(client);
  settle();
  EXPECT_EQ(add(connect(), 100).count, 111);
  EXPECT_EQ(world.await(added).status, GetParam() ? Status::ok : Status::outcome_unknown);
  EXPECT_EQ(added->count, GetParam() ? 11 : 0);
  EXPECT_EQ(add(client, 0).count, 111);
}

TEST_P(Counter, AFenceStopsAnAddThatItsClientStillTrusts) {
  ClientProcess& client = connect();
  const RecipeProbe& hold = ready(lock(client));
  EXPECT_EQ(add(client, 1, hold.id).count, 1);
  client.submit(op::Remove{hold.started->node});
  EXPECT_TRUE(is(add(client, 1, hold.id), Status::lock_lost));
  EXPECT_EQ(add(client, 0).count, 1);
}

TEST_P(Counter, AnAddFiresWatches) {
  ClientProcess& client = connect();
  add(client, 1);
  RecipeProbe& view = ready(watch_subtree(connect(), "/ids/n"));
  add(client, 1);
  settle();
  EXPECT_EQ(view.values(), Names{encode(std::int64_t{2})});
}

class CounterAtFirstLevel : public Counter {
 protected:
  CounterAtFirstLevel() : Counter({.start = false}) {
    for (ServerProcess& server : world.servers()) {
      sim::restore_at_first_level(server, sim::backup_with("/ids"));
    }
    world.start_all();
  }
};
INSTANTIATE_TEST_SUITE_P(Extensions, CounterAtFirstLevel, testing::Values(true));

TEST_P(CounterAtFirstLevel, NoServerForwardsTheNewOpcode) {
  ClientProcess& client = connect();
  add(client, 1);
  EXPECT_EQ(add(client, 2).count, 3);

  sim::RawClient& raw_client = world.add_raw_client(world.await_follower());
  raw_client.send(protocol::Opcode::add_to_counter,
                  encode(protocol::AddToCounterRequest{"/ids/n", 1, ""}));
  settle();
  EXPECT_EQ(raw_client.last_reply_code(), protocol::Error::unimplemented);
  EXPECT_EQ(add(client, 0).count, 3);
}

}  // namespace
}  // namespace covey::recipes
