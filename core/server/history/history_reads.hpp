#pragma once

#include "core/server/auth/credentials.hpp"
#include "core/server/history/block_cache.hpp"
#include "core/server/history/branch_index.hpp"
#include "core/server/history/history_reply.hpp"

namespace covey::server {

// Answers read_history and read_snapshot. A reader asks for each page, and holds its own position,
// so the server keeps nothing for it but a watch.
class HistoryReads {
 public:
  struct Request {
    ConnectionId connection;
    const Credentials& credentials;
    protocol::Opcode opcode;
    BytesView body;
  };

  HistoryReads(Context& context, const zab::History& log, Watches& watches, BlockCache::Wake wake)
      : context_(context), log_(log), watches_(watches), cache_(context, log, std::move(wake)) {}

  // Returns false if the request has to wait for the disk. Its connection is then woken later.
  [[nodiscard]] bool prepare(const Request& request);
  // Appends the reply's body. After an error, the caller must discard what was written.
  protocol::Error answer(const Request& request, Bytes& output, Work deadline);
  void connection_closed(ConnectionId connection) { cache_.cancel(connection); }

  // Call this for each node that the transaction after `previous` changes.
  void node_changed(BytesView path, Zxid previous) {
    if (!index_.empty() || watches_.has_branch_watches()) {
      branches_changed(path, previous);
    }
  }
  // Call this when the state has been replaced.
  void restart();
  void end_turn();

  // Returns where the history on this server begins.
  [[nodiscard]] tree::HistoryLimit limit() const;

 private:
  [[nodiscard]] protocol::HistorySummary summary_at(protocol::HistoryPosition position) const;
  // These two return where a request begins, or why it cannot.
  protocol::HistorySummary locate(BytesView path, const protocol::HistoryQuery& query);
  [[nodiscard]] protocol::HistorySummary locate(const protocol::SnapshotQuery& query) const;
  void read_log(protocol::HistoryQuery query, HistoryReply& reply) const;
  void read_snapshot(const protocol::SnapshotQuery& query, HistoryReply& reply) const;
  void branches_changed(BytesView path, Zxid previous);

  Context& context_;
  const zab::History& log_;
  Watches& watches_;
  BlockCache cache_;
  BranchIndex index_{context_, watches_};
  // The transaction after this zxid has been reported for this node and its ancestors.
  std::pair<Zxid, Bytes> last_parent_;
};

}  // namespace covey::server
