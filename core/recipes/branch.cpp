#include "core/recipes/branch.hpp"

#include <algorithm>
#include <utility>

#include "core/protocol/path.hpp"
#include "core/recipes/names.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

using protocol::ChangeType;

Task<Outcome> list_children(Job& job, const std::vector<std::string>& parents,
                            std::vector<std::string>& children, const TakeNode& take) {
  PipelinedReads<op::GetChildren> listings(job, parents, false);
  for (const std::string& parent : parents) {
    Reply listing = co_await listings.next();
    for (const std::string& name : listing.names) {
      children.push_back(join(parent, name));
    }
    if (affects_only_this_node(listing)) {
      take(parent, std::move(listing));
    } else if (!listing.ok()) {
      co_return Outcome(listing);
    }
  }
  co_return Outcome();
}

}  // namespace

Task<Outcome> read_nodes(Job& job, std::vector<std::string> paths, std::size_t depth,
                         TakeNode take) {
  Outcome outcome;
  for (std::size_t level = 0; outcome.ok() && !paths.empty(); ++level) {
    std::vector<std::string> parents;
    PipelinedReads<op::GetData> reads(job, paths, false);
    for (const std::string& path : paths) {
      Reply node = co_await reads.next();
      if (!node.ok() && !affects_only_this_node(node)) {
        co_return Outcome(node);
      }
      if (node.stat.num_children > 0 && level < depth) {
        parents.push_back(path);
      }
      take(path, std::move(node));
    }
    paths.clear();
    outcome = co_await list_children(job, parents, paths, take);
  }
  co_return outcome;
}

Task<Outcome> Branch::read_current() {
  nodes_.clear();
  revealed_ = {job_.path()};
  reader_.seek(protocol::kNoZxid);
  Outcome outcome = co_await catch_up();
  while (outcome.ok() && !revealed_.empty()) {
    const std::set<std::string> roots = std::exchange(revealed_, {});
    for (auto root = roots.begin(); root != roots.end() && outcome.ok(); ++root) {
      std::vector<std::string> paths(1, *root);
      TakeNode take = std::bind_front(&Branch::take_live, this);
      outcome =
          co_await read_nodes(job_, std::move(paths), depth_ - depth_of(*root), std::move(take));
    }
    if (outcome.ok()) {
      outcome = co_await catch_up();
    }
  }
  co_return outcome;
}

void Branch::take_live(const std::string& path, Reply&& node) {
  const bool is_system = job_.client().options().chroot.empty() && protocol::is_system_path(path);
  if (node.ok() && !is_system) {
    nodes_[path] = {{ChangeType::created, path, std::move(node.data), node.stat}, node.stat.pzxid};
    return;
  }
  nodes_.erase(path);
  if (node.status == Status::no_auth && !is_system) {
    reader_.set_hides_changes();
  }
}

Task<Outcome> Branch::read_snapshot(Zxid through) {
  std::vector<Change> nodes;
  Outcome outcome = co_await reader_.read_snapshot(through, nodes);
  nodes_.clear();
  for (Change& node : nodes) {
    const std::string path = node.path;
    nodes_[path] = {std::move(node)};
  }
  for (const auto& [path, node] : nodes_) {
    if (const auto parent = nodes_.find(protocol::parent_of(path));
        path != job_.path() && parent != nodes_.end()) {
      ++parent->second.change.stat.num_children;
      --parent->second.change.stat.cversion;
    }
  }
  co_return outcome;
}

Task<Outcome> Branch::read_oldest() {
  return read_snapshot(protocol::kNoZxid);
}

Task<Outcome> Branch::read_as_of(Zxid zxid) {
  Outcome outcome = co_await read_snapshot(zxid);
  if (outcome.ok()) {
    outcome = co_await catch_up();
  }
  co_return outcome;
}

Task<Outcome> Branch::catch_up() {
  Outcome outcome;
  do {
    std::vector<Batch> batches;
    outcome = co_await reader_.read(batches);
    for (Batch& batch : batches) {
      for (Change& change : batch.changes) {
        apply(batch.zxid, std::move(change));
      }
    }
  } while (outcome.ok() && !reader_.is_complete());
  co_return outcome;
}

// A live node may have been read after this change. It is then set back, and the later changes
// bring it forward again.
void Branch::apply(Zxid zxid, Change change) {
  count_in_parent(zxid, change);
  if (!reaches(change.path)) {
    return;
  }
  const std::string path = change.path;
  const auto found = nodes_.find(path);
  if (change.type == ChangeType::deleted) {
    nodes_.erase(path);
    revealed_.erase(path);
  } else if (change.type == ChangeType::created) {
    nodes_[path] = {std::move(change)};
  } else if (found == nodes_.end()) {
    revealed_.insert(path);
  } else {
    Change& node = found->second.change;
    if (node.mode == protocol::CreateMode::recipe_parent &&
        (change.type == ChangeType::acl_changed || change.stat.data_length > 0)) {
      node.mode = protocol::CreateMode::persistent;
    }
    if (change.type == ChangeType::acl_changed) {
      node.acl = std::move(change.acl);
    } else {
      node.data = std::move(change.data);
    }
    node.stat = change.stat;
    found->second.children_as_of = {};
  }
}

void Branch::count_in_parent(Zxid zxid, const Change& change) {
  const auto parent =
      change.path != job_.path() ? nodes_.find(protocol::parent_of(change.path)) : nodes_.end();
  const bool is_creation = change.type == ChangeType::created;
  if (parent != nodes_.end() && zxid > parent->second.children_as_of &&
      (is_creation || change.type == ChangeType::deleted)) {
    protocol::Stat& stat = parent->second.change.stat;
    stat.pzxid = zxid;
    stat.cversion = static_cast<std::int32_t>(static_cast<std::uint32_t>(stat.cversion) + 1);
    stat.num_children += is_creation ? 1 : -1;
  }
}

std::size_t Branch::depth_of(std::string_view path) const {
  const std::size_t root_size = job_.path() == "/" ? 0 : job_.path().size();
  return path == job_.path() ? 0 : std::ranges::count(path.substr(root_size), '/');
}

bool Branch::reaches(std::string_view path) const {
  return depth_ == kAnyDepth || depth_of(path) <= depth_;
}

Batch Branch::take_state() {
  Batch state{.zxid = reader_.position(), .is_state = true};
  state.changes.reserve(nodes_.size());
  for (auto& [path, node] : std::exchange(nodes_, {})) {
    state.changes.push_back(std::move(node.change));
  }
  return state;
}

}  // namespace covey::recipes
