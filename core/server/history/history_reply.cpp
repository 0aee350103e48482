#include "core/server/history/history_reply.hpp"

#include <algorithm>

#include "core/protocol/path.hpp"
#include "core/tree/snapshot.hpp"

namespace covey::server {

using protocol::ChangeType;
using protocol::HistoryItem;
using protocol::HistoryStatus;

HistoryReply::HistoryReply(Context& context, BytesView root, tree::Identities reader, Bytes& output,
                           Work deadline)
    : context_(context),
      root_(root),
      visibility_(context.state->tree(), root, reader),
      output_(output),
      deadline_(deadline) {}

bool HistoryReply::is_full() const {
  return output_.size() - frame_ >= context_.options.batch_bytes || context_.work() >= deadline_;
}

// Finding the reader's position is repeated for each page. The reply gets as much time again, so
// that this cannot leave it with a single change.
void HistoryReply::charge_for_resuming(Work work) {
  context_.charge(work);
  deadline_ += 2 * work;
}

void HistoryReply::add_entry(const storage::LogEntry& entry, const protocol::HistoryQuery& query) {
  const Zxid through = std::min(query.through, context_.state->applied());
  tree::BatchReader batch(entry.payload(), entry.first());
  BytesView caller;
  const auto take_next = [&] {
    const tree::Transaction transaction = batch.next();
    if (const auto recorded = query.with_callers ? caller_recorded_by(transaction) : std::nullopt) {
      caller = recorded->encoded;
    }
    return transaction;
  };
  while (batch.next_zxid() <= summary.reached.after) {
    charge_for_resuming(query.with_callers ? cost::kVisit : cost::kVisit / 4);
    query.with_callers ? void(take_next()) : batch.skip();
  }
  do {
    const tree::Transaction transaction = take_next();
    if (transaction.zxid > through || transaction.time > query.until) {
      summary.status = HistoryStatus::complete;
      return;
    }
    if (!add_transaction(transaction, caller, query.with_acls)) {
      return;
    }
    summary.reached = {transaction.zxid};
  } while (!batch.at_end() && !is_full());
}

// Returns false if the reply ends inside the transaction.
bool HistoryReply::add_transaction(const tree::Transaction& transaction, BytesView caller,
                                   bool with_acls) {
  context_.charge(cost::kVisit);
  tree::NodeChangeReader changes(transaction);
  std::uint32_t& index = summary.reached.changes;
  const std::uint32_t first = index;
  for (std::uint32_t skipped = 0; skipped < first && changes.next(); ++skipped) {
    charge_for_resuming(cost::kVisit);
  }
  bool has_begun = false;
  for (; const auto change = changes.next(); ++index) {
    if (index > first && is_full()) {
      return false;
    }
    const BytesView path = change->item.path;
    context_.charge(cost::kVisit + cost::of_bytes(std::min(path.size(), root_.size())));
    if (!change->acl && (is_in_branch(path) || protocol::is_in_branch(root_, path))) {
      summary.status = HistoryStatus::unrecorded;
      return false;
    }
    if (!is_in_branch(path) || !is_visible(*change)) {
      continue;
    }
    if (!std::exchange(has_begun, true)) {
      const Work search = cost::of_bytes(transaction.changes.size() / 4);
      first > 0 ? charge_for_resuming(search) : context_.charge(search);
      protocol::TransactionItem item = describe(transaction);
      item.caller = item.cause == protocol::Cause::write ? caller : BytesView{};
      out_.write(HistoryItem{item});
    }
    write(*change, with_acls);
  }
  return true;
}

bool HistoryReply::add_snapshot_part(BytesView part, const protocol::SnapshotQuery& query) {
  std::uint32_t index = 0;
  for (Reader records(part); !records.at_end(); ++index) {
    if (index > query.records && is_full()) {
      summary.records = index;
      return false;
    }
    const auto record = records.read<tree::SnapshotRecord>();
    if (index < query.records) {
      charge_for_resuming(cost::kVisit);
      continue;
    }
    context_.charge(cost::kVisit);
    if (const auto* node = std::get_if<tree::NodeRecord>(&record)) {
      add_node({creation_of(node->path, node->data, attributes_in(*node), 0), tree::Acl{node->acl}},
               query.with_acls);
    }
  }
  return true;
}

void HistoryReply::add_node(const tree::NodeChange& node, bool with_acls) {
  if (is_in_branch(node.item.path) && is_visible(node)) {
    write(node, with_acls);
  }
}

bool HistoryReply::is_in_branch(BytesView path) const {
  return protocol::is_in_branch(path, root_) && !protocol::is_system_path(path);
}

bool HistoryReply::is_visible(const tree::NodeChange& change) {
  const bool is_allowed =
      change.acl && visibility_.permits(*change.acl) && visibility_.allows_now(change.item.path);
  summary.hides_changes |= !is_allowed;
  return is_allowed;
}

void HistoryReply::write(const tree::NodeChange& change, bool with_acls) {
  protocol::ChangeItem item = change.item;
  const bool sets_acl = item.type == ChangeType::created || item.type == ChangeType::acl_changed;
  const Bytes acl =
      with_acls && sets_acl && change.acl ? visibility_.shown(item.path, *change.acl) : Bytes{};
  item.acl = acl;
  const std::size_t before = output_.size();
  out_.write(HistoryItem{item});
  context_.charge(2 * cost::kVisit + cost::of_bytes(output_.size() - before));
}

void HistoryReply::finish() {
  out_.write(HistoryItem{summary});
  out_.end_frame(frame_);
}

}  // namespace covey::server
