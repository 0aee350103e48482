#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/base/ids.hpp"
#include "core/base/limits.hpp"
#include "core/base/time.hpp"

namespace covey::server {

struct Options {
  ServerId id{1};
  std::vector<ServerId> voters{ServerId{1}};  // Ascending. A lone member is a standalone server.
  std::vector<ServerId> observers;            // Ascending. They follow, and count for no quorum.

  Milliseconds election_timeout{500};   // A peer link that is silent this long is closed.
  Milliseconds disk_stall_limit{5000};  // A log sync this slow takes the server out of the quorum.
  Milliseconds leaderless_grace{2000};  // How long clients are held while there is no leader.
  Milliseconds handshake_timeout{10'000};

  Milliseconds min_session_timeout{4000};
  Milliseconds max_session_timeout{40'000};

  std::size_t max_request_bytes = kDefaultMaxRequestBytes;
  std::size_t max_connections = 0;               // 0 for no limit.
  std::size_t max_connections_per_address = 60;  // 0 for no limit.

  bool skip_acl = false;
  std::string super_digest;  // "user:base64(SHA-1)" of the super user; empty for none.
  bool ttl_nodes = false;

  Milliseconds reap_interval{60'000};  // Between searches for spent containers and TTL nodes.

  std::size_t batch_bytes = 256 * kKiB;     // A batch is closed once it reaches this size.
  std::size_t history_bytes = 4 * kMiB;     // Applied batches kept in memory for followers.
  std::uint64_t segment_bytes = 64 * kMiB;  // A new log segment starts after this size.
  // A snapshot starts once the log has grown by this much, and by twice the last snapshot's size.
  std::uint64_t snapshot_log_bytes = 64 * kMiB;
  std::size_t snapshot_slice_bytes = 256 * kKiB;  // Walked per turn, and sent per message.
  std::size_t snapshots_kept = 3;                 // With the log since the oldest of them.
  // A leader moves to a new epoch at this zxid counter, long before the counter could carry.
  std::uint32_t last_counter_of_epoch = 0xF000'0000;
};

}  // namespace covey::server
