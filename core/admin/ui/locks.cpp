#include "core/admin/ui/locks.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <vector>

#include "core/protocol/path.hpp"
#include "core/recipes/names.hpp"

namespace covey::admin {
namespace {

using recipes::Role;
using tree::Node;

constexpr std::size_t kMaxLocksShown = 50;
constexpr std::size_t kMaxContendersShown = 12;  // Holders and waiters are limited separately.
// The holder is known only once the whole queue has been read, so a longer queue is only counted.
constexpr std::size_t kMaxQueueNodes = 3000;
constexpr std::size_t kMaxNameShown = 200;

using Queue = std::vector<const Node*>;  // A queue has one node for each contender, in order.

struct Lock {
  Bytes path;
  std::string_view kind = "lock";
  Queue holders;
  Queue waiters;
  std::size_t unread_nodes = 0;  // The length of a queue that is too long to read.
};

bool is_shared(const Node& node) {
  return recipes::conflicts(node.name(), Role::exclusive) &&
         !recipes::conflicts(node.name(), Role::shared);
}

// Returns nothing unless the caller may read every contender, because a queue with gaps would name
// the wrong holder.
std::optional<Queue> read_queue(const Node* parent, AclFilteredView& view) {
  std::map<std::int64_t, const Node*> by_sequence;
  for (const Node* child = parent == nullptr ? nullptr : view.tree().first_child(*parent);
       child != nullptr; child = view.tree().next_sibling(*child)) {
    const bool is_readable = view.may_read(*child);
    if (view.over_budget() || (is_lock_contender(*child) && !is_readable)) {
      return std::nullopt;
    }
    if (is_lock_contender(*child)) {
      by_sequence.emplace(*recipes::sequence_of(child->name()), child);
    }
  }
  // Covey's contenders create a node in each library's style, all in one transaction.
  Queue queue;
  for (const auto& [sequence, node] : by_sequence) {
    if (queue.empty() || queue.back()->attributes().czxid != node->attributes().czxid) {
      queue.push_back(node);
    }
  }
  return queue;
}

std::optional<Lock> read_lock(const Node& parent, AclFilteredView& view) {
  if (parent.child_count() > kMaxQueueNodes) {
    return Lock{.path = parent.path(), .unread_nodes = parent.child_count()};
  }
  const auto queue = read_queue(&parent, view);
  if (!queue || queue->empty()) {
    return std::nullopt;
  }
  const auto first_waiter =
      is_shared(*queue->front())
          ? std::ranges::find_if_not(*queue, [](const Node* node) { return is_shared(*node); })
          : queue->begin() + 1;
  const bool is_election = queue->front()->name().find("-latch-") != BytesView::npos;
  return Lock{parent.path(),
              is_election ? "election" : "lock",
              {queue->begin(), first_waiter},
              {first_waiter, queue->end()}};
}

std::optional<Lock> read_semaphore(const Node& leases, AclFilteredView& view) {
  Lock lock{Bytes{leases.parent_path()}, "semaphore"};
  const std::string mutex_path = recipes::join(lock.path, "locks");
  const Node* const mutex = view.tree().find(mutex_path);
  if (mutex != nullptr && !view.may_read(*mutex)) {
    return std::nullopt;
  }
  if (const std::size_t nodes =
          leases.child_count() + (mutex == nullptr ? 0 : mutex->child_count());
      nodes > kMaxQueueNodes) {
    lock.unread_nodes = nodes;
    return lock;
  }
  const auto holders = read_queue(&leases, view);
  const auto waiters = read_queue(mutex, view);
  if (!holders || !waiters || (holders->empty() && waiters->empty())) {
    return std::nullopt;
  }
  lock.holders = *holders;
  lock.waiters = *waiters;
  // The first waiter has already created its lease. It keeps the semaphore's mutex until that
  // lease is granted, and it is not a holder before then.
  if (!holders->empty() && !waiters->empty()) {
    const tree::Attributes lease = holders->back()->attributes();
    const tree::Attributes waiter = waiters->front()->attributes();
    if (lease.owner() == waiter.owner() && lease.czxid > waiter.czxid) {
      lock.holders.pop_back();
    }
  }
  return lock;
}

bool holds_leases(const Node* node, const tree::Tree& tree) {
  const Node* const child = node == nullptr ? nullptr : tree.first_child(*node);
  return child != nullptr && node->name() == "leases" &&
         recipes::conflicts(child->name(), Role::lease);
}

std::optional<Lock> read_lock_at(BytesView path, AclFilteredView& view) {
  const Node* const node = view.find_listable(path);
  if (node == nullptr) {
    return std::nullopt;
  }
  if (holds_leases(node, view.tree())) {
    return read_semaphore(*node, view);
  }
  const bool is_semaphore_mutex =
      node->name() == "locks" &&
      holds_leases(view.tree().find(recipes::join(protocol::parent_of(path), "leases")),
                   view.tree());
  return is_semaphore_mutex ? std::nullopt : read_lock(*node, view);
}

Json describe(const Queue& queue) {
  JsonArray contenders;
  for (const Node* node : queue | std::views::take(kMaxContendersShown)) {
    contenders.push_back(JsonObject{
        {"name", node->data().value_or("").substr(0, kMaxNameShown)},
        {"session", hex_of(node->attributes().owner())},
        {"queued", raw(node->attributes().ctime)},
        {"shared", is_shared(*node)},
    });
  }
  return JsonObject{{"count", queue.size()}, {"first", contenders}};
}

}  // namespace

Json describe_locks(const PathSet& queues, AclFilteredView view) {
  std::vector<Lock> locks;
  for (const std::string& path : queues.paths) {
    if (auto lock = read_lock_at(path, view)) {
      locks.push_back(*std::move(lock));
    }
  }
  std::ranges::stable_sort(locks, std::greater{}, [](const Lock& lock) {
    return lock.waiters.size() + lock.unread_nodes;
  });
  JsonArray items;
  for (const Lock& lock : locks | std::views::take(kMaxLocksShown)) {
    items.push_back(JsonObject{{"path", lock.path},
                               {"kind", lock.kind},
                               {"holders", describe(lock.holders)},
                               {"waiters", describe(lock.waiters)},
                               {"unread_nodes", lock.unread_nodes}});
  }
  const bool is_complete =
      queues.is_complete && !view.over_budget() && locks.size() <= kMaxLocksShown;
  return JsonObject{{"items", items}, {"complete", is_complete}};
}

}  // namespace covey::admin
