#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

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
  void applied(std::size_t entry_bytes, bool may_begin);
  // Effects::snapshots returns the token.
  void request(std::uint64_t token) { requested_.push_back(token); }
  // Requests wait while the state is not in step with a leader's.
  void set_current(bool is_current) { is_current_ = is_current; }
  // A file that a follower needs is damaged, so a new snapshot must stand in for all the old ones.
  // False if one is on its way already.
  bool repair() { return !repairing_ && !std::exchange(repair_wanted_, true); }
  // Returns true once the snapshot has replaced the state.
  bool install(const zab::SnapshotPart& part, bool first);
  void abandon_install() { incoming_.reset(); }
  // Puts another state in place, and frees the old one off the loop.
  void replace_state(std::unique_ptr<tree::State> state, StoredBytes stored);
  // Its state is in doubt, so no snapshot of it may be finished.
  void abandon_own();
  [[nodiscard]] bool is_idle() const { return !image_ && jobs_ == 0; }
  void end_turn();

 private:
  void begin();
  void write(Bytes part);
  void finish();

  Context& context_;
  StoredBytes stored_;
  std::function<void(Zxid)> on_purged_;
  std::unique_ptr<tree::ImageWriter> image_;
  Zxid zxid_{};
  std::size_t jobs_ = 0;
  // Requests for the next snapshot, and for the one under way.
  std::vector<std::uint64_t> requested_;
  std::vector<std::uint64_t> serving_;
  bool is_current_ = false;
  bool repair_wanted_ = false;
  bool repairing_ = false;
  std::unique_ptr<storage::SnapshotWriter> file_;  // Only the bulk lane touches it.
  std::unique_ptr<tree::ImageLoader> incoming_;
  std::uint64_t incoming_bytes_ = 0;
};

}  // namespace covey::server
