// Faults in several moves, which single ones would line up too rarely.

#include <algorithm>
#include <chrono>
#include <utility>

#include "tests/sim/seeded/nemesis.hpp"

namespace covey::sim {

using namespace std::chrono_literals;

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
  for (std::uint64_t left = random_.between(2, 8); left > 0; --left) {
    ++era_;
    if (!random_.one_in(3)) {
      surge();
    }
    if (random_.one_in(8)) {
      (this->*random_.pick({&Nemesis::wipe, &Nemesis::rot}))(*random_.pick(up));
    }
    ServerProcess*& place = random_.pick(up);
    stop(*place);
    std::swap(place, random_.pick(down));
    std::ranges::for_each(up, &ServerProcess::start);
    watch_joining(random_.one_in(4) ? *random_.pick(up) : *place);
  }
  for (ServerProcess& server : world_->servers()) {
    restart_later(server);
  }
}

// Returns when it has joined, or lost power on the way.
void Nemesis::watch_joining(ServerProcess& member) {
  const auto is_over = [&] { return member.serving() || !member.running(); };
  switch (random_.below(3)) {
    case 0:
      disk_of(member).fail_after(random_.below(24), DiskFault::power_cut);
      world_->run_until(is_over, 1500ms);
      member.repair_disks();
      break;
    case 1:
      world_->run_until([&] { return is_over() || (member.disks_busy() && random_.one_in(12)); },
                        1500ms);
      cut_power_under_stalled_disk(member);
      break;
    default: world_->run_until(is_over, 1500ms); world_->run_for(random_.between(0ms, 100ms));
  }
}

// Whatever the victim vouches for without waiting for its disk is believed, and then lost.
void Nemesis::cut_power_under_stalled_disk(ServerProcess& victim) {
  count("power cut under a stalled disk");
  const bool only_the_log = victim.running() && random_.one_in(2);
  only_the_log ? victim.stall_log() : victim.stall_disks(true);
  surge();
  world_->run_for(random_.between(0ms, only_the_log ? 150ms : 50ms));
  victim.cut_power();
  victim.stall_disks(false);
  restart_later(victim);
}

// Whatever the other disk thread does on the strength of a name that it can see is kept, or not.
void Nemesis::cut_power_behind_rename(ServerProcess& victim) {
  victim.snag_next_rename();
  for (int left = 4; left > 0 && !victim.snagged(); --left) {
    surge();
  }
  if (victim.snagged()) {
    count("power cut while one disk thread is stuck behind a rename");
    surge();
    surge();
    world_->run_for(random_.between(0ms, 100ms));
  }
  victim.cut_power();
  restart_later(victim);
}

// The others move on while the victim still believes in them. One may come back having forgotten.
void Nemesis::depose(ServerProcess& victim) {
  count("isolation that only the others notice");
  world_->depose(victim);
  world_->run_until([&] { return world_->leader() != &victim; }, 500ms);
  surge();
  surge();
  if (ServerProcess& other = random_.pick(world_->servers()); random_.one_in(2)) {
    if (random_.one_in(2)) {
      wipe(other);
    } else {
      other.cut_power();
    }
    world_->network().rejoin(victim, other);
    other.start();
  }
  later([this] { world_->heal(); });
}

// These faults do not end until the majority has shown that it can work around them.
void Nemesis::outlast_minority(ServerProcess& /*victim*/) {
  if (!may_injure()) {
    return;
  }
  count("minority out until the rest commit");
  recuperate();
  std::vector<ServerProcess*> majority = shuffled_voters();
  for (std::size_t left = (majority.size() - 1) / 2; left > 0; --left) {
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

}  // namespace covey::sim
