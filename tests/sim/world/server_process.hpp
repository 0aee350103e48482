#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/admin/rpc/service.hpp"
#include "core/server/replica.hpp"
#include "tests/sim/fake_disk.hpp"
#include "tests/sim/world/process.hpp"

namespace covey::sim {

struct DiskOptions {
  Duration min_delay{50};  // The time that one job takes.
  Duration max_delay{1000};
  std::uint64_t spike_odds = 0;  // One job in this many takes longer still. 0 means none.
  Duration max_spike{};
  bool separate_log_disk = false;
};

// What a driver can see of one turn.
struct TurnRecord {
  Work work{};
  bool may_load_snapshot = false;  // The server had no leader that it was in sync with.
  std::size_t connections = 0;
  std::size_t peer_links = 0;
  std::size_t bytes_received = 0;
  std::size_t bytes_for_peers = 0;
  std::size_t most_bytes_for_a_client = 0;
};

class ServerProcess;

// What a server process needs from the world around it.
class ServerHooks {
 public:
  virtual ~ServerHooks() = default;

  // Returns the host at that server's address. The host may refuse every connection.
  virtual Host& host_at(ServerId id, const Endpoint& address) = 0;
  virtual void after_turn(ServerProcess& server) = 0;
};

// Drives a real Replica as the runtime does. If the replica throws for any reason but a disk fault
// that was injected, that is a violation.
class ServerProcess final : public Process {
 public:
  ServerProcess(server::Options options, DiskOptions disk_options, ServerHooks& ensemble,
                ProcessContext context, Random random);
  ~ServerProcess() override;

  [[nodiscard]] ServerId id() const { return options_.id; }
  [[nodiscard]] const server::Options& options() const { return options_; }
  server::Options& options() { return options_; }  // Changes apply from the next start.
  [[nodiscard]] bool running() const override { return replica_ != nullptr; }
  [[nodiscard]] std::uint64_t starts() const { return starts_; }

  // Returns the report of the server's last turn. A server that is not running is not serving.
  [[nodiscard]] const server::Report& report() const { return report_; }
  [[nodiscard]] bool serving() const { return report_.mode != server::Mode::not_serving; }
  [[nodiscard]] bool leading() const;
  [[nodiscard]] const server::Replica& replica() const;
  [[nodiscard]] server::SyncCounts syncs() const;  // It counts across restarts.
  [[nodiscard]] std::size_t unsent_bytes() const;  // It sums all connections.
  // Returns the most work that one turn has done since the last reset, across restarts.
  [[nodiscard]] Work longest_turn() const { return longest_turn_; }
  void reset_longest_turn() { longest_turn_ = {}; }
  [[nodiscard]] const TurnRecord& last_turn() const { return last_turn_; }

  // From now on, a turn lasts this many times as long as its work.
  void slow_processor(std::int64_t slowness);
  // The present or next turn does not end, until restore_processor() or a restart.
  void stick_loop();
  // Undoes those two faults, and ends the present turn.
  void restore_processor();
  // Counts the turns that have outlasted their keepalives.
  [[nodiscard]] std::uint64_t stuck_turns() const { return stuck_turns_; }
  [[nodiscard]] std::uint64_t keepalives() const { return keepalives_; }

  // The calls that start and stop the server do nothing if it is already in that state. Stopping it
  // interrupts its disk jobs midway.
  void start();
  // Returns the error with which the stopped server would refuse to start, or "".
  [[nodiscard]] std::string startup_error();
  // Starts the server and returns "", or returns the error with which it refuses.
  std::string try_to_start();
  void shut_down();  // It stops as on SIGTERM.
  void kill();
  void cut_power();
  // Called when a fault planned with FakeDisk::fail_after has stopped the server.
  void on_disk_failure(std::function<void()> handler) { on_disk_failure_ = std::move(handler); }

  FakeDisk& data_disk() { return disks_.front(); }
  FakeDisk& log_disk() { return disks_.back(); }
  // The server uses these directories from its next start. Null stands for its own directory.
  void use_directories(FakeDisk* data, FakeDisk* log) { other_directories_ = {data, log}; }
  using Image = std::vector<FakeDisk::Image>;
  [[nodiscard]] Image image() const;
  // The quorum address in its zoo.cfg when it last started.
  [[nodiscard]] const Endpoint& address() const { return address_; }
  void repair_disks();
  // No disk job finishes while the disks are stalled.
  void stall_disks(bool stalled);
  // Every disk job takes this much longer.
  void slow_disks(Duration delay);
  // Stalls only the log's lane, until the next restart.
  void stall_log() { lanes_.at(raw(server::DiskLane::log)).stuck = true; }
  [[nodiscard]] bool disks_busy() const;
  [[nodiscard]] std::uint64_t log_syncs() const { return log_syncs_; }  // It counts the log's jobs.
  [[nodiscard]] std::size_t log_jobs_in_flight() const;
  // These count the log's jobs that began beside another, and the power cuts that met several.
  [[nodiscard]] std::uint64_t overlapped_syncs() const { return overlapped_syncs_; }
  [[nodiscard]] std::uint64_t cuts_among_syncs() const { return cuts_among_syncs_; }
  // Makes a job hang between a rename and its sync, until the next restart. The other lanes and the
  // event loop go on.
  void hang_after_next_rename() { rename_hang_ = RenameHang::planned; }
  [[nodiscard]] bool is_hung_after_rename() const { return rename_hang_ == RenameHang::hanging; }

