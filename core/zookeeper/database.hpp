#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/base/hash.hpp"
#include "core/tree/acl.hpp"
#include "core/tree/node.hpp"
#include "core/zookeeper/format.hpp"

namespace covey::zookeeper {

// A ZooKeeper server's sessions and nodes while its log is replayed over its snapshot, like
// ZKDatabase.
//
// The snapshot is fuzzy: writes went on while it was taken, so each node in it dates from a
// different moment. A transaction may therefore find that it has already been applied, or that its
// node is gone or has been re-created. A node may lack a parent for a while. No transaction fails.
// The tree is consistent once the replay passes the moment at which the snapshot was finished.
class Database {
 public:
  struct Node {
    Bytes path;
    std::optional<Bytes> data;
    // `acl` is empty if the ACL was first used after the snapshot listed its ACLs. The log then
    // sets it.
    std::optional<tree::Acl> acl;
    StatPersisted stat;
  };

  std::map<SessionId, std::int32_t> session_timeouts;

  [[nodiscard]] const std::list<Node>& nodes() const { return nodes_; }
  [[nodiscard]] Node* find(BytesView path);
  // Returns the shared copy of the ACL, which lives as long as the database.
  tree::Acl intern(const std::vector<protocol::AclEntry>& entries);

  // Adds a node or replaces the one with that path, without changing its parent.
  void put(BytesView path, DataView data, std::optional<tree::Acl> acl, const StatPersisted& stat);
  // `siblings_created` is the parent's count of created children, including this one.
  void create(BytesView path, DataView data, tree::Acl acl, const StatPersisted& stat,
              std::int32_t siblings_created);
  void remove(BytesView path, Zxid zxid);
  void close_session(SessionId session, Zxid zxid);

  // Returns the sessions that own ephemeral nodes but are not open.
  [[nodiscard]] std::vector<SessionId> dead_owners() const;
  [[nodiscard]] bool has_digest(std::uint64_t sum) const;

 private:
  void erase(BytesView path);

  std::list<Node> nodes_;
  boost::unordered_flat_map<BytesView, std::list<Node>::iterator, BytesHash> index_;
  std::set<std::pair<SessionId, BytesView>> ephemerals_;
  std::set<Bytes> acls_;
};

// Decodes StatPersisted::owner, which is ZooKeeper's ephemeralOwner.
tree::NodeKind kind_of(std::uint64_t owner);

}  // namespace covey::zookeeper
