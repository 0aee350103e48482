#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/admin/membership.hpp"
#include "core/admin/replica_calls.hpp"
#include "core/wire/orders.hpp"

namespace covey::admin {

// Carries out the orders that the replica has accepted from operators. It has no sockets or clock.
class OrderDesk {
 public:
  // While it is busy, call advance() at least this often.
  static constexpr Milliseconds kPollInterval{20};

  OrderDesk(ReplicaCalls& calls, tree::Policy policy, std::function<wire::ServerStatus()> status,
            Logger logger);

  // After each turn, once its output has been written. True if advance() then has work.
  bool collect(const server::Effects& effects);
  // During a turn.
  void advance(Instant now);
  [[nodiscard]] bool is_busy() const { return !tasks_.empty(); }

 private:
  struct Task {
    server::OperatorOrder given;
    Instant deadline;
    wire::Declined if_late;
    Instant next_sign_of_life;
    std::function<bool()> is_done;  // Asked at each advance().
    int tries = 0;
    std::shared_ptr<archive::BackupSource> source;
    bool is_reading = false;
  };

  void begin(server::OperatorOrder given);
  void carry_out(Task& task);
  void begin_backup(Task& task);
  void send_more(Task& task);
  void change_members(Task& task, const Plan& planned);
  void move_leadership(Task& task, const wire::MoveLeadership& order);
  void raise_feature_level(Task& task);
  [[nodiscard]] std::vector<ServerId> running() const;

  // The result calls `step`, unless the task has ended by then.
  template <typename Step>
  auto if_alive(const Task& task, Step step);
  void tell(Task& task, const wire::Answer& answer);
  void finish(Task& task, const wire::Answer& answer);
  void forget(ConnectionId connection);
  void close(ConnectionId connection, const wire::Answer& answer);

  ReplicaCalls& calls_;
  server::Replica& replica_;
  tree::Policy policy_;
  std::function<wire::ServerStatus()> status_;
  Logger logger_;
  std::vector<server::OperatorOrder> arrived_;
  std::map<ConnectionId, Task> tasks_;
  Instant now_;
};

}  // namespace covey::admin
