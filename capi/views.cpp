#include <optional>
#include <set>

#include "capi/objects.hpp"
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
};

namespace covey::capi {
namespace {

// The object behind a covey_view. It is a copy of the core's view that outlives the client, and
// keeping it current costs time in proportion to the changes.
class View : public Recipe {
 public:
  void update(const recipes::View& source) {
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

}  // namespace

template <>
struct ObjectOf<covey_view> : std::type_identity<View> {};

}  // namespace covey::capi

using capi::field;
using covey::recipes::ViewEntry;

covey_status covey_config_watch(covey_client* client, const char* path, size_t path_size,
                                int32_t flags, int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::allow_flags(flags, COVEY_CONFIG_REQUIRED);
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::watch_config,
                                   capi::view_of(path, path_size), flags == COVEY_CONFIG_REQUIRED);
  });
}

covey_status covey_registry_watch(covey_client* client, const char* root, size_t root_size,
                                  const char* name, size_t name_size, int64_t timeout_ms,
                                  covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto where =
        root_size > 0 ? capi::view_of(root, root_size) : covey::recipes::kRegistryRoot;
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::watch_service, where,
                                   capi::view_of(name, name_size));
  });
}

covey_status covey_election_watch(covey_client* client, const char* path, size_t path_size,
                                  int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                  covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::watch_leader,
                                   capi::view_of(path, path_size));
  });
}

covey_status covey_subtree_watch(covey_client* client, const char* path, size_t path_size,
                                 int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                 covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::watch_subtree,
                                   capi::view_of(path, path_size));
  });
}

covey_status covey_partitions_join(covey_client* client, const char* path, size_t path_size,
                                   int32_t count, const char* name, size_t name_size,
                                   int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                   covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::join_partitions,
                                   capi::view_of(path, path_size), count,
                                   capi::view_of(name, name_size));
  });
}

covey_status covey_partitions_take_hold(covey_view* view, int32_t partition, int64_t token,
                                        covey_hold** out_hold) {
  return capi::guarded([&]() -> covey_status {
    auto& out = capi::cleared(out_hold);
    const auto member = capi::use(view);
    auto hold = std::make_shared<capi::Hold>();
    hold->context = member->context;
    hold->token = token;
    member->context->with_core([&](capi::Core* core) {
      if (core != nullptr) {
        hold->id = core->recipes.take_partition(member->id, partition, token,
                                                [hold](const auto& loss) { hold->update(loss); });
      }
    });
    if (hold->id == covey::recipes::RecipeId{}) {
      return COVEY_LOCK_LOST;
    }
    out = capi::publish<covey_hold>(std::move(hold));
    return COVEY_OK;
  });
}

covey_status covey_request_take_view(covey_request* request, covey_view** out_view) {
  return capi::take_recipe(request, out_view);
}

int64_t covey_view_revision(covey_view* view) {
  int64_t revision = 0;
  capi::guarded([&] {
    const auto found = capi::use(view);
    found->context->with_core([&](capi::Core*) { revision = found->revision(); });
  });
  return revision;
}

covey_status covey_view_await_change(covey_view* view, int64_t revision, covey_queue* queue,
                                     int64_t tag, covey_request** out_request) {
  return capi::request_on(
      view, RequestKind::wait, queue, tag, out_request,
      [=](auto& found, auto* core, auto& request) { found.await_change(core, request, revision); });
}

covey_status covey_view_follow(covey_view* view, covey_queue* queue, int64_t tag,
                               covey_request** out_request) {
  return capi::request_on(view, RequestKind::wait, queue, tag, out_request, &capi::View::follow);
}

covey_status covey_view_snapshot(covey_view* view, int64_t since, covey_snapshot** out_snapshot) {
  return capi::produce(out_snapshot, [&] {
    const auto found = capi::use(view);
    auto snapshot = std::make_unique<covey_snapshot>();
    found->context->with_core([&](capi::Core* core) { *snapshot = found->snapshot(core, since); });
    return snapshot.release();
  });
}

covey_status covey_view_close(covey_view* view, covey_queue* queue, int64_t tag,
                              covey_request** out_request) {
  return capi::request_on(view, RequestKind::end, queue, tag, out_request, capi::close_recipe);
}

void covey_view_release(covey_view* view) {
  capi::release(view, &capi::Recipe::abandon);
}

int64_t covey_snapshot_revision(const covey_snapshot* snapshot) {
  return snapshot != nullptr ? snapshot->revision : 0;
}

int32_t covey_snapshot_is_partial(const covey_snapshot* snapshot) {
  return snapshot != nullptr && snapshot->partial ? 1 : 0;
}

int32_t covey_snapshot_is_stale(const covey_snapshot* snapshot) {
  return snapshot != nullptr && snapshot->stale ? 1 : 0;
}

covey_status covey_snapshot_error(const covey_snapshot* snapshot) {
  return snapshot != nullptr ? covey::raw(snapshot->error.status) : COVEY_OK;
}

const char* covey_snapshot_message(const covey_snapshot* snapshot) {
  return capi::c_string(field(field(snapshot, &covey_snapshot::error), &capi::Outcome::detail));
}

size_t covey_snapshot_count(const covey_snapshot* snapshot) {
  return capi::size_of(field(snapshot, &covey_snapshot::entries));
}

const covey_entry* covey_snapshot_entry(const covey_snapshot* snapshot, size_t index) {
  return capi::element(field(snapshot, &covey_snapshot::entries), index);
}

void covey_snapshot_release(covey_snapshot* snapshot) {
  delete snapshot;
}

const char* covey_entry_path(const covey_entry* entry) {
  return capi::c_string(entry != nullptr && entry->entry
                            ? &entry->entry->path
                            : field(entry, &covey_entry::removed_path));
}

const char* covey_entry_data(const covey_entry* entry, size_t* out_size) {
  const bool has_data = entry != nullptr && entry->entry && entry->entry->data;
  return capi::c_string(has_data ? &*entry->entry->data : nullptr, out_size);
}

const covey_stat* covey_entry_stat(const covey_entry* entry) {
  return entry != nullptr ? capi::wrap<covey_stat>(field(entry->entry.get(), &ViewEntry::stat))
                          : nullptr;
}

const covey_instance* covey_entry_instance(const covey_entry* entry) {
  const bool has_instance = entry != nullptr && entry->entry && entry->entry->instance;
  return has_instance ? capi::wrap<covey_instance>(&*entry->entry->instance) : nullptr;
}
