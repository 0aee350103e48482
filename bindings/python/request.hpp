#pragma once

#include "handles.hpp"

namespace covey::python {

// A handle that starts requests. Their completions go to this queue, if there is one.
template <typename Object, auto Release>
struct Source : Handle<Object, Release> {
  Source(Object* handle, covey_queue* queue)
      : Handle<Object, Release>(handle), completions(queue) {}

  covey_queue* completions;
};

using Hold = Source<covey_hold, covey_hold_release>;
using Barrier = Source<covey_barrier, covey_barrier_release>;
using Registration = Source<covey_registration, covey_registration_release>;
using View = Source<covey_view, covey_view_release>;

struct Request : Source<covey_request, covey_request_release> {
  // Makes the Python value of a request that has succeeded.
  using Convert = py::object (*)(const Request&, const covey_result*);

  using Source::Source;

  std::int64_t tag = 0;
  Convert convert = nullptr;
  covey_status tolerated = COVEY_OK;  // A failure that gives None.
};

namespace gives {
py::object nothing(const Request& request, const covey_result* result);
py::object path(const Request& request, const covey_result* result);
py::object stat(const Request& request, const covey_result* result);
py::object node(const Request& request, const covey_result* result);
py::object names(const Request& request, const covey_result* result);
py::object count(const Request& request, const covey_result* result);
py::object acl(const Request& request, const covey_result* result);
py::object parts(const Request& request, const covey_result* result);
py::object hold(const Request& request, const covey_result* result);
py::object barrier(const Request& request, const covey_result* result);
py::object registration(const Request& request, const covey_result* result);
py::object view(const Request& request, const covey_result* result);
}  // namespace gives

// Negative, which leaves the positive tags to Python.
std::int64_t next_tag();

// Calls `function(source, arguments..., queue, tag, &request)`.
template <typename From, typename Function, typename... Arguments>
std::unique_ptr<Request> start(Request::Convert convert, Function function, const From& source,
                               Arguments... arguments) {
  const std::int64_t tag = next_tag();
  auto request = std::make_unique<Request>(
      make<covey_request>(function, source.get(), arguments..., source.completions, tag),
      source.completions);
  request->tag = tag;
  request->convert = convert;
  return request;
}

}  // namespace covey::python
