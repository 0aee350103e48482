#include <algorithm>

#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;

class Barriers : public RecipeTest {};
INSTANTIATE_TEST_SUITE_P(Extensions, Barriers, testing::Bool());

TEST_P(Barriers, MembersEnterTogetherAndLeaveTogether) {
  RecipeProbe& first = enter(connect(), 3);
  RecipeProbe& second = enter(connect(), 3);
  settle();
  EXPECT_FALSE(first.started.ready() || second.started.ready());
  RecipeProbe& third = ready(enter(connect(), 3));
  EXPECT_EQ(children("/barrier").back(), "ready");

  const auto first_left = ready(first).leave();
  const auto second_left = ready(second).leave();
  settle();
  EXPECT_FALSE(first_left.ready() || second_left.ready());
  EXPECT_TRUE(is_ok(world.await(third.leave())));
  EXPECT_TRUE(is_ok(world.await(first_left)));
  EXPECT_TRUE(is_ok(world.await(second_left)));
  EXPECT_TRUE(children("/barrier").empty());
  EXPECT_TRUE(is(world.await(third.leave()), Status::bad_arguments));
}

TEST_P(Barriers, ReconnectsExpiriesAndStrayEventsLetNobodyThrough) {
  RecipeProbe& first = enter(connect(), 3);
  RecipeProbe& second = enter(connect(), 3);
  settle();
  first.client->socket()->reset();
  expire(*second.client);
  settle();
  call(op::SetData{"/barrier", "stray"});
  world.await_leader().kill();
  world.run_for(3s);
  EXPECT_FALSE(first.started.ready() || second.started.ready());
  EXPECT_EQ(children("/barrier").size(), 2U);

  ready(enter(connect(), 3));
  ready(first);
  ready(second);
}

TEST_P(Barriers, OneProcessThatRetriesIsNeverTwoMembers) {
  call(op::Create{"/barrier"});
  ClientProcess& client = connect();
  EXPECT_TRUE(is(outcome(enter(client, 2, 100ms)), Status::timeout, "1 had come"));
  drop_replies(client);
  EXPECT_TRUE(is(outcome(enter(client, 2, 100ms)), Status::timeout));
  RecipeProbe& retry = enter(client, 2);
  world.run_for(8s);
  EXPECT_FALSE(retry.started.ready());
  EXPECT_EQ(children("/barrier").size(), 1U);

  ready(enter(connect(), 2));
  ready(retry);
}

TEST_P(Barriers, ALeaveThatTimesOutSaysSoAndHoldsNobodyBack) {
  RecipeProbe& first = enter(connect(), 2);
  RecipeProbe& second = ready(enter(connect(), 2));
  EXPECT_TRUE(is(world.await(ready(first).leave(1s)), Status::timeout, "1 members to leave"));
  EXPECT_TRUE(is_ok(world.await(second.leave(0s))));
  EXPECT_TRUE(children("/barrier").empty());
}

TEST_P(Barriers, TheReadyNodeOfCrashedMembersLetsNobodyThrough) {
  RecipeProbe& crashed = ready(enter(connect(), 1));
  crashed.client->kill();
  RecipeProbe& first = enter(connect(), 2);
  world.run_for(15s);
  EXPECT_FALSE(first.started.ready());
  ready(enter(connect(), 2));
  ready(first);
}

TEST_P(Barriers, OnePathServesRoundAfterRound) {
  constexpr int kParties = 12;
  constexpr int kRounds = 10;
  struct Member {
    RecipeProbe* use;
    std::optional<Pending<Outcome>> left;
    int rounds = 0;
  };
  std::vector<Member> members;
  members.reserve(kParties);
  for (int count = 0; count < kParties; ++count) {
    members.push_back({&enter(connect(), kParties)});
  }
  const auto slowest = [&] { return std::ranges::min(members, {}, &Member::rounds).rounds; };

  for (const Duration end = world.now() + 10s; slowest() < kRounds && world.now() < end;) {
    world.run_for(world.random().between(0us, 400us));
    Member& member = world.random().pick(members);
    if (!member.left && member.use->started.ready()) {
      ASSERT_TRUE(is_ok(*member.use->started));
      ASSERT_EQ(member.rounds, slowest());
      member.left = member.use->leave();
    } else if (member.left && member.left->ready()) {
      ASSERT_TRUE(is_ok(**member.left));
      ASSERT_TRUE(std::ranges::all_of(members, [&](const Member& other) {
        return other.left || other.rounds > member.rounds;
      }));
      member = {&enter(*member.use->client, kParties), std::nullopt, member.rounds + 1};
    }
  }
  EXPECT_EQ(slowest(), kRounds);
}

}  // namespace
}  // namespace covey::recipes
