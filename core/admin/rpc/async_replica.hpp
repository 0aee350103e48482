#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/archive/backup.hpp"
#include "core/server/replica.hpp"

namespace covey::admin {

// The calls on a replica that finish in a later turn, with a callback in place of a token.
// Make them during a turn. The callbacks run during one too.
class AsyncReplica {
 public:
  using Submit = std::function<void(server::DiskJob)>;
  // With null, and the cause, if the snapshot could not be opened.
  using OnBackup =
      std::function<void(std::shared_ptr<archive::BackupSource>, const std::string& problem)>;

  AsyncReplica(server::Replica& replica, ServerId id, storage::Disk& data_disk, Submit submit);

  [[nodiscard]] server::Replica& replica() const { return replica_; }

  void sync(std::function<void()> then);
  // Of the state that this server has now, or a later one. Sync first.
  void open_backup(OnBackup then);
  // Runs `work` on the bulk lane. `then` gets the message of a StorageError, or an empty one:
  // failing to read a backup must not stop the server.
  void run_on_disk(std::function<void()> work, std::function<void(const std::string&)> then);

  // After each turn. True if run_callbacks() then has work.
  bool collect(const server::Effects& effects);
  void run_callbacks(WallTime now);

 private:
  using Callback = std::function<void(Zxid)>;

  std::uint64_t register_callback(Callback callback);
  void make_due(std::uint64_t token, Zxid zxid);

  server::Replica& replica_;
  ServerId id_;
  storage::Disk& data_disk_;
  Submit submit_;
  std::uint64_t last_token_ = std::uint64_t{1} << 63U;  // Far from those of the replica's driver.
  std::map<std::uint64_t, Callback> waiting_;
  std::vector<std::function<void()>> due_;
  WallTime now_{};
};

}  // namespace covey::admin
