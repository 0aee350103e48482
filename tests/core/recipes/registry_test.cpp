// Changes to registrations and kept nodes, the records that other libraries read, and pickers.

#include <algorithm>
#include <map>

#include "core/base/text.hpp"
#include "core/recipes/json.hpp"
#include "core/recipes/picker.hpp"
#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;
using Meta = std::map<std::string, std::string>;

class Registry : public RecipeTest {
 protected:
  static Pending<Outcome> update(const RecipeProbe& use, const InstanceUpdate& change) {
    Pending<Outcome> done;
    use.client->in_turn([&] { use.client->recipes().update_instance(use.id, change, done); });
    return done;
  }
  Outcome report(const RecipeProbe& use, Duration healthy_for) {
    Pending<Outcome> done;
    use.client->in_turn([&] { use.client->recipes().report_health(use.id, healthy_for, done); });
    return world.await(done);
  }
  Instance stored() { return read_instance(call(op::GetData{kNode}).data.value_or("")).instance; }

  static constexpr std::string_view kNode = "/services/mail/a";
};
INSTANTIATE_TEST_SUITE_P(Extensions, Registry, testing::Bool());

TEST_P(Registry, AnUpdateIsInPlaceAndOutlivesTheSession) {
  RecipeProbe& use = ready(register_instance(connect(), {"mail", "a"}));
  RecipeProbe& view = ready(watch_service(*use.client, "mail"));
  const Zxid created = call(op::Exists{kNode}).stat.czxid;
  for (int round = 0; round < 30; ++round) {
    const Meta meta{{"round", std::to_string(round)}};
    EXPECT_TRUE(is_ok(world.await(update(use, {meta}))));
    EXPECT_EQ(stored().meta, meta);
  }
  EXPECT_EQ(call(op::Exists{kNode}).stat.czxid, created);
  EXPECT_TRUE(
      std::ranges::none_of(view.views, [](const View& one) { return one.entries.empty(); }));

  EXPECT_TRUE(is_ok(world.await(update(use, {.enabled = false}))));
  expire(*use.client);
  settle();
  EXPECT_EQ(stored().meta.at("round"), "29");
  EXPECT_FALSE(stored().enabled);
  EXPECT_TRUE(view.values().empty());
}

TEST_P(Registry, AnUpdateDuringAnOutageIsStoredAfterIt) {
  RecipeProbe& use = ready(register_instance(connect({}, {.call_timeout = 1s}), {"mail", "a"}));
  drop_replies(*use.client);
  update(use, {Meta{{"zone", "lost"}}});
  settle();
  cut_off(*use.client);
  EXPECT_TRUE(is(world.await(update(use, {Meta{}})), Status::outcome_unknown, "goes on trying"));
  world.heal();
  world.await("the update", [&] { return use.client->connected(); });
  settle();
  EXPECT_EQ(stored().meta, Meta{});
}

TEST_P(Registry, ARefusedUpdateChangesNothing) {
  RecipeProbe& use = ready(register_instance(connect(), {"mail", "a", "", 0, {{"zone", "a"}}}));
  EXPECT_TRUE(is(world.await(update(use, {Meta{{"zone", Bytes(2'000'000, 'x')}}, false})),
                 Status::too_large));
  EXPECT_TRUE(is(world.await(update(use, {Meta{{"zone", "\xFF"}}})), Status::bad_arguments));
  expire(*use.client);
  settle();
  EXPECT_EQ(stored().meta.at("zone"), "a");
  EXPECT_TRUE(stored().enabled);
  world.await(use.close());
  EXPECT_TRUE(is(world.await(update(use, {})), Status::closed));
}

TEST_P(Registry, AnInstanceIsUpOnlyWhileItIsEnabledAndRecentlyHealthy) {
  RecipeProbe& use =
      ready(register_instance(connect(), {.name = "mail", .id = "a", .healthy = false}));
  EXPECT_FALSE(stored().enabled);
  EXPECT_TRUE(is_ok(report(use, 2s)));
  const std::int32_t version = call(op::Exists{kNode}).stat.version;
  world.run_for(1500ms);
  report(use, 2s);
  world.run_for(1500ms);
  EXPECT_TRUE(stored().enabled);
  EXPECT_EQ(call(op::Exists{kNode}).stat.version, version);
  world.run_for(600ms);
  EXPECT_FALSE(stored().enabled);

  world.await(update(use, {.enabled = true}));
  EXPECT_FALSE(stored().enabled);
  world.await(update(use, {.enabled = false}));
  report(use, 60s);
  EXPECT_FALSE(stored().enabled);
}

