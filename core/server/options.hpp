#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/ids.hpp"
#include "core/base/limits.hpp"
#include "core/base/time.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/tree/policy.hpp"

namespace covey::server {

struct SuperUser {
  std::string scheme;
  std::string id;  // As an ACL would name it.
};

// Who may connect, and as whom.
struct Access {
  bool skip_acl = false;
  std::vector<SuperUser> super_users;
  // A client needs an identity of one of these before anything else, unless there are none.
  std::vector<std::string> required_schemes;
  std::optional<std::map<std::string, std::string>>
      sasl_passwords;  // By user; nothing for no SASL.
  bool allow_failed_sasl = false;
};

// Zero for one that is not open.
struct ClientPorts {
  std::uint16_t plain = 0;
  std::uint16_t secure = 0;
};

struct Options {
  ServerId id{1};
  // The server.N lines. With policy.reconfig they are only a start: the tree's list replaces them.
  protocol::Ensemble ensemble;
  ClientPorts client_ports;  // Told to peers, since most server.N lines leave them out.
  tree::Policy policy;
  Access access;
  bool may_bootstrap = true;    // Found a new cluster, if this server and all voters are empty.
  bool read_only_mode = false;  // Without a leader, serve reads to clients that ask for that.

  Milliseconds election_timeout{500};   // A peer link that is silent this long is closed.
  Milliseconds disk_stall_limit{5000};  // A log sync this slow takes the server out of the quorum.
  Milliseconds leaderless_grace{2000};  // How long clients are held while there is no leader.
  Milliseconds handshake_timeout{10'000};

  Milliseconds min_session_timeout{4000};
  Milliseconds max_session_timeout{40'000};

  std::size_t max_request_bytes = kDefaultMaxRequestBytes;
  std::size_t max_connections = 0;               // 0 for no limit.
  std::size_t max_connections_per_address = 60;  // 0 for no limit.

  // One connection may have a tenth of them. A watch counts once more for each 256 bytes of path.
  std::size_t max_watches = 10'000'000;
  // For requests, and again for replies, in all the connections that hold over 64 KiB of them.
  std::size_t max_buffered_bytes = 256 * kMiB;

  Milliseconds reap_interval{60'000};  // Between searches for spent containers and TTL nodes.

  std::size_t batch_bytes = 256 * kKiB;     // A batch is closed once it reaches this size.
  std::size_t history_bytes = 4 * kMiB;     // Applied batches kept in memory for followers.
  std::uint64_t segment_bytes = 64 * kMiB;  // A new log segment starts after this size.
  // A snapshot starts once the log has grown by this much, and by twice the last snapshot's size.
  std::uint64_t snapshot_log_bytes = 64 * kMiB;
  std::size_t snapshot_slice_bytes = 256 * kKiB;  // Walked per turn, and sent per message.
  std::size_t snapshots_kept = 3;                 // With the log since the oldest of them.
  // The room that is kept for a start on a full disk, beyond that for a snapshot.
  std::uint64_t reserve_bytes = 4 * kMiB;
  bool found_disk_full = false;         // So the start makes room, even if a quota hides the need.
  Milliseconds watermarks_delay{50};    // How long after a sync of the log they are written.
  Milliseconds scrub_interval{30'000};  // The least time between two passes over the files.
  // A leader moves to a new epoch at this zxid counter, long before the counter could carry.
  std::uint32_t last_counter_of_epoch = 0xF000'0000;

  [[nodiscard]] bool is_standalone() const { return ensemble.members.empty(); }
  [[nodiscard]] std::vector<ServerId> voters() const {
    return is_standalone() ? std::vector{id} : ensemble.voters();
  }
};

}  // namespace covey::server
