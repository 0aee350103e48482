#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/hash.hpp"
#include "core/tree/details.hpp"
#include "core/tree/quota.hpp"
#include "core/tree/tree.hpp"

namespace covey::tree {

// What a node will be once everything that has been proposed is applied.
struct PendingNode {
  Attributes attributes{};
  std::uint32_t child_count = 0;
  SharedAcl acl;
  std::size_t data_length = 0;
  std::optional<std::int64_t> counter;  // The value, if the data is a counter's.

  [[nodiscard]] protocol::Stat stat() const { return attributes.stat(data_length, child_count); }
};

// The tree as the leader sees it: the applied tree, overlaid with the effects of its proposals.
class Overlay {
 public:
  Overlay(const Tree& tree, const Quotas& quotas) : tree_(tree), quotas_(quotas) {}

  // Changes made through at() from now on belong to this transaction.
  void begin(Zxid zxid);
  // An absent node has a PendingNode too. The reference is valid until the next forget_applied().
  PendingNode& at(BytesView path);
  // Counts a change against the quota on `path`. Returns false if that exceeds a hard limit.
  bool charge(BytesView path, Usage change);
  void remove(BytesView path);
  // Call this for each ephemeral node proposed, so that the end of its session can find it.
  // Returns false if the session would exceed a limit. A node that was proposed and then rolled
  // back or removed counts towards the limits until that transaction is applied.
  [[nodiscard]] bool add_ephemeral(SessionId owner, BytesView path);
  // This cannot be rolled back.
  void remove_ephemerals(SessionId owner, DetailWriter& details);
  // Whether the end of this session has been proposed, and not yet applied.
  [[nodiscard]] bool is_ending(SessionId session) const { return ended_.contains(session); }
  // Takes back everything since begin(), which is what makes a multi atomic.
  void roll_back();

  // Forgets the pending nodes that the tree has caught up with. Whenever the tree has changed, this
  // must be called before the next begin().
  void forget_applied(Zxid applied);

 private:
  struct TrackedNode {
    Bytes path;
    std::uint64_t hash = 0;
    PendingNode pending;
    Zxid last_used{};
  };
  struct StoredHash {
    using is_avalanching = void;
    std::size_t operator()(const HashedPath& key) const { return key.hash; }
  };

  struct PendingUsage {
    Usage sum;
    std::size_t charges = 0;
  };
  using UsageByRoot = boost::unordered_map<Bytes, PendingUsage, BytesHash, std::equal_to<>>;
  struct Charge {
    Zxid zxid;
    UsageByRoot::value_type* quota;
    Usage usage;
  };

  // A session's recent ephemeral creations. Some may have been applied, rolled back or removed
  // since.
  struct NewEphemerals {
    std::list<std::pair<Zxid, Bytes>> paths;  // The oldest is first.
    std::size_t path_bytes = 0;
  };

  struct SessionEnd {
    Zxid zxid;
    SessionId session;
    std::vector<std::pair<const Node*, std::uint32_t>> lost_children;
  };

  struct LostChildren {
    std::uint32_t count = 0;
    Zxid last{};
  };

  TrackedNode& track(const HashedPath& key);
  void untrack(const TrackedNode& tracked);
  void refund(const Charge& charge);
  void forget(const SessionEnd& end);

  const Tree& tree_;
  const Quotas& quotas_;
  // Each key points into its value, and holds its hash so that a rehash visits no node.
  boost::unordered_flat_map<HashedPath, std::unique_ptr<TrackedNode>, StoredHash> nodes_;
  std::vector<std::unique_ptr<TrackedNode>> spare_nodes_;  // These save allocations.
  std::deque<std::pair<Zxid, const TrackedNode*>> uses_;
  std::vector<std::pair<PendingNode*, PendingNode>> undo_;
  boost::unordered_map<SessionId, NewEphemerals> new_ephemerals_;
  // The proposed end of a session needs no PendingNode for its nodes in the tree, or for their
  // parents. The nodes count as absent, and lost_children_ says how many each parent has lost.
  std::deque<SessionEnd> session_ends_;
  boost::unordered_flat_map<SessionId, Zxid> ended_;  // The value is the session's latest end.
  boost::unordered_flat_map<const Node*, LostChildren> lost_children_;
  std::deque<Charge> charges_;
  UsageByRoot charged_;  // The sum of charges_ for each quota.
  Zxid current_{};
  Zxid applied_{};
};

}  // namespace covey::tree
