// The client's life cycle, its reads and writes, and transactions.

#include "request.hpp"

namespace covey::python {
namespace gives {
namespace {

py::object stat(const Request&, const covey_result* result) {
  return to_stat(covey_result_stat(result));
}

py::object acl(const Request&, const covey_result* result) {
  return to_acl(covey_result_acl(result));
}

}  // namespace
}  // namespace gives

namespace {

using Transaction = Builder<covey_transaction, covey_transaction_create, covey_transaction_release>;

std::unique_ptr<Client> open_client(CString servers, const Options& options, const Queue* queue) {
  covey_client* handle = nullptr;
  const covey_status status = call(covey_client_open, servers, options, &handle);
  if (handle == nullptr) {
    check(status);
  }
  // A bad option still gives a client, whose first request fails with the explanation.
  still_open<covey_client>().insert(handle);
  return std::make_unique<Client>(handle, queue != nullptr ? queue->get() : nullptr);
}

template <auto Create>
auto watcher_method() {
  return [](const Client& client, const Queue& queue, int64_t tag) {
    return std::make_unique<Watcher>(make<covey_watcher>(Create, client, queue, tag));
  };
}

auto delete_node(const Client& client, Text path, int32_t version, bool recursive, Fence fence) {
  const auto function = recursive ? covey_client_delete_recursively : covey_client_delete;
  return start(gives::nothing, function, client, path, version, fence);
}

void bind_transaction(py::module_& module) {
  py::class_<Transaction>(module, "Transaction")
      .def(py::init<>())
      .def("create", checked_method<covey_transaction_add_create, Transaction, Text, Data, int32_t,
                                    int64_t, AclList>())
      .def("set", checked_method<covey_transaction_add_set, Transaction, Text, Data, int32_t>())
      .def("delete", checked_method<covey_transaction_add_delete, Transaction, Text, int32_t>())
      .def("check", checked_method<covey_transaction_add_check, Transaction, Text, int32_t>())
      .def("get", checked_method<covey_transaction_add_get, Transaction, Text>());
}

void bind_life_cycle(py::class_<Client>& client) {
  client.def(py::init(&open_client))
      .def("await_connection",
           request_method<gives::nothing, covey_client_await_connection, Client, Timeout>())
      .def("shutdown", request_method<gives::nothing, covey_client_shutdown, Client>())
      .def("close", [](const Client& self) { self.release(); })
      // Corking is only a hint, so its status is not checked.
      .def("cork", [](const Client& self, bool on) { call(covey_client_cork, self, on); })
      .def("state", method<covey_client_state, Client>())
      .def("session_id", method<covey_client_session_id, Client>())
      .def("session_timeout_ms", method<covey_client_session_timeout_ms, Client>())
      .def("server", [](const Client& self) { return to_str(covey_client_server(self.get())); })
      .def("watcher", watcher_method<covey_watcher_create>())
      .def("state_watcher", watcher_method<covey_watcher_create_for_state>());
}

void bind_znodes(py::class_<Client>& client) {
  client.def("get", path_method<gives::node, covey_client_get, const Watcher*>())
      .def("exists", path_method<gives::stat, covey_client_exists, const Watcher*>(COVEY_NO_NODE))
      .def("children", path_method<gives::names, covey_client_children, const Watcher*>())
      .def("children_page", path_method<gives::names, covey_client_children_page, Text, int32_t>())
      .def("get_acl", path_method<gives::acl, covey_client_get_acl>())
      .def("ephemerals", path_method<gives::names, covey_client_ephemerals>())
      .def("count_descendants", path_method<gives::count, covey_client_count_descendants>())
      .def("create",
           path_method<gives::path, covey_client_create, Data, int32_t, int64_t, AclList, Fence>())
      .def("set", path_method<gives::stat, covey_client_set, Data, int32_t, Fence>())
      .def("put", path_method<gives::stat, covey_client_put, Data, Fence>())
      .def("ensure_path", path_method<gives::nothing, covey_client_ensure_path>())
      .def("delete", delete_node)
      .def("set_acl", path_method<gives::stat, covey_client_set_acl, AclList, int32_t>())
      .def("watch", path_method<gives::nothing, covey_client_watch, bool, Watcher>())
      .def("commit",
           request_method<gives::parts, covey_client_commit, Client, Transaction, Fence>())
      .def("sync", request_method<gives::nothing, covey_client_sync, Client>())
      .def("who_am_i", request_method<gives::acl, covey_client_who_am_i, Client>())
      .def("authenticate",
           request_method<gives::nothing, covey_client_authenticate, Client, Text, Data>())
      .def("reconfigure",
           request_method<gives::node, covey_client_reconfigure, Client, Text, Text, int64_t>());
}

}  // namespace

void bind_client(py::module_& module) {
  bind_transaction(module);
  py::class_<Client> client(module, "Client");
  bind_life_cycle(client);
  bind_znodes(client);
  bind_recipes(module, client);
}

}  // namespace covey::python
