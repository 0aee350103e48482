#pragma once

#include <optional>

#include "core/server/context.hpp"
#include "core/server/history/visibility.hpp"
#include "core/storage/log_entry.hpp"
#include "core/tree/details.hpp"

namespace covey::server {

// Writes one reply about a branch's history, with only what its reader may see.
class HistoryReply {
 public:
  // The reply is full once the context's work reaches `deadline`.
  HistoryReply(Context& context, BytesView root, tree::Identities reader, Bytes& output,
               Work deadline);

  [[nodiscard]] bool is_allowed() { return visibility_.allows_branch(); }
  // The reply then lacks a change that its reader may be allowed to see, and must not be sent.
  [[nodiscard]] bool is_undecided() const { return visibility_.gave_up(); }
  [[nodiscard]] bool has_changes() const { return output_.size() > frame_; }
  [[nodiscard]] bool is_full() const;

  // Adds the entry's changes from `summary.reached` on, and advances that. It always makes some
  // progress, or sets the status.
  void add_entry(const storage::LogEntry& entry, const protocol::HistoryQuery& query);
  // Returns false if the reply ends inside the part.
  bool add_snapshot_part(BytesView part, const protocol::SnapshotQuery& query);
  void add_node(const tree::NodeChange& node, bool with_acls);
  void finish();

  protocol::HistorySummary summary;

 private:
  void charge_for_resuming(Work work);
  bool add_transaction(const tree::Transaction& transaction, BytesView caller, bool with_acls);
  [[nodiscard]] bool is_in_branch(BytesView path) const;
  bool is_visible(const tree::NodeChange& change);
  void write(const tree::NodeChange& change, bool with_acls);

  Context& context_;
  BytesView root_;
  Visibility visibility_;
  Bytes& output_;
  Writer out_{output_};
  std::size_t frame_ = out_.begin_frame();
  Work deadline_;
};

}  // namespace covey::server
