#pragma once

// A snapshot is the whole State at one zxid, in parts that can be stored or sent one by one.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "core/tree/snapshot_format.hpp"
#include "core/tree/state.hpp"

namespace covey::tree {

// Encodes the state as it is now, a part at a time, while transactions go on. The state must
// outlive the encoder.
class SnapshotEncoder {
 public:
  SnapshotEncoder(State& state, std::size_t part_bytes);
  SnapshotEncoder(const SnapshotEncoder&) = delete;
  SnapshotEncoder& operator=(const SnapshotEncoder&) = delete;
  ~SnapshotEncoder();

  // Does a bounded part of the work for next_part(), and returns whether that was all of it. The
  // walk may have to pass millions of nodes that are newer than the snapshot.
  bool prepare_part();
  // Returns nothing once the snapshot is complete. A part is never empty.
  std::optional<Bytes> next_part();

 private:
  Tree& tree_;
  SessionTable& sessions_;
  std::size_t part_bytes_;
  std::deque<Bytes> parts_;
  std::uint64_t unvisited_digest_;
  bool walking_ = true;
};

class SnapshotDecoder {
 public:
  explicit SnapshotDecoder(Zxid zxid);

  void add(BytesView part);
  // These two build a state from another format, such as ZooKeeper's. Nodes may come in any order.
  void add_session(SessionId id, SessionInfo info);
  void add_node(BytesView path, DataView data, Acl acl, const Attributes& attributes);
  // Lets an import correct the tree once it has added every node.
  Tree& tree() { return state_->tree_; }
  // Returns null if the parts did not make a whole state.
  std::unique_ptr<State> finish() &&;

 private:
  std::unique_ptr<State> state_ = std::make_unique<State>();
  bool ok_ = true;
};

Attributes attributes_in(const NodeRecord& node);
std::uint32_t feature_level_of_snapshot(BytesView first_part);

// The result is equal for equal states, however they were reached.
std::uint64_t fingerprint(const State& state);

}  // namespace covey::tree
