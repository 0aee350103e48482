#pragma once

#include <cstddef>
#include <cstdint>
#include <list>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/limits.hpp"
#include "core/protocol/constants.hpp"
#include "core/tree/transaction.hpp"

namespace covey::tree {

// After a restore or a forced recovery, this session stands for all those that the lost cluster may
// have had. Nobody can resume it. One of their clients may still believe that it holds a lock, so
// no ephemeral node is created until this session has expired.
inline constexpr SessionId kLostSessions{0x7FFF'FFFF'FFFF'FFFE};

// These limit one session's ephemeral nodes. One transaction removes them all and hashes each whole
// path, and it must not take so long that the leader seems dead.
inline constexpr std::size_t kMaxEphemeralsPerSession = 250'000;
inline constexpr std::size_t kMaxEphemeralPathBytes = 64 * kMiB;

// What a client is told about its write.
struct WriteOutcome {
  protocol::Error error;
  BytesView body;
};

// The outcomes of a session's writes that its client may not have seen yet.
class OutcomeCache {
 public:
  struct CachedOutcome {
    std::uint64_t serial;
    protocol::Error error;
    Bytes body;
  };

  // Drops the oldest outcomes if the client has overrun its write window.
  void add(CachedOutcome entry);
  void forget_through(std::uint64_t serial);

  // Returns the error data_inconsistency if the outcome has been dropped.
  [[nodiscard]] WriteOutcome of(std::uint64_t serial) const;
  [[nodiscard]] const std::list<CachedOutcome>& entries() const { return entries_; }

 private:
  void drop_oldest();

  std::list<CachedOutcome> entries_;
  std::size_t bytes_ = 0;
};

struct SessionInfo {
  Bytes password;
  std::int32_t timeout_ms;
  Zxid generation;  // The zxid of the latest handshake, which fences earlier connections.
  std::uint64_t last_serial;
  bool keeps_outcomes;

  void open(const OpenSession& open, Zxid zxid) {
    *this = {Bytes{open.password}, open.timeout_ms, zxid, last_serial, open.keeps_outcomes};
  }
};

struct Session {
  SessionInfo info;
  OutcomeCache outcomes;
  std::uint32_t last_walk = 0;  // This walk has visited the session, or began before it.
};

}  // namespace covey::tree
