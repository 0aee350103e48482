#include "tests/sim/scenarios/scenario.hpp"

#include <algorithm>

namespace covey::sim {

server::Options short_retention() {
  return {.history_bytes = 1,
          .segment_bytes = kKiB,
          .snapshot_log_bytes = kKiB,
          .snapshot_slice_bytes = kKiB,
          .snapshots_kept = 1,
          .history_retention_bytes = 0};
}

ThreeVoters::ThreeVoters(const WorldOptions& options)
    : world(options),
      a(world.await_leader()),
      b(*world.servers_except(a).at(0)),
      c(*world.servers_except(a).at(1)),
      client(world.connect(
          {&a, &b, &c}, {.shuffle_servers = false, .session_timeout = 40s, .call_timeout = 60s})) {}

std::vector<Pending<client::Reply>> begin_appends(ClientProcess& client, std::string_view parent,
                                                  std::size_t count, std::size_t bytes) {
  const std::string prefix = text("{}/", parent);
  const Bytes value(bytes, 'x');
  std::vector<Pending<client::Reply>> writes(count);
  client.in_turn([&] {
    client.client().submit(op::Create{parent}, {}, {});
    for (const Pending<client::Reply>& write : writes) {
      client.client().submit(op::Create{prefix, value, protocol::CreateMode::persistent_sequential},
                             {}, write);
    }
  });
  return writes;
}

void expect_success(World& world, const std::vector<Pending<client::Reply>>& writes) {
  for (const Pending<client::Reply>& write : writes) {
    ASSERT_TRUE(world.await(write).ok()) << write->detail;
  }
}

void append(World& world, ClientProcess& client, std::string_view parent, std::size_t count,
            std::size_t bytes) {
  for (; count > 0; --count) {
    expect_success(world, begin_appends(client, parent, 1, bytes));
  }
}

int count_children(World& world, std::string_view path) {
  ClientProcess& reader = world.connect({&world.await_leader()});
  const client::Reply reply = world.call(reader, op::Exists{path});
  reader.close();
  world.await("the reader to close",
              [&] { return reader.session().state == client::State::closed; });
  world.await_convergence();
  EXPECT_TRUE(reply.ok() || reply.status == Status::no_node) << reply.detail;
  return reply.ok() ? reply.stat.num_children : -1;
}

void take_snapshot(World& world, ServerProcess& server) {
  server.take_snapshot();
  world.await("the snapshot", [&] { return !server.has_pending_snapshot(); });
}

void power_cycle(World& world) {
  std::ranges::for_each(world.servers(), &ServerProcess::cut_power);
  world.start_all();
  world.await_convergence();
}

bool nobody_serves_for(World& world, Duration time) {
  return !world.run_until(
      [&] { return std::ranges::any_of(world.servers(), &ServerProcess::serving); }, time);
}

void leave_uncommitted_write(ThreeVoters& cluster) {
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& doomed = world.connect({&a});
  world.await_convergence();
  world.isolate(a);
  doomed.submit(op::Create{"/orphan"});
  world.run_for(50ms);
  doomed.kill();
  a.cut_power();
  world.heal();
}

bool run_turns_of_joining(World& world, const ServerProcess& server, std::uint64_t turns) {
  const std::uint64_t last = server.turns() + turns;
  world.await("the server's turns", [&] { return server.serving() || server.turns() >= last; });
  return !server.serving();
}

}  // namespace covey::sim
