// Faults that take a member's copy of the data away, and that the others must make good.

#include <algorithm>
#include <chrono>
#include <utility>

#include "tests/sim/seeded/nemesis.hpp"

namespace covey::sim {

using namespace std::chrono_literals;

bool Nemesis::is_whole() const {
  return std::ranges::all_of(world_->servers(), [this](const ServerProcess& server) {
    return !server.injured() && world_->referee().has_served(server.id());
  });
}

// A second lost copy is more than the ensemble promises to survive.
bool Nemesis::may_injure() const {
  return world_->servers().front().options().voters().size() > 1 && is_whole();
}

void Nemesis::wipe(ServerProcess& victim) {
  if (may_injure()) {
    count("wiped member");
    stop(victim);
    victim.wipe();
    restart_later(victim);
  }
}

void Nemesis::rot(ServerProcess& victim) {
  if (const auto spot = find_spot(victim)) {
    surge();
    stop(victim);
    restart_later(victim);
    if (flip_bit_at(victim, *spot)) {
      count("bit rot in a stopped member");
    }
  }
}

// Nothing reads the file until a follower that has been away needs what is in it.
void Nemesis::rot_under_leader(ServerProcess& victim) {
  ServerProcess* leader = world_->leader();
  if (leader == nullptr || !may_injure()) {
    return;
  }
  ServerProcess& absent = &victim != leader ? victim : *world_->servers_except(victim).front();
  stop(absent);
  for (std::uint64_t left = random_.between(1, 4); left > 0; --left) {
    surge();
  }
  if (const auto spot = find_spot(*leader); spot && flip_bit_at(*leader, *spot)) {
    count("bit rot under a running leader");
  }
  restart_later(absent);
}

// It must be found out and rebuilt, even if it loses power on the way. It has to be the only fault:
// if a member that was away got its snapshot, the two would outvote the one that is right.
void Nemesis::alter_tree(ServerProcess& victim) {
  if (!may_injure() || load_ == nullptr) {
    return;
  }
  recuperate();
  if (!std::ranges::all_of(world_->servers(),
                           [this](const ServerProcess& each) { return confirm_log_of(each); })) {
    return;
  }
  count(victim.leading() ? "altered tree on the leader" : "altered tree on a follower");
  victim.alter_tree();
  const auto await_verdict = [&] {
    const Duration end = world_->now() + 20s;
    while (!world_->run_until([&] { return !victim.altered(); }, 300ms)) {
      world_->timeline().expect(world_->now() < end, "{} is never found out", victim.name());
      surge();
    }
  };
  await_verdict();
  if (random_.one_in(2)) {
    world_->run_for(random_.between(0ms, random_.pick({1ms, 20ms})));
    victim.cut_power();
    world_->await_catching_up();
    victim.start();
    await_verdict();
  }
  world_->await("the altered server to be rebuilt", [&] { return !victim.injured(); });
}

Bytes Nemesis::Spot::read() const {
  constexpr std::size_t kNeighbourhoodBytes = 64;
  return disk.peek(file, offset, kNeighbourhoodBytes);
}

// The victim may crash at any moment, and rot in a write of its last moments passes for a torn
// tail.
std::optional<Nemesis::Spot> Nemesis::find_spot(ServerProcess& victim) {
  FakeDisk& disk = disk_of(victim);
  std::vector<std::string> names = disk.list();
  if (!may_injure() || load_ == nullptr || names.empty()) {
    return std::nullopt;
  }
  // Most files are never read again, but the newest log segment and snapshot are.
  std::string name = random_.pick(names);
  const std::string_view kind = random_.pick({"log", "log", "snapshot", "any"});
  std::erase_if(names, [&](const std::string& each) { return !each.starts_with(kind); });
  if (!names.empty()) {
    name = std::ranges::max(names);
  }
  if (disk.written_bytes(name) == 0) {
    return std::nullopt;
  }
  Spot spot{disk, name, random_.below(disk.written_bytes(name))};
  spot.neighbourhood = spot.read();
  return confirm_log_of(victim) && may_injure() ? std::optional(std::move(spot)) : std::nullopt;
}

bool Nemesis::flip_bit_at(ServerProcess& victim, const Spot& spot) {
  const bool is_unchanged = spot.read() == spot.neighbourhood;
  if (is_unchanged) {
    victim.flip_bit(spot.disk, spot.file, (spot.offset * 8) + random_.below(8));
  }
  return is_unchanged;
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

}  // namespace covey::sim