TEST_P(Registry, AnUnhealthyInstanceIsDownEvenIfItsNodeCannotBeWritten) {
  RecipeProbe& use = ready(register_instance(connect(), {"mail", "a"}));
  const std::vector<client::Acl> read_only{{1, "world", "anyone"}};
  EXPECT_TRUE(is_ok(call(op::SetAcl{kNode, read_only})));
  EXPECT_TRUE(is(report(use, 0s), Status::no_auth));
  world.run_for(2s);
  EXPECT_EQ(stored().id, "a");
  EXPECT_FALSE(stored().enabled);
}

TEST(Records, SpringsStatusAndMetadataAreRead) {
  const auto spring = [](std::string_view status) {
    return read_instance(
               text(R"({{"name":"m","id":"i","payload":{{"@class":)"
                    R"("org.springframework.cloud.zookeeper.discovery.ZookeeperInstance",)"
                    R"("id":"x","metadata":{{"instance_status":{},"zone":"a"}}}}}})",
                    status))
        .instance;
  };
  EXPECT_EQ(spring(R"("UP")").meta, (Meta{{"zone", "a"}}));
  for (const char* up : {R"("UP")", R"("up")", R"("")", "null"}) {
    EXPECT_TRUE(spring(up).enabled) << up;
  }
  EXPECT_FALSE(spring(R"("OUT_OF_SERVICE")").enabled);
  EXPECT_FALSE(spring(R"("DOWN")").enabled);
}

// Release 0.1.0 knows only "meta" and "enabled".
TEST(Records, EveryPayloadKeepsTheKeysThatOlderReadersUse) {
  for (const Payload payload : {Payload::none, Payload::map, Payload::spring}) {
    const Bytes record = write_instance(
        {.name = "m", .id = "i", .meta = {{"zone", "a"}}, .healthy = false, .payload = payload});
    EXPECT_TRUE(record.ends_with(R"("enabled":false,"meta":{"zone":"a"}})")) << record;
    EXPECT_EQ(read_instance(record).instance.meta, (Meta{{"zone", "a"}}));
  }
}

class Pickers : public testing::Test {
 protected:
  void add(const std::string& id, const std::string& weight = "1") {
    view.entries[id] = std::make_shared<const ViewEntry>(
        ViewEntry{.path = id, .instance = Instance{"mail", id, "", 0, {{"weight", weight}}}});
    picker.view_changed();
  }
  std::string pick(Strategy strategy, std::string_view key = "") {
    const Instance* picked = picker.pick(view, strategy, key, now);
    return picked != nullptr ? picked->id : "none";
  }
  std::map<std::string, int> tally(Strategy strategy, int picks) {
    std::map<std::string, int> counts;
    for (int i = 0; i < picks; ++i) {
      ++counts[pick(strategy, std::to_string(i))];
    }
    return counts;
  }

  View view;
  Picker picker{1};
  Instant now{};
};

TEST_F(Pickers, SkipAnInstanceWhileItIsMarkedDown) {
  EXPECT_EQ(pick(Strategy::in_turn), "none");
  add("a");
  add("b");
  add("c");
  picker.mark_down("b", now + 1s);
  for (const Strategy strategy : {Strategy::random, Strategy::weighted, Strategy::by_key}) {
    const auto counts = tally(strategy, 100);
    EXPECT_TRUE(counts.size() == 2 && counts.contains("a") && counts.contains("c"));
  }
  EXPECT_EQ(tally(Strategy::in_turn, 6), (std::map<std::string, int>{{"a", 3}, {"c", 3}}));
  now += 1s;
  EXPECT_EQ(tally(Strategy::in_turn, 6),
            (std::map<std::string, int>{{"a", 2}, {"b", 2}, {"c", 2}}));
}

TEST_F(Pickers, FollowTheWeights) {
  add("never", "0");
  add("negative", "-2");
  EXPECT_EQ(pick(Strategy::weighted), "none");
  add("half", " 0.5");
  add("one", "heavy");
  add("rest", "8.5");
  const auto counts = tally(Strategy::weighted, 10'000);
  EXPECT_EQ(counts.size(), 3U);
  EXPECT_NEAR(counts.at("half"), 500, 100);
  EXPECT_NEAR(counts.at("one"), 1000, 150);
}

TEST_F(Pickers, MoveOnlyTheKeysThatANewInstanceGains) {
  for (int i = 0; i < 9; ++i) {
    add(text("mail-{}", i));
  }
  Names before;
  for (int key = 0; key < 5000; ++key) {
    before.push_back(pick(Strategy::by_key, std::to_string(key)));
  }
  add("new");
  for (int key = 0; key < 5000; ++key) {
    const std::string after = pick(Strategy::by_key, std::to_string(key));
    EXPECT_TRUE(after == before[key] || after == "new");
  }
  for (const auto& [id, keys] : tally(Strategy::by_key, 5000)) {
    EXPECT_NEAR(keys, 500, 100) << id;
  }
}

}  // namespace
}  // namespace covey::recipes
