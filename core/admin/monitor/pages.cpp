#include "core/admin/monitor/pages.hpp"

#include <algorithm>
#include <span>

#include "core/base/limits.hpp"
#include "core/server/clients/watches.hpp"
#include "core/server/replica.hpp"
#include "core/tree/state.hpp"

namespace covey::admin {
namespace {

constexpr std::size_t kConnectionsPerPage = 256;
// Finding the next ids takes a pass over all ids, so each pass finds many.
constexpr std::size_t kIdsPerPass = 4096;

// Limits the paths and the session ids on one page.
class PageBudget {
 public:
  void charge(BytesView path, std::size_t sessions = 0) {
    bytes_ += path.size() + ((1 + sessions) * kBytesPerEntry);
  }
  [[nodiscard]] bool has_room() const { return bytes_ < kMaxBytes; }

 private:
  static constexpr std::size_t kMaxBytes = 64 * kKiB;
  static constexpr std::size_t kBytesPerEntry = 32;

  std::size_t bytes_ = 0;
};

std::vector<PathsOfSession> page_of(SessionId session, std::vector<std::string> paths) {
  std::vector<PathsOfSession> page;
  if (!paths.empty()) {
    page.push_back({session, std::move(paths)});
  }
  return page;
}

// Removes one page of slots from `slots`. By now a slot may be vacant, or hold another node.
std::vector<std::string> take_paths(const tree::Tree& tree, SessionId owner,
                                    std::span<const tree::Slot>& slots) {
  std::vector<std::string> paths;
  for (PageBudget budget; budget.has_room() && !slots.empty(); slots = slots.subspan(1)) {
    const tree::Node* const node = tree.in_slot(slots.front());
    if (node != nullptr && node->attributes().owner() == owner) {
      budget.charge(paths.emplace_back(node->path()));
    }
  }
  return paths;
}

Pages<PathsOfSession> page_ephemerals_of(const server::Replica& replica, SessionId owner) {
  const tree::State* const state = &replica.state();
  std::vector<tree::Slot> slots = state->tree().ephemeral_slots(owner, {}, kIdsPerPass);
  std::span<const tree::Slot> unread = slots;
  do {  // NOLINT(cppcoreguidelines-avoid-do-while): a session without nodes ends a page too.
    co_yield page_of(owner, take_paths(state->tree(), owner, unread));
    if (&replica.state() != state) {
      throw TreeReplaced();
    }
    if (unread.empty() && slots.size() == kIdsPerPass) {
      slots = state->tree().ephemeral_slots(owner, successor(slots.back()), kIdsPerPass);
      unread = slots;
    }
  } while (!unread.empty());
}

}  // namespace

Pages<server::ConnectionReport> page_connections(const server::Replica& replica) {
  for (std::optional<ConnectionId> after = ConnectionId{}; after;) {
    std::vector<server::ConnectionReport> page = replica.connections(*after, kConnectionsPerPage);
    after = page.size() < kConnectionsPerPage ? std::nullopt : std::optional(page.back().id);
    co_yield std::move(page);
  }
}

Pages<SessionTimeout> page_sessions(const server::Replica& replica) {
  tree::Sessions::Cursor cursor;
  for (bool is_last = false; !is_last;) {
    const tree::Sessions& sessions = replica.state().sessions();
    std::vector<SessionTimeout> page;
    while (!is_last && page.size() < kIdsPerPass) {
      const auto id = cursor.next(sessions);
      is_last = !id;
      if (const tree::Session* session = id ? sessions.find(*id) : nullptr) {
        page.push_back({*id, Milliseconds{session->info.timeout_ms}});
      }
    }
    std::ranges::sort(page, {}, &SessionTimeout::id);
    co_yield std::move(page);
  }
}

Pages<PathsOfSession> page_ephemerals(const server::Replica& replica) {
  Pages<SessionTimeout> sessions = page_sessions(replica);
  while (const auto page = sessions.next()) {
    for (const SessionTimeout& session : *page) {
      co_yield page_ephemerals_of(replica, session.id);
    }
  }
}

Pages<PathsOfSession> page_watches_by_session(const server::Replica& replica) {
  Pages<server::ConnectionReport> connections = page_connections(replica);
  while (const auto page = connections.next()) {
    for (const server::ConnectionReport& connection : *page) {
      for (std::optional<std::uint64_t> from = 0; from && connection.session != SessionId{};) {
        std::vector<std::string> paths;
        PageBudget budget;
        from = replica.watches().list_paths_of(connection.id, *from, [&](BytesView path) {
          budget.charge(paths.emplace_back(path));
          return budget.has_room();
        });
        co_yield page_of(connection.session, std::move(paths));
      }
    }
  }
}

Pages<SessionsOfPath> page_watches_by_path(const server::Replica& replica) {
  for (std::optional<std::uint64_t> from = 0; from;) {
    std::vector<SessionsOfPath> page;
    PageBudget budget;
    from = replica.watches().list_paths(
        *from, [&](BytesView path, std::span<const ConnectionId> watchers) {
          std::vector<SessionId> sessions;
          for (const ConnectionId watcher : watchers) {
            // The watches of a closed connection take a while to remove.
            if (const SessionId session = replica.session_of(watcher); session != SessionId{}) {
              sessions.push_back(session);
            }
          }
          if (!sessions.empty()) {
            page.push_back({std::string(path), std::move(sessions)});
          }
          budget.charge(path, watchers.size());
          return budget.has_room();
        });
    co_yield std::move(page);
  }
}

}  // namespace covey::admin
