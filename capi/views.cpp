#include "capi/objects.hpp"
#include "capi/view.hpp"

using capi::field;
using covey::recipes::ViewEntry;

covey_status covey_config_watch(covey_client* client, const char* path, size_t path_size,
                                int32_t flags, int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::watch_config,
                                   capi::view_of(path, path_size),
                                   capi::config_watch_options(flags));
  });
}

covey_status covey_node_watch(covey_client* client, const char* path, size_t path_size,
                              int64_t timeout_ms, covey_queue* queue, int64_t tag,
                              covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::watch_node,
                                   capi::view_of(path, path_size));
  });
}

covey_status covey_children_watch(covey_client* client, const char* path, size_t path_size,
                                  int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                  covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::watch_children,
                                   capi::view_of(path, path_size));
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

covey_status covey_group_join(covey_client* client, const char* path, size_t path_size,
                              const char* name, size_t name_size, const char* data,
                              size_t data_size, int64_t timeout_ms, covey_queue* queue, int64_t tag,
                              covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::View>(client, timeout_ms, target, &Recipes::join_group,
                                   capi::view_of(path, path_size), capi::view_of(name, name_size),
                                   capi::view_of(data, data_size));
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
    snapshot->view = view;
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
