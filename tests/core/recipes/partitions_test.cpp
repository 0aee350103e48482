#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "core/protocol/path.hpp"
#include "core/recipes/names.hpp"
#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;

// A program that takes each of its partitions' holds.
struct Member {
  struct Owned {
    std::int64_t token;
    RecipeId hold;
  };

  ClientProcess& client;
  RecipeId id{};
  Pending<StartResult> joined;
  View view;
  std::map<std::string, Owned> owned;  // The key is the entry's path.
  bool lets_go = true;
  int taken = 0;

  void follow() {
    std::erase_if(owned, [this](const auto& held) {
      const auto entry = view.entries.find(held.first);
      const bool goes = lets_go && (entry == view.entries.end() ||
                                    entry->second->stat.czxid != Zxid(held.second.token));
      if (goes) {
        client.recipes().close(held.second.hold);
      }
      return goes;
    });
    for (const auto& [path, entry] : view.entries) {
      const auto token = static_cast<std::int64_t>(raw(entry->stat.czxid));
      const int partition = std::stoi(std::string(protocol::name_of(path)));
      if (const RecipeId hold = client.recipes().take_partition(id, partition, token, {});
          hold != RecipeId{}) {
        owned[path] = {token, hold};
        ++taken;
      }
    }
  }

  void leave() {
    client.in_turn([this] {
      client.recipes().close(id);
      view = {};
      follow();
    });
  }
};

class Partitions : public RecipeTest {
 protected:
  Member& join(ClientProcess& client, std::int32_t count) {
    Member& member = members.emplace_back(Member{client});
    client.in_turn([&] {
      member.id = client.recipes().join_partitions("/shards", count, "", {.done = member.joined},
                                                   [&member](const View& view) {
                                                     member.view = view;
                                                     member.follow();
                                                   });
    });
    return member;
  }
  Member& join(std::int32_t count) {
    Member& member = join(connect(), count);
    EXPECT_TRUE(is_ok(world.await(member.joined)));
    settle();
    return member;
  }

  // Returns how many partitions each member has.
  std::vector<std::size_t> sizes() {
    std::vector<std::size_t> found;
    std::set<std::string> all;
    for (const Member& member : members) {
      found.push_back(member.owned.size());
      for (const auto& [path, held] : member.owned) {
        EXPECT_TRUE(all.insert(path).second) << path;
      }
    }
    return found;
  }
  // Returns how many holds have been taken since the last call.
  int moves() {
    int sum = 0;
    for (Member& member : members) {
      sum += std::exchange(member.taken, 0);
    }
    return sum;
  }
  client::Reply fenced_write(Member& member, RecipeId hold) {
    Pending<client::Reply> reply;
    member.client.in_turn(
        [&] { member.client.recipes().submit_fenced(hold, op::SetData{"/", "x"}, {}, reply); });
    return world.await(reply);
  }

  std::deque<Member> members;
};
INSTANTIATE_TEST_SUITE_P(Extensions, Partitions, testing::Bool());

using Sizes = std::vector<std::size_t>;

TEST_P(Partitions, MoveOnlyToAMemberThatJoinsAndFromOneThatLeaves) {
  join(13);
  EXPECT_EQ(moves(), 13);
  for (const int expected : {6, 4, 3, 2}) {
    EXPECT_EQ(join(13).taken, expected);
    EXPECT_EQ(moves(), expected);
  }
  EXPECT_EQ(sizes(), (Sizes{3, 3, 3, 2, 2}));

  for (const std::size_t leaver : {3U, 0U}) {  // The second one is the assigner.
    const auto had = static_cast<int>(members[leaver].owned.size());
    members[leaver].leave();
    settle();
    EXPECT_EQ(moves(), had);
    EXPECT_EQ(members[leaver].client.recipes().open_count(), 0U);
  }
  EXPECT_EQ(sizes(), (Sizes{0, 5, 4, 0, 4}));
}

TEST_P(Partitions, WakeOnlyTheAssignerAndTheMembersWhoseSharesChange) {
  for (int count = 0; count < 5; ++count) {
    join(3);
  }
  const auto events = [this](std::size_t member) {
    return members[member].client.client().counts().watch_events;
  };
  const auto others = events(1) + events(2) + events(3) + events(4);
  join(3).leave();
  settle();
  EXPECT_EQ(events(1) + events(2) + events(3) + events(4), others);
  EXPECT_EQ(sizes(), (Sizes{1, 1, 1, 0, 0, 0}));
}

TEST_P(Partitions, StayWithTheOldOwnerUntilItLetsGo) {
  Member& slow = join(2);
  slow.lets_go = false;
  Member& next = join(2);
  world.run_for(60s);
  EXPECT_EQ(slow.view.entries.size(), 1U);
  EXPECT_EQ(sizes(), (Sizes{2, 0}));
  const Member::Owned old = slow.owned.at("/shards/owners/1");
  EXPECT_TRUE(is_ok(fenced_write(slow, old.hold)));

  // An operator can force the move, and the fence still holds.
  const Names queue = children("/shards/owners/1");
  call(op::Remove{
      recipes::join("/shards/owners/1", *std::ranges::min_element(queue, {}, sequence_of))});
  settle();
  EXPECT_GT(next.owned.at("/shards/owners/1").token, old.token);
  EXPECT_TRUE(is(fenced_write(slow, old.hold), Status::lock_lost));
}

TEST_P(Partitions, ComeBackAfterAnExpiry) {
  Member& first = join(4);
  join(4);
  cut_off(first.client);
  world.run_for(20s);
  EXPECT_TRUE(first.view.stale);
  EXPECT_EQ(sizes(), (Sizes{0, 4}));
  world.heal();
  world.run_for(5s);
  EXPECT_FALSE(first.view.stale);
  EXPECT_EQ(sizes(), (Sizes{2, 2}));
}

TEST_P(Partitions, AreRefusedToAMemberWithAnotherCount) {
  Member& first = join(4);
  EXPECT_TRUE(is(world.await(join(connect(), 5).joined), Status::bad_arguments, "share 4"));
  EXPECT_TRUE(is(world.await(join(connect(), 0).joined), Status::bad_arguments, "at least 1"));
  EXPECT_TRUE(is(world.await(join(connect(), 65'537).joined), Status::bad_arguments, "at most"));
  EXPECT_EQ(children("/shards/members").size(), 1U);
  EXPECT_EQ(moves(), 4);

  // A member that returns after the count has changed says so, and joins once it can.
  cut_off(first.client);
  world.run_for(20s);
  Member& other = join(5);
  world.heal();
  world.run_for(5s);
  EXPECT_TRUE(is(first.view.error, Status::bad_arguments, "share 5"));
  EXPECT_EQ(sizes(), (Sizes{0, 0, 0, 0, 5}));
  other.leave();
  world.run_for(2s);
  EXPECT_TRUE(is_ok(first.view.error));
  EXPECT_EQ(sizes(), (Sizes{4, 0, 0, 0, 0}));
}

TEST_P(Partitions, EndWithTheirClient) {
  Member& first = join(4);
  join(first.client, 4);
  join(4);
  first.client.in_turn([&] { first.client.client().close(1s); });
  settle();
  EXPECT_TRUE(is(first.view.error, Status::closed));
  EXPECT_EQ(sizes(), (Sizes{0, 0, 4}));
  EXPECT_EQ(first.client.recipes().open_count(), 0U);
}

}  // namespace
}  // namespace covey::recipes
