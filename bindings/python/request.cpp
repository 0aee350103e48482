// Requests, and the recipes that they yield.

#include "request.hpp"

namespace covey::python {
namespace {

template <typename Product, typename Object>
py::object take(covey_status (*function)(covey_request*, Object**), const Request& request) {
  return py::cast(
      std::make_unique<Product>(make<Object>(function, request.get()), request.completions));
}

bool completes_within(const Request& request, Timeout timeout) {
  return wait_in_slices(timeout, COVEY_PENDING, [&request](std::int64_t slice) {
           return covey_request_wait(request.get(), slice);
         }) != COVEY_PENDING;
}

void abandon(const Request& request) {
  covey_request_cancel(request.get());
  request.release();
}

py::object result(const Request& request) {
  const covey_result* outcome = covey_request_result(request.get());
  if (outcome == nullptr) {
    check(covey_request_wait(request.get(), 0));
  }
  const covey_status status = covey_result_status(outcome);
  if (status == COVEY_OK) {
    return request.convert(request, outcome);
  }
  if (status != request.tolerated) {
    raise(status, covey_result_message(outcome));
  }
  return py::none();
}

py::object wait(const Request& request) {
  try {
    completes_within(request, {});
  } catch (const py::error_already_set&) {
    abandon(request);  // Now, because a traceback may keep the request for ever.
    throw;
  }
  return result(request);
}

// For a request whose completion goes to a handler, whatever the client's flavour.
template <typename Function, typename... Arguments>
std::unique_ptr<Request> notify(const Queue& queue, std::int64_t tag, Function function,
                                Arguments... arguments) {
  auto request = std::make_unique<Request>(
      make<covey_request>(function, arguments..., queue.get(), tag), nullptr);
  request->tag = tag;
  request->convert = gives::nothing;
  return request;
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

py::object to_error(covey_status status, const char* message) {
  return status == COVEY_OK ? py::none() : error_class(status)(to_str(message));
}

py::tuple snapshot(const View& view, std::int64_t since) {
  const Owned<covey_snapshot, covey_snapshot_release> owned(
      make<covey_snapshot>(covey_view_snapshot, view.get(), since));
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

// Raises LockLost with the reason, which only a request carries.
void check_hold(const Hold& hold) {
  const covey_status status = covey_hold_check(hold.get());
  if (status == COVEY_LOCK_LOST) {
    result({make<covey_request>(covey_hold_await_loss, hold.get(), nullptr, 0), nullptr});
  }
  check(status);
}

}  // namespace

std::int64_t next_tag() {
  static std::int64_t last = 0;
  return --last;
}

namespace gives {

py::object nothing(const Request&, const covey_result*) {
  return py::none();
}

py::object path(const Request&, const covey_result* result) {
  return to_str(covey_result_path(result));
}

py::object stat(const Request&, const covey_result* result) {
  return to_stat(covey_result_stat(result));
}

py::object node(const Request&, const covey_result* result) {
  std::size_t size = 0;
  const char* data = covey_result_data(result, &size);
  return to_node(data, size, covey_result_stat(result));
}

py::object names(const Request&, const covey_result* result) {
  py::list all;
  for (std::size_t index = 0; index < covey_result_name_count(result); ++index) {
    all.append(to_str(covey_result_name(result, index)));
  }
  return all;
}

py::object count(const Request&, const covey_result* result) {
  return py::int_(covey_result_count(result));
}

py::object acl(const Request&, const covey_result* result) {
  return to_acl(covey_result_acl(result));
}

py::object parts(const Request& request, const covey_result* result) {
  py::list all;
  for (std::size_t index = 0; index < covey_result_part_count(result); ++index) {
    const covey_result* part = covey_result_part(result, index);
    all.append(py::make_tuple(to_error(covey_result_status(part), covey_result_message(part)),
                              path(request, part), node(request, part)));
  }
  return all;
}

py::object hold(const Request& request, const covey_result*) {
  return take<Hold>(covey_request_take_hold, request);
}

py::object barrier(const Request& request, const covey_result*) {
  return take<Barrier>(covey_request_take_barrier, request);
}

py::object registration(const Request& request, const covey_result* result) {
  return py::make_tuple(take<Registration>(covey_request_take_registration, request),
                        path(request, result));
}

py::object view(const Request& request, const covey_result*) {
  return take<View>(covey_request_take_view, request);
}

}  // namespace gives

void bind_requests(py::module_& module) {
  py::class_<Request>(module, "Request")
      .def_readonly("tag", &Request::tag)
      .def("completes_within", completes_within)
      .def("result", result)
      .def("wait", wait)
      .def("abandon", abandon);

  py::class_<Hold>(module, "Hold")
      .def("token", [](const Hold& hold) { return covey_hold_token(hold.get()); })
      .def("check", check_hold)
      .def("is_held", [](const Hold& hold) { return covey_hold_check(hold.get()) == COVEY_OK; })
      .def("await_loss",
           [](const Hold& hold) { return start(gives::nothing, covey_hold_await_loss, hold); })
      .def("notify_loss",
           [](const Hold& hold, const Queue& queue, std::int64_t tag) {
             return notify(queue, tag, covey_hold_await_loss, hold.get());
           })
      .def("unlock",
           [](const Hold& hold) { return start(gives::nothing, covey_hold_unlock, hold); });

  py::class_<Barrier>(module, "Barrier")
      .def("leave",
           [](const Barrier& barrier, Timeout timeout) {
             return start(gives::nothing, covey_barrier_leave, barrier, timeout.ms);
           })
      .def("release", [](const Barrier& barrier) { barrier.release(); });

  py::class_<Registration>(module, "Registration").def("withdraw", [](const Registration& self) {
    return start(gives::nothing, covey_registration_withdraw, self);
  });

  py::class_<View>(module, "View")
      .def("snapshot", snapshot)
      .def("await_change",
           [](const View& view, std::int64_t revision) {
             return start(gives::nothing, covey_view_await_change, view, revision);
           })
      .def("notify_change",
           [](const View& view, std::int64_t revision, const Queue& queue, std::int64_t tag) {
             return notify(queue, tag, covey_view_await_change, view.get(), revision);
           })
      .def("release", [](const View& view) { view.release(); });
}

}  // namespace covey::python
