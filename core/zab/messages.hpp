#pragma once

// What peers say to each other. These declarations are the wire format (see wire/codec.hpp).
// Version 2 of the protocol added the fields behind each `version_2`. An older peer ignores them,
// and sends none.

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/codec.hpp"
#include "core/base/epoch_history.hpp"
#include "core/base/ids.hpp"
#include "core/storage/epochs.hpp"

namespace covey::zab {

// What a member has promised, and what it holds.
struct DurableState {
  storage::Epochs epochs;
  Zxid last{};

  // The greater of two positions holds everything that the lesser can know to be committed.
  [[nodiscard]] std::pair<Epoch, Zxid> position() const { return {epochs.current, last}; }
  // It has never had a leader's history, as far as it knows.
  [[nodiscard]] bool is_uninitialized() const {
    return epochs.current == Epoch{} && !epochs.rebuilding;
  }

  bool operator==(const DurableState&) const = default;
};

enum class Role : std::uint8_t {
  looking,
  following,
  campaigning,  // It asks for promises for its accepted epoch: Zab's NEWEPOCH.
  leading,      // A quorum has its history.
  stalled,      // It takes no part, because its disk has stopped or it has withdrawn.
};

// To every peer, whenever it changes. The whole election is an exchange of these.
struct PeerStatus {
  DurableState state;  // Its last zxid is left at zero while it follows or leads.
  Role role = Role::looking;
  ServerId vote = kNoServer;        // Its vote, or its leader.
  bool electable = false;           // Enough peers that are looking could vote for it.
  Zxid config_zxid{};               // The last change of voters that it knows to be committed.
  ServerId transferee = kNoServer;  // It has just resigned in favour of this member.

  MayEnd version_2;
  bool withdrawn = false;
  ForcedRecovery recovery;  // The latest in its history.
  Zxid refused_recovery{};  // It ignores the members whose history was recovered at this zxid,
  Zxid last_own_write{};    // and held writes up to this one when it began to.

  bool operator==(const PeerStatus&) const = default;
};

// How much of a snapshot a follower has been given.
struct SnapshotProgress {
  std::uint64_t transfer = 0;  // A random id from the leader, or zero for none.
  std::uint64_t parts = 0;
};

// From a follower.

// Zab's ACKEPOCH: the promise in the profile, and all the history before it, are on its disk.
struct AckEpoch {
  DurableState state;

  MayEnd version_2;
  std::vector<EpochEnd> newest_epochs;
  SnapshotProgress partial_snapshot;
  Zxid rejected_snapshot{};  // The last snapshot that it was sent, if that turned out wrong.
};

struct Ack {
  Zxid durable{};
  std::uint64_t round = 0;
  std::uint64_t snapshot_parts = 0;
  bool synced = false;  // It has stored the new current epoch: Zab's ACK of NEWLEADER.

  bool operator==(const Ack&) const = default;
};

// Asks the leader to prove that it still leads.
struct ReadIndexRequest {
  std::uint64_t number;
};

// Opaque here: the leader's owner turns it into proposals.
struct ForwardedRequests {
  BytesView requests;
};

struct ToLeader {
  Epoch epoch;
  std::variant<AckEpoch, Ack, ReadIndexRequest, ForwardedRequests> message;
};

// From a leader.

// A new cluster's id, which each voter stores before it joins again.
struct Bootstrap {
  ClusterId cluster;
};

// Zab's DIFF, TRUNC and SNAP.
struct StartSync {
  bool by_snapshot;
  Zxid common_zxid;       // Otherwise, the end of the history that the two have in common.
  Zxid leader_last_zxid;  // The follower is in sync once it has this; it stands for NEWLEADER.

  MayEnd version_2;
  bool has_common_zxid = false;  // Even though it sends a snapshot.
  SnapshotProgress snapshot;     // Where the snapshot begins, or resumes.
};

struct SnapshotPart {
  Zxid zxid;
  BytesView bytes;  // Empty after the last part.
};

struct Proposal {
  BytesView entry;
};

struct Commit {
  Zxid committed{};
  std::uint64_t round = 0;

  bool operator==(const Commit&) const = default;
};

// A quorum answered a round that began after the Confirm arrived. All that had been proposed
// by then is at or before `barrier`.
struct ReadIndexResponse {
  std::uint64_t number;
  Zxid read_index;
};

struct ToFollower {
  Epoch epoch;
  std::variant<Bootstrap, StartSync, SnapshotPart, Proposal, Commit, ReadIndexResponse> message;
};

using Message = std::variant<PeerStatus, ToLeader, ToFollower>;

}  // namespace covey::zab
