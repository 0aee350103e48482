#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;

class Groups : public RecipeTest {
 protected:
  RecipeProbe& join(std::string_view name, Duration timeout = kForever) {
    return start(connect(), timeout, [&](Recipes& recipes, auto start, const auto&, auto listener) {
      return recipes.join_group("/team", name, "data", std::move(start), std::move(listener));
    });
  }
};
INSTANTIATE_TEST_SUITE_P(Extensions, Groups, testing::Bool());

TEST_P(Groups, HaveTheirMemberFromTheStartAndAfterAnExpiry) {
  RecipeProbe& ann = ready(join("ann"));
  EXPECT_EQ(ann.entries(), Names{"/team/ann=data"});
  RecipeProbe& bob = ready(join("bob"));
  expire(*bob.client);
  world.run_for(5s);
  EXPECT_EQ(ann.entries(), (Names{"/team/ann=data", "/team/bob=data"}));
  EXPECT_EQ(bob.entries(), ann.entries());

  EXPECT_TRUE(is_ok(world.await(ann.close())));
  EXPECT_EQ(children("/team"), Names{"bob"});
  EXPECT_EQ(ann.client->recipes().open_count(), 0U);

  bob.client->in_turn([&] { bob.client->client().close(1s); });
  settle();
  EXPECT_TRUE(is(bob.views.back().error, Status::closed));
  world.await(bob.close());
}

TEST_P(Groups, RefuseANameThatAPersistentNodeHas) {
  EXPECT_TRUE(is_ok(call(op::Create{"/team"})));
  EXPECT_TRUE(is_ok(call(op::Create{"/team/ann"})));
  EXPECT_TRUE(is(outcome(join("ann")), Status::node_exists, "persistent"));
  EXPECT_EQ(children("/team"), Names{"ann"});
}

TEST_P(Groups, MakeAMemberWaitForItsName) {
  RecipeProbe& first = ready(join("ann"));
  EXPECT_TRUE(is(outcome(join("ann", 100ms)), Status::timeout, "another session"));
  EXPECT_TRUE(is(outcome(join("a/b")), Status::bad_arguments, "member name"));
  RecipeProbe& cancelled = join("ann");
  RecipeProbe& next = join("ann");
  settle();
  world.await(cancelled.close());
  EXPECT_TRUE(is(outcome(cancelled), Status::cancelled));
  EXPECT_EQ(children("/team"), Names{"ann"});
  first.close();
  ready(next);
}

}  // namespace
}  // namespace covey::recipes
