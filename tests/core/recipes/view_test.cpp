// The registry, config and subtree recipes.

#include <algorithm>

#include "core/base/text.hpp"
#include "core/recipes/json.hpp"
#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;

class Views : public RecipeTest {
 protected:
  void await_values(const RecipeProbe& view, const Names& values) {
    world.run_until([&] { return view.values() == values && !view.views.back().stale; }, 30s);
    EXPECT_EQ(view.values(), values);
    EXPECT_FALSE(view.views.back().stale);
  }
  SessionId owner_of(std::string_view path) { return call(op::Exists{path}).stat.ephemeral_owner; }
};
INSTANTIATE_TEST_SUITE_P(Extensions, Views, testing::Bool());

TEST(Json, ErrorsSayWhere) {
  EXPECT_TRUE(is_ok(validate_json(" {\"a\": [1, 2.5, null]}\r\n")));
  EXPECT_TRUE(is(validate_json("{\n \"a\": oops}"), Status::invalid_json, "line 2, column 7"));
  EXPECT_TRUE(is(validate_json("{} {}"), Status::invalid_json, "line 1, column 4"));
  EXPECT_TRUE(is(validate_json("[1"), Status::invalid_json, "incomplete"));
  EXPECT_TRUE(is(validate_json(""), Status::invalid_json, "empty"));
  EXPECT_TRUE(is(validate_json("\xEF\xBB\xBF{}"), Status::invalid_json, "byte order mark"));
  EXPECT_TRUE(is(validate_json(Bytes(100'000, '[')), Status::invalid_json, "128 deep"));
}

TEST(Json, InstancesAreCuratorsRecords) {
  const Instance instance{"mail", "i", "10.0.0.5", 8080, {{"zone", "\"a\""}}, WallTime{17}};
  EXPECT_EQ(write_instance(instance),
            R"({"name":"mail","id":"i","address":"10.0.0.5","port":8080,"sslPort":null,)"
            R"("payload":null,"registrationTimeUTC":17,"serviceType":"DYNAMIC","uriSpec":null,)"
            R"("meta":{"zone":"\"a\""}})");
  EXPECT_EQ(read_instance(write_instance(instance)).instance, instance);

  const auto foreign = read_instance(
      R"({"name":"m","id":"i","port":null,"sslPort":443,"enabled":false,"payload":{"@class":"X"}})");
  EXPECT_EQ(foreign.instance.port, 443);
  EXPECT_FALSE(foreign.instance.enabled);
  EXPECT_TRUE(is(read_instance(R"({"name":"m","id":"i","port":70000})").outcome,
                 Status::invalid_json, "port"));
  EXPECT_TRUE(is(read_instance("[]").outcome, Status::invalid_json));
}

TEST_P(Views, ServicesListTheirLiveReadableInstances) {
  RecipeProbe& view = ready(watch_service(connect(), "mail"));
  EXPECT_TRUE(view.values().empty());
  RecipeProbe& first = ready(register_instance(connect(), {"mail", "a", "10.0.0.5", 8080}));
  RecipeProbe& second = ready(register_instance(connect(), {"mail", "b"}));
  await_values(view, {"a", "b"});
  EXPECT_EQ(view.views.back().entries.at(first.started->node)->instance->port, 8080);

  call(op::Create{"/services/mail/junk", "not JSON"});
  second.close();
  await_values(view, {"a"});
  EXPECT_TRUE(is(view.views.back().error, Status::invalid_json, "junk"));
  call(op::SetData{"/services/mail/junk", R"({"name":"mail","id":"junk"})"});
  await_values(view, {"a", "junk"});
  EXPECT_TRUE(is_ok(view.views.back().error));

  EXPECT_EQ(ready(register_instance(connect(), {"web"})).started->node.size(), 14U + 36U);
  EXPECT_TRUE(is(outcome(register_instance(connect(), {"a/b"})), Status::bad_arguments, "name"));
  EXPECT_TRUE(is(outcome(register_instance(connect(), {"a", "", "\xFF"})), Status::bad_arguments));
}

TEST_P(Views, ARegistrationComesBackAfterEachExpiryAndEndsWhenClosed) {
  RecipeProbe& use = ready(register_instance(connect(), {"mail", "a"}));
  for (int round = 0; round < 8; ++round) {
    const SessionId old_session = use.client->session().id;
    world.leader()->expire(old_session);
    world.await("a new session",
                [&] { return use.client->connected() && use.client->session().id != old_session; });
    world.run_for(round * 300us);
  }
  settle();
  EXPECT_EQ(owner_of(use.started->node), use.client->session().id);
  call(op::Remove{use.started->node});
  settle();
  EXPECT_EQ(children("/services/mail"), Names{"a"});

  cut_off(*use.client);
  world.await(use.close());
  world.heal();
  world.await("the removal", [&] { return use.client->recipes().open_count() == 0; });
  EXPECT_TRUE(children("/services/mail").empty());
}

TEST_P(Views, AClientRegistersAnIdOnlyOnce) {
  ClientProcess& client = connect();
  RecipeProbe& first = ready(register_instance(client, {"mail", "a"}));
  EXPECT_TRUE(
      is(outcome(register_instance(client, {"mail", "a"})), Status::node_exists, "already"));
  settle();
  EXPECT_EQ(children("/services/mail"), Names{"a"});
  world.await(first.close());
  ready(register_instance(client, {"mail", "a"}));
}

TEST_P(Views, RecipesThatMakeParentsOutlastTheCallTimeout) {
  ClientProcess& client = connect({}, {.call_timeout = 200ms});
  const auto stall_disks = [this](bool stalled) {
    for (ServerProcess& server : world.servers()) {
      server.stall_disks(stalled);
    }
  };
  for (int steps = 0; steps < 60; ++steps) {
    const std::string name = std::to_string(steps);
    RecipeProbe& registration = register_instance(client, {name, "a"});
    RecipeProbe& hold = lock(client, text("/{}/lock", name));
    world.run_for(steps * 100us);
    stall_disks(true);
    // Later writes wait unsent behind this read, which waits for the disks.
    client.submit(op::SetData{"/", ""});
    client.submit(op::Exists{"/"});
    world.run_for(300ms);
    stall_disks(false);
    EXPECT_TRUE(is_ok(outcome(registration))) << steps;
    EXPECT_TRUE(is_ok(outcome(hold))) << steps;
  }
}

TEST_P(Views, ARegistrationWaitsForItsPredecessorsNodeAndNeverDeletesIt) {
  RecipeProbe& old = ready(register_instance(connect(), {"mail", "a"}));
  const SessionId old_session = old.client->session().id;
  old.client->kill();
  ClientProcess& client = connect();
  EXPECT_TRUE(
      is(outcome(register_instance(client, {"mail", "a"}, 1s)), Status::timeout, "same id"));
  EXPECT_EQ(owner_of(old.started->node), old_session);
  ready(register_instance(client, {"mail", "a"}));
  EXPECT_EQ(owner_of(old.started->node), client.session().id);
}

TEST_P(Views, EndQuietlyWithTheirClient) {
  ClientProcess& client = connect();
  ready(register_instance(client, {"mail", "a"}));
  RecipeProbe& view = ready(watch_service(client, "mail"));
  client.in_turn([&] { client.client().close(1s); });
  settle();
  EXPECT_TRUE(view.views.back().stale);
  EXPECT_TRUE(is(view.views.back().error, Status::closed));
  EXPECT_FALSE(client.has_logged("retry"));
  EXPECT_EQ(client.recipes().open_count(), 0U);
}

TEST_P(Views, ConfigKeepsItsLastGoodValue) {
  ClientProcess& client = connect({}, {.chroot = "/shop/eu"});
  EXPECT_TRUE(is(outcome(watch_config(client, "/config/mail", true)), Status::no_node));
  RecipeProbe& optional = ready(watch_config(client, "/config/mail", false));
  EXPECT_TRUE(optional.values().empty());
  EXPECT_TRUE(is(outcome(set_config(client, "/config/mail", "{")), Status::invalid_json));
  ready(set_config(client, "/config/mail", "1"));
  EXPECT_EQ(optional.values(), Names{"1"});
  RecipeProbe& required = ready(watch_config(client, "/config/mail", true));

  call(op::SetData{"/shop/eu/config/mail", "{broken"});
  settle();
  EXPECT_EQ(required.values(), Names{"1"});
  EXPECT_TRUE(is(required.views.back().error, Status::invalid_json, "line 1"));
  EXPECT_TRUE(is(outcome(watch_config(client, "/config/mail", true)), Status::invalid_json));
  EXPECT_TRUE(is(outcome(watch_config(client, "/config/mail", false)), Status::invalid_json));

  call(op::Remove{"/shop/eu/config/mail"});
  await_values(optional, {});
  settle();
  EXPECT_EQ(required.values(), Names{"1"});
  EXPECT_TRUE(is(required.views.back().error, Status::no_node));
  ready(set_config(client, "/config/mail", "2"));
  EXPECT_EQ(required.values(), Names{"2"});
  EXPECT_TRUE(is_ok(required.views.back().error));
}

TEST_P(Views, AnEmptyNodeIsAConfigThatHasNotBeenPublished) {
  ClientProcess& client = connect();
  ready(lock(client, "/shop/lock"));
  RecipeProbe& optional = ready(watch_config(client, "/shop", false));
  EXPECT_TRUE(is_ok(optional.views.back().error));
  ready(set_config(client, "/shop", "1"));
  call(op::SetData{"/shop", ""});
  settle();
  EXPECT_EQ(optional.values(), Names{"1"});
  EXPECT_TRUE(is(optional.views.back().error, Status::invalid_json, "empty"));
}

TEST_P(Views, ConfigIsComparedAndSet) {
  ClientProcess& client = connect();
  EXPECT_TRUE(is(outcome(set_config(client, "/a/c", "1", 0)), Status::bad_version));
  ready(set_config(client, "/a/c", "1", kNoConfig));
  EXPECT_TRUE(is(outcome(set_config(client, "/a/c", "2", kNoConfig)), Status::bad_version));
  ready(set_config(client, "/a/c", "2", 0));
  EXPECT_TRUE(is(outcome(set_config(client, "/a/c", "3", 0)), Status::bad_version));
  EXPECT_EQ(call(op::GetData{"/a/c"}).data, "2");
}

TEST_P(Views, AConfigWriteThatTimesOutSaysWhetherItWasSent) {
  ClientProcess& client = connect();
  ready(set_config(client, "/c", "1"));
  drop_replies(client);
  EXPECT_TRUE(is(outcome(set_config(client, "/c", "2", kAnyConfig, 1s)), Status::outcome_unknown,
                 "the timeout has passed"));
  cut_off(client);
  EXPECT_TRUE(is(outcome(set_config(client, "/c", "3", kAnyConfig, 1s)), Status::unavailable));
  world.heal();
  world.call(client, op::Sync{});
  EXPECT_EQ(call(op::GetData{"/c"}).data, "2");
}

TEST_P(Views, ASubtreeFollowsEveryDepth) {
  RecipeProbe& view = ready(watch_subtree(connect(), "/t"));
  for (const char* path : {"/t", "/t/a", "/t/a/b", "/t2"}) {
    call(op::Create{path, "1"});
  }
  settle();
  EXPECT_EQ(view.entries(), (Names{"/t=1", "/t/a=1", "/t/a/b=1"}));
  call(op::SetData{"/t/a/b", "2"});
  await_values(view, {"1", "1", "2"});
  EXPECT_EQ(view.views.back().changed, Names{"/t/a/b"});

  ClientProcess& writer = connect();
  for (int index = 0; index < 1500; ++index) {
    writer.submit(op::Create{text("/t/a/{}", index)});
  }
  world.call(writer, op::Sync{});
  EXPECT_EQ(ready(watch_subtree(writer, "/t")).entries().size(), 1503U);
}

TEST_P(Views, CatchUpWithWhateverTheyMissed) {
  ClientProcess& client = connect();
  ready(set_config(client, "/t/config", "0"));
  RecipeProbe& config = ready(watch_config(client, "/t/config", true));
  RecipeProbe& tree = ready(watch_subtree(client, "/t"));
  RecipeProbe& service = ready(watch_service(client, "mail"));
  RecipeProbe* instance = &ready(register_instance(connect(), {"mail", "0"}));
  call(op::Create{"/t/only0", "x"});

  for (const int round : {1, 2}) {
    const std::string value = std::to_string(round);
    settle();
    cut_off(client);
    if (round == 2) {
      expire(client);
    }
    EXPECT_TRUE(config.views.back().stale && tree.views.back().stale && service.views.back().stale);
    EXPECT_EQ(config.values(), Names{std::to_string(round - 1)});
    call(op::Remove{"/t/config"});
    call(op::Create{"/t/config", value});
    call(op::Remove{text("/t/only{}", round - 1)});
    call(op::Create{"/t/only" + value, "x"});
    world.await(instance->close());
    instance = &ready(register_instance(*instance->client, {"mail", value}));

    world.heal();
    await_values(config, {value});
    await_values(service, {value});
    await_values(tree, {"", value, "x"});
    EXPECT_EQ(tree.entries().back(), "/t/only" + value + "=x");
  }
}

TEST_P(Views, ClosedRecipesLeaveNoWatchesBehind) {
  ClientProcess& client = connect();
  ClientProcess& rival = connect();
  for (int round = 0; round < 300; ++round) {
    const std::string name = text("n{}", round);
    const std::string path = "/" + name;
    RecipeProbe& ahead = ready(lock(rival, path));
    const std::vector<RecipeProbe*> uses{&lock(client, path),
                                         &watch_config(client, path + "c", false),
                                         &watch_subtree(client, path),
                                         &watch_service(client, name),
                                         &watch_leader(client),
                                         &register_instance(client, {name}),
                                         &enter(client, 2),
                                         &lease(client, 1)};
    // The recipes are closed at every stage of their starts, including just as a watched
    // predecessor goes.
    world.run_for(world.random().between(0us, 4ms));
    ahead.close();
    world.run_for(world.random().between(0us, 8ms));
    std::ranges::for_each(uses, &RecipeProbe::close);
  }
  settle();
  for (ClientProcess* process : {&client, &rival}) {
    EXPECT_EQ(process->recipes().open_count(), 0U);
    EXPECT_EQ(process->client().open_items(), 0U);
  }
  for (const ServerProcess& server : world.servers()) {
    EXPECT_EQ(server.report().watches, 0U);
    EXPECT_EQ(server.report().ephemerals, 0U);
  }
}

}  // namespace
}  // namespace covey::recipes
