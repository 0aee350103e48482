#pragma once

#include <optional>

#include "core/server/clients/connection_table.hpp"
#include "core/server/context.hpp"
#include "core/storage/log_entry.hpp"
#include "core/tree/transaction.hpp"

namespace covey::server {

// Applies committed entries within a share of each turn. It may pause between any two transactions.
class EntryApplier {
 public:
  EntryApplier(Context& context, ConnectionTable& clients) : context_(context), clients_(clients) {}

  // Returns false if it has paused. The next call must then pass the same entry.
  bool apply(const storage::LogEntry& entry);
  // Call this when the state has been replaced. It forgets the entry that was under way.
  void restart() { batch_.reset(); }

 private:
  Context& context_;
  ConnectionTable& clients_;
  std::optional<tree::BatchReader> batch_;  // It points into the entry that is under way.
};

}  // namespace covey::server
