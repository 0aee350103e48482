#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/limits.hpp"

namespace covey::storage {

// This easily holds a full batch that ends with the transaction of the largest request.
inline constexpr std::size_t kMaxEntryBytes = 2 * kLargestMaxRequestBytes;

struct LogEntryHeader {
  Zxid previous;  // `previous` is the previous entry's last zxid, so that any gap is noticed.
  Zxid last;      // The entry's transactions have consecutive zxids, up to this one.
  // The leader had committed this zxid when it proposed the entry. Recovery may apply up to it.
  Zxid committed;
  // `new_voters` is empty unless the last transaction changes the ensemble.
  std::vector<ServerId> new_voters;
};

// One batch of transactions. It is the unit that is logged, proposed, committed and truncated. An
// entry is encoded once, and its copies share the bytes.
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
