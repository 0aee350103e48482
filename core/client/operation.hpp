#pragma once

// What a client can ask, and what it is told. Paths are relative to the chroot both ways. A request
// only borrows its views: Client::submit copies them before it returns.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/time.hpp"
#include "core/client/options.hpp"
#include "core/client/status.hpp"
#include "core/protocol/records.hpp"

namespace covey::client {

// The comment on each request names the fields of Reply that it fills.
namespace op {

// path, stat
struct Create {
  std::string_view path;
  DataView data = BytesView{};
  protocol::CreateMode mode = protocol::CreateMode::persistent;
  std::span<const Acl> acl;  // Empty for Options::default_acl.
  Milliseconds ttl{0};       // For the two TTL modes only.
};

struct Remove {
  std::string_view path;
  std::int32_t version = protocol::kAnyVersion;
};

// stat
struct SetData {
  std::string_view path;
  DataView data;
  std::int32_t version = protocol::kAnyVersion;
};

// Only inside a Multi.
struct Check {
  std::string_view path;
  std::int32_t version = protocol::kAnyVersion;
};

// stat
struct SetAcl {
  std::string_view path;
  std::span<const Acl> acl;
  std::int32_t version = protocol::kAnyVersion;
};

// data, stat. Can set a one-shot watch.
struct GetData {
  std::string_view path;
};

// stat, or Status::no_node. Can set a one-shot watch, also on a missing node.
struct Exists {
  std::string_view path;
};

// names (in no order) and, outside a MultiRead, stat. Can set a one-shot watch.
struct GetChildren {
  std::string_view path;
};

// names (at most `limit`, those that sort after `after`, in order) and stat.
// ZooKeeper has no pages, so from there all the names are fetched each time.
struct GetChildrenPage {
  std::string_view path;
  std::string_view after;
  std::uint32_t limit;
};

// acl, stat
struct GetAcl {
  std::string_view path;
};

// Later reads see every write that had been committed when this was asked.
struct Sync {
  std::string_view path = "/";
};

// names: the paths of this session's ephemeral nodes that start with the prefix.
struct GetEphemerals {
  std::string_view prefix = "/";
};

// count
struct CountDescendants {
  std::string_view path;
};

// acl: the connection's identities, without permissions.
struct WhoAmI {};

// A watch that lasts until its watcher is removed. Needs CallOptions::watcher.
struct AddWatch {
  std::string_view path;
  bool recursive = false;
};

// Adds an identity, to this connection and all later ones.
struct Authenticate {
  std::string_view scheme;
  BytesView secret;
};

// data (the new members, as in /zookeeper/config), stat. The lists are separated by commas.
struct Reconfigure {
  std::string_view joining;  // Whole server.N lines.
  std::string_view leaving;  // Ids.
  Zxid version = protocol::kNoZxid;
};

using Write = std::variant<Create, Remove, SetData, Check>;
using Read = std::variant<GetData, GetChildren>;

// results. All or nothing: on failure the Reply has the status of the operation that failed, and
// every other result is rolled_back. ZooKeeper before 3.9 gives no stat for a create in a multi.
struct Multi {
  std::span<const Write> operations;
};

// results, which succeed or fail one by one, all read at one point in the history.
struct MultiRead {
  std::span<const Read> operations;
};

}  // namespace op

using Operation = std::variant<op::Create, op::Remove, op::SetData, op::SetAcl, op::GetData,
                               op::Exists, op::GetChildren, op::GetAcl, op::Sync, op::GetEphemerals,
                               op::CountDescendants, op::WhoAmI, op::AddWatch, op::Authenticate,
                               op::Multi, op::MultiRead, op::GetChildrenPage, op::Reconfigure>;

struct Reply : Outcome {
  std::string path;
  std::optional<Bytes> data;
  protocol::Stat stat{};
  std::vector<std::string> names;
  std::vector<Acl> acl;
  std::int32_t count = 0;
  std::vector<Reply> results;  // One per operation of a Multi or MultiRead.
};

}  // namespace covey::client
