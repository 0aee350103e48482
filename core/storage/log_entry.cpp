#include "core/storage/log_entry.hpp"

#include <algorithm>
#include <utility>

#include "core/base/codec.hpp"

namespace covey::storage {

LogEntry::LogEntry(LogEntryHeader header, BytesView payload) : header_(std::move(header)) {
  Bytes encoded;
  encoded.reserve(sizeof header_ + payload.size());
  Writer(encoded).write(header_);
  header_bytes_ = encoded.size();
  encoded.append(payload);
  encoded_ = std::make_shared<const Bytes>(std::move(encoded));
}

std::optional<LogEntry> LogEntry::decode(BytesView encoded) {
  Reader reader(encoded);
  const auto header = reader.read<LogEntryHeader>();
  if (!reader.ok() || header.last <= header.previous || header.committed > header.previous) {
    return std::nullopt;
  }
  return LogEntry(header, reader.rest());
}

Zxid LogEntry::first() const {
  return successor(std::max(previous(), make_zxid(epoch_of(last()), 0)));
}

}  // namespace covey::storage
