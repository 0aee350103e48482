#include "core/zookeeper/database.hpp"

#include <zlib.h>

#include <algorithm>

#include "core/base/codec.hpp"
#include "core/protocol/path.hpp"

namespace covey::zookeeper {
namespace {

std::uint64_t digest_of(BytesView path, const Database::Node& node, Bytes& scratch) {
  const StatPersisted& stat = node.stat;
  scratch = path == "/" ? "" : path;
  scratch += node.data ? BytesView{*node.data} : "";
  Writer(scratch).write(stat.czxid, stat.mzxid, stat.pzxid, stat.ctime, stat.mtime, stat.version,
                        stat.children_created, stat.aversion, stat.owner);
  return crc32_z(0, reinterpret_cast<const Bytef*>(scratch.data()), scratch.size());
}

bool is_ascii(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

// Replaces each character that is not ASCII with a question mark, as Java does.
Bytes in_ascii(BytesView path) {
  Bytes result;
  for (const char byte : path) {
    if (is_ascii(byte)) {
      result += byte;
    } else if (static_cast<unsigned char>(byte) >= 0xC0) {
      result += '?';
    }
  }
  return result;
}

}  // namespace

tree::NodeKind kind_of(std::uint64_t owner) {
  if (owner == 0) {
    return tree::NodeKind::persistent;
  }
  if (owner == kContainerMark) {
    return tree::NodeKind::container;
  }
  // ZooKeeper 3.5.3 gave TTL nodes the container's mark. A session id cannot be mistaken for a
  // mark, because it has a timestamp where the marks have zeros.
  const std::uint64_t mark = owner & ~kTtlBits;
  return mark == kTtlMark || mark == kContainerMark ? tree::NodeKind::ttl
                                                    : tree::NodeKind::ephemeral;
}

Database::Node* Database::find(BytesView path) {
  const auto found = index_.find(path);
  return found == index_.end() ? nullptr : &*found->second;
}

tree::Acl Database::intern(const std::vector<protocol::AclEntry>& entries) {
  static const std::vector<protocol::AclEntry> open_to_all = tree::Acl{}.entries();
  return entries == open_to_all ? tree::Acl{} : tree::Acl{*acls_.insert(encode(entries)).first};
}

void Database::put(BytesView path, DataView data, std::optional<tree::Acl> acl,
                   const StatPersisted& stat) {
  const auto node =
      nodes_.insert(nodes_.end(), {Bytes{path}, std::optional<Bytes>{data}, acl, stat});
  while (!index_.try_emplace(node->path, node).second) {
    erase(node->path);
  }
  if (kind_of(stat.owner) == tree::NodeKind::ephemeral) {
    ephemerals_.emplace(SessionId{stat.owner}, node->path);
  }
}

// If the snapshot already holds the node, ZooKeeper keeps it, but this creates it again. The result
// is the same, because the log has every later change to the node. Creating it again is also right
// if its parent was deleted and re-created while the snapshot was written.
void Database::create(BytesView path, DataView data, tree::Acl acl, const StatPersisted& stat,
                      std::int32_t siblings_created) {
  Node* parent = find(protocol::parent_of(path));
  if (parent == nullptr) {
    return;
  }
  if (siblings_created > parent->stat.children_created) {
    parent->stat.children_created = siblings_created;
    parent->stat.pzxid = stat.czxid;
  }
  put(path, data, acl, stat);
}

void Database::remove(BytesView path, Zxid zxid) {
  if (Node* parent = find(protocol::parent_of(path))) {
    parent->stat.pzxid = std::max(parent->stat.pzxid, zxid);
  }
  erase(path);
}

void Database::close_session(SessionId session, Zxid zxid) {
  session_timeouts.erase(session);
  for (auto owned = ephemerals_.lower_bound({session, {}});
       owned != ephemerals_.end() && owned->first == session;) {
    remove((owned++)->second, zxid);
  }
}

std::vector<SessionId> Database::dead_owners() const {
  std::vector<SessionId> owners;
  for (const auto& [owner, path] : ephemerals_) {
    if (!session_timeouts.contains(owner) && (owners.empty() || owners.back() != owner)) {
      owners.push_back(owner);
    }
  }
  return owners;
}

// ZooKeeper hashes paths in its JVM's default encoding, which is ASCII if no locale is set.
bool Database::has_digest(std::uint64_t sum) const {
  std::uint64_t utf8_sum = 0;
  std::uint64_t ascii_sum = 0;
  Bytes scratch;
  for (const Node& node : nodes_) {
    if (!node.path.starts_with("/zookeeper/")) {
      const std::uint64_t digest = digest_of(node.path, node, scratch);
      utf8_sum += digest;
      ascii_sum += std::ranges::all_of(node.path, is_ascii)
                       ? digest
                       : digest_of(in_ascii(node.path), node, scratch);
    }
  }
  return sum == utf8_sum || sum == ascii_sum;
}

void Database::erase(BytesView path) {
  if (const auto found = index_.find(path); found != index_.end()) {
    const auto node = found->second;
    ephemerals_.erase({SessionId{node->stat.owner}, node->path});
    index_.erase(found);
    nodes_.erase(node);
  }
}

}  // namespace covey::zookeeper
