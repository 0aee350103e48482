#include "core/tree/overlay.hpp"

#include <algorithm>

#include "core/protocol/counter.hpp"
#include "core/protocol/path.hpp"
#include "core/tree/session.hpp"
#include "core/tree/shrink.hpp"

namespace covey::tree {
namespace {

// The Overlay keeps room for this many nodes when it is idle. That is enough for an ordinary batch.
constexpr std::size_t kOverlayNodesKept = 8192;
constexpr std::size_t kMaxSparePathBytes = 256;

}  // namespace

void Overlay::begin(Zxid zxid) {
  current_ = zxid;
  undo_.clear();
  if (undo_.capacity() > kOverlayNodesKept) {
    undo_.shrink_to_fit();
  }
}

PendingNode& Overlay::at(BytesView path) {
  tree_.count(cost::kVisit + cost::of_bytes(path.size()));
  const HashedPath key(path);
  const auto found = nodes_.find(key);
  TrackedNode& tracked = found != nodes_.end() ? *found->second : track(key);
  if (tracked.last_used != current_) {
    tracked.last_used = current_;
    uses_.emplace_back(current_, &tracked);
    undo_.emplace_back(&tracked.pending, tracked.pending);
  }
  return tracked.pending;
}

Overlay::TrackedNode& Overlay::track(const HashedPath& key) {
  if (spare_nodes_.empty()) {
    spare_nodes_.push_back(std::make_unique<TrackedNode>());
  }
  TrackedNode& tracked = *spare_nodes_.back();
  tracked.path = key.path;
  tracked.hash = key.hash;
  tracked.last_used = {};
  nodes_.emplace(HashedPath(tracked.path, key.hash), std::move(spare_nodes_.back()));
  spare_nodes_.pop_back();

  if (const Node* node = tree_.find(key);
      node != nullptr && !is_ending(node->attributes().owner())) {
    PendingNode& pending = tracked.pending;
    pending = {node->attributes(), node->child_count(), tree_.shared_acl_of(*node),
               node->data_length(), protocol::counter_in(node->data().value_or(""))};
    if (const auto lost = lost_children_.find(node); lost != lost_children_.end()) {
      pending.child_count -= lost->second.count;
      pending.attributes.child_removed(std::max(pending.attributes.pzxid, lost->second.last));
    }
  }
  return tracked;
}

void Overlay::untrack(const TrackedNode& tracked) {
  tree_.count(2 * cost::kVisit);
  const auto found = nodes_.find(HashedPath(tracked.path, tracked.hash));
  if (spare_nodes_.size() < kOverlayNodesKept && tracked.path.capacity() <= kMaxSparePathBytes) {
    found->second->pending = {};
    spare_nodes_.push_back(std::move(found->second));
  }
  nodes_.erase(found);
}

bool Overlay::charge(BytesView path, Usage change) {
  const auto quota = change == Usage{} ? std::nullopt : quotas_.nearest(path);
  if (!quota) {
    return true;
  }
  if (charges_.empty() || charges_.back().zxid != current_ ||
      charges_.back().quota->first != quota->root) {
    tree_.count(cost::kLookup + cost::of_bytes(quota->root.size()));
    auto& charged = *charged_.try_emplace(Bytes{quota->root}).first;
    ++charged.second.charges;
    charges_.push_back({current_, &charged, {}});
  }
  charges_.back().usage += change;
  Usage& pending = charges_.back().quota->second.sum;
  return !quota->hard.is_exceeded_by(quota->usage + std::exchange(pending, pending + change),
                                     change);
}

void Overlay::refund(const Charge& charge) {
  tree_.count(cost::kVisit);
  auto& [root, pending] = *charge.quota;
  pending.sum += -charge.usage;
  if (--pending.charges == 0) {
    charged_.erase(charged_.find(root));
  }
}

void Overlay::remove(BytesView path) {
  charge(path, -usage_of(std::exchange(at(path), {}).data_length));
  PendingNode& parent = at(protocol::parent_of(path));
  --parent.child_count;
  parent.attributes.child_removed(current_);
}

bool Overlay::add_ephemeral(SessionId owner, BytesView path) {
  auto& [paths, path_bytes] = new_ephemerals_[owner];
  for (; !paths.empty() && paths.front().first <= applied_; paths.pop_front()) {
    path_bytes -= paths.front().second.size();
  }
  if (tree_.ephemeral_count_of(owner) + paths.size() >= kMaxEphemeralsPerSession ||
      tree_.ephemeral_path_bytes_of(owner) + path_bytes + path.size() > kMaxEphemeralPathBytes) {
    return false;
  }
  paths.emplace_back(current_, path);
  path_bytes += path.size();
  return true;
}

void Overlay::remove_ephemerals(SessionId owner, DetailWriter& details) {
  ended_[owner] = current_;
  const auto remove_if_owned = [&](BytesView path) {
    if (const PendingNode& node = at(path); node.attributes.owner() == owner) {
      details.removed_with_session(path, node.acl);
      remove(path);
    }
  };

  // Counts the untracked nodes by parent. Siblings are often next to each other in slot order.
  std::vector<std::pair<const Node*, std::uint32_t>> losses;
  PathBuilder paths;
  for (const Slot slot : tree_.ephemeral_slots(owner, Slot{}, tree_.ephemeral_count())) {
    const Node& node = *tree_.in_slot(slot);
    const BytesView path = paths.of(node);
    tree_.count(3 * cost::kVisit + cost::of_bytes(path.size() / 2));
    if (!nodes_.empty() && nodes_.contains(HashedPath(path))) {
      remove_if_owned(path);
      continue;
    }
    details.removed_with_session(path, tree_.shared_acl_of(node));
    charge(path, -usage_of(node.data_length()));
    if (losses.empty() || losses.back().first != node.parent()) {
      losses.emplace_back(node.parent(), 0);
    }
    ++losses.back().second;
  }
  for (const auto& [parent, count] : losses) {
    tree_.count(cost::kLookup);
    if (const BytesView path = paths.of(*parent);
        !nodes_.empty() && nodes_.contains(HashedPath(path))) {
      PendingNode& pending = at(path);
      pending.child_count -= count;
      pending.attributes.child_removed(current_);
    }
    LostChildren& lost = lost_children_[parent];
    lost = {lost.count + count, current_};
  }
  session_ends_.push_back({current_, owner, std::move(losses)});

  for (const auto& [zxid, path] : new_ephemerals_[owner].paths) {
    remove_if_owned(path);
  }
  new_ephemerals_.erase(owner);
  details.session_ended();
}

// A parent may have been removed by now, so the pointers serve only as keys.
void Overlay::forget(const SessionEnd& end) {
  tree_.count(cost::of(1 + end.lost_children.size(), cost::kVisit));
  if (ended_.at(end.session) == end.zxid) {
    ended_.erase(end.session);
  }
  for (const auto& [parent, count] : end.lost_children) {
    auto& lost = lost_children_.at(parent).count;
    lost -= count;
    if (lost == 0) {
      lost_children_.erase(parent);
    }
  }
  shrink_if_sparse(lost_children_);
}

void Overlay::roll_back() {
  for (const auto& [pending, before] : undo_) {
    *pending = before;
  }
  for (; !charges_.empty() && charges_.back().zxid == current_; charges_.pop_back()) {
    refund(charges_.back());
  }
}

void Overlay::forget_applied(Zxid applied) {
  if (std::exchange(applied_, applied) == applied) {
    return;
  }
  for (; !session_ends_.empty() && session_ends_.front().zxid <= applied;
       session_ends_.pop_front()) {
    forget(session_ends_.front());
  }
  for (; !charges_.empty() && charges_.front().zxid <= applied; charges_.pop_front()) {
    refund(charges_.front());
  }
  for (; !uses_.empty() && uses_.front().first <= applied; uses_.pop_front()) {
    if (const auto& [zxid, used] = uses_.front(); used->last_used == zxid) {
      untrack(*used);
    }
  }
  shrink_if_sparse(nodes_, 4 * kOverlayNodesKept);
}

}  // namespace covey::tree
