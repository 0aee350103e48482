#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/server/context.hpp"
#include "core/server/replication/state_replay.hpp"
#include "core/storage/scrubber.hpp"
#include "core/storage/snapshot.hpp"
#include "core/tree/snapshot.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::server {

// Takes this replica's snapshots, a slice each turn, and loads those that a leader sends.
class Snapshotter {
 public:
  Snapshotter(Context& context, StoredBytes stored, zab::QuorumPeer& zab)
      : context_(context), stored_(stored), zab_(zab) {}

  // Call this after each entry, since a snapshot ends where an entry does.
  void applied(std::size_t entry_bytes, bool may_begin);
  // Asks for a snapshot. Effects::snapshots returns the token when it is complete.
  void request(std::uint64_t token) { requested_.push_back(token); }
  // Requested snapshots wait while the server is not in sync with a leader.
  void set_current(bool is_current) { is_current_ = is_current; }
  // Asks for a snapshot that takes the place of this snapshot or log segment. Returns false if that
  // was already asked for.
  bool repair(const storage::DamagedFile& file);
  // Starts a new segment and a snapshot, if the files still hold history that is to be forgotten.
  void erase_forgotten();
  [[nodiscard]] bool is_repairing() const { return !damaged_.empty() || !repairing_.empty(); }
  // Returns true once the snapshot has replaced the state.
  bool install(const zab::SnapshotPart& part, bool first);
  void abandon_install();
  // Puts another state in place, and frees the old one off the loop.
  void replace_state(std::unique_ptr<tree::State> state, StoredBytes stored);
  // Stops the snapshot that is being taken, because the state may be wrong.
  void abandon_own();
  [[nodiscard]] bool is_idle() const { return !encoder_ && jobs_ == 0; }
  void end_turn();

 private:
  [[nodiscard]] bool can_repair() const;
  // Whether a snapshot has been asked for, by a caller or as a repair, and may begin.
  [[nodiscard]] bool is_wanted() const;
  void begin();
  void finish();

  Context& context_;
  StoredBytes stored_;
  zab::QuorumPeer& zab_;
  std::unique_ptr<tree::SnapshotEncoder> encoder_;
  Zxid zxid_{};
  std::size_t jobs_ = 0;
  // The tokens that wait for the next snapshot, and those that wait for the one under way.
  std::vector<std::uint64_t> requested_;
  std::vector<std::uint64_t> serving_;
  bool is_current_ = false;
  // The damaged files that the next snapshot replaces, and those that the one under way replaces.
  std::vector<storage::DamagedFile> damaged_;
  std::vector<storage::DamagedFile> repairing_;
  // repair() started a new log segment at this zxid, so a later snapshot needs no older segment.
  Zxid new_segment_base_{};
  zab::StoreSequence new_segment_{};
  std::unique_ptr<storage::SnapshotWriter> file_;  // Only the bulk lane touches it.
  std::unique_ptr<tree::SnapshotDecoder> incoming_;
  std::uint64_t incoming_bytes_ = 0;
};

}  // namespace covey::server
