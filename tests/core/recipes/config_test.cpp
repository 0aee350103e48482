// Updates under contention, configs of plain bytes, and fallbacks.

#include <deque>
#include <memory>
#include <string>

#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;

class Configs : public RecipeTest {
 protected:
  void increment(ClientProcess& client, const std::shared_ptr<ConfigUpdate>& update) {
    client.recipes().read_config(update, [this, &client, update](const StartResult& read) {
      ++attempts;
      const std::string next = std::to_string(std::stoi(read.data.value_or("0")) + 1);
      client.recipes().write_config(update, next, [this, &client, update](const Outcome& written) {
        if (written.status == Status::bad_version) {
          increment(client, update);
        } else {
          EXPECT_TRUE(is_ok(written));
          ++finished;
        }
      });
    });
  }

  RecipeProbe& watch(ClientProcess& client, const ConfigWatchOptions& options,
                     Duration timeout = kForever) {
    RecipeProbe& use = probes_.emplace_back(RecipeProbe{&client});
    client.in_turn([&] {
      use.id =
          client.recipes().watch_config("/c", options, {timeout, use.started},
                                        [&use](const View& view) { use.views.push_back(view); });
    });
    return use;
  }

  StartResult write(ClientProcess& client, BytesView data, RecipeId fence = {}) {
    Pending<StartResult> done;
    client.in_turn([&] {
      client.recipes().set_config("/c", data, kAnyConfig, {.done = done},
                                  {ConfigFormat::bytes, fence});
    });
    return world.await(done);
  }

  int attempts = 0;
  int finished = 0;

 private:
  std::deque<RecipeProbe> probes_;
};
INSTANTIATE_TEST_SUITE_P(Extensions, Configs, testing::Bool());

TEST_P(Configs, OneOfTwoWritesThatExpectNoValueFillsAnEmptyNode) {
  EXPECT_TRUE(is_ok(call(op::Create{"/c"})));
  const RecipeProbe& first = set_config(connect(), "/c", "1", kNoConfig);
  const RecipeProbe& second = set_config(connect(), "/c", "2", kNoConfig);
  const bool first_won = outcome(first).ok();
  EXPECT_EQ(outcome(first_won ? second : first).status, Status::bad_version);
  EXPECT_TRUE(is_ok(outcome(first_won ? first : second)));
  settle();
  EXPECT_EQ(call(op::GetData{"/c"}).data, first_won ? "1" : "2");
}

TEST_P(Configs, ContendedUpdatesAreExactAndBackOff) {
  std::vector<ClientProcess*> clients{&connect(), &connect(), &connect(), &connect()};
  for (std::size_t i = 0; i < 200; ++i) {
    ClientProcess& client = *clients[i % clients.size()];
    client.in_turn([&] { increment(client, std::make_shared<ConfigUpdate>("/c")); });
  }
  world.await("the updates", [&] { return finished == 200; });
  EXPECT_EQ(call(op::GetData{"/c"}).data, "200");
  RecordProperty("attempts", attempts);
  EXPECT_LT(attempts, 1500);
}

TEST_P(Configs, EmptyBytesAreAValueOnlyOnceTheyAreSet) {
  ClientProcess& client = connect();
  RecipeProbe& view = ready(watch(client, {.format = ConfigFormat::bytes}));
  call(op::Create{"/c"});
  settle();
  EXPECT_TRUE(view.values().empty());
  call(op::Remove{"/c"});
  EXPECT_TRUE(is_ok(write(client, "")));
  settle();
  EXPECT_EQ(view.values(), Names{""});
}

TEST_P(Configs, TheServersRefuseAFencedWriteOnceTheHoldIsGone) {
  ClientProcess& client = connect();
  RecipeProbe& hold = ready(lock(client));
  EXPECT_TRUE(is_ok(write(client, "held", hold.id)));
  // The client has not heard of the deletion when it sends the write.
  client.submit(op::Remove{hold.started->node});
  EXPECT_TRUE(is(write(client, "lost", hold.id), Status::lock_lost));
  EXPECT_EQ(call(op::GetData{"/c"}).data, "held");
}

TEST_P(Configs, AFallbackServesOnlyUntilAServerAnswers) {
  ClientProcess& client = connect();
  write(client, "2");
  const ConfigWatchOptions options{
      .required = true, .fallback = std::make_shared<const ViewEntry>(ViewEntry{"/c", "1"})};
  EXPECT_EQ(ready(watch(client, options)).views.size(), 1U);

  cut_off(client);
  RecipeProbe& view = ready(watch(client, options, 500ms));
  EXPECT_EQ(view.values(), Names{"1"});
  EXPECT_TRUE(view.views.back().stale);
  const ConfigWatchOptions no_value{.required = true, .fallback = nullptr};
  EXPECT_TRUE(is(outcome(watch(client, no_value, 500ms)), Status::unavailable));
  world.heal();
  world.await("the stored value", [&] { return !view.views.back().stale; });
  EXPECT_EQ(view.values(), Names{"2"});
}

}  // namespace
}  // namespace covey::recipes
