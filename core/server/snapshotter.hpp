#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "core/server/context.hpp"
#include "core/server/recovery.hpp"
#include "core/storage/snapshot.hpp"
#include "core/tree/image.hpp"
#include "core/zab/messages.hpp"

namespace covey::server {

// Takes this replica's snapshots, a slice each turn, and loads those that a leader sends.
class Snapshotter {
 public:
  Snapshotter(Context& context, StoredBytes stored, std::function<void(Zxid)> on_purged);

  // Call this after each entry, since a snapshot ends where an entry does.
  void applied(std::size_t entry_bytes);
  // Returns true once the snapshot has replaced the state.
  bool install(const zab::SnapshotPart& part, bool first);
  void abandon_install() { incoming_.reset(); }
  void end_turn();

 private:
  void write(Bytes part);
  void finish();

  Context& context_;
  StoredBytes stored_;
  std::function<void(Zxid)> on_purged_;
  std::unique_ptr<tree::ImageWriter> image_;
  std::size_t jobs_ = 0;
  std::unique_ptr<storage::SnapshotWriter> file_;  // Only the bulk lane touches it.
  std::unique_ptr<tree::ImageLoader> incoming_;
  std::uint64_t incoming_bytes_ = 0;
};

}  // namespace covey::server
