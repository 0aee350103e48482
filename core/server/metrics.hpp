#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/base/time.hpp"

namespace covey::server {

// Each bucket's bound is twice the last one's, from 64 µs to 17 s. The last takes the rest.
struct Histogram {
  static constexpr std::size_t kBuckets = 20;
  static constexpr Duration kFirstBound{64};

  static constexpr Duration upper_bound(std::size_t bucket) { return kFirstBound * (1U << bucket); }

  void add(Duration sample) {
    const auto steps = static_cast<std::uint64_t>((sample - Duration{1}) / kFirstBound);
    ++counts[std::min<std::size_t>(std::bit_width(steps), kBuckets - 1)];
    total += sample;
  }

  std::array<std::uint64_t, kBuckets> counts{};
  Duration total{};
};

// How often each limit has been enforced.
struct Refusals {
  std::uint64_t connections = 0;
  std::uint64_t large_requests = 0;
  std::uint64_t watches = 0;
  std::uint64_t slow_clients = 0;
};

// What has happened since the server started. Nothing resets it.
struct Metrics {
  // From a request's arrival to its reply, in whole turns: a read that is answered at once takes 0.
  Histogram read_latency;
  Histogram write_latency;
  Histogram log_sync;
  Histogram election;  // Each stretch without a leader.
  Refusals refusals;
  std::uint64_t expired_sessions = 0;  // By this server, as leader.
  std::uint64_t snapshots = 0;
  std::uint64_t scrubs = 0;             // Finished passes over the files.
  std::uint64_t damaged_files = 0;      // Found while running.
  std::uint64_t digest_mismatches = 0;  // With any peer, whichever of the two is wrong.
  std::uint64_t rebuilds = 0;           // After a majority disagreed with this server.
};

}  // namespace covey::server
