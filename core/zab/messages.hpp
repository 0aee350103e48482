#pragma once

// The messages between servers. These declarations are the wire format (see base/codec.hpp).
// Version 2 of the protocol added the fields after each `version_2`. An older peer ignores those
// fields, and does not send them.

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

// A server's epochs and its last zxid.
struct DurableState {
  storage::Epochs epochs;
  Zxid last{};

  // Orders histories. The greater one holds all that the lesser can know to be committed.
  [[nodiscard]] std::pair<Epoch, Zxid> position() const { return {epochs.current, last}; }
  // Whether the server has never been synchronised by a leader, as far as it knows.
  [[nodiscard]] bool is_uninitialized() const {
    return epochs.current == Epoch{} && !epochs.rebuilding;
  }

  bool operator==(const DurableState&) const = default;
};

enum class Role : std::uint8_t {
  looking,
  following,
  campaigning,  // The server asks its peers to accept its epoch: Zab's NEWEPOCH.
  leading,      // A quorum has the server's history.
  stalled,      // The server takes no part, because its disk has stopped or it has withdrawn.
};

// A server sends this to every peer whenever it changes. The whole election is an exchange of
// these, like the notifications of ZooKeeper's FastLeaderElection.
struct PeerStatus {
  DurableState state;  // `state.last` is zero while the sender follows or leads.
  Role role = Role::looking;
  ServerId vote = kNoServer;  // A follower names its leader here.
  bool electable = false;     // Enough looking peers could vote for the sender.
  // `config_zxid` is the last change of voters that the sender knows to be committed.
  Zxid config_zxid{};
  ServerId transferee = kNoServer;  // The sender has just resigned in favour of this server.

  MayEnd version_2;
  bool withdrawn = false;
  ForcedRecovery recovery;  // `recovery` is the latest forced recovery in the sender's history.
  // The sender ignores the servers whose history was recovered at this zxid.
  Zxid refused_recovery{};
  Zxid last_own_write{};  // The sender held writes up to this zxid when it began to ignore them.

  bool operator==(const PeerStatus&) const = default;
};

// How much of a snapshot a follower has received.
struct SnapshotProgress {
  std::uint64_t transfer = 0;  // The leader picks this id at random. Zero means no transfer.
  std::uint64_t parts = 0;
};

// Messages from a follower or observer to the leader.

// Zab's ACKEPOCH. The accepted epoch in `state`, and the whole log, are on the sender's disk.
struct AckEpoch {
  DurableState state;

  MayEnd version_2;
  std::vector<EpochEnd> newest_epochs;
  SnapshotProgress partial_snapshot;
  Zxid rejected_snapshot{};  // This names the last snapshot received, if it turned out to be wrong.
};

// Zab's ACK. It covers every entry up to `durable`, and answers the round of the latest Commit.
struct Ack {
  Zxid durable{};
  std::uint64_t round = 0;
  std::uint64_t snapshot_parts = 0;
  bool synced = false;  // The sender has stored the new current epoch: Zab's ACK of NEWLEADER.

  bool operator==(const Ack&) const = default;
};

// Asks the leader to confirm with a quorum that it still leads, as in Raft's ReadIndex.
struct ReadIndexRequest {
  std::uint64_t number;
};

// Clients' requests, like ZooKeeper's REQUEST. Zab does not read them; the leader's replica does.
struct ForwardedRequests {
  BytesView requests;
};

struct ToLeader {
  Epoch epoch;
  std::variant<AckEpoch, Ack, ReadIndexRequest, ForwardedRequests> message;
};

// Messages from the leader to a follower or observer.

// Carries a new cluster's id. Each voter stores it, and then sends AckEpoch again.
struct Bootstrap {
  ClusterId cluster;
};

// Begins synchronisation: ZooKeeper's DIFF, TRUNC and SNAP in one message.
struct StartSync {
  bool by_snapshot;
  Zxid common_zxid;  // The two histories agree up to this zxid.
  // The follower is in sync once it has this zxid. This takes the place of NEWLEADER.
  Zxid leader_last_zxid;

  MayEnd version_2;
  bool has_common_zxid = false;  // `common_zxid` is valid even with `by_snapshot`.
  SnapshotProgress snapshot;     // The snapshot begins or resumes here.
};

struct SnapshotPart {
  Zxid zxid;
  BytesView bytes;  // An empty part ends the snapshot.
};

// Zab's PROPOSAL, which holds one encoded LogEntry.
struct Proposal {
  BytesView entry;
};

// Zab's COMMIT, for every entry up to `committed`. The follower returns `round` in its next Ack.
struct Commit {
  Zxid committed{};
  std::uint64_t round = 0;

  bool operator==(const Commit&) const = default;
};

// A quorum has answered a round that began after the ReadIndexRequest arrived. All that had been
// proposed by then is at or before `read_index`.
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
