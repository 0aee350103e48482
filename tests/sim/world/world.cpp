#include "tests/sim/world/world.hpp"

#include <algorithm>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/codec.hpp"
#include "core/base/crypto.hpp"
#include "tests/sim/world/turn_limit.hpp"

namespace covey::sim {

namespace {

constexpr std::string_view kSuperUser = "super:secret";

protocol::Member member_line(ServerId id, bool observer) {
  return {id, {text("server-{}", raw(id)), 2888}, 3888, observer};
}

}  // namespace

std::string digest_id(std::string_view credentials) {
  return text("{}:{}", credentials.substr(0, credentials.find(':')), base64(sha1(credentials)));
}

protocol::Member member_entry_of(ServerProcess& server, bool observer) {
  protocol::Member line = *server.options().ensemble.find(server.id());
  line.observer = observer;
  return line;
}

World::World(const WorldOptions& options)
    : disk_options_(options.disk),
      max_operations_(options.max_operations),
      random_(options.seed),
      timeline_(options.tracing),
      network_(timeline_, random_.fork(), options.network),
      process_context_{.timeline = timeline_,
                       .network = network_,
                       .max_drift_ppm = options.max_drift_ppm,
                       .max_slowness = options.max_slowness},
      checker_(timeline_) {
  const std::uint32_t members = options.voters + options.observers;
  server::Options member = options.server;
  member.access.super_users.push_back({"digest", digest_id(kSuperUser)});
  for (std::uint32_t index = 0; index < members && members > 1; ++index) {
    member.ensemble.put(member_line(ServerId{options.first_id + index}, index >= options.voters));
  }
  ServerHooks& ensemble = *this;
  for (std::uint32_t index = 0; index < members; ++index) {
    member.id = ServerId{options.first_id + index};
    servers_.emplace_back(member, options.disk, ensemble, process_context_, random_.fork());
  }
  if (options.start) {
    start_all();
  }
}

void World::start_all() {
  std::ranges::for_each(servers_, &ServerProcess::start);
}

std::vector<ServerProcess*> World::servers_except(const ServerProcess& excluded) {
  std::vector<ServerProcess*> others;
  for (ServerProcess& server : servers_) {
    if (&server != &excluded) {
      others.push_back(&server);
    }
  }
  return others;
}

ServerProcess* World::leader() {
  ServerProcess* newest = nullptr;
  for (ServerProcess& server : servers_) {
    if (server.leading() && (newest == nullptr || server.report().epoch > newest->report().epoch)) {
      newest = &server;
    }
  }
  return newest;
}

Host& World::host_at(ServerId id, const Endpoint& address) {
  const auto found = std::ranges::find(servers_, id, &ServerProcess::id);
  if (found == servers_.end() || (found->starts() > 0 && found->address() != address)) {
    return unreachable_host_;
  }
  return *found;
}

void World::after_turn(ServerProcess& server) {
  checker_.inspect(server);
  if (max_operations_ > 0) {
    check_turn(timeline_, server, {max_operations_, network_.largest_request()});
  }
}

void World::grow_to(std::uint32_t voters) {
  server::Options options = servers_.front().options();
  const std::uint32_t first = raw(options.id);
  for (std::uint32_t index = 0; index < voters; ++index) {
    options.ensemble.put(member_line(ServerId{first + index}, /*observer=*/false));
  }
  servers_.front().options() = options;
  ServerHooks& ensemble = *this;
  while (servers_.size() < voters) {
    options.id = successor(servers_.back().id());
    servers_.emplace_back(options, disk_options_, ensemble, process_context_, random_.fork());
  }
}

AdminClient& World::begin_admin_request(ServerProcess& through,
                                        const protocol::AdminRequest& request) {
  timeline_.note(through.name(), "! is sent admin request {}", request.index());
  return admin_clients_.emplace_back(network_, through, std::string{kSuperUser}, request);
}

AdminClient& World::admin_request(ServerProcess& through, const protocol::AdminRequest& request) {
  AdminClient& client = begin_admin_request(through, request);
  await("the response to an admin request", [&] { return client.has_ended(); });
  return client;
}

ServerProcess& World::add_server() {
  check(leader() != nullptr, "a server is added to an ensemble that has a leader");
  server::Options options = leader()->options();
  options.id = successor(servers_.back().id());
  options.ensemble = {leader()->replica().ensemble().members};
  options.ensemble.put(member_line(options.id, /*observer=*/false));
  ServerHooks& ensemble = *this;
  servers_.emplace_back(options, disk_options_, ensemble, process_context_, random_.fork()).start();
  return servers_.back();
}

RawClient& World::begin_reconfig(ServerProcess& through, const std::vector<ServerProcess*>& voters,
                                 const std::vector<ServerProcess*>& observers) {
  std::string members;
  for (const auto* role : {&voters, &observers}) {
    for (ServerProcess* server : *role) {
      members += to_string(member_entry_of(*server, role == &observers)) + ',';
    }
  }
  timeline_.note(through.name(), "! is asked to make the members {}", members);
  RawClient& client = add_raw_client(through);
  client.send(protocol::Opcode::auth,
              encode(protocol::AuthRequest{.scheme = "digest", .credentials = kSuperUser}));
  client.send(protocol::Opcode::reconfig,
              encode(protocol::ReconfigRequest{.members = members, .version = protocol::kNoZxid}));
  return client;
}

std::optional<protocol::Error> World::reconfigure(ServerProcess& through,
                                                  const std::vector<ServerProcess*>& voters,
                                                  const std::vector<ServerProcess*>& observers) {
  const RawClient& client = begin_reconfig(through, voters, observers);
  await("the answer to a reconfig",
        [&] { return client.last_reply_code() || client.disconnected(); });
  return client.last_reply_code();
}

ClientProcess& World::add_client(const std::vector<ServerProcess*>& servers,
                                 client::Options options) {
  std::vector<Host*> hosts(servers.begin(), servers.end());
  if (hosts.empty()) {
    for (ServerProcess& server : servers_) {
      hosts.push_back(&server);
    }
  }
  return clients_.emplace_back(text("client{}", clients_.size() + 1), std::move(options),
                               std::move(hosts), process_context_, random_.fork());
}

ClientProcess& World::connect(const std::vector<ServerProcess*>& servers, client::Options options) {
  ClientProcess& client = add_client(servers, std::move(options));
  await("a session", [&] { return client.connected(); });
  return client;
}

void World::isolate(const Process& process) {
  for (const ServerProcess& server : servers_) {
    if (&server != &process) {
      network_.partition(process, server);
    }
  }
}

void World::isolate_unnoticed(const ServerProcess& server) {
  isolate(server);
  for (const ServerProcess* other : servers_except(server)) {
    for (Socket* socket : network_.sockets_of(*other)) {
      if (&socket->remote_host() == &server) {
        socket->reset();
      }
    }
  }
}

void World::run_for(Duration time) {
  run_until([] { return false; }, time);
}

bool World::run_until(const Condition& condition, Duration limit) {
  timeline_.throw_if_violated();
  const Duration end = now() + limit;
  while (!condition()) {
    if (!timeline_.step(end)) {
      return condition();
    }
  }
  return true;
}

void World::await(std::string_view what, const Condition& condition, Duration limit) {
  timeline_.expect(run_until(condition, limit), "timed out after {} ms while waiting for {}",
                   std::chrono::duration_cast<Milliseconds>(limit).count(), what);
  timeline_.throw_if_violated();
}

void World::await_convergence() {
  await("the running servers to agree", [this] {
    const ServerProcess* head = leader();
    return head != nullptr && std::ranges::all_of(servers_, [head](const ServerProcess& server) {
             const server::Report& report = server.report();
             return !server.running() || (server.serving() && !report.rebuilding &&
                                          report.epoch == head->report().epoch &&
                                          report.applied == head->report().applied);
           });
  });
  const std::uint64_t fingerprint = leader()->replica().fingerprint();
  for (const ServerProcess& server : servers_) {
    timeline_.expect(!server.running() || server.replica().fingerprint() == fingerprint,
                     "{} differs from its leader", server.name());
  }
  timeline_.throw_if_violated();
}

void World::await_catching_up() {
  await("a leader", [this] { return leader() != nullptr; });
  const Zxid goal = leader()->report().applied;
  for (const ServerProcess& server : servers_) {
    await(text("{} to catch up", server.name()), [&] {
      const server::Report& report = server.report();
      return !server.running() ||
             (server.serving() && !report.rebuilding && report.applied >= goal);
    });
  }
}

ServerProcess& World::await_leader() {
  await_convergence();
  return *leader();
}

ServerProcess& World::await_follower() {
  await_convergence();
  const auto found = std::ranges::find(servers_, server::Mode::follower,
                                       [](const auto& server) { return server.report().mode; });
  check(found != servers_.end(), "the world has a running follower");
  return *found;
}

}  // namespace covey::sim
