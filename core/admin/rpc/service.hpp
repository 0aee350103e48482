#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/admin/rpc/async_replica.hpp"
#include "core/admin/rpc/reconfig_plan.hpp"
#include "core/protocol/admin.hpp"

namespace covey::admin {

// Carries out the orders that the replica has accepted from operators. It has no sockets or clock.
class AdminService {
 public:
  // While it is busy, call advance() at least this often.
  static constexpr Milliseconds kPollInterval{20};

  AdminService(AsyncReplica& calls, tree::Policy policy,
               std::function<protocol::ServerStatus()> status, Logger logger);

  // After each turn, once its output has been written. True if advance() then has work.
  bool collect(const server::Effects& effects);
  // During a turn.
  void advance(Instant now);
  [[nodiscard]] bool is_busy() const { return !operations_.empty(); }

 private:
  struct Operation {
    server::IncomingAdminRequest incoming;
    Instant deadline;
    protocol::AdminError timeout_error;
    Instant next_heartbeat;
    std::function<bool()> is_done;  // Asked at each advance().
    int attempts = 0;
    std::shared_ptr<archive::BackupSource> backup;
    bool is_reading = false;
  };

  void begin(server::IncomingAdminRequest given);
  void execute(Operation& task);
  void begin_backup(Operation& task);
  void send_backup_chunk(Operation& task);
  void change_members(Operation& task, const ReconfigPlan& planned);
  void transfer_leadership(Operation& task, const protocol::TransferLeadership& order);
  void raise_feature_level(Operation& task);
  [[nodiscard]] std::vector<ServerId> running_servers() const;

  // The result calls `step`, unless the task has ended by then.
  template <typename Step>
  auto if_still_running(const Operation& task, Step step);
  void send_response(Operation& task, const protocol::AdminResponse& answer);
  void finish(Operation& task, const protocol::AdminResponse& answer);
  void forget(ConnectionId connection);
  void close(ConnectionId connection, const protocol::AdminResponse& answer);

  AsyncReplica& calls_;
  server::Replica& replica_;
  tree::Policy policy_;
  std::function<protocol::ServerStatus()> status_;
  Logger logger_;
  std::vector<server::IncomingAdminRequest> arrived_;
  std::map<ConnectionId, Operation> operations_;
  Instant now_;
};

}  // namespace covey::admin
