#include "core/tree/overlay.hpp"

#include "core/protocol/path.hpp"

namespace covey::tree {

void Overlay::begin(Zxid zxid) {
  current_ = zxid;
  undo_.clear();
}

PendingNode& Overlay::at(BytesView path) {
  auto found = nodes_.find(path);
  if (found == nodes_.end()) {
    TrackedNode tracked;
    if (const Node* node = tree_.find(path);
        node != nullptr && !ended_.contains(node->attributes().owner())) {
      tracked.pending = {node->attributes(), node->child_count(),
                         Bytes{tree_.acl_of(*node).encoded}, node->data_length()};
    }
    found = nodes_.emplace(Bytes{path}, std::move(tracked)).first;
  }
  TrackedNode& tracked = found->second;
  if (tracked.last_used != current_) {
    tracked.last_used = current_;
    uses_.emplace_back(current_, &*found);
    undo_.emplace_back(&tracked.pending, tracked.pending);
  }
  return tracked.pending;
}

bool Overlay::charge(BytesView path, Usage change) {
  const auto quota = change == Usage{} ? std::nullopt : quota_for(tree_, path);
  if (!quota) {
    return true;
  }
  Usage& pending =
      charged_[charges_.emplace_back(Charge{current_, Bytes{quota->root}, change}).root];
  return !quota->hard.is_exceeded_by(quota->usage + std::exchange(pending, pending + change),
                                     change);
}

void Overlay::refund(const Charge& charge) {
  Usage& pending = charged_[charge.root];
  pending = pending + -charge.usage;
  if (pending == Usage{}) {
    charged_.erase(charge.root);
  }
}

void Overlay::remove(BytesView path) {
  detach(path, std::exchange(at(path), {}).data_length);
}

void Overlay::detach(BytesView path, std::size_t data_length) {
  charge(path, -usage_of(data_length));
  PendingNode& parent = at(protocol::parent_of(path));
  parent.attributes.child_removed(current_);
  --parent.child_count;
}

void Overlay::note_ephemeral(SessionId owner, BytesView path) {
  new_ephemerals_[owner].emplace_back(current_, path);
}

std::size_t Overlay::count_ephemerals(SessionId owner) {
  auto& recent = new_ephemerals_[owner];
  while (!recent.empty() && recent.front().first <= applied_) {
    recent.pop_front();
  }
  return tree_.ephemeral_count_of(owner) + recent.size();
}

void Overlay::remove_ephemerals(SessionId owner) {
  ended_[owner] = current_;
  const auto remove_if_owned = [&](BytesView path) {
    if (at(path).attributes.owner() == owner) {
      remove(path);
    }
  };
  tree_.for_each_ephemeral(owner, [&](const Node& node) {
    if (const Bytes path = node.path(); nodes_.contains(path)) {
      remove_if_owned(path);
    } else {
      detach(path, node.data_length());
    }
  });
  for (const auto& [zxid, path] : new_ephemerals_[owner]) {
    remove_if_owned(path);
  }
  new_ephemerals_.erase(owner);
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
  applied_ = applied;
  if (!ended_.empty()) {
    boost::unordered::erase_if(ended_,
                               [applied](const auto& each) { return each.second <= applied; });
  }
  for (; !charges_.empty() && charges_.front().zxid <= applied; charges_.pop_front()) {
    refund(charges_.front());
  }
  for (; !uses_.empty() && uses_.front().first <= applied; uses_.pop_front()) {
    if (const auto& [zxid, used] = uses_.front(); used->second.last_used == zxid) {
      nodes_.erase(nodes_.find(used->first));
    }
  }
}

}  // namespace covey::tree
