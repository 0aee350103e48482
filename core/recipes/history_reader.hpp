#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/recipes/job.hpp"

namespace covey::recipes {

using client::Batch;
using client::Change;

// Reads the history of a job's branch page by page, on any server and in any session.
class HistoryReader {
 public:
  struct Options {
    bool with_acls = false;
    bool with_callers = false;
    // A read waits through outages. If the server has purged the position, the client moves to each
    // other server in turn.
    bool persists = true;
  };

  HistoryReader(Job& job, Options options) : job_(job), options_(options) {}

  // The next read begins after this zxid, or at the end of the history for kNoZxid.
  void seek(Zxid after, Zxid through = protocol::kNoZxid, WallTime until = protocol::kEndOfTime);
  // Works as seek() does, for a zxid that may come from another history.
  void resume(Zxid after);
  // Seeks to the oldest transaction that the server has.
  Task<Outcome> seek_to_start();

  // Reads one page, and appends the transactions that are then whole. With `watch`, a page that is
  // empty and complete makes the next change wake the job.
  Task<Outcome> read(std::vector<Batch>& batches, bool watch = false);
  // Reads the branch from the newest snapshot up to `through`, or from the oldest for kNoZxid, and
  // seeks to that snapshot's zxid. The Stats count no children.
  Task<Outcome> read_snapshot(Zxid through, std::vector<Change>& nodes);

  // The job must call this on each event, and whenever its session changes.
  void stop_watching(bool has_changed);
  [[nodiscard]] bool is_watching() const { return is_watching_; }
  // Every transaction up to this zxid has been read.
  [[nodiscard]] Zxid position() const;
  [[nodiscard]] bool is_inside_transaction() const { return query_.from.changes > 0; }
  [[nodiscard]] bool is_complete() const {
    return summary_.status == protocol::HistoryStatus::complete;
  }
  // Records that an ACL has hidden a node from a read that went with this one.
  void set_hides_changes() { summary_.hides_changes = true; }
  // This is the last page's summary, with `hides_changes` of all pages since seek() was called.
  [[nodiscard]] const protocol::HistorySummary& summary() const { return summary_; }

 private:
  Task<Reply> request(client::Operation operation, bool watch);
  Task<bool> may_ask_again(protocol::HistorySummary summary);
  Outcome take_summary(const protocol::HistorySummary& summary);
  void take_batches(std::vector<Batch>& page, std::vector<Batch>& batches);

  Job& job_;
  Options options_;
  protocol::HistoryQuery query_;
  protocol::HistorySummary summary_;
  std::optional<Batch> partial_;  // The transaction that the last page ended in.
  std::size_t servers_left_behind_ = 0;
  bool has_synced_ = false;
  bool is_resuming_ = false;
  bool is_watching_ = false;
};

// Returns a clause such as "the history begins after zxid 0x5, when the cluster was upgraded".
std::string describe_start(const protocol::HistorySummary& summary);

}  // namespace covey::recipes
