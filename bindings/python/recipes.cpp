// The recipes: the client's methods that start them, and the handles that those methods yield.

#include "request.hpp"

namespace covey::python {
namespace {

using Barrier = Source<covey_barrier, covey_barrier_release>;
using Registration = Source<covey_registration, covey_registration_release>;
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

auto register_instance(const Client& client, Text root, Text name, Text id, Text address,
                       int32_t port, const py::dict& meta, Timeout timeout) {
  const Owned<covey_instance, covey_instance_release> instance(
      make<covey_instance>(covey_instance_create, name, id, address, port));
  for (const auto& [key, value] : meta) {
    check(call(covey_instance_set_meta, instance, Text::from(key), Text::from(value)));
  }
  return start(registration_and_path, covey_registry_register, client, root, instance, timeout);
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
  const Owned<covey_snapshot, covey_snapshot_release> owned(
      make<covey_snapshot>(covey_view_snapshot, view, since));
  const covey_snapshot* taken = owned.get();
  py::dict entries;
  for (std::size_t index = 0; index < covey_snapshot_count(taken); ++index) {
    const covey_entry* entry = covey_snapshot_entry(taken, index);
    entries[to_str(covey_entry_path(entry))] = to_entry(entry);
  }
  return py::make_tuple(covey_snapshot_revision(taken), covey_snapshot_is_partial(taken) != 0,
                        entries, covey_snapshot_is_stale(taken) != 0,
                        to_error(covey_snapshot_error(taken), covey_snapshot_message(taken)));
}

}  // namespace

void bind_recipes(py::module_& module, py::class_<Client>& client) {
  using gives::nothing;

  client.def("lock", request_method<kHold, covey_lock_acquire, Client, Text, Timeout, bool>())
      .def("semaphore",
           request_method<kHold, covey_semaphore_acquire, Client, Text, int32_t, Timeout>())
      .def("lead", request_method<kHold, covey_election_lead, Client, Text, Text, Timeout>())
      .def("barrier",
           request_method<kBarrier, covey_barrier_enter, Client, Text, int32_t, Timeout>())
      .def("register", register_instance)
      .def("update", create_update)
      .def("watch_leader", request_method<kView, covey_election_watch, Client, Text, Timeout>())
      .def("watch_subtree", request_method<kView, covey_subtree_watch, Client, Text, Timeout>())
      .def("watch_service",
           request_method<kView, covey_registry_watch, Client, Text, Text, Timeout>())
      .def("watch_config", request_method<kView, covey_config_watch, Client, Text, bool, Timeout>())
      .def("set_config",
           request_method<nothing, covey_config_set, Client, Text, Data, int32_t, Timeout>());

  py::class_<Hold>(module, "Hold")
      .def("token", method<covey_hold_token, Hold>())
      .def("check", check_hold)
      .def("is_held", [](const Hold& hold) { return covey_hold_check(hold.get()) == COVEY_OK; })
      .def("await_loss", request_method<nothing, covey_hold_await_loss, Hold>())
      .def("notify_loss", handler_method<covey_hold_await_loss, Hold>())
      .def("unlock", request_method<nothing, covey_hold_unlock, Hold>());

  py::class_<Barrier>(module, "Barrier")
      .def("leave", request_method<nothing, covey_barrier_leave, Barrier, Timeout>())
      .def("release", method<covey_barrier_release, Barrier>());

  py::class_<Registration>(module, "Registration")
      .def("withdraw", request_method<nothing, covey_registration_withdraw, Registration>());

  py::class_<Update>(module, "Update")
      .def("read", request_method<gives::node, covey_update_read, Update>())
      .def("write", request_method<nothing, covey_update_write, Update, Data>());

  py::class_<View>(module, "View")
      .def("snapshot", snapshot)
      .def("await_change", request_method<nothing, covey_view_await_change, View, int64_t>())
      .def("follow", handler_method<covey_view_follow, View>())
      .def("release", method<covey_view_release, View>());
}

}  // namespace covey::python
