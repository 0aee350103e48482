#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "core/server/context.hpp"
#include "core/storage/log_writer.hpp"
#include "core/storage/snapshot.hpp"
#include "core/zab/host.hpp"

namespace covey::server {

// Carries out Zab's stores on the log's lane, in order. One job runs at a time, and whatever
// arrives meanwhile joins the next, so a busy server syncs once for many batches.
class Journal {
 public:
  Journal(Context& context, Zxid last, std::function<void(std::size_t count)> on_stored);

  void add(zab::Store store) { waiting_.push_back(std::move(store)); }
  void end_turn();

 private:
  // Everything that only the lane's thread touches.
  class Writer {
   public:
    Writer(const Context& context, Zxid last);
    void write(const std::vector<zab::Store>& stores);

   private:
    void write(const zab::Entry& entry);
    void write(const storage::Epochs& epochs);
    void write(const zab::RestartLog& restart);
    void write(const zab::StoreSnapshotPart& part);
    void write(const zab::DiscardHistory& discard);

    storage::Disk& data_disk_;
    storage::Disk& log_disk_;
    storage::Owner owner_;
    storage::LogWriter log_;
    std::unique_ptr<storage::SnapshotWriter> snapshot_;
  };

  Context& context_;
  std::function<void(std::size_t)> on_stored_;
  Writer writer_;
  std::vector<zab::Store> waiting_;
  std::vector<zab::Store> running_;
};

}  // namespace covey::server
