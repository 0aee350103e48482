#include "core/server/clients/watch_restorer.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

namespace covey::server {
namespace {

using protocol::EventType;
using tree::Node;

// The ancestors that exist come before those that do not, so a few look-ups find the last one.
const Node& nearest_ancestor(const tree::Tree& tree, BytesView path) {
  std::vector<BytesView> ancestors{"/"};
  for (std::size_t end = path.find('/', 1); end != BytesView::npos; end = path.find('/', end + 1)) {
    ancestors.push_back(path.substr(0, end));
  }
  tree.count(cost::of(ancestors.size(), cost::kVisit));
  const auto exists = [&](BytesView ancestor) { return tree.find(ancestor) != nullptr; };
  return *tree.find(*std::prev(std::ranges::partition_point(ancestors, exists)));
}

// Whether a restore or a forced recovery may have undone a state that a client saw.
bool may_be_undone(const tree::ClusterMetadata& cluster, Zxid seen) {
  // A restored cluster continues its backup's epoch, with zxids that the old cluster used too.
  const bool precedes_restore = cluster.origin != ClusterId{} &&
                                epoch_of(seen) <= epoch_of(cluster.epochs.ends().front().last);
  return cluster.is_recorded() && (precedes_restore || !cluster.epochs.contains(seen));
}

// The tree does not show a change that was undone, or a missing node that came and went.
bool may_have_missed(const tree::State& state, BytesView path, const Node* node, Zxid seen) {
  return may_be_undone(state.cluster(), seen) ||
         (node == nullptr && nearest_ancestor(state.tree(), path).attributes().pzxid > seen);
}

}  // namespace

WatchRestorer::Result WatchRestorer::run(BytesView body, tree::Identities caller, Writer& events,
                                         Work deadline) {
  const auto last_seen = decode<Zxid>(body);
  if (!last_seen) {
    return Result::malformed;
  }
  do {
    context_.charge(cost::kVisit);
    Reader reader(body.substr(offset_));
    if (paths_left_ > 0) {
      --paths_left_;
      const auto path = reader.read<BytesView>();
      if (is_checked_ &&
          !restore(static_cast<List>(lists_begun_ - 1), path, *last_seen, caller, events)) {
        return Result::too_many_watches;
      }
    } else if (lists_begun_ < lists_) {
      ++lists_begun_;
      paths_left_ = reader.read<std::int32_t>();  // A null list has a count of -1.
    } else if (is_checked_) {
      return Result::done;
    } else {
      is_checked_ = true;
      lists_begun_ = 0;
      reader = Reader(body.substr(sizeof(Zxid)));
    }
    if (!reader.ok() || paths_left_ < -1) {
      return Result::malformed;
    }
    offset_ = body.size() - reader.rest().size();
  } while (context_.work() < deadline);
  return Result::unfinished;
}

bool WatchRestorer::restore(List list, BytesView path, Zxid last_seen, tree::Identities caller,
                            Writer& events) {
  if (list == List::persistent || list == List::recursive) {
    return watches_.add(connection_, path,
                        list == List::persistent ? watch::kPersistent : watch::kRecursive);
  }
  const tree::State& state = *context_.state;
  const Node* node = state.tree().find(path);
  std::optional<EventType> missed;
  if (list == List::exist) {
    missed = node != nullptr ? std::optional(EventType::created) : std::nullopt;
  } else if (node == nullptr) {
    missed = EventType::deleted;
  } else if (list == List::data && node->attributes().mzxid > last_seen) {
    missed = EventType::data_changed;
  } else if (list == List::children && node->attributes().pzxid > last_seen) {
    missed = EventType::children_changed;
  }

  if (missed) {
    const tree::Acl acl = node != nullptr ? state.tree().acl_of(*node) : tree::Acl{};
    context_.charge(cost::kVisit + tree::cost_of_acl_check(acl.encoded.size()));
    if (acl.permits(protocol::permission::kRead, caller)) {
      write_event(events, protocol::kNoZxid, *missed, path);
    }
    return true;
  }
  if (extended_ && may_have_missed(state, path, node, last_seen)) {
    write_event(events, protocol::kNoZxid, EventType::read_again, path);
  }
  return watches_.add(connection_, path, list == List::children ? watch::kChildren : watch::kData);
}

}  // namespace covey::server
