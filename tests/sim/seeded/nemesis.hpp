#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/sim/workloads/load.hpp"
#include "tests/sim/world/world.hpp"

namespace covey::sim {

// Strikes a world with a seeded mix of faults, at the worst moments that it can find. Each fault
// ends by itself after a while, so faults overlap.
class Nemesis {
 public:
  Nemesis(World& world, Tally& tally);
  Nemesis(const Nemesis&) = delete;
  Nemesis& operator=(const Nemesis&) = delete;
  ~Nemesis() = default;

  // It can strike without one, while the ensemble is forming.
  void set_load(Load* load) { load_ = load; }
  void strike();
  void cut_power_of(ServerProcess& victim);
  // Ends every fault.
  void relent();
  // Then makes observers of those that were removed, which might never find a leader otherwise.
  void readmit_everyone();
  // Wipes a majority, and forces a recovery from a survivor. Every server is left stopped.
  void destroy_majority();
  void supervise(ServerProcess& server);

 private:
  using Fault = void (Nemesis::*)(ServerProcess& victim);

  ServerProcess& await_victim();
  ServerProcess* await_server_in_transition();
  std::vector<ServerProcess*> shuffled_voters();
  void recuperate();
  void await_reconfigs();
  void await_catching_up();
  void surge();
  void later(std::function<void()> undo);
  void restart_later(ServerProcess& server);
  void count(std::string_view fault) { ++(*tally_)[text("fault: {}", fault)]; }

  // Processes.
  void kill(ServerProcess& victim);
  void cut_all_power(ServerProcess& victim);
  void pause(ServerProcess& victim);
  void step_wall_clock(ServerProcess& victim);
  void stop(ServerProcess& victim);

  // The network.
  void isolate(ServerProcess& victim);
  void block_one_way(ServerProcess& victim);
  void partition_at_random(ServerProcess& victim);
  void slow_links(ServerProcess& victim);
  void reset_connections(ServerProcess& victim);
  void silence_connection(ServerProcess& victim);

  // Disks.
  FakeDisk& disk_of(ServerProcess& victim);
  void fail_disk(ServerProcess& victim, DiskFault fault, std::string_view name);
  void cut_power_inside_job(ServerProcess& victim);
  void fail_one_operation(ServerProcess& victim);
  void fail_one_read(ServerProcess& victim);
  void fill_disk(ServerProcess& victim);
  void stall_disk(ServerProcess& victim);
  [[nodiscard]] bool is_whole() const;
  [[nodiscard]] bool may_injure() const;
  void wipe(ServerProcess& victim);
  // A byte that is old enough to be known as synced, once it has been confirmed.
  struct Spot {
    FakeDisk& disk;
    std::string file;
    std::uint64_t offset;
    Bytes neighbourhood;

    [[nodiscard]] Bytes read() const;
  };
  std::optional<Spot> find_spot(ServerProcess& victim);
  bool flip_bit_at(ServerProcess& victim, const Spot& spot);
  void rot(ServerProcess& victim);
  void rot_under_leader(ServerProcess& victim);
  void alter_tree(ServerProcess& victim);
  bool confirm_log_of(const ServerProcess& victim);

  // Damage to any part of any file, the end of the log included.
  void stop_at_rest(ServerProcess& victim);
  void damage_a_file(ServerProcess& victim, const ServerProcess::Image& older);
  void damage_member(ServerProcess& victim);
  void damage_the_only_copy(ServerProcess& victim);
  void rot_until_scrubbed(ServerProcess& victim);

  // An operator's mistakes.
  void misconfigure(ServerProcess& victim);
  void start_with_wrong_setting(ServerProcess& server, std::uint64_t mistake);
  void start_from_old_copy(ServerProcess& victim);
  [[nodiscard]] bool do_peers_know_more_of(const ServerProcess& victim, Zxid zxid);

  // Clients.
  void starve_sessions(ServerProcess& victim);
  void disturb_client(ServerProcess& victim);

  // An operator.
  void reconfigure(ServerProcess& victim);
  void hand_over(ServerProcess& victim);
  void take_snapshot(ServerProcess& victim);
  void give_order(ServerProcess& victim);
  void take_backup(ServerProcess& victim);
  void change_address(ServerProcess& victim);
  void shut_down(ServerProcess& victim);
  void perhaps_strike(ServerProcess& victim);

  // Ambushes.
  void rotate_bare_quorum(ServerProcess& victim);
  void watch_joining(ServerProcess& member);
  void cut_power_under_stalled_disk(ServerProcess& victim);
  void cut_power_behind_rename(ServerProcess& victim);
  void depose(ServerProcess& victim);
  void outlast_minority(ServerProcess& victim);
  void disable(ServerProcess& victim);

  World* world_;
  Tally* tally_;
  Load* load_ = nullptr;
  Random random_;
  std::vector<const RawClient*> reconfigs_;  // Asked for since await_reconfigs().
  std::vector<const AdminClient*> orders_;   // Likewise.
  std::vector<Fault> mix_;                   // Each as often as its weight.
  std::uint64_t era_ = 0;                    // What was planned in an earlier one is forgotten.
};

}  // namespace covey::sim
