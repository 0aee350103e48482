#include "core/server/replication/entry_applier.hpp"

#include "core/server/slice.hpp"

namespace covey::server {

bool EntryApplier::apply(const storage::LogEntry& entry) {
  if (context_.now < context_.apply_paused_until) {
    context_.wake_by(context_.apply_paused_until);
    return false;
  }
  if (!batch_) {
    batch_.emplace(entry.payload(), entry.first());
  }
  for (Slice slice(context_, Task::apply); !batch_->at_end();) {
    if (!slice.has_time()) {
      return false;
    }
    clients_.apply(batch_->next());
    context_.charge(cost::kRequest);
  }
  batch_.reset();
  return true;
}

}  // namespace covey::server
