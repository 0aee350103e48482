#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/limits.hpp"

namespace covey::storage {

// The largest request, grown into a transaction, at the end of a full batch, fits easily.
inline constexpr std::size_t kMaxEntryBytes = 2 * kLargestMaxRequestBytes;

struct LogEntryHeader {
  Zxid previous;   // The last zxid of the entry before it, so that no gap goes unnoticed.
  Zxid last;       // Its transactions have consecutive zxids, up to this one.
  Zxid committed;  // What its leader had committed by then, which recovery may therefore apply.
  std::vector<ServerId> new_voters;  // If its last transaction changes the ensemble.
};

// One batch of transactions: the unit that is logged, sent, committed and truncated.
// It is encoded once, and copies share the bytes.
class LogEntry {
 public:
  LogEntry(LogEntryHeader header, BytesView payload);
  static std::optional<LogEntry> decode(BytesView encoded);

  [[nodiscard]] Zxid previous() const { return header_.previous; }
  [[nodiscard]] Zxid first() const;
  [[nodiscard]] Zxid last() const { return header_.last; }
  [[nodiscard]] Zxid committed() const { return header_.committed; }
  [[nodiscard]] const std::vector<ServerId>& new_voters() const { return header_.new_voters; }
  [[nodiscard]] BytesView payload() const { return encoded().substr(header_bytes_); }
  [[nodiscard]] BytesView encoded() const { return *encoded_; }

 private:
  LogEntryHeader header_;
  std::size_t header_bytes_;
  std::shared_ptr<const Bytes> encoded_;
};

}  // namespace covey::storage
