#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "capi/recipe.hpp"

struct covey_entry {
  std::shared_ptr<const covey::recipes::ViewEntry> entry;  // A removed path has no entry.
  std::string removed_path;
};

struct covey_snapshot {
  std::int64_t revision = 0;
  bool partial = false;
  bool stale = false;
  covey::client::Outcome error;
  std::vector<covey_entry> entries;
  const covey_view* view = nullptr;  // The handle is only compared, and may have been released.
};

namespace covey::capi {

// The object behind a covey_view. It is a copy of the core's view that outlives the client, and
// keeping it current costs time in proportion to the changes.
class View : public Recipe {
 public:
  virtual void update(const recipes::View& source) {
    if (revision_ == 0) {
      copy_.entries = source.entries;
    }
    for (const std::string& path : source.changed) {
      const auto found = source.entries.find(path);
      if (found != source.entries.end()) {
        copy_.entries[path] = found->second;
      } else {
        copy_.entries.erase(path);
      }
      note_change(path);
    }
    copy_.stale = source.stale;
    copy_.error = source.error;
    ++revision_;
    context->finish_all(awaiting_change_, {});
    for (const auto& follower : followers_) {
      if (const auto request = follower.lock()) {
        notify(*request);
      }
    }
  }

  void follow(Core* core, Request& request) {
    notify(request);
    wait_among(followers_, core, request);
  }

  void await_change(Core* core, Request& request, std::int64_t seen) {
    if (revision_ > seen) {
      context->finish(request, {});
    } else {
      wait_among(awaiting_change_, core, request);
    }
  }

  covey_snapshot snapshot(Core* core, std::int64_t since) {
    covey_snapshot taken{.revision = revision_,
                         .partial = since == last_snapshot_ && changed_.has_value(),
                         .stale = copy_.stale || core == nullptr || closed_,
                         .error = copy_.error};
    if (taken.partial) {
      for (const std::string& path : *changed_) {
        const auto found = copy_.entries.find(path);
        taken.entries.push_back(found != copy_.entries.end() ? covey_entry{found->second}
                                                             : covey_entry{nullptr, path});
      }
    } else {
      for (const auto& [path, entry] : copy_.entries) {
        taken.entries.push_back({entry});
      }
    }
    last_snapshot_ = revision_;
    changed_.emplace();
    return taken;
  }

  void close(Core* core, Request* request) override {
    closed_ = true;
    context->finish_all(awaiting_change_, closed_outcome());
    context->finish_all(followers_, closed_outcome());
    Recipe::close(core, request);
  }

  [[nodiscard]] std::int64_t revision() const { return revision_; }
  [[nodiscard]] const recipes::View& current() const { return copy_; }

 private:
  static Outcome closed_outcome() { return {Status::closed, "the view is closed"}; }

  void wait_among(Waiters& waiters, Core* core, Request& request) {
    if (core == nullptr || closed_) {
      context->finish(request, {closed_ ? closed_outcome() : context->stop_reason()});
    } else {
      context->add_waiter(request, waiters);
    }
  }

  void notify(Request& follower) {
    if (follower.queued_event.expired()) {
      covey_event event{.kind = COVEY_EVENT_VIEW, .code = COVEY_PENDING};
      follower.queued_event = event.queued_marker = std::make_shared<bool>();
      context->deliver(follower.destination, std::move(event));
    }
  }

  void note_change(const std::string& path) {
    if (changed_) {
      changed_->insert(path);
      if (changed_->size() > copy_.entries.size()) {
        changed_.reset();
      }
    }
  }

  recipes::View copy_;
  std::int64_t revision_ = 0;
  std::int64_t last_snapshot_ = 0;
  // The paths that changed since the last snapshot. The set is dropped once a whole snapshot would
  // be smaller, which also bounds its size.
  std::optional<std::set<std::string>> changed_;
  Waiters awaiting_change_;
  Waiters followers_;
  bool closed_ = false;
};

template <>
struct ObjectOf<covey_view> : std::type_identity<View> {};

inline recipes::ConfigWatchOptions config_watch_options(std::int32_t flags) {
  allow_flags(flags, std::uint32_t{COVEY_CONFIG_REQUIRED} | std::uint32_t{COVEY_CONFIG_BYTES});
  return {.required = without(flags, COVEY_CONFIG_BYTES) != 0,
          .format = without(flags, COVEY_CONFIG_REQUIRED) != 0 ? recipes::ConfigFormat::bytes
                                                               : recipes::ConfigFormat::json};
}

}  // namespace covey::capi
