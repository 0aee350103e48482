#pragma once

// Helpers that the scenarios share.

#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <string_view>
#include <vector>

#include "tests/sim/world/world.hpp"

namespace covey::sim {

namespace op = client::op;
using client::Status;
using std::chrono_literals::operator""ms;  // NOLINT(misc-unused-using-decls): the scenarios do.
using std::chrono_literals::operator""s;   // NOLINT(misc-unused-using-decls)

// With these options, a few dozen writes roll the log, take a snapshot and purge what came before.
server::Options short_retention();

// Three voters that have elected a leader, and a client of all of them with long timeouts.
struct ThreeVoters {
  explicit ThreeVoters(const WorldOptions& options = {});

  World world;
  ServerProcess& a;  // The first leader.
  ServerProcess& b;
  ServerProcess& c;
  ClientProcess& client;  // It connects to `a` first.
};

// Begins to add that many sequential children to `parent`, and creates that if need be.
std::vector<Pending<client::Reply>> begin_appends(ClientProcess& client, std::string_view parent,
                                                  std::size_t count, std::size_t bytes = 100);
void expect_success(World& world, const std::vector<Pending<client::Reply>>& writes);
// Like begin_appends(), but makes one write after another, and each must succeed.
void append(World& world, ClientProcess& client, std::string_view parent, std::size_t count,
            std::size_t bytes = 100);

// Counts the node's children once the running servers have converged. Returns -1 if there is no
// such node.
int count_children(World& world, std::string_view path);

// Asks the server for a snapshot, and waits until it has been written.
void take_snapshot(World& world, ServerProcess& server);

// Cuts the power of all servers, and starts them again.
void power_cycle(World& world);

bool nobody_serves_for(World& world, Duration time);

// The leader logs a write to /orphan that no other server gets, and then loses power.
void leave_uncommitted_write(ThreeVoters& cluster);

// Runs that many turns of the server. Returns false if it began to serve within them.
bool run_turns_of_joining(World& world, const ServerProcess& server, std::uint64_t turns);

}  // namespace covey::sim
