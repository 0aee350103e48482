#pragma once

#include <cstddef>

namespace covey {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

// ZooKeeper's jute.maxbuffer: one request with its header, path and data.
inline constexpr std::size_t kDefaultMaxRequestBytes = kMiB - 1;

// The most that jute.maxbuffer can be raised to. Logs and peer links take any such request,
// whatever the local setting, so members with different limits still replicate.
inline constexpr std::size_t kLargestMaxRequestBytes = 64 * kMiB;

// Recursive watches and quotas look at every ancestor of a node that changes.
inline constexpr std::size_t kMaxPathBytes = 64 * kKiB;
inline constexpr std::size_t kMaxPathDepth = 1000;

// More than fit in a request of the default size, and few enough to apply in one turn.
inline constexpr std::size_t kMaxMultiOperations = 100'000;

// Of one node, once each `auth` entry has been replaced. Past either, the ACL is invalid.
inline constexpr std::size_t kMaxAclEntries = 1000;
inline constexpr std::size_t kMaxAclBytes = 64 * kKiB;

// A client that wants each write applied once keeps its unanswered writes within this count, and
// within these bytes unless there is only one. The session remembers that many outcomes.
inline constexpr std::size_t kWriteWindow = 1024;
inline constexpr std::size_t kWriteWindowBytes = 2 * kMiB;

}  // namespace covey
