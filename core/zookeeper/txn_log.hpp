#pragma once

#include <optional>

#include "core/zookeeper/database.hpp"
#include "core/zookeeper/file_input.hpp"

namespace covey::zookeeper {

struct Transaction {
  TxnHeader header;
  BytesView body;  // With the digest, if there is one.
};

// Reads one log's transactions in order. Throws storage::Damage.
class LogReader {
 public:
  explicit LogReader(FileInput& input);

  // Nothing at the end. A transaction lasts until the next call.
  std::optional<Transaction> next();
  // Whether the log ended with the first part of a record, as it does after a crash.
  [[nodiscard]] bool is_torn() const { return torn_; }

 private:
  void check_tail(const RecordHeader& header);

  FileInput& input_;
  std::size_t record_bytes_ = 0;
  bool torn_ = false;
};

struct Replayed {
  bool understood;
  std::optional<Digest> digest;  // Of the tree that the leader expected it to leave.
};

Replayed replay(const Transaction& transaction, Database& database);

}  // namespace covey::zookeeper
