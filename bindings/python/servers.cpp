// Local clusters, and the embedded server.

#include "handles.hpp"

namespace covey::python {
namespace {

using Cluster = Handle<covey_cluster, close_without_gil<covey_cluster, covey_cluster_stop>>;
using Server = Handle<covey_server, close_without_gil<covey_server, covey_server_stop>>;
using OwnedText = Owned<covey_text, covey_text_release>;

// Repeats `attempt(slice_ms, out_message)` within the timeout, and raises its failure.
void call_in_slices(Timeout timeout, auto attempt) {
  OwnedText message;
  const covey_status status = wait_in_slices(timeout, COVEY_TIMEOUT, [&](int64_t slice) {
    covey_text* why = nullptr;
    const covey_status outcome = attempt(slice, &why);
    message.reset(why);
    return outcome;
  });
  if (message) {
    raise(status, covey_text_data(message.get(), nullptr));
  }
  check(status);
}

// Calls `function(arguments..., out_message)`.
void call_checked(auto function, auto... arguments) {
  call_in_slices({0}, [&](int64_t, covey_text** why) { return function(arguments..., why); });
}

template <typename Id>
auto action(covey_status (*function)(covey_cluster*, Id, covey_text**)) {
  return [=](const Cluster& cluster, Id id) { call_checked(function, cluster.get(), id); };
}

template <typename Id>
auto blocking_call(covey_status (*function)(covey_cluster*, Id, int64_t, covey_text**)) {
  return [=](const Cluster& cluster, Id id, Timeout timeout) {
    call_in_slices(timeout, [&](int64_t slice, covey_text** why) {
      return function(cluster.get(), id, slice, why);
    });
  };
}

auto text_of_server(decltype(&covey_cluster_address) function) {
  return [=](const Cluster& self, int32_t server) { return to_str(function(self.get(), server)); };
}

std::unique_ptr<Cluster> launch(const Options& options) {
  covey_cluster* handle = nullptr;
  call_checked(covey_cluster_start, options.get(), 0, &handle);
  still_open<covey_cluster>().insert(handle);
  return std::make_unique<Cluster>(handle);
}

int32_t leader(const Cluster& cluster, Timeout timeout) {
  int32_t server = 0;
  call_in_slices(timeout, [&](int64_t slice, covey_text** why) {
    return covey_cluster_leader(cluster.get(), slice, &server, why);
  });
  return server;
}

int64_t partition(const Cluster& cluster, const std::vector<int32_t>& servers,
                  const std::vector<int64_t>& sessions) {
  int64_t id = 0;
  call_checked(covey_cluster_partition, cluster.get(), servers.data(), servers.size(),
               sessions.data(), sessions.size(), &id);
  return id;
}

py::object log(const Cluster& cluster, int32_t server) {
  const OwnedText lines(make<covey_text>(covey_cluster_log, cluster.get(), server));
  return sized_str(covey_text_data, lines.get());
}

std::unique_ptr<Server> embed(CString config_file, const Options& options) {
  covey_server* handle = nullptr;
  call_checked(covey_server_start, config_file.get(), options.get(), &handle);
  still_open<covey_server>().insert(handle);
  return std::make_unique<Server>(handle);
}

auto server_wait(decltype(&covey_server_wait) function) {
  return [=](const Server& server, Timeout timeout) {
    call_in_slices(timeout, [&](int64_t slice, covey_text** why) {
      return function(server.get(), slice, why);
    });
  };
}

}  // namespace

void bind_servers(py::module_& module) {
  py::class_<Server>(module, "Server")
      .def(py::init(&embed))
      .def("address", [](const Server& self) { return to_str(covey_server_address(self.get())); })
      .def("wait", server_wait(covey_server_wait))
      .def("join", server_wait(covey_server_join))
      .def("stop", [](const Server& self) { self.release(); });

  py::class_<Cluster>(module, "Cluster")
      .def(py::init(&launch))
      .def("stop", [](const Cluster& self) { self.release(); })
      .def("size", method<covey_cluster_size, Cluster>())
      .def("address", text_of_server(covey_cluster_address))
      .def("data_directory", text_of_server(covey_cluster_data_directory))
      .def("pid", method<covey_cluster_pid, Cluster, int32_t>())
      .def("log", log)
      .def("wait", blocking_call(covey_cluster_wait))
      .def("leader", leader)
      .def("kill", action(covey_cluster_kill))
      .def("restart",
           [](const Cluster& self, int32_t server) {
             call_checked(covey_cluster_restart, self.get(), server, 0);
           })
      .def("pause", action(covey_cluster_pause))
      .def("resume", action(covey_cluster_resume))
      .def("partition", partition)
      .def("heal", action(covey_cluster_heal))
      .def("expire", blocking_call(covey_cluster_expire))
      .def("drop_next_reply", blocking_call(covey_cluster_drop_next_reply));
}

}  // namespace covey::python
