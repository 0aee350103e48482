// Faults that damage any part of any file. No server may then serve without a committed write,
// which the InvariantChecker checks. Putting the files back must be enough to repair a server.

#include <algorithm>
#include <chrono>

#include "tests/sim/seeded/nemesis.hpp"
#include "tests/sim/world/damage.hpp"

namespace covey::sim {

using namespace std::chrono_literals;

// Stops the victim cleanly, or crashes it 100 ms and one sync after its last write.
void Nemesis::stop_when_idle(ServerProcess& victim) {
  if (random_.one_in(2)) {
    victim.shut_down();
    return;
  }
  load_->set_paused(true);
  const Duration end = world_->now() + 2s;
  bool is_idle = false;
  while (!is_idle && world_->now() < end) {
    world_->run_until([&] { return !victim.disks_busy(); }, 1s);
    const std::uint64_t syncs = victim.log_syncs();
    world_->run_for(100ms);
    is_idle = victim.log_syncs() == syncs && !victim.disks_busy();
  }
  is_idle ? crash(victim) : victim.shut_down();
  load_->set_paused(false);
}

void Nemesis::damage_a_file(ServerProcess& victim, const ServerProcess::Image& older) {
  ServerProcess::Image image = victim.image();
  const bool in_newest_segment = random_.one_in(2);
  const std::size_t disk = in_newest_segment ? image.size() - 1 : random_.below(image.size());
  std::vector<std::string> names;
  for (const auto& [name, contents] : image[disk]) {
    if (used_bytes(contents) > 0 && (!in_newest_segment || name.starts_with("log.")) &&
        !name.ends_with(".damaged") && !name.ends_with(".draft")) {
      names.push_back(name);
    }
  }
  const std::string name = in_newest_segment ? names.back() : random_.pick(names);
  const std::size_t used = used_bytes(image[disk][name]);
  const std::size_t offset =
      used - 1 - random_.below(random_.one_in(2) ? used : std::min<std::size_t>(used, 100));
  const FileDamage damage = random_.pick(kFileDamages);
  count(text("{} in {}", name_of(damage), in_newest_segment ? "the newest segment" : "any file"));
  world_->timeline().note(victim.name(), "! {} at byte {} of {}", name_of(damage), offset, name);
  apply_damage(damage, image[disk], name, offset, older[disk]);
  victim.replace_files(image);
  if (damage == FileDamage::flipped_bit && random_.one_in(3)) {
    count("unreadable sector");
    (disk == 0 ? victim.data_disk() : victim.log_disk()).make_unreadable(name, offset);
  }
}

// Only a bare quorum gets the last writes. The damaged member then restarts beside the members that
// lack them.
void Nemesis::damage_member(ServerProcess& /*victim*/) {
  if (!can_lose_a_copy() || load_ == nullptr) {
    return;
  }
  restore_health();
  std::vector<ServerProcess*> up = shuffled_voters();
  ServerProcess& victim = *up.front();
  const ServerProcess::Image older = victim.image();
  std::vector<ServerProcess*> stale;
  for (; stale.size() + 2 < up.size(); up.pop_back()) {
    stale.push_back(up.back());
    crash(*stale.back());
  }
  append_synced_batches(victim);
  stop_when_idle(victim);
  for (ServerProcess* server : up) {
    crash(*server);
  }
  damage_a_file(victim, older);

  const ServerProcess::Image damaged = victim.image();
  const std::string refusal = victim.try_to_start();
  std::ranges::for_each(stale, &ServerProcess::start);
  world_->run_for(random_.between(0ms, 600ms));
  if (!victim.running() || victim.report().rebuilding) {
    world_->timeline().expect(victim.image() == damaged,
                              "{} changed its damaged files without a leader", victim.name());
  }
  if (!refusal.empty()) {
    count("member emptied, since its log directory looked wrong");
    victim.wipe();
  }
  for (ServerProcess& server : world_->servers()) {
    restart_later(server);
  }
}

// No peer can rebuild a lone voter. It must refuse to serve and change nothing, so that putting the
// right files back works.
void Nemesis::damage_the_only_copy(ServerProcess& /*victim*/) {
  if (can_lose_a_copy() || !all_have_their_data() || load_ == nullptr) {
    return;
  }
  restore_health();
  ServerProcess& victim = *shuffled_voters().front();
  const ServerProcess::Image older = victim.image();
  append_synced_batches(victim);
  stop_when_idle(victim);
  const ServerProcess::Image whole = victim.image();
  damage_a_file(victim, older);

  const ServerProcess::Image damaged = victim.image();
  if (victim.try_to_start().empty() && !victim.report().rebuilding) {
    count("lone voter started after harmless damage");
    return;
  }
  count("lone voter refused to serve, and got its files back");
  world_->run_for(random_.between(0ms, 200ms));
  crash(victim);
  world_->timeline().expect(victim.image() == damaged, "{} changed its damaged files",
                            victim.name());
  victim.replace_files(whole);
  victim.mark_repaired();
  restart_later(victim);
}

// Flips a bit that only the scrubber will read. Once the file has been replaced, even a lone voter
// must be able to restart.
void Nemesis::rot_until_scrubbed(ServerProcess& victim) {
  if (!all_have_their_data() || load_ == nullptr || victim.options().scrub_interval > 1s) {
    return;
  }
  restore_health();
  FakeDisk& disk = disk_of(victim);
  std::vector<std::string> names = disk.list();
  const std::string name = random_.pick(names);
  if (disk.written_bytes(name) == 0) {
    return;
  }
  count("bit rot that only scrubbing finds");
  victim.flip_bit(disk, name, random_.below(8 * disk.written_bytes(name)));
  const std::uint64_t passes = victim.replica().metrics().scrubs;
  // One pass may be under way, the next finds the rot, and the third follows the repair.
  world_->await("three passes over the files", [&] {
    return victim.running() && victim.replica().metrics().scrubs >= passes + 3;
  });
  victim.mark_repaired();
  cut_power_of(victim);
}

}  // namespace covey::sim
