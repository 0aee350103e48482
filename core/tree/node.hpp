#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/tree/acl_table.hpp"
#include "core/wire/records.hpp"

namespace covey::tree {

enum class NodeKind : std::uint8_t { absent, persistent, ephemeral, container, ttl };

// Versions wrap, and skip -1 because that means "any" in a request.
constexpr std::int32_t next_version(std::int32_t version) {
  return version == -2 ? 0 : static_cast<std::int32_t>(static_cast<std::uint32_t>(version) + 1);
}

// All of a node but its path, data, ACL and children. The leader's prediction and every replica
// change it through the same functions.
struct Attributes {
  Zxid czxid;
  Zxid mzxid;
  Zxid pzxid;
  WallTime ctime;
  WallTime mtime;
  std::uint64_t lifetime;  // An ephemeral node's session, or a TTL node's milliseconds.
  std::int32_t version;
  std::int32_t aversion;
  std::uint32_t children_created;  // Also the next sequence number.
  NodeKind kind;

  static Attributes created(NodeKind kind, std::uint64_t lifetime, Zxid zxid, WallTime time) {
    return {zxid, zxid, zxid, time, time, lifetime, 0, 0, 0, kind};
  }

  void data_changed(Zxid zxid, WallTime time) {
    mzxid = zxid;
    mtime = time;
    version = next_version(version);
  }
  void acl_changed() { aversion = next_version(aversion); }
  void child_created(Zxid zxid) {
    pzxid = zxid;
    if (children_created < std::numeric_limits<std::uint32_t>::max()) {
      ++children_created;
    }
  }
  void child_removed(Zxid zxid) { pzxid = zxid; }

  [[nodiscard]] bool exists() const { return kind != NodeKind::absent; }
  [[nodiscard]] SessionId owner() const {
    return kind == NodeKind::ephemeral ? SessionId{lifetime} : SessionId{};
  }

  // Whether the server may remove this node, given that it has no children.
  [[nodiscard]] bool is_spent(WallTime now) const {
    return (kind == NodeKind::container && children_created > 0) ||
           (kind == NodeKind::ttl && raw(now) - raw(mtime) > static_cast<std::int64_t>(lifetime));
  }
};

// A node's place in its tree's storage. It never changes while the node lives.
enum class Slot : std::uint32_t {};
inline constexpr Slot kNoSlot{std::numeric_limits<std::uint32_t>::max()};

class Node {
 public:
  [[nodiscard]] BytesView path() const { return {bytes_.get(), path_size_}; }
  [[nodiscard]] DataView data() const {
    return data_size_ == kNull ? DataView{} : BytesView{bytes_.get() + path_size_, data_size_};
  }
  [[nodiscard]] const Attributes& attributes() const { return attributes_; }
  [[nodiscard]] std::uint32_t child_count() const { return child_count_; }
  [[nodiscard]] std::uint32_t descendant_count() const { return descendant_count_; }
  [[nodiscard]] std::size_t data_length() const { return data_size_ == kNull ? 0 : data_size_; }

  [[nodiscard]] wire::Stat stat() const {
    return {
        .czxid = attributes_.czxid,
        .mzxid = attributes_.mzxid,
        .ctime = attributes_.ctime,
        .mtime = attributes_.mtime,
        .version = attributes_.version,
        // Creations plus deletions.
        .cversion = static_cast<std::int32_t>((2 * attributes_.children_created) - child_count_),
        .aversion = attributes_.aversion,
        .ephemeral_owner = attributes_.owner(),
        .data_length = static_cast<std::int32_t>(data_length()),
        .num_children = static_cast<std::int32_t>(child_count_),
        .pzxid = attributes_.pzxid,
    };
  }

 private:
  friend class Tree;

  static constexpr std::uint32_t kNull = std::numeric_limits<std::uint32_t>::max();

  void store(BytesView path, DataView data);

  Attributes attributes_{};
  // The path and then the data, in one allocation with no size or capacity of its own.
  std::unique_ptr<char[]> bytes_;  // NOLINT(*-avoid-c-arrays)
  std::uint32_t path_size_ = 0;
  std::uint32_t data_size_ = kNull;
  AclId acl_{};
  std::uint32_t child_count_ = 0;
  std::uint32_t descendant_count_ = 0;
  Slot parent_ = kNoSlot;
  Slot first_child_ = kNoSlot;
  Slot next_sibling_ = kNoSlot;
  Slot previous_sibling_ = kNoSlot;
  std::uint32_t last_walk_ = 0;  // The newest walk that must not visit this node (again).
};

}  // namespace covey::tree