  // The next three destroy or damage the server's files. It may rebuild itself only after such a
  // fault. wipe() and replace_files() need a stopped server.
  void wipe();
  void flip_bit(FakeDisk& disk, const std::string& file, std::uint64_t bit);
  void replace_files(const Image& image);
  // Call this when the files have been repaired without a rebuild.
  void mark_repaired() { data_loss_ = DataLoss::none; }
  // Changes a node in memory that no client reads, as a bug in applying a transaction would.
  void corrupt_tree();
  [[nodiscard]] bool has_corrupt_tree() const { return has_corrupt_tree_; }
  // True from a loss of data until the server has rebuilt itself and serves again.
  [[nodiscard]] bool needs_repair() const {
    return data_loss_ != DataLoss::none || has_corrupt_tree_;
  }

  [[nodiscard]] WallTime wall_time() const;
  void step_wall_clock(Milliseconds step);

  // The server handles these requests of an operator in its next turn.
  void expire(SessionId session);
  void transfer_leadership(const ServerProcess& transferee);
  void take_snapshot();
  [[nodiscard]] bool has_pending_snapshot() const { return !snapshots_asked_at_.empty(); }
  [[nodiscard]] Zxid last_snapshot_taken() const { return last_snapshot_taken_; }

  bool accept(Socket& socket) override;

 private:
  enum class DataLoss : std::uint8_t { none, undetected, detected };
  enum class RenameHang : std::uint8_t { none, planned, hanging };

  struct Connection {
    Socket* socket;
    bool dialling = false;
    bool reading = true;
    bool input_ended = false;
    bool writing = false;
    bool has_sent = false;
    std::size_t unsent = 0;  // The output that earlier turns have left.
  };
  // A turn whose results the replica has computed, and whose time has yet to pass.
  struct LongTurn {
    server::Effects* effects;
    Duration ends;
    std::int64_t keepalive_rounds = 0;
    bool has_input = false;  // Something has happened meanwhile, so another turn is due.
  };
  struct Lane {
    std::deque<server::DiskJob> jobs;
    bool scheduled = false;  // The completion of its first job is scheduled.
    bool working = false;    // A job is on the stack.
    bool stuck = false;
  };

  [[nodiscard]] server::Environment environment();
  void launch(std::string* refusal);
  void turn() override;
  void record_turn(const server::Effects& effects);
  void spend_time_on(server::Effects& effects);
  void continue_long_turn(std::uint64_t number);
  void end_long_turn_if_due();
  void send_keepalives();
  void finish_turn(server::Effects& effects);
  void collect_admin_results(const server::Effects& effects);
  void submit(server::DiskJob job);
  void report_events();
  void report_events(ConnectionId id, Connection& connection);
  void perform(server::Effects& effects);
  void write(ConnectionId id, Connection& connection);
  void refresh_report();
  void in_next_turn(std::function<void()> call);
  void check_snapshot(const server::CompletedSnapshot& taken);

  void schedule_job(Lane& lane);
  void run_job(Lane& lane);
  void before_disk_call(const FakeDisk& disk);
  void interrupt_jobs();
  // Runs the replica's code, and stops the process if that code throws.
  template <typename Code>
  void run_or_crash(const Code& code);
  void crash(bool injected);
  void stop();
  [[nodiscard]] std::uint64_t disk_failures() const;

  server::Options options_;
  DiskOptions disk_options_;
  ServerHooks* hooks_;
  std::deque<FakeDisk> disks_;
  std::pair<FakeDisk*, FakeDisk*> other_directories_{};
  Endpoint address_;
  std::function<void()> on_disk_failure_;
  bool stalled_ = false;
  Duration disk_delay_{};
  std::int64_t usual_slowness_ = 0;
  std::int64_t slowness_ = 0;
  std::uint64_t stuck_turns_ = 0;
  std::uint64_t keepalives_ = 0;
  TurnRecord last_turn_;
  DataLoss data_loss_ = DataLoss::none;
  bool has_corrupt_tree_ = false;
  bool ever_had_corrupt_tree_ = false;
  std::uint64_t last_token_ = 0;
  Zxid last_snapshot_taken_{};
  Milliseconds wall_clock_origin_{1'800'000'000'000};
  std::uint64_t starts_ = 0;
  std::uint64_t log_syncs_ = 0;
  std::uint64_t overlapped_syncs_ = 0;
  std::uint64_t cuts_among_syncs_ = 0;
  Work longest_turn_{};
  server::SyncCounts earlier_syncs_;

  // The members below are reset when the process stops.
  std::unique_ptr<server::Replica> replica_;
  std::optional<admin::AsyncReplica> calls_;
  std::optional<admin::AdminService> admin_service_;
  server::Report report_;
  std::optional<LongTurn> long_turn_;
  bool is_stuck_ = false;
  std::vector<Socket*> backlog_;
  boost::container::flat_map<ConnectionId, Connection> connections_;
  std::array<Lane, server::kDiskLanes> lanes_;
  RenameHang rename_hang_ = RenameHang::none;
  boost::container::flat_map<std::uint64_t, Zxid> snapshots_asked_at_;  // By token.
  std::vector<std::function<void()>> for_next_turn_;
};

}  // namespace covey::sim
