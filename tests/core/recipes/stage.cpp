#include "tests/core/recipes/stage.hpp"

#include <algorithm>

namespace covey::recipes {

Outcome Use::check() const {
  Outcome outcome;
  client->in_turn([&] { outcome = client->recipes().check(id); });
  return outcome;
}

Pending<Outcome> Use::close() const {
  Pending<Outcome> closed;
  client->in_turn([&] { client->recipes().close(id, closed); });
  return closed;
}

Pending<Outcome> Use::leave(Duration timeout) const {
  Pending<Outcome> left;
  client->in_turn([&] { client->recipes().leave_barrier(id, timeout, left); });
  return left;
}

Names Use::entries() const {
  Names found;
  for (const auto& [path, entry] : views.back().entries) {
    found.push_back(path + "=" + entry->data.value_or(""));
  }
  return found;
}

Names Use::values() const {
  Names found;
  for (const auto& [path, entry] : views.back().entries) {
    found.push_back(entry->instance ? entry->instance->id : entry->data.value_or(""));
  }
  return found;
}

ClientProcess& Stage::connect(const std::vector<ServerProcess*>& servers, client::Options options) {
  options.extensions = GetParam();
  options.shuffle_servers = servers.empty();
  return world.connect(servers, std::move(options));
}

Use& Stage::start(ClientProcess& client, Duration timeout, const Launch& launch) {
  Use& use = uses_.emplace_back(Use{&client});
  client.in_turn([&] {
    use.id = launch(client.recipes(), {timeout, use.started}, use.lost,
                    [&use](const View& view) { use.views.push_back(view); });
    EXPECT_FALSE(use.started.ready());
  });
  return use;
}

Use& Stage::lock(ClientProcess& client, std::string_view path, Duration timeout, LockMode mode) {
  return start(client, timeout, [&](Recipes& recipes, auto start, auto lost, const auto&) {
    return recipes.lock(path, mode, client.name(), std::move(start), std::move(lost));
  });
}

Use& Stage::lease(ClientProcess& client, std::int32_t permits, Duration timeout) {
  return start(client, timeout, [&](Recipes& recipes, auto start, auto lost, const auto&) {
    return recipes.semaphore("/pool", permits, client.name(), std::move(start), std::move(lost));
  });
}

Use& Stage::lead(ClientProcess& client, std::string_view name) {
  return start(client, kForever, [&](Recipes& recipes, auto start, auto lost, const auto&) {
    return recipes.lead("/election", name, std::move(start), std::move(lost));
  });
}

Use& Stage::enter(ClientProcess& client, std::int32_t parties, Duration timeout) {
  return start(client, timeout, [&](Recipes& recipes, auto start, const auto&, const auto&) {
    return recipes.enter_barrier("/barrier", parties, std::move(start));
  });
}

Use& Stage::register_instance(ClientProcess& client, const Instance& instance, Duration timeout) {
  return start(client, timeout, [&](Recipes& recipes, auto start, const auto&, const auto&) {
    return recipes.register_instance(kRegistryRoot, instance, std::move(start));
  });
}

Use& Stage::watch_service(ClientProcess& client, std::string_view name) {
  return start(client, kForever, [&](Recipes& recipes, auto start, const auto&, auto listener) {
    return recipes.watch_service(kRegistryRoot, name, std::move(start), std::move(listener));
  });
}

Use& Stage::watch_config(ClientProcess& client, std::string_view path, bool required) {
  return start(client, kForever, [&](Recipes& recipes, auto start, const auto&, auto listener) {
    return recipes.watch_config(path, required, std::move(start), std::move(listener));
  });
}

Use& Stage::watch_leader(ClientProcess& client) {
  return start(client, kForever, [&](Recipes& recipes, auto start, const auto&, auto listener) {
    return recipes.watch_leader("/election", std::move(start), std::move(listener));
  });
}

Use& Stage::watch_subtree(ClientProcess& client, std::string_view path) {
  return start(client, kForever, [&](Recipes& recipes, auto start, const auto&, auto listener) {
    return recipes.watch_subtree(path, std::move(start), std::move(listener));
  });
}

Use& Stage::set_config(ClientProcess& client, std::string_view path, BytesView json,
                       std::int64_t expected, Duration timeout) {
  return start(client, timeout, [&](Recipes& recipes, auto start, const auto&, const auto&) {
    return recipes.set_config(path, json, expected, std::move(start));
  });
}

Use& Stage::ready(Use& use) {
  EXPECT_TRUE(is_ok(outcome(use)));
  return use;
}

client::Reply Stage::call(const client::Request& request) {
  if (bystander_ == nullptr) {
    bystander_ = &world.connect();
  }
  bystander_->submit(op::Sync{});
  return world.call(*bystander_, request);
}

Names Stage::children(std::string_view path) {
  Names names = call(op::GetChildren{path}).names;
  std::ranges::sort(names);
  return names;
}

void Stage::cut_off(ClientProcess& client) {
  world.isolate(client);
  client.socket()->reset();
  world.await("the client to notice", [&] { return !client.connected(); });
}

void Stage::deafen(ClientProcess& client) {
  for (ServerProcess& server : world.servers()) {
    for (sim::Socket* socket : world.network().sockets_of(server)) {
      if (&socket->remote_host() == &client) {
        socket->silence();
      }
    }
  }
}

void Stage::expire(ClientProcess& client) {
  const SessionId session = client.session().id;
  ServerProcess& leader = world.await_leader();
  leader.expire(session);
  world.await("the session to end", [&] { return !leader.replica().has_session(session); });
}

}  // namespace covey::recipes
