#include "request.hpp"

namespace covey::python {
namespace {

using Client = Source<covey_client, close_without_gil<covey_client, covey_client_close>>;
using std::int32_t;
using std::int64_t;

struct Transaction {
  [[nodiscard]] covey_transaction* get() const { return list.get(); }

  Owned<covey_transaction, covey_transaction_release> list{
      make<covey_transaction>(covey_transaction_create)};
};

std::unique_ptr<Client> open(Text servers, const Options& options, const Queue* completions) {
  covey_client* handle = nullptr;
  const covey_status status =
      covey_client_open(servers.terminated(), options.options.get(), &handle);
  if (handle == nullptr) {
    check(status);
  }
  // After a bad option, the first request names the fault.
  still_open<covey_client>().insert(handle);
  return std::make_unique<Client>(handle, handle_of(completions));
}

// Binds a read of one path that can set a watch.
auto watched_read(Request::Convert convert, decltype(&covey_client_get) function,
                  covey_status tolerated = COVEY_OK) {
  return [=](const Client& client, Text path, const Watcher* watcher) {
    auto request = start(convert, function, client, path.data, path.size, handle_of(watcher));
    request->tolerated = tolerated;
    return request;
  };
}

auto plain_read(Request::Convert convert, decltype(&covey_client_get_acl) function) {
  return [=](const Client& client, Text path) {
    return start(convert, function, client, path.data, path.size);
  };
}

auto without_arguments(Request::Convert convert, decltype(&covey_client_sync) function) {
  return [=](const Client& client) { return start(convert, function, client); };
}

auto new_watcher(decltype(&covey_watcher_create) function) {
  return [=](const Client& client, const Queue& queue, int64_t tag) {
    return std::make_unique<Watcher>(make<covey_watcher>(function, client.get(), queue.get(), tag));
  };
}

auto view_of_path(decltype(&covey_subtree_watch) function) {
  return [=](const Client& client, Text path, Timeout timeout) {
    return start(gives::view, function, client, path.data, path.size, timeout.ms);
  };
}

auto counted(Request::Convert convert, decltype(&covey_barrier_enter) function) {
  return [=](const Client& client, Text path, int32_t count, Timeout timeout) {
    return start(convert, function, client, path.data, path.size, count, timeout.ms);
  };
}

auto versioned(decltype(&covey_transaction_add_check) function) {
  return [=](const Transaction& self, Text path, int32_t version) {
    check(function(self.get(), path.data, path.size, version));
  };
}

void bind_transaction(py::module_& module) {
  py::class_<Transaction>(module, "Transaction")
      .def(py::init<>())
      .def("create",
           [](const Transaction& self, Text path, const Data& data, int32_t flags, int64_t ttl_ms,
              const AclList& acl) {
             check(covey_transaction_add_create(self.get(), path.data, path.size, data.data,
                                                data.size, flags, ttl_ms, acl.acl.get()));
           })
      .def("set",
           [](const Transaction& self, Text path, const Data& data, int32_t version) {
             check(covey_transaction_add_set(self.get(), path.data, path.size, data.data, data.size,
                                             version));
           })
      .def("delete", versioned(covey_transaction_add_delete))
      .def("check", versioned(covey_transaction_add_check))
      .def("get", [](const Transaction& self, Text path) {
        check(covey_transaction_add_get(self.get(), path.data, path.size));
      });
}

void bind_life(py::class_<Client>& client) {
  client.def(py::init(&open))
      .def("await_connection",
           [](const Client& self, Timeout timeout) {
             return start(gives::nothing, covey_client_await_connection, self, timeout.ms);
           })
      .def("shutdown", without_arguments(gives::nothing, covey_client_shutdown))
      .def("close", [](const Client& self) { self.release(); })
      // Only a hint, so a closed client is no error.
      .def("cork", [](const Client& self, bool on) { covey_client_cork(self.get(), on ? 1 : 0); })
      .def("state", [](const Client& self) { return covey_client_state(self.get()); })
      .def("session_id", [](const Client& self) { return covey_client_session_id(self.get()); })
      .def("session_timeout_ms",
           [](const Client& self) { return covey_client_session_timeout_ms(self.get()); })
      .def("server", [](const Client& self) { return to_str(covey_client_server(self.get())); })
      .def("watcher", new_watcher(covey_watcher_create))
      .def("state_watcher", new_watcher(covey_watcher_create_for_state));
}

void bind_znodes(py::class_<Client>& client) {
  client.def("get", watched_read(gives::node, covey_client_get))
      .def("exists", watched_read(gives::stat, covey_client_exists, COVEY_NO_NODE))
      .def("children", watched_read(gives::names, covey_client_children))
      .def("get_acl", plain_read(gives::acl, covey_client_get_acl))
      .def("ephemerals", plain_read(gives::names, covey_client_ephemerals))
      .def("children_page",
           [](const Client& self, Text path, Text after, int32_t limit) {
             return start(gives::names, covey_client_children_page, self, path.data, path.size,
                          after.data, after.size, limit);
           })
      .def("reconfigure",
           [](const Client& self, Text joining, Text leaving, int64_t version) {
             return start(gives::node, covey_client_reconfigure, self, joining.data, joining.size,
                          leaving.data, leaving.size, version);
           })
      .def("count_descendants", plain_read(gives::count, covey_client_count_descendants))
      .def("sync", without_arguments(gives::nothing, covey_client_sync))
      .def("who_am_i", without_arguments(gives::acl, covey_client_who_am_i))
      .def("create",
           [](const Client& self, Text path, const Data& data, int32_t flags, int64_t ttl_ms,
              const AclList& acl, const Hold* fence) {
             return start(gives::path, covey_client_create, self, path.data, path.size, data.data,
                          data.size, flags, ttl_ms, acl.acl.get(), handle_of(fence));
           })
      .def("set",
           [](const Client& self, Text path, const Data& data, int32_t version, const Hold* fence) {
             return start(gives::stat, covey_client_set, self, path.data, path.size, data.data,
                          data.size, version, handle_of(fence));
           })
      .def("delete",
           [](const Client& self, Text path, int32_t version, bool recursive, const Hold* fence) {
             const auto function =
                 recursive ? covey_client_delete_recursively : covey_client_delete;
             return start(gives::nothing, function, self, path.data, path.size, version,
                          handle_of(fence));
           })
      .def("set_acl",
           [](const Client& self, Text path, const AclList& acl, int32_t version) {
             return start(gives::stat, covey_client_set_acl, self, path.data, path.size,
                          acl.acl.get(), version);
           })
      .def("watch",
           [](const Client& self, Text path, bool recursive, const Watcher& watcher) {
             return start(gives::nothing, covey_client_watch, self, path.data, path.size,
                          recursive ? COVEY_RECURSIVE : 0, watcher.get());
           })
      .def("authenticate",
           [](const Client& self, Text scheme, const Data& secret) {
             return start(gives::nothing, covey_client_authenticate, self, scheme.data, scheme.size,
                          secret.data, secret.size);
           })
      .def("commit", [](const Client& self, const Transaction& transaction, const Hold* fence) {
        return start(gives::parts, covey_client_commit, self, transaction.get(), handle_of(fence));
      });
}

auto register_instance(const Client& client, Text root, Text name, Text id, Text address,
                       int32_t port, const py::dict& meta, Timeout timeout) {
  const Owned<covey_instance, covey_instance_release> instance(
      make<covey_instance>(covey_instance_create, name.data, name.size, id.data, id.size,
                           address.data, address.size, port));
  for (const auto& [key_object, value_object] : meta) {
    const Text key = Text::from(key_object);
    const Text value = Text::from(value_object);
    check(covey_instance_set_meta(instance.get(), key.data, key.size, value.data, value.size));
  }
  return start(gives::registration, covey_registry_register, client, root.data, root.size,
               instance.get(), timeout.ms);
}

void bind_recipes(py::class_<Client>& client) {
  client.def("semaphore", counted(gives::hold, covey_semaphore_acquire))
      .def("barrier", counted(gives::barrier, covey_barrier_enter))
      .def("register", register_instance)
      .def("watch_leader", view_of_path(covey_election_watch))
      .def("watch_subtree", view_of_path(covey_subtree_watch))
      .def("lock",
           [](const Client& self, Text path, bool shared, Timeout timeout) {
             return start(gives::hold, covey_lock_acquire, self, path.data, path.size, timeout.ms,
                          shared ? COVEY_LOCK_SHARED : 0);
           })
      .def("lead",
           [](const Client& self, Text path, Text name, Timeout timeout) {
             return start(gives::hold, covey_election_lead, self, path.data, path.size, name.data,
                          name.size, timeout.ms);
           })
      .def("watch_service",
           [](const Client& self, Text root, Text name, Timeout timeout) {
             return start(gives::view, covey_registry_watch, self, root.data, root.size, name.data,
                          name.size, timeout.ms);
           })
      .def("watch_config",
           [](const Client& self, Text path, bool required, Timeout timeout) {
             return start(gives::view, covey_config_watch, self, path.data, path.size,
                          required ? COVEY_CONFIG_REQUIRED : 0, timeout.ms);
           })
      .def("set_config",
           [](const Client& self, Text path, const Data& json, int32_t expected, Timeout timeout) {
             return start(gives::nothing, covey_config_set, self, path.data, path.size, json.data,
                          json.size, expected, timeout.ms);
           });
}

}  // namespace

void bind_client(py::module_& module) {
  bind_transaction(module);
  py::class_<Client> client(module, "Client");
  bind_life(client);
  bind_znodes(client);
  bind_recipes(client);
}

}  // namespace covey::python
