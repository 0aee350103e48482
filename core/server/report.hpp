#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/protocol/constants.hpp"
#include "core/server/options.hpp"
#include "core/server/origin.hpp"

namespace covey::server {

enum class Mode : std::uint8_t { not_serving, standalone, leader, follower, observer, read_only };

// From a request's arrival to its reply, counted in whole turns of the loop.
struct LatencyStats {
  Duration min{};
  Duration max{};
  Duration total{};
  std::uint64_t samples = 0;

  void add(Duration sample) {
    min = samples++ == 0 ? sample : std::min(min, sample);
    max = std::max(max, sample);
    total += sample;
  }
};

struct TrafficStats {
  std::uint64_t received = 0;
  std::uint64_t sent = 0;
  std::uint64_t auth_failures = 0;
  LatencyStats latency;
};

struct LastReply {
  protocol::Opcode opcode{};
  std::int32_t xid = 0;
  Zxid zxid{};
  WallTime time{};
  Duration latency{};
};

// Without a session, only the origin is known.
struct ConnectionReport {
  Origin origin;
  SessionId session{};
  Milliseconds timeout{};
  WallTime established{};
  std::size_t outstanding = 0;
  TrafficStats traffic;
  LastReply last_reply;
};

struct WatchReport {
  SessionId session;
  std::string path;
};

struct WatchedPath {
  std::string path;
  std::size_t watchers;
};

// Another member, or any server that is linked to this one.
struct PeerReport {
  ServerId id;
  bool connected = false;
  ClientPorts ports;                       // As it last gave them.
  std::uint32_t newest_feature_level = 0;  // That its release knows, while it is linked.

  // Only on a leader, for those that follow it.
  bool synced = false;
  std::optional<std::uint64_t> lag;  // The latest epoch's transactions that its disk lacks.
};

struct SessionReport {
  SessionId id;
  Milliseconds timeout;
  std::vector<std::string> ephemerals;
};

// How often this server has caught up with a leader in each way.
struct SyncCounts {
  std::uint64_t diff = 0;
  std::uint64_t trunc = 0;
  std::uint64_t snap = 0;
};

struct ProposalSizes {
  std::size_t last = 0;
  std::size_t min = 0;
  std::size_t max = 0;
};

// What an operator should know about a replica. The texts are empty if all is well, and name no
// file, since anyone may ask for them.
struct Diagnosis {
  std::string rebuild_reason;     // Why it is.
  std::string history_conflict;   // Its history keeps it apart from other members.
  std::string leaderless_reason;  // Why it has no leader.
};

// A replica's present state. It is cheap to take.
struct Report {
  Mode mode = Mode::not_serving;
  ServerId leader = kNoServer;  // While serving.
  Epoch epoch{};                // While serving.
  ClusterId cluster{};
  Zxid applied{};
  std::uint64_t digest = 0;  // Equal on sound replicas at the same zxid.
  bool rebuilding = false;   // It lost its data, and counts for no quorum until it is filled.
  std::uint32_t feature_level = 0;
  bool awaits_lost_sessions = false;  // Until then, it creates no ephemeral node.

  std::size_t nodes = 0;
  std::size_t ephemerals = 0;
  std::size_t data_bytes = 0;  // Paths and values.
  std::size_t sessions = 0;
  std::size_t watches = 0;
  std::size_t watched_paths = 0;
  std::size_t watching_connections = 0;
  std::size_t connections = 0;
  std::size_t outstanding = 0;
  TrafficStats traffic;
  SyncCounts syncs;

  // Only on a leader.
  std::size_t learners = 0;
  std::size_t synced_followers = 0;
  std::size_t synced_observers = 0;
  ProposalSizes proposals;
};

}  // namespace covey::server
