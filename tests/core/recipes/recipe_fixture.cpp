#include "tests/core/recipes/recipe_fixture.hpp"

#include <algorithm>

namespace covey::recipes {

Outcome RecipeProbe::check() const {
  Outcome outcome;
  client->in_turn([&] { outcome = client->recipes().check(id); });
  return outcome;
}

Pending<Outcome> RecipeProbe::close() const {
  Pending<Outcome> closed;
  client->in_turn([&] { client->recipes().close(id, closed); });
  return closed;
}

Pending<Outcome> RecipeProbe::leave(Duration timeout) const {
  Pending<Outcome> left;
  client->in_turn([&] { client->recipes().leave_barrier(id, timeout, left); });
  return left;
}

Names RecipeProbe::entries() const {
  Names found;
  for (const auto& [path, entry] : views.back().entries) {
    found.push_back(path + "=" + entry->data.value_or(""));
  }
  return found;
}

Names RecipeProbe::values() const {
  Names found;
  for (const auto& [path, entry] : views.back().entries) {
    found.push_back(entry->instance ? entry->instance->id : entry->data.value_or(""));
  }
  return found;
}

ClientProcess& RecipeTest::connect(const std::vector<ServerProcess*>& servers,
                                   client::Options options) {
  options.extensions = GetParam();
  options.shuffle_servers = servers.empty();
  return world.connect(servers, std::move(options));
}

RecipeProbe& RecipeTest::start(ClientProcess& client, Duration timeout, const Launch& launch) {
  RecipeProbe& use = uses_.emplace_back(RecipeProbe{&client});
  client.in_turn([&] {
    use.id = launch(client.recipes(), {timeout, use.started}, use.lost,
                    [&use](const View& view) { use.views.push_back(view); });
    EXPECT_FALSE(use.started.ready());
  });
  return use;
}

RecipeProbe& RecipeTest::lock(ClientProcess& client, std::string_view path, Duration timeout,
                              LockMode mode) {
  return start(client, timeout, [&](Recipes& recipes, auto start, auto lost, const auto&) {
    return recipes.lock(path, mode, client.name(), std::move(start), std::move(lost));
  });
}

RecipeProbe& RecipeTest::lease(ClientProcess& client, std::int32_t permits, Duration timeout) {
  return start(client, timeout, [&](Recipes& recipes, auto start, auto lost, const auto&) {
    return recipes.semaphore("/pool", permits, client.name(), std::move(start), std::move(lost));
  });
}

RecipeProbe& RecipeTest::lead(ClientProcess& client, std::string_view name) {
  return start(client, kForever, [&](Recipes& recipes, auto start, auto lost, const auto&) {
    return recipes.lead("/election", name, std::move(start), std::move(lost));
  });
}

RecipeProbe& RecipeTest::enter(ClientProcess& client, std::int32_t parties, Duration timeout) {
  return start(client, timeout, [&](Recipes& recipes, auto start, const auto&, const auto&) {
    return recipes.enter_barrier("/barrier", parties, std::move(start));
  });
}

RecipeProbe& RecipeTest::register_instance(ClientProcess& client, const Instance& instance,
                                           Duration timeout) {
  return start(client, timeout, [&](Recipes& recipes, auto start, const auto&, const auto&) {
    return recipes.register_instance(kRegistryRoot, instance, std::move(start));
  });
}

RecipeProbe& RecipeTest::watch_service(ClientProcess& client, std::string_view name) {
  return start(client, kForever, [&](Recipes& recipes, auto start, const auto&, auto listener) {
    return recipes.watch_service(kRegistryRoot, name, std::move(start), std::move(listener));
  });
}

RecipeProbe& RecipeTest::watch_config(ClientProcess& client, std::string_view path, bool required) {
  return start(client, kForever, [&](Recipes& recipes, auto start, const auto&, auto listener) {
    return recipes.watch_config(path, {required}, std::move(start), std::move(listener));
  });
}

RecipeProbe& RecipeTest::watch_leader(ClientProcess& client) {
  return start(client, kForever, [&](Recipes& recipes, auto start, const auto&, auto listener) {
    return recipes.watch_leader("/election", std::move(start), std::move(listener));
  });
}

RecipeProbe& RecipeTest::watch_subtree(ClientProcess& client, std::string_view path) {
  return start(client, kForever, [&](Recipes& recipes, auto start, const auto&, auto listener) {
    return recipes.watch_subtree(path, std::move(start), std::move(listener));
  });
}

RecipeProbe& RecipeTest::set_config(ClientProcess& client, std::string_view path, BytesView json,
                                    std::int64_t expected, Duration timeout) {
  return start(client, timeout, [&](Recipes& recipes, auto start, const auto&, const auto&) {
    return recipes.set_config(path, json, expected, std::move(start));
  });
}

RecipeProbe& RecipeTest::ready(RecipeProbe& use) {
  EXPECT_TRUE(is_ok(outcome(use)));
  return use;
}

client::Reply RecipeTest::call(const client::Operation& request) {
  if (inspector_ == nullptr) {
    inspector_ = &world.connect();
  }
  inspector_->submit(op::Sync{});
  return world.call(*inspector_, request);
}

Names RecipeTest::children(std::string_view path) {
  Names names = call(op::GetChildren{path}).names;
  std::ranges::sort(names);
  return names;
}

void RecipeTest::cut_off(ClientProcess& client) {
  world.isolate(client);
  client.socket()->reset();
  world.await("the client to notice", [&] { return !client.connected(); });
}

void RecipeTest::drop_replies(ClientProcess& client) {
  for (ServerProcess& server : world.servers()) {
    for (sim::Socket* socket : world.network().sockets_of(server)) {
      if (&socket->remote_host() == &client) {
        socket->blackhole();
      }
    }
  }
}

void RecipeTest::expire(ClientProcess& client) {
  const SessionId session = client.session().id;
  ServerProcess& leader = world.await_leader();
  leader.expire(session);
  world.await("the session to end", [&] { return !leader.replica().has_session(session); });
}

}  // namespace covey::recipes
