#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/sim/workloads/load.hpp"
#include "tests/sim/world/world.hpp"

namespace covey::sim {

// Injects a seeded mix of faults into a World, at the worst moments that it can find. Each fault
// ends by itself after a while, so faults overlap.
class Nemesis {
 public:
  Nemesis(World& world, Counters& counters);
  Nemesis(const Nemesis&) = delete;
  Nemesis& operator=(const Nemesis&) = delete;
  ~Nemesis() = default;

  // Faults can also be injected without a load, while the ensemble is forming.
  void set_load(Load* load) { load_ = load; }
  void inject_fault();
  void cut_power_of(ServerProcess& victim);
  // Runs a heavy load on slow processors, which must cause no election and cost no client its
  // session. Call it before any fault.
  void run_heavy_load_alone();
  // Ends every fault.
  void end_faults();
  // Makes observers of the servers that were removed, which might otherwise never find a leader.
  // Call it after end_faults().
  void readmit_removed_members();
  // Wipes a majority, and forces a recovery from a survivor. Every server is left stopped.
  void destroy_majority();
  void restart_on_disk_failure(ServerProcess& server);

 private:
  using Fault = void (Nemesis::*)(ServerProcess& victim);

  ServerProcess& await_victim();
  ServerProcess* await_server_in_transition();
  std::vector<ServerProcess*> shuffled_voters();
  void restore_health();
  void await_reconfigs();
  void await_catching_up();
  void start_burst();
  void undo_later(std::function<void()> undo);
  void restart_later(ServerProcess& server);
  void count(std::string_view fault) { ++(*counters_)[text("fault: {}", fault)]; }

  // Processes.
  void kill(ServerProcess& victim);
  void cut_all_power(ServerProcess& victim);
  void pause(ServerProcess& victim);
  void step_wall_clock(ServerProcess& victim);
  void crash(ServerProcess& victim);

  // The network.
  void isolate(ServerProcess& victim);
  void block_one_way(ServerProcess& victim);
  void partition_at_random(ServerProcess& victim);
  void slow_links(ServerProcess& victim);
  void reset_connections(ServerProcess& victim);
  void blackhole_connection(ServerProcess& victim);

  // Disks.
  FakeDisk& disk_of(ServerProcess& victim);
  void fail_disk(ServerProcess& victim, DiskFault fault, std::string_view name);
  void cut_power_inside_job(ServerProcess& victim);
  void strike_overlapping_syncs(ServerProcess& victim);
  void fail_one_operation(ServerProcess& victim);
  void fail_one_read(ServerProcess& victim);
  void fill_disk(ServerProcess& victim);
  void stall_disk(ServerProcess& victim);
  [[nodiscard]] bool all_have_their_data() const;
  [[nodiscard]] bool can_lose_a_copy() const;
  void wipe(ServerProcess& victim);
  // A byte in a file, with the bytes that follow it, which show whether it has been rewritten
  // since.
  struct RotTarget {
    FakeDisk& disk;
    std::string file;
    std::uint64_t offset;
    Bytes neighbourhood;

    [[nodiscard]] Bytes read() const;
  };
  std::optional<RotTarget> find_rot_target(ServerProcess& victim);
  bool flip_bit_at(ServerProcess& victim, const RotTarget& target);
  void rot_stopped_member(ServerProcess& victim);
  void rot_under_leader(ServerProcess& victim);
  void corrupt_tree(ServerProcess& victim);
  bool append_synced_batches(const ServerProcess& victim);

  // Damage to any part of any file, the end of the log included.
  void stop_when_idle(ServerProcess& victim);
  void damage_a_file(ServerProcess& victim, const ServerProcess::Image& older);
  void damage_member(ServerProcess& victim);
  void damage_the_only_copy(ServerProcess& victim);
  void rot_until_scrubbed(ServerProcess& victim);

  // An operator's mistakes.
  void misconfigure(ServerProcess& victim);
  void start_with_wrong_setting(ServerProcess& server, std::uint64_t mistake);
  void start_from_old_copy(ServerProcess& victim);
  [[nodiscard]] bool peers_saw_it_pass(const ServerProcess& victim, Zxid zxid);

  // Clients.
  void cause_session_long_outage(ServerProcess& victim);
  void disturb_client(ServerProcess& victim);

  // Slowness and overload.
  void slow_processor(ServerProcess& victim);
  void stick_loop(ServerProcess& victim);
  void throttle_links(ServerProcess& victim);
  void slow_disk(ServerProcess& victim);
  void let_it_fall_behind(const ServerProcess& victim);
  void strike_during_heavy_load(ServerProcess& victim);
  void slow_all_processors(Duration turn);

  // An operator.
  void reconfigure(ServerProcess& victim);
  void transfer_leadership(ServerProcess& victim);
  void take_snapshot(ServerProcess& victim);
  void send_admin_request(ServerProcess& victim);
  void take_backup(ServerProcess& victim);
  void change_address(ServerProcess& victim);
  void shut_down(ServerProcess& victim);
  void maybe_inject_fault(ServerProcess& victim);

  // Faults of several steps.
  void rotate_bare_quorum(ServerProcess& victim);
  void disturb_joining(ServerProcess& member);
  void cut_power_under_stalled_disk(ServerProcess& victim);
  void cut_power_after_rename(ServerProcess& victim);
  void isolate_unnoticed(ServerProcess& victim);
  void disable_minority(ServerProcess& victim);
  void disable(ServerProcess& victim);

  World* world_;
  Counters* counters_;
  Load* load_ = nullptr;
  Random random_;
  std::vector<const RawClient*> reconfigs_;         // Sent since await_reconfigs().
  std::vector<const AdminClient*> admin_requests_;  // Also sent since then.
  std::vector<Fault> mix_;                          // A fault appears as often as its weight.
  std::uint64_t generation_ = 0;  // Raising it cancels every pending undo_later().
};

}  // namespace covey::sim
