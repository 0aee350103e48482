// Chooses the time, the kind and the victim of each fault. The other files define the faults.

#include "tests/sim/seeded/nemesis.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

namespace covey::sim {

using namespace std::chrono_literals;

Nemesis::Nemesis(World& world, Counters& counters)
    : world_(&world), counters_(&counters), random_(world.random().fork()) {
  // Each seed leaves many kinds out, so that it explores the remaining kinds more deeply.
  const std::array faults{
      &Nemesis::kill,
      &Nemesis::cut_all_power,
      &Nemesis::pause,
      &Nemesis::step_wall_clock,
      &Nemesis::rotate_bare_quorum,
      &Nemesis::disable_minority,
      &Nemesis::cause_session_long_outage,
      &Nemesis::isolate,
      &Nemesis::isolate_unnoticed,
      &Nemesis::block_one_way,
      &Nemesis::partition_at_random,
      &Nemesis::slow_links,
      &Nemesis::reset_connections,
      &Nemesis::blackhole_connection,
      &Nemesis::cut_power_inside_job,
      &Nemesis::fail_one_operation,
      &Nemesis::fail_one_read,
      &Nemesis::fill_disk,
      &Nemesis::stall_disk,
      &Nemesis::cut_power_under_stalled_disk,
      &Nemesis::cut_power_after_rename,
      &Nemesis::wipe,
      &Nemesis::rot_stopped_member,
      &Nemesis::rot_under_leader,
      &Nemesis::disturb_client,
      &Nemesis::transfer_leadership,
      &Nemesis::take_snapshot,
      &Nemesis::shut_down,
      &Nemesis::damage_member,
      &Nemesis::damage_the_only_copy,
      &Nemesis::rot_until_scrubbed,
      &Nemesis::misconfigure,
      &Nemesis::start_from_old_copy,
      &Nemesis::change_address,
      &Nemesis::send_admin_request,
      &Nemesis::take_backup,
      &Nemesis::slow_processor,
      &Nemesis::stick_loop,
      &Nemesis::throttle_links,
      &Nemesis::slow_disk,
  };
  mix_ = {&Nemesis::cut_power_of, &Nemesis::rotate_bare_quorum};
  for (const Fault fault : faults) {
    mix_.insert(mix_.end(), random_.pick({0U, 0U, 0U, 1U, 1U, 4U}), fault);
  }
  if (random_.one_in(2)) {
    mix_.push_back(&Nemesis::corrupt_tree);
  }
  if (random_.one_in(2)) {
    mix_.push_back(&Nemesis::strike_during_heavy_load);
  }
  // Syncs overlap only in a segment that has room for many pages.
  if (world.servers().front().options().segment_bytes >= 64 * kKiB) {
    mix_.insert(mix_.end(), mix_.size() / 6, &Nemesis::strike_overlapping_syncs);
  }
  if (world.servers().front().options().policy.reconfig) {
    mix_.insert(mix_.end(), mix_.size() / 2, &Nemesis::reconfigure);
  }
  for (ServerProcess& server : world.servers()) {
    restart_on_disk_failure(server);
  }
}

void Nemesis::restart_on_disk_failure(ServerProcess& server) {
  server.on_disk_failure([this, &server] { restart_later(server); });
}

void Nemesis::inject_fault() {
  ServerProcess& victim = await_victim();
  (this->*random_.pick(mix_))(victim);
}

void Nemesis::end_faults() {
  ++generation_;
  world_->heal();
  for (ServerProcess& server : world_->servers()) {
    server.repair_disks();
    server.stall_disks(false);
    server.slow_disks({});
    server.restore_processor();
    server.resume();
    server.start();
  }
  std::ranges::for_each(world_->clients(), &ClientProcess::resume);
}

ServerProcess& Nemesis::await_victim() {
  ServerProcess* victim = random_.one_in(2) ? await_server_in_transition() : nullptr;
  if (victim == nullptr) {
    world_->run_for(random_.between(0ms, random_.pick({20ms, 500ms, 1500ms})));
    start_burst();
  }
  if (world_->leader() != nullptr && random_.one_in(victim == nullptr ? 2 : 4)) {
    return *world_->leader();
  }
  return victim != nullptr ? *victim : random_.pick(world_->servers());
}

// Waits until a server is a few turns into an election or a synchronisation, or just past one.
ServerProcess* Nemesis::await_server_in_transition() {
  auto& servers = world_->servers();
  const auto joining = [](const ServerProcess& server) {
    return !server.serving() && server.disks_busy();
  };
  if (!world_->run_until([&] { return std::ranges::any_of(servers, joining); }, 1s)) {
    return nullptr;
  }
  ServerProcess& server = *std::ranges::find_if(servers, joining);
  if (random_.one_in(3)) {
    world_->run_until([&] { return server.serving(); }, 500ms);
    start_burst();
  } else {
    const std::uint64_t turn = server.turns() + random_.below(random_.pick({3U, 12U}));
    world_->run_until([&] { return server.turns() >= turn; }, 200ms);
  }
  return &server;
}

std::vector<ServerProcess*> Nemesis::shuffled_voters() {
  std::vector<ServerProcess*> voters;
  const ServerProcess* leader = world_->leader();
  const bool known = leader != nullptr && leader->report().mode == server::Mode::leader;
  for (const ServerId voter : known ? leader->replica().ensemble().voters()
                                    : world_->servers().front().options().voters()) {
    voters.push_back(&world_->server(voter));
    std::swap(voters.back(), random_.pick(voters));
  }
  return voters;
}

// Prepares for a fault whose outcome is certain only if no other fault overlaps it.
void Nemesis::restore_health() {
  end_faults();
  await_reconfigs();
  readmit_removed_members();
  await_catching_up();
}

// With small slices a snapshot can travel more slowly than the clients write, so the load pauses.
void Nemesis::await_catching_up() {
  const bool must_pause =
      load_ != nullptr && world_->servers().front().options().snapshot_slice_bytes <
                              server::Options{}.snapshot_slice_bytes;
  if (must_pause) {
    load_->set_paused(true);
  }
  world_->await_catching_up();
  if (must_pause) {
    load_->set_paused(false);
  }
}

// Returns in the middle of the burst.
void Nemesis::start_burst() {
  if (load_ != nullptr) {
    load_->start_burst();
    world_->run_for(random_.between(0ms, random_.pick({2ms, 5ms, 20ms})));
  }
}

void Nemesis::undo_later(std::function<void()> undo) {
  const Duration outage = random_.between(0ms, random_.pick({20ms, 300ms, 1000ms, 3000ms}));
  world_->timeline().after(outage, [this, generation = generation_, undo = std::move(undo)] {
    if (generation == generation_) {
      undo();
    }
  });
}

void Nemesis::restart_later(ServerProcess& server) {
  undo_later([this, &server] {
    if (random_.one_in(2)) {
      server.repair_disks();
    }
    server.start();
  });
}

}  // namespace covey::sim
