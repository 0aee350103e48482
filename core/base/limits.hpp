#pragma once

#include <cstddef>

namespace covey {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

// The default of ZooKeeper's jute.maxbuffer. It limits one request with its header, path and data.
inline constexpr std::size_t kDefaultMaxRequestBytes = kMiB - 1;

// The highest allowed jute.maxbuffer. The log and the peer links accept a request of this size
// whatever the local setting is, so that servers with different settings still replicate.
inline constexpr std::size_t kLargestMaxRequestBytes = 64 * kMiB;

// Paths are limited because recursive watches and quotas visit every ancestor of a changed node.
inline constexpr std::size_t kMaxPathBytes = 64 * kKiB;
inline constexpr std::size_t kMaxPathDepth = 1000;

// `kMaxMultiOperations` is more operations than fit in a request of the default size, and few
// enough to apply in one turn.
inline constexpr std::size_t kMaxMultiOperations = 100'000;

// These limit one node's ACL, after each `auth` entry has been expanded. A larger ACL is invalid.
inline constexpr std::size_t kMaxAclEntries = 1000;
inline constexpr std::size_t kMaxAclBytes = 64 * kKiB;

// A client that wants exactly-once writes has at most this many unanswered writes. They also fit in
// this many bytes, unless there is only one. The session remembers that many outcomes.
inline constexpr std::size_t kWriteWindow = 1024;
inline constexpr std::size_t kWriteWindowBytes = 2 * kMiB;

}  // namespace covey
