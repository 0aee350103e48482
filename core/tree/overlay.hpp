#pragma once

#include <boost/unordered/unordered_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <utility>
#include <vector>

#include "core/base/hash.hpp"
#include "core/tree/quota.hpp"
#include "core/tree/tree.hpp"

namespace covey::tree {

// What a node will be once everything that has been proposed is applied.
struct PendingNode {
  Attributes attributes{};
  std::uint32_t child_count = 0;
  Bytes acl;
  std::size_t data_length = 0;
};

// The tree as the leader sees it: the applied tree, overlaid with the effects of its proposals.
class Overlay {
 public:
  explicit Overlay(const Tree& tree) : tree_(tree) {}

  // Changes made through at() from now on belong to this transaction.
  void begin(Zxid zxid);
  // An absent node has a PendingNode too. The reference is valid until the next forget_applied().
  PendingNode& at(BytesView path);
  // Counts a change against the quota on `path`. Returns false if that exceeds a hard limit.
  bool charge(BytesView path, Usage change);
  void remove(BytesView path);
  // Call this for each ephemeral node proposed, so that the end of its session can find it.
  void note_ephemeral(SessionId owner, BytesView path);
  // The count includes nodes that were proposed and then rolled back or removed, until those
  // transactions are applied.
  std::size_t count_ephemerals(SessionId owner);
  void remove_ephemerals(SessionId owner);
  // Takes back everything since begin(), which is what makes a multi atomic.
  void roll_back();

  // Forgets the pending nodes that the tree has caught up with.
  void forget_applied(Zxid applied);

 private:
  struct TrackedNode {
    PendingNode pending;
    Zxid last_used{};
  };
  using TrackedNodes = boost::unordered_map<Bytes, TrackedNode, BytesHash, std::equal_to<>>;
  struct Charge {
    Zxid zxid;
    Bytes root;
    Usage usage;
  };

  void refund(const Charge& charge);
  void detach(BytesView path, std::size_t data_length);

  const Tree& tree_;
  TrackedNodes nodes_;
  std::deque<std::pair<Zxid, TrackedNodes::value_type*>> uses_;
  std::vector<std::pair<PendingNode*, PendingNode>> undo_;
  // Each session's recent ephemeral creations, oldest first. Some may have been applied, rolled
  // back or removed since.
  boost::unordered_map<SessionId, std::list<std::pair<Zxid, Bytes>>> new_ephemerals_;
  // The end of these sessions has been proposed. Their nodes in the tree count as absent, without a
  // PendingNode for each.
  boost::unordered_flat_map<SessionId, Zxid> ended_;
  std::deque<Charge> charges_;
  std::map<Bytes, Usage> charged_;  // The sum of charges_ for each quota.
  Zxid current_{};
  Zxid applied_{};
};

}  // namespace covey::tree
