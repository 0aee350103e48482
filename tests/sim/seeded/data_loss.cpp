// Faults that destroy one member's copy of the data, which the other members must then restore.

#include <algorithm>
#include <chrono>
#include <utility>

#include "tests/sim/seeded/nemesis.hpp"

namespace covey::sim {

using namespace std::chrono_literals;

bool Nemesis::all_have_their_data() const {
  return std::ranges::all_of(world_->servers(), [this](const ServerProcess& server) {
    return !server.needs_repair() && world_->checker().has_served(server.id());
  });
}

// A second lost copy is more than the ensemble promises to survive.
bool Nemesis::can_lose_a_copy() const {
  return world_->servers().front().options().voters().size() > 1 && all_have_their_data();
}

void Nemesis::wipe(ServerProcess& victim) {
  if (can_lose_a_copy()) {
    count("wiped member");
    crash(victim);
    victim.wipe();
    restart_later(victim);
  }
}

void Nemesis::rot_stopped_member(ServerProcess& victim) {
  if (const auto target = find_rot_target(victim)) {
    start_burst();
    crash(victim);
    restart_later(victim);
    if (flip_bit_at(victim, *target)) {
      count("bit rot in a stopped member");
    }
  }
}

// Nothing reads the file until a follower that has been away needs what is in it.
void Nemesis::rot_under_leader(ServerProcess& victim) {
  ServerProcess* leader = world_->leader();
  if (leader == nullptr || !can_lose_a_copy()) {
    return;
  }
  ServerProcess& absent = &victim != leader ? victim : *world_->servers_except(victim).front();
  crash(absent);
  for (std::uint64_t left = random_.between(1, 4); left > 0; --left) {
    start_burst();
  }
  if (const auto target = find_rot_target(*leader); target && flip_bit_at(*leader, *target)) {
    count("bit rot under a running leader");
  }
  restart_later(absent);
}

// The victim must be detected and rebuilt, even if it loses power meanwhile. This has to be the
// only fault: if a member that was down got the victim's snapshot, those two would outvote the
// member that is right.
void Nemesis::corrupt_tree(ServerProcess& victim) {
  if (!can_lose_a_copy() || load_ == nullptr) {
    return;
  }
  restore_health();
  if (!std::ranges::all_of(world_->servers(), [this](const ServerProcess& each) {
        return append_synced_batches(each);
      })) {
    return;
  }
  count(victim.leading() ? "corrupt tree on the leader" : "corrupt tree on a follower");
  victim.corrupt_tree();
  const auto await_detection = [&] {
    const Duration end = world_->now() + 20s;
    while (!world_->run_until([&] { return !victim.has_corrupt_tree(); }, 300ms)) {
      world_->timeline().expect(world_->now() < end,
                                "{} has a corrupt tree, which is never detected", victim.name());
      start_burst();
    }
  };
  await_detection();
  if (random_.one_in(2)) {
    world_->run_for(random_.between(0ms, random_.pick({1ms, 20ms})));
    victim.cut_power();
    world_->await_catching_up();
    victim.start();
    await_detection();
  }
  world_->await("the server with the corrupt tree to be rebuilt",
                [&] { return !victim.needs_repair(); });
}

Bytes Nemesis::RotTarget::read() const {
  constexpr std::size_t kNeighbourhoodBytes = 64;
  return disk.peek(file, offset, kNeighbourhoodBytes);
}

// Chooses a byte, and then has more batches synced after it. The victim may crash at any moment,
// and rot in its very last writes could not be told from a torn tail.
std::optional<Nemesis::RotTarget> Nemesis::find_rot_target(ServerProcess& victim) {
  FakeDisk& disk = disk_of(victim);
  std::vector<std::string> names = disk.list();
  if (!can_lose_a_copy() || load_ == nullptr || names.empty()) {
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
  RotTarget target{disk, name, random_.below(disk.written_bytes(name))};
  target.neighbourhood = target.read();
  return append_synced_batches(victim) && can_lose_a_copy() ? std::optional(std::move(target))
                                                            : std::nullopt;
}

bool Nemesis::flip_bit_at(ServerProcess& victim, const RotTarget& target) {
  const bool is_unchanged = target.read() == target.neighbourhood;
  if (is_unchanged) {
    victim.flip_bit(target.disk, target.file, (target.offset * 8) + random_.below(8));
  }
  return is_unchanged;
}

// Returns true once the victim has synced three more batches after all that its log holds now.
bool Nemesis::append_synced_batches(const ServerProcess& victim) {
  const Epoch epoch = victim.report().epoch;
  const std::uint64_t incarnation = victim.starts();
  for (int batch = 0; batch < 3; ++batch) {
    const Pending written = load_->verifier().submit(op::SetData{"/", ""});
    const auto synced = [&] {
      return written.ready() && written->ok() && victim.serving() &&
             victim.starts() == incarnation && victim.report().epoch == epoch &&
             victim.report().applied >= written->stat.mzxid && !victim.disks_busy();
    };
    if (!world_->run_until(synced, 300ms)) {
      return false;
    }
  }
  return true;
}

}  // namespace covey::sim
