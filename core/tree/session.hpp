#pragma once

#include <cstddef>
#include <cstdint>
#include <list>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/tree/transaction.hpp"
#include "core/wire/protocol.hpp"

namespace covey::tree {

// After a restore or a forced recovery, this session stands for all those that the lost cluster may
// have had. Nobody can resume it. Until it has expired, one of their clients may still believe that
// it holds a lock, so no ephemeral node is created.
inline constexpr SessionId kLostSessions{0x7FFF'FFFF'FFFF'FFFE};

// What a client is told about its write.
struct Outcome {
  wire::Error error;
  BytesView body;
};

// The outcomes of a session's writes that its client may not have seen yet.
class KeptOutcomes {
 public:
  struct Entry {
    std::uint64_t serial;
    wire::Error error;
    Bytes body;
  };

  // Drops the oldest if the client has overrun its window.
  void keep(Entry entry);
  void forget_through(std::uint64_t serial);

  // DataInconsistency if it has been dropped.
  [[nodiscard]] Outcome of(std::uint64_t serial) const;
  [[nodiscard]] const std::list<Entry>& entries() const { return entries_; }

 private:
  void drop_oldest();

  std::list<Entry> entries_;
  std::size_t bytes_ = 0;
};

struct SessionTerms {
  Bytes password;
  std::int32_t timeout_ms;
  Zxid generation;  // Of its latest handshake. Writes from earlier connections are refused.
  std::uint64_t last_serial;
  bool keeps_outcomes;

  void admit(const Admission& admission, Zxid zxid) {
    *this = {Bytes{admission.password}, admission.timeout_ms, zxid, last_serial,
             admission.keeps_outcomes};
  }
};

struct Session {
  SessionTerms terms;
  KeptOutcomes outcomes;
};

}  // namespace covey::tree
