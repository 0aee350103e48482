#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/protocol/admin.hpp"
#include "core/protocol/ensemble.hpp"

namespace covey::server {

// Each lane runs its jobs one at a time, in order. The lanes are independent of each other,
// so that a snapshot delays neither a commit nor the watermarks.
enum class DiskLane : std::uint8_t { log, bulk, watermarks };
inline constexpr std::size_t kDiskLanes = 3;

struct DiskJob {
  DiskLane lane;
  // Blocks on the Disk, so run it off the loop. If it throws, the server must stop: a failed sync
  // can never be retried and then trusted.
  std::function<void()> work;
  // Call it on the loop, during a turn, after `work` has returned.
  std::function<void()> done;
  bool releases_memory = false;  // The allocator would keep that memory, unless it is told not to.
};

// Resolve the peer's name afresh and connect, then report connected() or disconnected().
struct Dial {
  ConnectionId connection;
  ServerId peer;
  Endpoint address;
  bool quiet = false;  // The peer is no longer a member, so a failure is no news.
};

// A connection began with four lower-case letters. Respond with Replica::answer().
struct FourLetterWord {
  ConnectionId connection;
  std::string word;
};

// From someone who has the right to give it. Respond with Replica::tell(), and then answer().
struct IncomingAdminRequest {
  ConnectionId connection;
  protocol::AdminRequest request;
  std::string caller;  // For the log.
};

// A snapshot that was asked for is on the data disk. With zxid zero there is no file, because
// nothing has ever been applied.
struct CompletedSnapshot {
  std::uint64_t token;
  Zxid zxid;
};

// What a driver must do after a turn. Ignore an entry whose connection is already gone.
struct Effects {
  std::vector<ConnectionId> writable;  // These have new output(), the most urgent first.
  std::vector<ConnectionId> readable;  // These want input again.
  std::vector<ConnectionId> closed;    // Close these sockets; the replica has forgotten them.
  std::vector<Dial> dials;
  std::vector<DiskJob> disk_jobs;
  std::vector<FourLetterWord> four_letter_words;
  std::vector<IncomingAdminRequest> admin_requests;
  std::vector<std::uint64_t> synced;  // Tokens given to Replica::sync().
  std::vector<CompletedSnapshot> snapshots;
  Instant next_turn = kNever;  // Run a turn by then, even if nothing happens.
};

}  // namespace covey::server
