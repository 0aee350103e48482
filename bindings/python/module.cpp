// The module covey._native, which wraps the C ABI for the package's Python code. See _native.pyi.

#include "handles.hpp"

namespace covey::python {
namespace {

// This limit keeps one busy client from starving an event loop's other work.
constexpr std::size_t kMaxEventsPerTake = 1024;

py::list take_events(const Queue& queue, bool block) {
  covey_event* next = nullptr;
  const auto poll = [&](std::int64_t ms) { return covey_queue_poll(queue.get(), ms, &next); };
  covey_status status = block ? without_gil([&] { return poll(COVEY_FOREVER); }) : poll(0);
  if (status != COVEY_TIMEOUT) {
    check(status);
  }
  py::list events;
  while (status == COVEY_OK) {
    const Owned<covey_event, covey_event_release> event(next);
    events.append(py::make_tuple(covey_event_tag(next), covey_event_code(next),
                                 to_str(covey_event_text(next))));
    status = events.size() < kMaxEventsPerTake ? poll(0) : COVEY_TIMEOUT;
  }
  return events;
}

void bind_queue(py::module_& module) {
  py::class_<Queue>(module, "Queue")
      .def(py::init([] { return std::make_unique<Queue>(make<covey_queue>(covey_queue_create)); }))
      .def("take", take_events)
      .def("close_descriptor", method<covey_queue_close_descriptor, Queue>())
      .def("descriptor", [](const Queue& queue) {
        std::int32_t descriptor = -1;
        check(covey_queue_descriptor(queue.get(), &descriptor));
        return descriptor;
      });
  py::class_<Watcher>(module, "Watcher").def("release", &Watcher::release);
}

void bind_options(py::module_& module) {
  py::class_<Options>(module, "Options")
      .def(py::init<>())
      .def("set", checked_method<covey_options_set, Options, CString, CString>())
      .def("add_setting", checked_method<covey_options_add_setting, Options, CString, CString>())
      .def("add_credential", checked_method<covey_options_add_credential, Options, Text, Data>())
      .def("set_default_acl", checked_method<covey_options_set_default_acl, Options, AclList>())
      .def("log_to", checked_method<covey_options_log_to, Options, int32_t, Queue, int64_t>());
}

void close_what_is_still_open() {
  for (covey_client* client : still_open<covey_client>()) {
    covey_client_shutdown(client, nullptr, 0, nullptr);  // The clients shut down in parallel.
  }
  std::ranges::for_each(still_open<covey_client>(), covey_client_close);
  std::ranges::for_each(still_open<covey_cluster>(), covey_cluster_stop);
  std::ranges::for_each(still_open<covey_server>(), covey_server_stop);
}

}  // namespace
}  // namespace covey::python

PYBIND11_MODULE(_native, module) {
  namespace python = covey::python;
  python::load_classes();
  python::bind_queue(module);
  python::bind_options(module);
  python::bind_requests(module);
  python::bind_client(module);
  python::bind_servers(module);
  Py_AtExit(python::close_what_is_still_open);

  module.def("milliseconds", [](python::Timeout seconds) { return seconds.ms; });
  module.attr("VERSION") = covey_version();
  module.attr("CREATE_EPHEMERAL") = +COVEY_CREATE_EPHEMERAL;
  module.attr("CREATE_SEQUENTIAL") = +COVEY_CREATE_SEQUENTIAL;
  module.attr("CREATE_CONTAINER") = +COVEY_CREATE_CONTAINER;
  module.attr("CREATE_PARENTS") = +COVEY_CREATE_PARENTS;
  module.attr("PENDING") = +COVEY_PENDING;
  module.attr("ANY_VERSION") = +COVEY_ANY_VERSION;
  module.attr("ALL_SERVERS") = +COVEY_ALL_SERVERS;
  module.attr("CONFIG_REQUIRED") = +COVEY_CONFIG_REQUIRED;
  module.attr("CONFIG_BYTES") = +COVEY_CONFIG_BYTES;
  module.attr("CONFIG_MISSING") = +COVEY_CONFIG_MISSING;
  module.attr("CONTENDER_HOLDS") = +COVEY_CONTENDER_HOLDS;
  module.attr("CONTENDER_SHARED") = +COVEY_CONTENDER_SHARED;
  module.attr("INSTANCE_DISABLED") = +COVEY_INSTANCE_DISABLED;
  module.attr("INSTANCE_CHECKED") = +COVEY_INSTANCE_CHECKED;
  module.attr("INSTANCE_MAP_PAYLOAD") = +COVEY_INSTANCE_MAP_PAYLOAD;
  module.attr("INSTANCE_SPRING_PAYLOAD") = +COVEY_INSTANCE_SPRING_PAYLOAD;
  module.attr("PICK_IN_TURN") = +COVEY_PICK_IN_TURN;
  module.attr("PICK_RANDOM") = +COVEY_PICK_RANDOM;
  module.attr("PICK_WEIGHTED") = +COVEY_PICK_WEIGHTED;
  module.attr("PICK_BY_KEY") = +COVEY_PICK_BY_KEY;
  module.attr("UNCHANGED") = +COVEY_UNCHANGED;
}
