// Faults of several steps, which single random faults would line up too rarely.

#include <algorithm>
#include <chrono>
#include <utility>

#include "tests/sim/seeded/nemesis.hpp"

namespace covey::sim {

using namespace std::chrono_literals;

// Runs only a bare quorum, and keeps changing its members. Any mistake in a step of synchronisation
// then loses a committed write.
void Nemesis::rotate_bare_quorum(ServerProcess& /*victim*/) {
  std::vector<ServerProcess*> up = shuffled_voters();
  if (up.size() == 1) {
    return;
  }
  count("rotating bare quorum");
  end_faults();
  world_->run_until([this] { return world_->leader() != nullptr; }, 1s);
  std::vector<ServerProcess*> down;
  while (down.size() + 2 < up.size()) {
    down.push_back(up.back());
    up.pop_back();
    crash(*down.back());
  }
  for (std::uint64_t left = random_.between(2, 8); left > 0; --left) {
    ++generation_;
    if (!random_.one_in(3)) {
      start_burst();
    }
    if (random_.one_in(8)) {
      (this->*random_.pick({&Nemesis::wipe, &Nemesis::rot_stopped_member}))(*random_.pick(up));
    }
    ServerProcess*& place = random_.pick(up);
    crash(*place);
    std::swap(place, random_.pick(down));
    std::ranges::for_each(up, &ServerProcess::start);
    disturb_joining(random_.one_in(4) ? *random_.pick(up) : *place);
  }
  for (ServerProcess& server : world_->servers()) {
    restart_later(server);
  }
}

// Returns when the member has joined, or has lost power while it was joining.
void Nemesis::disturb_joining(ServerProcess& member) {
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

// If the victim acknowledges anything before its disk has it, this fault loses that write.
void Nemesis::cut_power_under_stalled_disk(ServerProcess& victim) {
  count("power cut under a stalled disk");
  const bool only_the_log = victim.running() && random_.one_in(2);
  only_the_log ? victim.stall_log() : victim.stall_disks(true);
  start_burst();
  world_->run_for(random_.between(0ms, only_the_log ? 150ms : 50ms));
  victim.cut_power();
  victim.stall_disks(false);
  restart_later(victim);
}

// The other disk thread can see the new name, and may act on it. The power cut may then keep those
// actions and undo the rename.
void Nemesis::cut_power_after_rename(ServerProcess& victim) {
  victim.hang_after_next_rename();
  for (int left = 4; left > 0 && !victim.is_hung_after_rename(); --left) {
    start_burst();
  }
  if (victim.is_hung_after_rename()) {
    count("power cut while one disk thread hangs after a rename");
    start_burst();
    start_burst();
    world_->run_for(random_.between(0ms, 100ms));
  }
  victim.cut_power();
  restart_later(victim);
}

// The others elect a leader while the victim still trusts its links. One of them may then reach the
// victim again, after it has lost its disk or its unsynced writes.
void Nemesis::isolate_unnoticed(ServerProcess& victim) {
  count("isolation that only the others notice");
  world_->isolate_unnoticed(victim);
  world_->run_until([&] { return world_->leader() != &victim; }, 500ms);
  start_burst();
  start_burst();
  if (ServerProcess& other = random_.pick(world_->servers()); random_.one_in(2)) {
    if (random_.one_in(2)) {
      wipe(other);
    } else {
      other.cut_power();
    }
    world_->network().heal_between(victim, other);
    other.start();
  }
  undo_later([this] { world_->heal(); });
}

// Disables a minority, and keeps it disabled until the majority has committed a write.
void Nemesis::disable_minority(ServerProcess& /*victim*/) {
  if (!can_lose_a_copy()) {
    return;
  }
  count("minority out until the rest commit");
  restore_health();
  std::vector<ServerProcess*> majority = shuffled_voters();
  for (std::size_t left = (majority.size() - 1) / 2; left > 0; --left) {
    start_burst();
    disable(*majority.back());
    majority.pop_back();
  }
  world_->run_for(random_.between(0ms, 1s));
  ClientProcess& prober = world_->add_client(majority, {.session_timeout = 2s});
  const Duration end = world_->now() + 15s;
  while (!world_->call(prober, op::SetData{"/", ""}).ok()) {
    world_->timeline().expect(world_->now() < end, "a healthy majority commits nothing");
  }
  prober.kill();
  undo_later([this] { end_faults(); });
}

void Nemesis::disable(ServerProcess& victim) {
  switch (random_.below(5)) {
    case 0: crash(victim); break;
    case 1: victim.pause(); break;
    case 2: victim.stall_disks(true); break;
    case 3: victim.stick_loop(); break;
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
