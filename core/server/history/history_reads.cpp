#include "core/server/history/history_reads.hpp"

#include <algorithm>

#include "core/protocol/path.hpp"
#include "core/server/clients/reads.hpp"

namespace covey::server {
namespace {

using protocol::Error;
using protocol::HistoryQuery;
using protocol::HistoryStart;
using protocol::HistoryStatus;
using protocol::HistorySummary;
using protocol::SnapshotQuery;

struct ParsedRequest {
  protocol::ReadRequest read;
  std::variant<HistoryQuery, SnapshotQuery> query;
  Error error = Error::ok;
};

ParsedRequest parse(const HistoryReads::Request& request) {
  Reader body(request.body);
  ParsedRequest parsed{body.read<protocol::ReadRequest>()};
  if (request.opcode == protocol::Opcode::read_history) {
    parsed.query = body.read<HistoryQuery>();
  } else {
    parsed.query = body.read<SnapshotQuery>();
  }
  if (!body.ok()) {
    parsed.error = Error::marshalling_error;
  } else if (protocol::path_problem(parsed.read.path) ||
             protocol::is_system_path(parsed.read.path)) {
    parsed.error = Error::bad_arguments;
  }
  return parsed;
}

void report_purged(HistorySummary& summary) {
  summary.status = HistoryStatus::trimmed;
  summary.start_reason = HistoryStart::purged;
}

}  // namespace

tree::HistoryLimit HistoryReads::limit() const {
  tree::HistoryLimit limit = context_.state->cluster().history;
  const storage::StoredHistory& stored = context_.stored_history;
  if (const Zxid base = std::min(stored.base, log_.evicted()); base > limit.start) {
    limit.start = base;
    limit.reason = HistoryStart::purged;
  }
  limit.time =
      std::max({limit.time, stored.time.value_or(WallTime{}), context_.state->cluster().founded});
  return limit;
}

HistorySummary HistoryReads::summary_at(protocol::HistoryPosition position) const {
  const tree::HistoryLimit begins = limit();
  return {context_.state->cluster().is_recorded() ? HistoryStatus::more : HistoryStatus::disabled,
          position, begins.start, begins.reason};
}

HistorySummary HistoryReads::locate(BytesView path, const HistoryQuery& query) {
  const tree::ClusterMetadata& cluster = context_.state->cluster();
  const Zxid applied = context_.state->applied();
  HistorySummary summary = summary_at(
      query.from.after == protocol::kNoZxid ? protocol::HistoryPosition{applied} : query.from);
  auto& [after, changes] = summary.reached;
  if (summary.status != HistoryStatus::more) {
    return summary;
  }
  const auto is_known = [&](Zxid zxid) { return zxid <= applied && cluster.epochs.contains(zxid); };
  if (!is_known(after) || (query.through != protocol::kNoZxid && !is_known(query.through))) {
    summary.status = HistoryStatus::unknown;
    return summary;
  }
  if (changes == 0 && query.through == protocol::kNoZxid && query.until == protocol::kEndOfTime) {
    after = index_.skip_unchanged(path, after);
  }
  if (after < summary.start) {
    summary.status = HistoryStatus::trimmed;
    summary.start_reason =
        after < cluster.history.start ? cluster.history.reason : summary.start_reason;
  } else if (after >= std::min(applied, query.through)) {
    summary.status = HistoryStatus::complete;
  }
  return summary;
}

// The state before the first transaction counts as a snapshot with the zxid zero.
HistorySummary HistoryReads::locate(const SnapshotQuery& query) const {
  HistorySummary summary = summary_at({query.through, query.part});
  std::vector<Zxid> snapshots = context_.stored_history.snapshots;
  snapshots.insert(snapshots.begin(), Zxid{});
  const auto oldest = std::ranges::lower_bound(snapshots, summary.start);
  const auto end = std::ranges::upper_bound(snapshots, query.through);
  if (summary.status != HistoryStatus::more) {
    return summary;
  }
  if (oldest >= end || (!query.is_first() && *std::prev(end) != query.through)) {
    summary.status = HistoryStatus::trimmed;
    summary.start = oldest != snapshots.end() ? *oldest : summary.start;
  } else {
    summary.reached.after = query.through == protocol::kNoZxid ? *oldest : *std::prev(end);
  }
  return summary;
}

bool HistoryReads::prepare(const Request& request) {
  const auto [read, query, error] = parse(request);
  if (error != Error::ok ||
      !Visibility(context_.state->tree(), read.path, request.credentials.identities())
           .allows_branch()) {
    return true;
  }
  const auto* of_log = std::get_if<HistoryQuery>(&query);
  const HistorySummary start =
      of_log != nullptr ? locate(read.path, *of_log) : locate(std::get<SnapshotQuery>(query));
  const auto [zxid, part] = start.reached;
  const BlockCache::Key key{zxid, of_log != nullptr ? std::nullopt : std::optional(part)};
  const bool is_on_disk = of_log != nullptr ? zxid < log_.evicted() : zxid != Zxid{};
  if (start.status != HistoryStatus::more || !is_on_disk || cache_.find(key) != nullptr) {
    return true;
  }
  cache_.load(key, request.connection);
  return false;
}

Error HistoryReads::answer(const Request& request, Bytes& output, Work deadline) {
  auto [read, query, error] = parse(request);
  if (error != Error::ok) {
    return error;
  }
  HistoryReply reply(context_, read.path, request.credentials.identities(), output, deadline);
  if (!reply.is_allowed()) {
    return Error::no_auth;
  }
  if (auto* of_log = std::get_if<HistoryQuery>(&query)) {
    of_log->with_callers = of_log->with_callers && request.credentials.is_super_user();
    reply.summary = locate(read.path, *of_log);
    read_log(*of_log, reply);
  } else {
    reply.summary = locate(std::get<SnapshotQuery>(query));
    read_snapshot(std::get<SnapshotQuery>(query), reply);
  }
  if (reply.is_undecided()) {
    return Error::no_auth;
  }
  const bool awaits_change =
      read.watch && reply.summary.status == HistoryStatus::complete && !reply.has_changes();
  if (awaits_change && !watches_.add(request.connection, read.path, watch::kBranch)) {
    return kTooManyWatches;
  }
  reply.finish();
  return Error::ok;
}

void HistoryReads::read_log(HistoryQuery query, HistoryReply& reply) const {
  HistorySummary& summary = reply.summary;
  while (summary.status == HistoryStatus::more) {
    const Zxid after = summary.reached.after;
    const storage::LogEntry* entry = log_.entry_continuing(after);
    const BlockCache::Block* block = entry == nullptr ? cache_.find({after}) : nullptr;
    if (block != nullptr) {
      entry = block->entry_continuing(after);
      // A segment from before an installed snapshot can end with entries that never committed.
      if (entry == nullptr || !context_.state->cluster().epochs.contains(entry->last())) {
        report_purged(summary);
        return;
      }
    }
    if (entry == nullptr) {
      return;
    }
    reply.add_entry(*entry, query);
    if (summary.reached.after >= std::min(query.through, context_.state->applied())) {
      summary.status = HistoryStatus::complete;
    } else if (reply.is_full()) {
      return;
    }
  }
}

void HistoryReads::read_snapshot(const SnapshotQuery& query, HistoryReply& reply) const {
  HistorySummary& summary = reply.summary;
  auto& [zxid, part] = summary.reached;
  if (summary.status != HistoryStatus::more) {
    return;
  }
  if (zxid == Zxid{}) {
    reply.add_node(
        {tree::creation_of("/", "", {.kind = tree::NodeKind::persistent}, 0), tree::Acl{}},
        query.with_acls);
    summary.status = HistoryStatus::complete;
  } else if (const BlockCache::Block* block = cache_.find({zxid, part});
             block == nullptr || block->is_missing) {
    report_purged(summary);
  } else if (block->part.empty()) {
    summary.status = HistoryStatus::complete;
  } else if (reply.add_snapshot_part(block->part, query)) {
    ++part;
  }
}

void HistoryReads::branches_changed(BytesView path, Zxid previous) {
  const auto report = [&](BytesView branch) {
    index_.add_change(branch, previous);
    watches_.trigger_branch(branch);
  };
  if (protocol::is_system_path(path)) {
    return;
  }
  report(path);
  const BytesView parent = protocol::parent_of(path);
  if (last_parent_.first == previous && last_parent_.second == parent) {
    return;
  }
  last_parent_.first = previous;
  last_parent_.second = parent;
  while (path != "/") {
    path = protocol::parent_of(path);
    report(path);
  }
}

void HistoryReads::restart() {
  cache_.clear();
  index_.clear();
  last_parent_ = {};
}

void HistoryReads::end_turn() {
  cache_.end_turn();
  index_.end_turn();
}

}  // namespace covey::server
