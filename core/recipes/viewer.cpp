#include "core/recipes/viewer.hpp"

#include <utility>

#include "core/base/text.hpp"

namespace covey::recipes {
namespace {

// A view retries after a failure, because a refused read sets no watch and an ACL changes without
// an event.
constexpr Milliseconds kRereadPause{1000};

}  // namespace

Task<> Viewer::run() {
  while (!stopped()) {
    co_await await_any_server();
    if (stopped()) {
      break;
    }
    disconnected_ = !connected();
    const Outcome outcome = co_await refresh();
    if (stopped()) {
      break;
    }
    commit();
    if (was_interrupted(outcome)) {
      continue;
    }
    if (!outcome.ok() && !loaded_) {
      fail(outcome);
      break;
    }
    publish(outcome);
    succeed();
    if (!outcome.ok()) {
      wake_after(kRereadPause);
    }
    co_await await_change();
  }
}

void Viewer::on_session() {
  if (connected()) {
    return;
  }
  disconnected_ = true;
  const client::Session& session = client().session();
  const bool is_final =
      session.state == client::State::closed || session.state == client::State::history_lost;
  if (loaded_) {
    publish(is_final ? session.reason : view_.error);
  }
}

void Viewer::put(const std::string& path, Reply&& node, std::optional<Instance> instance) {
  put(std::make_shared<const ViewEntry>(
      ViewEntry{path, std::move(node.data), node.stat, std::move(instance)}));
}

void Viewer::put(std::shared_ptr<const ViewEntry> entry) {
  const std::string& path = entry->path;
  problems_.erase(path);
  staged_[path].swap(entry);
}

void Viewer::drop(const std::string& path) {
  problems_.erase(path);
  staged_[path] = nullptr;
}

void Viewer::drop_unless(const std::function<bool(std::string_view path)>& is_kept) {
  std::erase_if(problems_, [&is_kept](const auto& problem) { return !is_kept(problem.first); });
  for (const auto& [path, entry] : view_.entries) {
    if (!is_kept(path)) {
      drop(path);
    }
  }
}

void Viewer::report_unusable(const std::string& path, const Outcome& problem) {
  problems_[path] = {problem.status, text("{}: {}", printable(path), problem.detail)};
}

void Viewer::open_stale(const std::shared_ptr<const ViewEntry>& entry) {
  if (loaded_ || stopped()) {
    return;
  }
  if (entry) {
    put(entry);
  }
  commit();
  disconnected_ = true;
  publish({});
  succeed();
  wake();  // A refresh that is under way cannot clear the mark, so another must follow.
}

Task<Reply> Viewer::read_and_watch(client::Operation request, std::string_view path) {
  while (true) {
    Reply reply = co_await submit_and_watch(request);
    if (reply.status != Status::no_node) {
      co_return reply;
    }
    Reply exists = co_await submit_and_watch(op::Exists{path});
    if (!exists.ok()) {
      co_return exists;
    }
  }
}

void Viewer::commit() {
  for (auto& [path, entry] : std::exchange(staged_, {})) {
    const auto old = view_.entries.find(path);
    if (old == view_.entries.end()) {
      if (entry) {
        view_.entries.emplace(path, std::move(entry));
        changed_.insert(path);
      }
    } else if (!entry) {
      view_.entries.erase(old);
      changed_.insert(path);
    } else if (entry->stat.mzxid != old->second->stat.mzxid || entry->data != old->second->data) {
      old->second = std::move(entry);
      changed_.insert(path);
    }
  }
}

void Viewer::publish(const Outcome& failure) {
  const Outcome error = failure.ok() && !problems_.empty() ? problems_.begin()->second : failure;
  const bool has_changed = !loaded_ || !changed_.empty() || view_.stale != disconnected_ ||
                           view_.error.detail != error.detail;
  if (failure.ok() && !error.ok() && view_.error.detail != error.detail) {
    client().logger().warning("The {} cannot use {}", description(), error.detail);
  }
  loaded_ = true;
  view_.stale = disconnected_;
  view_.error = error;
  if (!has_changed || std::exchange(notification_pending_, true)) {
    return;
  }
  client().defer([this, self = shared_from_this()] {
    notification_pending_ = false;
    view_.changed.assign(changed_.begin(), changed_.end());
    changed_.clear();
    if (listener_ && !closed()) {
      listener_(view_);
    }
  });
}

const View* Recipes::view(RecipeId view) const {
  const auto found = jobs_->find<Viewer>(view);
  return found ? found->view() : nullptr;
}

}  // namespace covey::recipes
