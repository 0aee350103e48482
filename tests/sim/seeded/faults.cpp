#include <algorithm>
#include <chrono>
#include <utility>

#include "tests/sim/seeded/nemesis.hpp"

// Single faults of processes, the network, disks and clients.
namespace covey::sim {

using namespace std::chrono_literals;

void Nemesis::kill(ServerProcess& victim) {
  count("kill");
  victim.kill();
  restart_later(victim);
}

void Nemesis::shut_down(ServerProcess& victim) {
  count("clean shutdown");
  victim.shut_down();
  restart_later(victim);
}

void Nemesis::cut_power_of(ServerProcess& victim) {
  count("power cut");
  victim.cut_power();
  restart_later(victim);
}

void Nemesis::cut_all_power(ServerProcess& /*victim*/) {
  count("power cut of all servers");
  for (ServerProcess& server : world_->servers()) {
    server.cut_power();
    restart_later(server);
  }
}

void Nemesis::pause(ServerProcess& victim) {
  count("pause");
  victim.pause();
  undo_later([&victim] { victim.resume(); });
}

void Nemesis::step_wall_clock(ServerProcess& victim) {
  count("wall clock step");
  victim.step_wall_clock(random_.pick({-1h, 1h}));
}

void Nemesis::crash(ServerProcess& victim) {
  if (random_.one_in(3)) {
    victim.kill();
  } else {
    victim.cut_power();
  }
}

void Nemesis::isolate(ServerProcess& victim) {
  count("isolation");
  world_->isolate(victim);
  undo_later([this] { world_->heal(); });
}

void Nemesis::block_one_way(ServerProcess& victim) {
  count("one-way partition");
  const bool blocks_incoming = random_.one_in(2);
  for (ServerProcess* other : world_->servers_except(victim)) {
    world_->network().block(blocks_incoming ? *other : victim, blocks_incoming ? victim : *other);
  }
  undo_later([this] { world_->heal(); });
}

void Nemesis::partition_at_random(ServerProcess& /*victim*/) {
  count("partial partition");
  for (std::uint64_t left = random_.between(1, world_->servers().size()); left > 0; --left) {
    const ServerProcess& one = random_.pick(world_->servers());
    world_->network().partition(one, random_.pick(world_->servers()));
  }
  undo_later([this] { world_->heal(); });
}

void Nemesis::slow_links(ServerProcess& victim) {
  count("slow links");
  const Duration timeout = victim.options().election_timeout;
  world_->network().slow_down(victim, random_.pick({timeout / 20, timeout / 2, 2 * timeout}));
  undo_later([this] { world_->heal(); });
}

void Nemesis::reset_connections(ServerProcess& victim) {
  count("reset connections");
  for (Socket* socket : world_->network().sockets_of(victim)) {
    if (random_.one_in(2)) {
      socket->reset();
    }
  }
}

void Nemesis::blackhole_connection(ServerProcess& victim) {
  std::vector<Socket*> sockets = world_->network().sockets_of(victim);
  if (!sockets.empty()) {
    count("connection that falls silent for good");
    random_.pick(sockets)->blackhole();
  }
}

FakeDisk& Nemesis::disk_of(ServerProcess& victim) {
  return random_.one_in(2) ? victim.data_disk() : victim.log_disk();
}

// If the victim is down, the fault comes during its recovery or the synchronisation after that.
void Nemesis::fail_disk(ServerProcess& victim, DiskFault fault, std::string_view name) {
  count(name);
  if (random_.one_in(3)) {
    crash(victim);
    restart_later(victim);
  }
  disk_of(victim).fail_after(random_.below(random_.pick({4U, 30U})), fault);
  start_burst();
}

void Nemesis::cut_power_inside_job(ServerProcess& victim) {
  fail_disk(victim, DiskFault::power_cut, "power cut at a disk operation");
}

// Slows the disk under a load until several syncs are in flight.
void Nemesis::strike_overlapping_syncs(ServerProcess& victim) {
  const std::size_t wanted = random_.pick({2U, 2U, 3U, 4U});
  const auto overlaps = [&] { return victim.log_jobs_in_flight() >= wanted; };
  victim.slow_disks(random_.between(1ms, 10ms));
  for (int bursts = 0; bursts < 10 && load_ != nullptr && !overlaps(); ++bursts) {
    load_->start_burst();
    world_->run_until(overlaps, 30ms);
  }
  victim.slow_disks({});
  if (!overlaps()) {
    return;
  }
  count("crash or I/O error among overlapping syncs");
  switch (random_.below(4)) {
    case 0: kill(victim); break;
    case 1: victim.log_disk().fail_after(random_.below(2 * wanted), DiskFault::io_error); break;
    case 2: cut_all_power(victim); break;
    default: cut_power_of(victim);
  }
}

void Nemesis::fail_one_operation(ServerProcess& victim) {
  fail_disk(victim, DiskFault::io_error, "I/O error in a write or sync");
}

void Nemesis::fail_one_read(ServerProcess& victim) {
  fail_disk(victim, DiskFault::read_error, "I/O error in a read");
}

void Nemesis::fill_disk(ServerProcess& victim) {
  fail_disk(victim, DiskFault::full, "full disk");
}

void Nemesis::stall_disk(ServerProcess& victim) {
  count("stalled disk");
  victim.stall_disks(true);
  start_burst();
  undo_later([&victim] { victim.stall_disks(false); });
}

// The outage lasts about one session timeout, so that expiry races with the client's return.
void Nemesis::cause_session_long_outage(ServerProcess& victim) {
  if (load_ == nullptr) {
    return;
  }
  ClientProcess& client = random_.pick(load_->actors()).process;
  if (!client.running() || client.session().timeout > 4s) {
    return;
  }
  count("outage as long as a session");
  switch (random_.below(3)) {
    case 0: client.pause(); break;
    case 1: world_->isolate(client); break;
    default: world_->isolate(victim);
  }
  const Duration timeout = client.session().timeout;
  world_->run_for(random_.between(timeout * 7 / 10, timeout * 13 / 10));
  client.resume();
  world_->heal();
}

void Nemesis::disturb_client(ServerProcess& /*victim*/) {
  if (load_ == nullptr) {
    return;
  }
  ClientProcess& client = random_.pick(load_->actors()).process;
  if (!client.running()) {
    return;
  }
  const std::uint64_t choice = random_.below(10);
  if (choice == 0) {
    count("killed client");
    client.kill();
  } else if (choice < 3) {
    count("paused client");
    client.pause();
    undo_later([&client] { client.resume(); });
  } else if (choice < 5 || client.socket() == nullptr) {
    count("isolated client");
    world_->isolate(client);
    undo_later([this] { world_->heal(); });
  } else {
    count("client moved away from calls that are still on their way");
    const Host& server = client.socket()->remote_host();
    if (random_.one_in(2)) {
      world_->network().block(client, server);
    } else {
      world_->network().block(server, client);
    }
    start_burst();
    if (client.socket() != nullptr) {
      client.socket()->fail_locally();
    }
    undo_later([this] { world_->heal(); });
  }
}

}  // namespace covey::sim
