// The recipes: the client's methods that start them, and the handles that those methods yield.

#include <optional>

#include "request.hpp"

namespace covey::python {
namespace {

using Barrier = Source<covey_barrier, covey_barrier_release>;
using Registration = Source<covey_registration, covey_registration_release>;
using Instance = Owned<covey_instance, covey_instance_release>;
using Snapshot = Handle<covey_snapshot, covey_snapshot_release>;
using Update = Source<covey_update, covey_update_release>;
using View = Source<covey_view, covey_view_release>;

// A Request::Convert that takes the recipe which the request has yielded.
template <typename Recipe, auto Take>
py::object take(const Request& request, const covey_result* /*result*/) {
  auto* handle = make<typename Recipe::Type>(Take, request);
  return py::cast(std::make_unique<Recipe>(handle, request.completions));
}

constexpr auto kHold = take<Hold, covey_request_take_hold>;
constexpr auto kBarrier = take<Barrier, covey_request_take_barrier>;
constexpr auto kView = take<View, covey_request_take_view>;

py::object registration_and_path(const Request& request, const covey_result* result) {
  return py::make_tuple(take<Registration, covey_request_take_registration>(request, result),
                        gives::path(request, result));
}

py::object job(const Request& request, const covey_result* result) {
  std::size_t size = 0;
  const char* data = covey_result_data(result, &size);
  return py::make_tuple(kHold(request, result), py::bytes(data, size), covey_result_count(result));
}

py::object batches(const Request& /*request*/, const covey_result* result) {
  py::list all;
  for (std::size_t index = 0; index < covey_result_batch_count(result); ++index) {
    all.append(to_batch(covey_result_batch(result, index)));
  }
  return all;
}

// Binds a request whose events go to a handler, in the blocking and the asyncio client alike.
template <auto Function, typename... Parameters>
auto handler_method() {
  return [](const Parameters&... arguments, const Queue& queue, int64_t tag) {
    return start_with_tag(queue.get(), tag, gives::nothing, Function, arguments...);
  };
}

// Raises LockLost with the reason for the loss, which only a request can carry.
void check_hold(const Hold& hold) {
  const covey_status status = covey_hold_check(hold.get());
  if (status == COVEY_LOCK_LOST) {
    start_with_tag(nullptr, 0, gives::nothing, covey_hold_await_loss, hold)->result();
  }
  check(status);
}

Instance make_instance(Text name, Text id, Text address, int32_t port, const py::dict& meta) {
  Instance instance(make<covey_instance>(covey_instance_create, name, id, address, port));
  for (const auto& [key, value] : meta) {
    check(call(covey_instance_set_meta, instance, Text::from(key), Text::from(value)));
  }
  return instance;
}

auto register_instance(const Client& client, Text root, Text name, Text id, Text address,
                       int32_t port, const py::dict& meta, int32_t flags, Timeout timeout) {
  const Instance instance = make_instance(name, id, address, port, meta);
  check(call(covey_instance_set_flags, instance, flags));
  return start(registration_and_path, covey_registry_register, client, root, instance, timeout);
}

auto update_instance(const Registration& registration, const std::optional<py::dict>& meta,
                     int32_t enabled) {
  const Instance instance = meta ? make_instance({}, {}, {}, 0, *meta) : nullptr;
  return start(gives::nothing, covey_registration_update, registration, instance, enabled);
}

py::object pick(const View& view, int32_t strategy, Text key) {
  return to_instance(Instance(make<covey_instance>(covey_view_pick, view, strategy, key)).get());
}

auto take_partition(const View& view, int32_t partition, int64_t token) {
  return std::make_unique<Hold>(
      make<covey_hold>(covey_partitions_take_hold, view, partition, token), view.completions);
}

auto create_update(const Client& client, Text path) {
  return std::make_unique<Update>(make<covey_update>(covey_update_create, client, path),
                                  client.completions);
}

py::object to_entry(const covey_entry* entry) {
  if (const covey_instance* instance = covey_entry_instance(entry)) {
    return to_instance(instance);
  }
  std::size_t size = 0;
  const char* data = covey_entry_data(entry, &size);
  const covey_stat* stat = covey_entry_stat(entry);
  return stat != nullptr ? to_node(data, size, stat) : py::none();
}

py::tuple snapshot(const View& view, int64_t since) {
  auto owned = std::make_unique<Snapshot>(make<covey_snapshot>(covey_view_snapshot, view, since));
  const covey_snapshot* taken = owned->get();
  py::dict entries;
  for (std::size_t index = 0; index < covey_snapshot_count(taken); ++index) {
    const covey_entry* entry = covey_snapshot_entry(taken, index);
    entries[to_str(covey_entry_path(entry))] = to_entry(entry);
  }
  const bool partial = covey_snapshot_is_partial(taken) != 0;
  // Most snapshots show no change, and are not worth a Python object.
  const py::object kept = partial && entries.empty() ? py::none() : py::cast(std::move(owned));
  return py::make_tuple(covey_snapshot_revision(taken), partial, entries,
                        covey_snapshot_is_stale(taken) != 0,
                        to_error(covey_snapshot_error(taken), covey_snapshot_message(taken)), kept);
}

using gives::nothing;

void bind_holds(py::module_& module, py::class_<Client>& client) {
  client.def("lock", path_method<kHold, covey_lock_acquire_all, Text, int64_t, Timeout, bool>())
      .def("semaphore", path_method<kHold, covey_semaphore_acquire, int32_t, Timeout>())
      .def("lead", path_method<kHold, covey_election_lead, Text, Timeout>())
      .def("contenders", path_method<gives::parts, covey_lock_contenders>())
      .def("barrier", path_method<kBarrier, covey_barrier_enter, int32_t, Timeout>());

  py::class_<Hold>(module, "Hold")
      .def("token", method<covey_hold_token, Hold>())
      .def("check", check_hold)
      .def("is_held", [](const Hold& hold) { return covey_hold_check(hold.get()) == COVEY_OK; })
      .def("await_loss", request_method<nothing, covey_hold_await_loss, Hold>())
      .def("notify_loss", handler_method<covey_hold_await_loss, Hold>())
      .def("unlock", request_method<nothing, covey_hold_unlock, Hold>())
      .def("finish", request_method<nothing, covey_job_finish, Hold>())
      .def("retry", request_method<nothing, covey_job_retry, Hold, Timeout>());

  py::class_<Barrier>(module, "Barrier")
      .def("leave", request_method<nothing, covey_barrier_leave, Barrier, Timeout>())
      .def("release", method<covey_barrier_release, Barrier>());
}

void bind_work(py::class_<Client>& client) {
  client.def("put_job", path_method<nothing, covey_jobs_put, Data, int32_t, Timeout>())
      .def("take_job", path_method<job, covey_jobs_take, Timeout>())
      .def("count_jobs", path_method<gives::count, covey_jobs_size>())
      .def("add_to_counter", path_method<gives::count, covey_counter_add, int64_t, Fence>())
      .def("get_counter", path_method<gives::count, covey_counter_get>())
      .def("join_group", path_method<kView, covey_group_join, Text, Data, Timeout>())
      .def("join_partitions", path_method<kView, covey_partitions_join, int32_t, Text, Timeout>());
}

void bind_registry(py::module_& module, py::class_<Client>& client) {
  client.def("register", register_instance)
      .def("keep", path_method<registration_and_path, covey_client_keep, Data, Timeout>())
      .def("services", path_method<gives::names, covey_registry_services>())
      .def("watch_service", path_method<kView, covey_registry_watch, Text, Timeout>());

  py::class_<Registration>(module, "Registration")
      .def("set_data", request_method<nothing, covey_registration_set_data, Registration, Data>())
      .def("update", update_instance)
      .def("report_health",
           request_method<nothing, covey_registration_report_health, Registration, Timeout>())
      .def("withdraw", request_method<nothing, covey_registration_withdraw, Registration>())
      .def("release", method<covey_registration_release, Registration>());
}

void bind_config(py::module_& module, py::class_<Client>& client) {
  client.def("update", create_update)
      .def("watch_config", path_method<kView, covey_config_watch, int32_t, Timeout>())
      .def("watch_cached_config",
           path_method<kView, covey_config_watch_cached, int32_t, Text, Timeout>())
      .def("write_config",
           path_method<nothing, covey_config_write, Data, int32_t, int32_t, Fence, Timeout>());

  py::class_<Update>(module, "Update")
      .def("configure", checked_method<covey_update_configure, Update, int32_t, Fence>())
      .def("read", request_method<gives::node, covey_update_read, Update>())
      .def("write", request_method<nothing, covey_update_write, Update, Data>());
}

void bind_history(py::class_<Client>& client) {
  client.def("read_state", path_method<batches, covey_feed_read_state, Timeout>())
      .def("read_feed", path_method<batches, covey_feed_read, int64_t, Timeout>())
      .def("node_history", path_method<batches, covey_node_history, int64_t, int32_t, Timeout>());
}

void bind_views(py::module_& module, py::class_<Client>& client) {
  client.def("watch_leader", path_method<kView, covey_election_watch, Timeout>())
      .def("watch_node", path_method<kView, covey_node_watch, Timeout>())
      .def("watch_children", path_method<kView, covey_children_watch, Timeout>())
      .def("watch_subtree", path_method<kView, covey_subtree_watch, Timeout>());

  const py::class_<Snapshot> opaque(module, "Snapshot");
  py::class_<View>(module, "View")
      .def("snapshot", snapshot)
      .def("save", request_method<nothing, covey_view_save, View, Snapshot>())
      .def("pick", pick)
      .def("mark_down", checked_method<covey_view_mark_down, View, Text, Timeout>())
      .def("take_hold", take_partition)
      .def("await_change", request_method<nothing, covey_view_await_change, View, int64_t>())
      .def("follow", handler_method<covey_view_follow, View>())
      .def("close", request_method<nothing, covey_view_close, View>())
      .def("release", method<covey_view_release, View>());
}

}  // namespace

void bind_recipes(py::module_& module, py::class_<Client>& client) {
  bind_holds(module, client);
  bind_work(client);
  bind_registry(module, client);
  bind_config(module, client);
  bind_history(client);
  bind_views(module, client);
}

}  // namespace covey::python
