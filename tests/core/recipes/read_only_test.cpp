// Recipes of a client that is left with one server, which has no quorum.

#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;

class WithoutAQuorum : public RecipeTest {
 protected:
  WithoutAQuorum()
      : RecipeTest({.server = {.read_only_mode = true}}),
        stranded(world.await_follower()),
        client(connect({&stranded}, {.allow_read_only = true, .session_timeout = 20s})) {}

  void strand() {
    world.isolate(stranded);
    world.await("read-only mode", [&] { return state() == client::State::read_only; });
  }
  [[nodiscard]] client::State state() const { return client.session().state; }

  ServerProcess& stranded;
  ClientProcess& client;
};
INSTANTIATE_TEST_SUITE_P(Extensions, WithoutAQuorum, testing::Bool());

TEST_P(WithoutAQuorum, AHoldIsLostAndItsNodeGoesOnceTheSessionResumes) {
  RecipeProbe& hold = ready(lock(client));
  RecipeProbe& rival = lock(connect(world.servers_except(stranded)));
  const SessionId session = client.session().id;
  strand();
  EXPECT_TRUE(is(hold.check(), Status::lock_lost, "no quorum"));
  EXPECT_TRUE(hold.lost.ready());
  EXPECT_FALSE(rival.started.ready());

  world.heal();
  ready(rival);
  EXPECT_EQ(client.session().id, session);
  EXPECT_TRUE(is(hold.check(), Status::lock_lost));
}

TEST_P(WithoutAQuorum, NothingIsGrantedUntilItReturns) {
  RecipeProbe& holder = ready(lock(connect(world.servers_except(stranded))));
  RecipeProbe& waiter = lock(client);
  settle();
  strand();
  world.await(holder.close());
  RecipeProbe& free_lock = lock(client, "/free");
  RecipeProbe& registration = register_instance(client, {.name = "mail"});
  RecipeProbe& barrier = enter(client, 1);
  EXPECT_TRUE(is(outcome(lock(client, "/brief", 1s)), Status::read_only));
  EXPECT_TRUE(is(outcome(set_config(client, "/config", "1")), Status::read_only));

  world.run_for(1min);
  EXPECT_EQ(state(), client::State::read_only);
  for (RecipeProbe* use : {&waiter, &free_lock, &registration, &barrier}) {
    EXPECT_FALSE(use->started.ready());
  }
  world.heal();
  for (RecipeProbe* use : {&waiter, &free_lock, &registration, &barrier}) {
    ready(*use);
  }
}

TEST_P(WithoutAQuorum, ViewsOpenAndAreStale) {
  ClientProcess& writer = connect(world.servers_except(stranded));
  ready(set_config(writer, "/config", "1"));
  settle();
  RecipeProbe& earlier = ready(watch_config(client, "/config", true));
  strand();
  ready(set_config(writer, "/config", "2"));
  RecipeProbe& later = ready(watch_subtree(client, "/config"));
  settle();
  for (const RecipeProbe* view : {&earlier, &later}) {
    EXPECT_EQ(view->values(), Names{"1"});
    EXPECT_TRUE(view->views.back().stale);
  }

  world.heal();
  for (const RecipeProbe* view : {&earlier, &later}) {
    world.await("a fresh view",
                [&] { return view->values() == Names{"2"} && !view->views.back().stale; });
  }
}

}  // namespace
}  // namespace covey::recipes
