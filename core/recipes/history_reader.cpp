#include "core/recipes/history_reader.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/text.hpp"
#include "core/protocol/handshake.hpp"

namespace covey::recipes {
namespace {

using protocol::HistoryStart;
using protocol::HistoryStatus;
using protocol::HistorySummary;

void move_to_end(auto& from, auto& to) {
  if (to.empty()) {
    to = std::move(from);
  } else {
    std::ranges::move(from, std::back_inserter(to));
  }
}

Outcome outcome_of(const HistorySummary& summary) {
  const auto zxid = raw(summary.reached.after);
  switch (summary.status) {
    case HistoryStatus::more:
    case HistoryStatus::complete: return {};
    case HistoryStatus::trimmed: return {Status::history_trimmed, describe_start(summary)};
    case HistoryStatus::unknown:
      return {
          Status::history_trimmed,
          text("this cluster's history does not have that zxid. It may be from another cluster, "
               "or from before a restore or recovery; {}",
               describe_start(summary))};
    case HistoryStatus::unrecorded:
      return {
          Status::history_trimmed,
          text("the transaction after zxid {:#x} was too large for the history to record", zxid)};
    case HistoryStatus::disabled: break;
  }
  return {Status::unimplemented,
          "the cluster keeps no history until its upgrade is finished with `covey features raise`"};
}

}  // namespace

std::string describe_start(const HistorySummary& summary) {
  const auto since = [&summary](std::string_view cause) {
    return text("the history begins after zxid {:#x}, {}", raw(summary.start), cause);
  };
  switch (summary.start_reason) {
    case HistoryStart::founded: return "the history goes back to the cluster's first transaction";
    case HistoryStart::upgraded: return since("when the cluster was upgraded");
    case HistoryStart::restored: return since("when the cluster was restored or imported");
    case HistoryStart::recovered: return since("when `covey recover` was run");
    case HistoryStart::forgotten: return since("because an operator has erased what came before");
    case HistoryStart::purged: break;
  }
  return since("because the server has kept no more (historyRetentionMs, historyRetentionBytes)");
}

void HistoryReader::seek(Zxid after, Zxid through, WallTime until) {
  query_ = {{after}, through, until, options_.with_acls, options_.with_callers};
  summary_ = {};
  partial_.reset();
  is_resuming_ = is_watching_ = false;
}

void HistoryReader::resume(Zxid after) {
  seek(after);
  is_resuming_ = true;
}

Task<Outcome> HistoryReader::seek_to_start() {
  seek(protocol::kNoZxid);
  std::vector<Batch> none;
  Outcome outcome = co_await read(none);
  seek(summary_.start);
  co_return outcome;
}

// The session pins the call to a server that has a quorum.
Task<Reply> HistoryReader::request(client::Operation operation, bool watch) {
  Reply reply{{Status::cancelled}};
  while (was_interrupted(reply) && !job_.stopped()) {
    if (options_.persists) {
      co_await job_.await_connection();
    }
    if (job_.stopped() || !job_.connected()) {
      break;
    }
    if (!job_.client().has_capability(protocol::capability::kHistory)) {
      reply.status = Status::unimplemented;
      reply.detail =
          "the server keeps no history. That needs Covey 0.2.0 or later, and Apache ZooKeeper has "
          "none";
      break;
    }
    const SessionId session = job_.client().session().id;
    const Job::PendingReply pending =
        watch ? job_.submit_and_watch(operation, session) : job_.submit(operation, session);
    reply = co_await pending;
    if (!options_.persists) {
      break;
    }
  }
  co_return reply;
}

// This server may not have the position yet, or another may still have it.
Task<bool> HistoryReader::may_ask_again(HistorySummary summary) {
  if (summary.status == HistoryStatus::unknown && !has_synced_) {
    const std::uint64_t connection = job_.client().counts().connections;
    const Reply synced = co_await job_.submit(op::Sync{});
    has_synced_ = synced.ok() && job_.client().counts().connections == connection;
    co_return true;
  }
  has_synced_ = false;
  if (summary.status != HistoryStatus::trimmed || summary.start_reason != HistoryStart::purged ||
      !options_.persists || ++servers_left_behind_ >= job_.client().options().servers.size()) {
    co_return false;
  }
  job_.client().change_server("it lacks a part of the history that the client needs");
  while (job_.connected() && !job_.stopped()) {
    co_await job_.await_change();
  }
  co_return true;
}

Outcome HistoryReader::take_summary(const HistorySummary& summary) {
  const HistorySummary earlier = std::exchange(summary_, summary);
  summary_.hides_changes |= earlier.hides_changes;
  return outcome_of(summary);
}

Task<Outcome> HistoryReader::read(std::vector<Batch>& batches, bool watch) {
  stop_watching(/*has_changed=*/false);
  while (true) {
    const Zxid after = query_.from.after;
    const Reply reply = co_await request(op::ReadHistory{job_.path(), query_}, watch);
    if (!reply.ok()) {
      co_return Outcome(reply);
    }
    HistorySummary& summary = reply.history->summary;
    // The cluster that the backup came from may have used this zxid for something else.
    if (std::exchange(is_resuming_, false) && summary.start_reason == HistoryStart::restored &&
        after == summary.start) {
      summary.status = HistoryStatus::trimmed;
      co_return take_summary(summary);
    }
    query_.from = summary.reached;
    is_watching_ = watch && reply.history->sets_watch();
    take_batches(reply.history->batches, batches);
    Outcome outcome = take_summary(summary);
    const bool asks = co_await may_ask_again(summary);
    if (!asks) {
      co_return outcome;
    }
  }
}

void HistoryReader::take_batches(std::vector<Batch>& page, std::vector<Batch>& batches) {
  if (partial_ && !page.empty() && page.front().zxid == partial_->zxid) {
    move_to_end(page.front().changes, partial_->changes);
    page.front() = *std::move(partial_);
  } else if (partial_) {
    page.insert(page.begin(), *std::move(partial_));
  }
  partial_.reset();
  if (!page.empty() && page.back().zxid > query_.from.after) {
    partial_ = std::move(page.back());
    page.pop_back();
  }
  move_to_end(page, batches);
}

// Each server has snapshots of its own, so the read begins again on a new connection.
Task<Outcome> HistoryReader::read_snapshot(Zxid through, std::vector<Change>& nodes) {
  protocol::SnapshotQuery query;
  std::uint64_t connection = 0;
  do {
    if (query.is_first()) {
      query = {.through = through, .with_acls = options_.with_acls};
      nodes.clear();
      summary_ = {};
    }
    const Reply reply = co_await request(op::ReadSnapshot{job_.path(), query}, false);
    if (!reply.ok()) {
      co_return Outcome(reply);
    }
    const std::uint64_t before = std::exchange(connection, job_.client().counts().connections);
    auto& [batches, summary] = *reply.history;
    const bool asks = !query.is_first() && before != connection;
    const bool moved = co_await may_ask_again(asks ? HistorySummary{} : summary);
    if (asks || moved) {
      query = {};
      summary_ = {};
      continue;
    }
    if (Outcome outcome = take_summary(summary); !outcome.ok()) {
      co_return outcome;
    }
    if (!batches.empty()) {
      move_to_end(batches.front().changes, nodes);
    }
    query = {summary.reached.after, summary.reached.changes, summary.records, options_.with_acls};
  } while (!is_complete());
  query_ = {{query.through}, through, protocol::kEndOfTime, options_.with_acls};
  summary_.status = HistoryStatus::more;
  co_return Outcome();
}

void HistoryReader::stop_watching(bool has_changed) {
  if (!has_changed) {
    query_.from.after = position();
  }
  is_watching_ = false;
}

// A watch that has not fired shows that the branch is unchanged.
Zxid HistoryReader::position() const {
  return std::max(query_.from.after, is_watching_ ? job_.client().events_zxid() : Zxid{});
}

}  // namespace covey::recipes
