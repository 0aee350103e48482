#include "core/recipes/branch_viewer.hpp"

#include <utility>

namespace covey::recipes {
namespace {

// A view that is further behind than this reads its nodes again, which is quicker.
constexpr std::size_t kMinPagesBehind = 64;
constexpr std::size_t kEntriesPerPage = 500;

}  // namespace

Task<Outcome> BranchViewer::refresh() {
  // The history leaves out /zookeeper, and a read-only server cannot say what its zxids mean.
  follows_history_ =
      follows_history_ && connected() && (path() != "/" || !client().options().chroot.empty());
  Outcome outcome;
  if (follows_history_ && !needs_reload_) {
    outcome = co_await catch_up();
  }
  if (follows_history_ && needs_reload_ && !reader_.summary().hides_changes) {
    outcome = co_await reload();
  }
  if (outcome.status == Status::unimplemented || outcome.status == Status::no_auth ||
      outcome.status == Status::bad_arguments || reader_.summary().hides_changes) {
    follows_history_ = false;
  }
  if (!follows_history_) {
    unapplied_ = {};
    outcome = co_await refresh_with_watches();
  } else if (outcome.ok() && (needs_reload_ || !reader_.is_watching())) {
    wake();
  }
  co_return outcome;
}

Task<Outcome> BranchViewer::catch_up() {
  Outcome outcome;
  std::size_t pages_left =
      kMinPagesBehind + (view() != nullptr ? view()->entries.size() / kEntriesPerPage : 0);
  do {
    outcome = co_await reader_.read(unapplied_, /*watch=*/true);
  } while (outcome.ok() && !reader_.is_complete() && --pages_left > 0);
  needs_reload_ = outcome.status == Status::history_trimmed || pages_left == 0;
  if (outcome.ok() && !needs_reload_ && !reader_.summary().hides_changes) {
    for (Batch& batch : std::exchange(unapplied_, {})) {
      for (Change& change : batch.changes) {
        apply(std::move(change));
      }
    }
  }
  co_return outcome;
}

Task<Outcome> BranchViewer::reload() {
  unapplied_ = {};
  Outcome outcome = co_await branch_.read_current();
  if (outcome.status == Status::history_trimmed) {
    outcome.status = Status::unavailable;  // The client has moved to another server, so try again.
  }
  if (!outcome.ok() || reader_.summary().hides_changes) {
    co_return outcome;
  }
  needs_reload_ = false;
  drop_unless([](std::string_view /*path*/) { return false; });
  for (Change& node : branch_.take_state().changes) {
    apply(std::move(node));
  }
  reader_.resume(reader_.position());
  co_return outcome;
}

void BranchViewer::apply(Change change) {
  if (change.type == protocol::ChangeType::acl_changed || !branch_.reaches(change.path)) {
    return;
  }
  drop(change.path);
  if (change.type != protocol::ChangeType::deleted) {
    take_node(change.path, {{}, {}, std::move(change.data), change.stat});
  }
}

void BranchViewer::on_event(const client::WatchEvent& event) {
  reader_.stop_watching(/*has_changed=*/true);
  on_watch_event(event);
}

void BranchViewer::on_session() {
  reader_.stop_watching(/*has_changed=*/false);
  Viewer::on_session();
}

}  // namespace covey::recipes
