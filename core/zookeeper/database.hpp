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

// A ZooKeeper server's sessions and nodes, while its log is replayed over its snapshot.
//
// That snapshot is fuzzy: it was written while writes went on, so each node in it is as it was at
// a moment of its own. A change may therefore find that it has been made already, or that its
// node is gone or has been made anew, and nodes may lack a parent for a while. No change fails,
// and all is right once the log has passed the moment at which the snapshot was finished.
class Database {
 public:
  struct Node {
    Bytes path;
    std::optional<Bytes> data;
    // Nothing if it was first used after the snapshot had listed its ACLs. The log then has it.
    std::optional<tree::Acl> acl;
    StatPersisted stat;
  };

  std::map<SessionId, std::int32_t> session_timeouts;

  [[nodiscard]] const std::list<Node>& nodes() const { return nodes_; }
  [[nodiscard]] Node* find(BytesView path);
  // The one copy, which lasts as long as the database.
  tree::Acl intern(const std::vector<protocol::AclEntry>& entries);

  // In place of any node with that path, and without touching its parent.
  void put(BytesView path, DataView data, std::optional<tree::Acl> acl, const StatPersisted& stat);
  // `siblings_created` is the parent's count of creations, with this one.
  void create(BytesView path, DataView data, tree::Acl acl, const StatPersisted& stat,
              std::int32_t siblings_created);
  void remove(BytesView path, Zxid zxid);
  void close_session(SessionId session, Zxid zxid);

  // Sessions that own nodes and are not open.
  [[nodiscard]] std::vector<SessionId> dead_owners() const;
  [[nodiscard]] bool has_digest(std::uint64_t sum) const;

 private:
  void erase(BytesView path);

  std::list<Node> nodes_;
  boost::unordered_flat_map<BytesView, std::list<Node>::iterator, BytesHash> index_;
  std::set<std::pair<SessionId, BytesView>> ephemerals_;
  std::set<Bytes> acls_;
};

// What a StatPersisted's owner means.
tree::NodeKind kind_of(std::uint64_t owner);

}  // namespace covey::zookeeper
