#include "tests/sim/seeded/disasters.hpp"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "core/archive/offline.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {
namespace {

using namespace std::chrono_literals;
using Servers = std::vector<ServerProcess*>;

// Returns the voters in a random order, split after a bare majority. It also stops and wipes the
// observers.
std::pair<Servers, Servers> majority_and_rest(World& world, Random& random) {
  Servers voters;
  for (ServerProcess& server : world.servers()) {
    if (server.options().ensemble.find(server.id())->observer) {
      server.kill();
      server.wipe();
    } else {
      voters.push_back(&server);
      std::swap(voters.back(), random.pick(voters));
    }
  }
  const auto middle = voters.begin() + static_cast<std::ptrdiff_t>((voters.size() / 2) + 1);
  return {{voters.begin(), middle}, {middle, voters.end()}};
}

void each(const Servers& servers, void (ServerProcess::*action)()) {
  std::ranges::for_each(servers, action);
}

// In some seeds this writes enough to purge the log, so that a member that returns is offered a
// snapshot.
void write(World& world, const Servers& through, const std::string& path, Random& random) {
  ClientProcess& client = world.connect(through, {.call_timeout = 60s});
  world.timeline().expect(world.call(client, op::Create{path}).ok(), "{} is refused", path);
  for (std::uint64_t left = random.pick({0U, 10U}); left > 0; --left) {
    world.call(client, op::SetData{path, Bytes(kKiB, 'x')});
  }
  client.close();
  world.await("the writer's session to end",
              [&] { return client.session().state == client::State::closed; });
  world.await_convergence();
}

void expect_node(World& world, const tree::State& state, std::string_view path, bool exists) {
  world.timeline().expect((state.tree().find(path) != nullptr) == exists, "{} is {}", path,
                          exists ? "lost" : "there");
}

void expect_served(World& world, std::string_view path, bool exists = true) {
  expect_node(world, world.await_leader().replica().state(), path, exists);
}

// Starts `holder`, which has writes that the others lack. It must log that, serve no client, and
// still have the writes afterwards.
void expect_to_keep(World& world, ServerProcess& holder, std::string_view path,
                    std::string_view words) {
  holder.start();
  world.await(
      "a member to keep its own writes",
      [&] { return holder.has_logged(words) || holder.serving(); }, 10s);
  world.timeline().expect(!world.run_until([&] { return holder.serving(); }, 300ms),
                          "{} gave up writes that only it holds", holder.name());
  holder.shut_down();
  expect_node(world, *archive::read_stored(holder.data_disk(), holder.log_disk(), {}).state, path,
              true);
}

void empty_and_rejoin(World& world, ServerProcess& server) {
  server.kill();
  server.wipe();
  world.checker().stop_ignoring(server);
  world.start_all();
}

}  // namespace

void recover_beside_living_majority(World& world, Random& random) {
  const auto [majority, rest] = majority_and_rest(world, random);
  ServerProcess& survivor = *rest.front();
  std::ranges::for_each(world.servers(), &ServerProcess::cut_power);
  world.checker().ignore(survivor);
  recover_from(world, survivor);
  each(majority, &ServerProcess::start);
  write(world, majority, "/later", random);

  if (random.one_in(2)) {
    each(majority, &ServerProcess::cut_power);
  }
  survivor.start();
  each(majority, &ServerProcess::start);
  world.run_for(random.between(200ms, 800ms));
  survivor.kill();
  expect_served(world, "/later");
  empty_and_rejoin(world, survivor);
  expect_served(world, "/later");
}

void recover_from_stale_survivor(World& world, Random& random) {
  auto [majority, rest] = majority_and_rest(world, random);
  ServerProcess& survivor = *rest.front();
  each(rest, &ServerProcess::cut_power);
  write(world, majority, "/missed", random);
  ClientProcess& holder = world.connect(majority, {.session_timeout = 2s, .call_timeout = 60s});
  const op::Create take_lock{"/disputed", "", protocol::CreateMode::ephemeral};
  world.timeline().expect(world.call(holder, take_lock).ok(), "the lock is refused");
  world.isolate(holder);
  world.checker().stop_checking_sessions();

  // One member keeps its disk, and turns up later.
  each(majority, &ServerProcess::cut_power);
  ServerProcess& latecomer = *majority.back();
  majority.pop_back();
  for (ServerProcess& server : world.servers()) {
    server.options().max_session_timeout = 2s;
    if (&server != &latecomer && &server != &survivor) {
      server.wipe();
    }
  }
  recover_from(world, survivor, {.clients_gone = false});
  survivor.start();
  each(majority, &ServerProcess::start);
  ClientProcess& rival = world.connect({&survivor}, {.call_timeout = 60s});
  const Pending taken = rival.submit(take_lock);
  world.timeline().expect(world.await(taken).ok() && holder.trusted_session() == SessionId{},
                          "a rival was granted the lock within its holder's deadline");
  holder.kill();
  rival.kill();
  write(world, {&survivor}, "/recovered", random);

  world.checker().ignore(latecomer);
  expect_to_keep(world, latecomer, "/missed", "keeps writes up to");
  empty_and_rejoin(world, latecomer);
  expect_served(world, "/recovered");
  expect_served(world, "/missed", false);
}

void lose_writes_to_old_copy(World& world, Random& random) {
  auto [majority, rest] = majority_and_rest(world, random);
  for (ServerProcess& server : world.servers()) {
    server.shut_down();
  }
  ServerProcess& copied = *majority.back();
  const ServerProcess::Image copy = copied.image();
  each(majority, &ServerProcess::start);
  write(world, majority, "/forgotten", random);
  each(majority, &ServerProcess::shut_down);

  // Zxids are used again from here on, so only the checks below apply.
  std::ranges::for_each(world.servers(), [&](auto& server) { world.checker().ignore(server); });
  copied.replace_files(copy);
  rest.push_back(&copied);
  each(rest, &ServerProcess::start);
  write(world, rest, "/instead", random);
  // The new history must be the later one, or the quorum would be the side that stops.
  ServerProcess& holder = *majority.front();
  const Epoch known = storage::load_epochs(holder.data_disk()).value().epochs.accepted;
  while (world.await_leader().report().epoch < known) {
    each(rest, &ServerProcess::shut_down);
    each(rest, &ServerProcess::start);
  }
  world.run_for(100ms);
  expect_to_keep(world, holder, "/forgotten", "KEEP this server's directories");
  expect_served(world, "/instead");

  for (ServerProcess* server : world.servers_except(holder)) {
    server->kill();
    server->wipe();
  }
  recover_from(world, holder);
  world.start_all();
  expect_served(world, "/forgotten");
}

}  // namespace covey::sim
