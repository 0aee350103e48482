#include <algorithm>
#include <chrono>
#include <utility>

#include "tests/sim/seeded/nemesis.hpp"

namespace covey::sim {

using namespace std::chrono_literals;

void Nemesis::kill(ServerProcess& victim) {
  count("kill");
  victim.kill();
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
  later([&victim] { victim.resume(); });
}

void Nemesis::step_wall_clock(ServerProcess& victim) {
  count("wall clock step");
  victim.step_wall_clock(random_.pick({-1h, 1h}));
}

// Only a bare quorum runs, and its members keep changing, so that each step of a synchronisation
// is all that stands between a committed write and its loss.
void Nemesis::rotate_bare_quorum(ServerProcess& /*victim*/) {
  std::vector<ServerProcess*> up = shuffled_voters();
  if (up.size() == 1) {
    return;
  }
  count("rotating bare quorum");
  relent();
  world_->run_until([this] { return world_->leader() != nullptr; }, 1s);
  std::vector<ServerProcess*> down;
  while (down.size() + 2 < up.size()) {
    down.push_back(up.back());
    up.pop_back();
    stop(*down.back());
  }
  for (std::uint64_t left = random_.between(2, 6); left > 0; --left) {
    ++era_;
    std::ranges::for_each(up, &ServerProcess::start);
    surge();
    ServerProcess*& leaver = random_.pick(up);
    ServerProcess*& newcomer = random_.pick(down);
    stop(*leaver);
    std::swap(leaver, newcomer);
    if (random_.one_in(8) && may_injure()) {
      wipe(*random_.pick(up));
    }
    admit(*leaver);
  }
  for (ServerProcess& server : world_->servers()) {
    restart_later(server);
  }
}

// These faults do not end until the majority has shown that it can work around them.
void Nemesis::outlast_minority(ServerProcess& /*victim*/) {
  if (!may_injure()) {
    return;
  }
  count("minority out until the rest commit");
  relent();
  std::vector<ServerProcess*> majority = shuffled_voters();
  for (std::size_t left = majority.size() / 2; left > 0; --left) {
    surge();
    disable(*majority.back());
    majority.pop_back();
  }
  world_->run_for(random_.between(0ms, 1s));
  ClientProcess& prober = world_->add_client(majority, {.session_timeout = 2s});
  const Duration end = world_->now() + 15s;
  while (!world_->call(prober, op::SetData{"/", ""}).ok()) {
    world_->timeline().expect(world_->now() < end, "a sound majority commits nothing");
  }
  prober.kill();
  later([this] { relent(); });
}

void Nemesis::disable(ServerProcess& victim) {
  switch (random_.below(4)) {
    case 0: stop(victim); break;
    case 1: victim.pause(); break;
    case 2: victim.stall_disks(true); break;
    default:
      for (ServerProcess* other : world_->servers_except(victim)) {
        if (random_.one_in(2)) {
          world_->network().block(victim, *other);
        }
        if (random_.one_in(2)) {
          world_->network().block(*other, victim);
        }
      }
  }
}

void Nemesis::stop(ServerProcess& victim) {
  if (random_.one_in(3)) {
    victim.kill();
  } else {
    victim.cut_power();
  }
}

// Returns when it has joined, or lost power on the way.
void Nemesis::admit(ServerProcess& newcomer) {
  newcomer.start();
  if (random_.one_in(2)) {
    disk_of(newcomer).fail_after(random_.below(24), DiskFault::power_cut);
  }
  world_->run_until([&] { return newcomer.serving() || !newcomer.running(); }, 1500ms);
  newcomer.repair_disks();
  if (newcomer.serving() && random_.one_in(2)) {
    world_->run_for(random_.between(0ms, 300ms));
  }
}

void Nemesis::isolate(ServerProcess& victim) {
  count("isolation");
  world_->isolate(victim);
  later([this] { world_->heal(); });
}

// The others hear at once that the victim is gone, while it goes on believing in them.
void Nemesis::depose(ServerProcess& victim) {
  count("isolation that only the others notice");
  world_->isolate(victim);
  for (ServerProcess* other : world_->servers_except(victim)) {
    for (Socket* socket : world_->network().sockets_of(*other)) {
      if (&socket->remote_host() == &victim) {
        socket->reset();
      }
    }
  }
  world_->run_until([&] { return world_->leader() != &victim; }, 500ms);
  surge();
  surge();
  later([this] { world_->heal(); });
}

void Nemesis::block_one_way(ServerProcess& victim) {
  count("one-way partition");
  const bool deaf = random_.one_in(2);
  for (ServerProcess* other : world_->servers_except(victim)) {
    world_->network().block(deaf ? *other : victim, deaf ? victim : *other);
  }
  later([this] { world_->heal(); });
}

void Nemesis::partition_at_random(ServerProcess& /*victim*/) {
  count("partial partition");
  for (std::uint64_t left = random_.between(1, world_->servers().size()); left > 0; --left) {
    const ServerProcess& one = random_.pick(world_->servers());
    world_->network().partition(one, random_.pick(world_->servers()));
  }
  later([this] { world_->heal(); });
}

void Nemesis::reset_connections(ServerProcess& victim) {
  count("reset connections");
  for (Socket* socket : world_->network().sockets_of(victim)) {
    if (random_.one_in(2)) {
      socket->reset();
    }
  }
}

void Nemesis::silence_connection(ServerProcess& victim) {
  std::vector<Socket*> sockets = world_->network().sockets_of(victim);
  if (!sockets.empty()) {
    count("connection that falls silent for good");
    random_.pick(sockets)->silence();
  }
}

FakeDisk& Nemesis::disk_of(ServerProcess& victim) {
  return random_.one_in(2) ? victim.data_disk() : victim.log_disk();
}

// On a server that is down, it strikes during recovery or the synchronisation after it.
void Nemesis::fail_disk(ServerProcess& victim, DiskFault fault, std::string_view name) {
  count(name);
  if (random_.one_in(3)) {
    stop(victim);
    restart_later(victim);
  }
  disk_of(victim).fail_after(random_.below(random_.pick({4U, 30U})), fault);
  surge();
}

void Nemesis::cut_power_inside_job(ServerProcess& victim) {
  fail_disk(victim, DiskFault::power_cut, "power cut at a disk operation");
}

void Nemesis::fail_one_operation(ServerProcess& victim) {
  fail_disk(victim, DiskFault::io_error, "I/O error");
}

void Nemesis::fill_disk(ServerProcess& victim) {
  fail_disk(victim, DiskFault::full, "full disk");
}

void Nemesis::stall_disk(ServerProcess& victim) {
  count("stalled disk");
  victim.stall_disks(true);
  surge();
  later([&victim] { victim.stall_disks(false); });
}

// A second lost copy is more than the ensemble promises to survive.
bool Nemesis::may_injure() const {
  return world_->server(1).options().voters.size() > 1 &&
         std::ranges::all_of(world_->servers(), [this](const ServerProcess& server) {
           return !server.injured() && world_->referee().has_served(server.id());
         });
}

void Nemesis::wipe(ServerProcess& victim) {
  if (may_injure()) {
    count("wiped member");
    stop(victim);
    victim.wipe();
    restart_later(victim);
  }
}

// Rot in the last, unconfirmed batches passes for a torn tail, so the bit must be older than that.
void Nemesis::rot(ServerProcess& victim) {
  constexpr std::size_t kNeighbourhoodBytes = 64;
  FakeDisk& disk = disk_of(victim);
  std::vector<std::string> names = disk.list();
  if (!may_injure() || load_ == nullptr || names.empty()) {
    return;
  }
  const std::string name = random_.pick(names);
  if (disk.written_bytes(name) == 0) {
    return;
  }
  const std::uint64_t offset = random_.below(disk.written_bytes(name));
  const auto neighbourhood = [&] {
    const auto file = disk.open(name);
    return file ? file->read(offset, kNeighbourhoodBytes) : Bytes{};
  };
  const Bytes before = neighbourhood();
  if (!confirm_log_of(victim)) {
    return;
  }
  surge();
  stop(victim);
  restart_later(victim);
  if (neighbourhood() == before) {
    count("bit rot");
    victim.flip_bit(disk, name, (offset * 8) + random_.below(8));
  }
}

// Puts synced batches behind whatever the victim's log holds now.
bool Nemesis::confirm_log_of(const ServerProcess& victim) {
  const Epoch epoch = victim.report().epoch;
  const std::uint64_t life = victim.starts();
  for (int batch = 0; batch < 3; ++batch) {
    const Pending written = load_->auditor().submit(op::SetData{"/", ""});
    const auto synced = [&] {
      return written.ready() && written->ok() && victim.serving() && victim.starts() == life &&
             victim.report().epoch == epoch && victim.report().applied >= written->stat.mzxid &&
             !victim.disks_busy();
    };
    if (!world_->run_until(synced, 300ms)) {
      return false;
    }
  }
  return true;
}

// For about as long as a session lasts, so that expiry races with the client's return.
void Nemesis::starve_sessions(ServerProcess& victim) {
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
    later([&client] { client.resume(); });
  } else if (choice < 5 || client.socket() == nullptr) {
    count("isolated client");
    world_->isolate(client);
    later([this] { world_->heal(); });
  } else {
    count("client moved away from calls that are still on their way");
    const Host& server = client.socket()->remote_host();
    if (random_.one_in(2)) {
      world_->network().block(client, server);
    } else {
      world_->network().block(server, client);
    }
    surge();
    if (client.socket() != nullptr) {
      client.socket()->abandon();
    }
    later([this] { world_->heal(); });
  }
}

}  // namespace covey::sim
