#include "request.hpp"

namespace covey::python {
namespace {

bool completes_within(const Request& request, Timeout timeout) {
  return wait_in_slices(timeout, COVEY_PENDING, [&request](std::int64_t slice) {
           return covey_request_wait(request.get(), slice);
         }) != COVEY_PENDING;
}

void abandon(const Request& request) {
  covey_request_cancel(request.get());
  request.release();
}

py::object wait_for_result(const Request& request) {
  try {
    completes_within(request, {});
  } catch (const py::error_already_set&) {
    abandon(request);  // The destructor may never run, because a traceback can keep the request.
    throw;
  }
  return request.result();
}

}  // namespace

py::object Request::result() const {
  const covey_result* outcome = covey_request_result(get());
  if (outcome == nullptr) {
    check(covey_request_wait(get(), 0));
  }
  const covey_status status = covey_result_status(outcome);
  if (status == COVEY_OK) {
    return convert(*this, outcome);
  }
  if (status == tolerated) {
    return py::none();
  }
  const py::object error = to_error(status, covey_result_message(outcome));
  if (const std::int64_t index = covey_result_failed_part(outcome); index >= 0) {
    error.attr("index") = index;
  }
  py::set_error(py::type::of(error), error);
  throw py::error_already_set();
}

std::int64_t next_tag() {
  static std::int64_t last = 0;
  return --last;
}

void bind_requests(py::module_& module) {
  py::class_<Request>(module, "Request")
      .def_readonly("tag", &Request::tag)
      .def("completes_within", completes_within)
      .def("result", &Request::result)
      .def("wait", wait_for_result)
      .def("cancel", method<covey_request_cancel, Request>())
      .def("abandon", abandon);
}

}  // namespace covey::python
