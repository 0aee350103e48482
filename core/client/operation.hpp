#pragma once

// The operations that a client can submit, and their reply. Paths in both are relative to the
// chroot. An operation only borrows its views: Client::submit copies them before it returns.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/time.hpp"
#include "core/client/history.hpp"
#include "core/client/options.hpp"
#include "core/client/status.hpp"
#include "core/protocol/records.hpp"

namespace covey::client {

// The comment on each operation names the fields of Reply that it fills.
namespace op {

// Fills `path` and `stat`.
struct Create {
  std::string_view path;
  DataView data = BytesView{};
  protocol::CreateMode mode = protocol::CreateMode::persistent;
  std::span<const Acl> acl;  // If this is empty, Options::default_acl applies.
  Milliseconds ttl{0};       // Only the two TTL modes use this.
};

struct Remove {
  std::string_view path;
  std::int32_t version = protocol::kAnyVersion;
};

// Fills `stat`.
struct SetData {
  std::string_view path;
  DataView data;
  std::int32_t version = protocol::kAnyVersion;
};

// Fills `data` and `stat`. Needs capability::kCounters, and the session that has it in
// CallOptions::session. If `fence` is a path, the add fails with no_node unless that node exists.
struct AddToCounter {
  std::string_view path;
  std::int64_t amount;
  std::string_view fence;
};

// Is allowed only inside a Multi.
struct Check {
  std::string_view path;
  std::int32_t version = protocol::kAnyVersion;
};

// Fills `stat`.
struct SetAcl {
  std::string_view path;
  std::span<const Acl> acl;
  std::int32_t version = protocol::kAnyVersion;
};

// Fills `data` and `stat`. Can set a one-shot watch.
struct GetData {
  std::string_view path;
};

// Fills `stat`, or fails with no_node. Can set a one-shot watch, even on a missing node.
struct Exists {
  std::string_view path;
};

// Fills `names`, in no order. Outside a MultiRead it also fills `stat`. Can set a one-shot watch.
struct GetChildren {
  std::string_view path;
};

// Fills `stat`, and `names` with the first `limit` names that sort after `after`, in order.
// ZooKeeper has no pages, so the client fetches all the names from it each time. Can set a one-shot
// watch.
struct GetChildrenPage {
  std::string_view path;
  std::string_view after;
  std::uint32_t limit;
};

// Fills `acl` and `stat`.
struct GetAcl {
  std::string_view path;
};

// Makes later reads see every write that had been committed when this was submitted.
struct Sync {
  std::string_view path = "/";
};

// Fills `names` with the paths of this session's ephemeral nodes that start with the prefix.
struct GetEphemerals {
  std::string_view prefix = "/";
};

// Fills `count`.
struct CountDescendants {
  std::string_view path;
};

// Fills `acl` with the connection's identities, without permissions.
struct WhoAmI {};

// Sets a persistent watch, which lasts until its watcher is removed. Needs CallOptions::watcher.
struct AddWatch {
  std::string_view path;
  bool recursive = false;
};

// Adds an identity to this connection and to all later ones.
struct Authenticate {
  std::string_view scheme;
  BytesView secret;
};

// Fills `stat`, and `data` with the new members as /zookeeper/config lists them.
struct Reconfigure {
  std::string_view joining;  // These are whole server.N lines, separated by commas.
  std::string_view leaving;  // These are server ids, separated by commas.
  Zxid version = protocol::kNoZxid;
};

// These two fill `history` with one page, and need capability::kHistory. ReadHistory can set a
// one-shot watch on the branch, but only if the page is complete and empty. That watch ends with
// its connection.
struct ReadHistory {
  std::string_view path;
  protocol::HistoryQuery query;
};
struct ReadSnapshot {
  std::string_view path;
  protocol::SnapshotQuery query;
};

using Write = std::variant<Create, Remove, SetData, Check>;
using Read = std::variant<GetData, GetChildren>;

// Fills `results`. Either all operations are applied or none is. On failure, the Reply has the
// status of the operation that failed, and every other result is rolled_back. ZooKeeper before 3.9
// gives no stat for a create in a multi.
struct Multi {
  std::span<const Write> operations;
};

// Fills `results`. Each read succeeds or fails by itself, and all see the same state.
struct MultiRead {
  std::span<const Read> operations;
};

}  // namespace op

using Operation = std::variant<op::Create, op::Remove, op::SetData, op::SetAcl, op::GetData,
                               op::Exists, op::GetChildren, op::GetAcl, op::Sync, op::GetEphemerals,
                               op::CountDescendants, op::WhoAmI, op::AddWatch, op::Authenticate,
                               op::Multi, op::MultiRead, op::GetChildrenPage, op::Reconfigure,
                               op::AddToCounter, op::ReadHistory, op::ReadSnapshot>;

struct Reply : Outcome {
  std::string path;
  std::optional<Bytes> data;
  protocol::Stat stat{};
  std::vector<std::string> names;
  std::vector<Acl> acl;
  std::int64_t count = 0;
  std::vector<Reply> results;  // There is one for each operation of a Multi or MultiRead.
  std::shared_ptr<History> history;
};

}  // namespace covey::client
