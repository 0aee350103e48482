#pragma once

#include <cstdint>
#include <memory>

#include "core/server/replication/membership.hpp"
#include "core/storage/recovery.hpp"
#include "core/tree/snapshot.hpp"

namespace covey::server {

// How much a restart has to read, which decides when the next snapshot is due.
struct StoredBytes {
  std::uint64_t snapshot = 0;
  std::uint64_t log_since = 0;
};

struct Replayed {
  std::unique_ptr<tree::State> state;  // Has every entry that is known to be committed.
  zab::History history;                // The other entries wait here until a leader commits them.
  StoredBytes bytes;
};

// Builds a state and a history from what the disks hold.
class StateReplay final : public storage::ReplayTarget {
 public:
  explicit StateReplay(const Options& options);

  void start_from(Zxid snapshot) override;
  bool snapshot_part(BytesView part) override;
  void entry(storage::LogEntry entry) override;
  // If an entry cannot be applied, resets to the initial state and throws storage::DamageError.
  void apply_through(Zxid committed);

  // Replaces the result with `state` and an empty log.
  void reset(std::unique_ptr<tree::State> state, StoredBytes bytes = {});

  [[nodiscard]] const Membership& membership() const { return membership_; }
  Replayed& result() { return result_; }

 private:
  std::size_t history_bytes_;
  Membership membership_;
  Replayed result_{.history = {Zxid{}, {}}};
  tree::SnapshotDecoder decoder_{Zxid{}};
};

// These edit and store a replayed state before any replica runs on it.

// Removes the stored list of members. They then come from zoo.cfg, as they do in an empty cluster.
void clear_members(tree::State& state, Zxid zxid);
// Returns the encoded change that clear_members() applies.
Bytes change_that_clears_members(const tree::State& state);
// Writes a whole snapshot of the state in one blocking call, and returns its size.
std::uint64_t write_snapshot(storage::Disk& disk, tree::State& state, std::size_t part_bytes);

}  // namespace covey::server
