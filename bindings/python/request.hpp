#pragma once

// Requests, and the means to bind a C function that starts one.

#include "handles.hpp"

namespace covey::python {

// A handle that starts requests. Their completions go to `completions`, unless that is null.
template <typename Object, auto Release>
struct Source : Handle<Object, Release> {
  Source(Object* handle, covey_queue* queue)
      : Handle<Object, Release>(handle), completions(queue) {}

  covey_queue* completions;
};

using Client = Source<covey_client, close_without_gil<covey_client, covey_client_close>>;
using Hold = Source<covey_hold, covey_hold_release>;
using Fence = const Hold*;

struct Request : Source<covey_request, covey_request_release> {
  // Makes the Python value of a request that has succeeded.
  using Convert = py::object (*)(const Request&, const covey_result*);

  using Source::Source;

  // Returns the value of a completed request, or raises its failure.
  py::object result() const;

  std::int64_t tag = 0;
  Convert convert = nullptr;
  covey_status tolerated = COVEY_OK;  // This failure gives None instead of raising.
};

// Each of these is a Request::Convert.
namespace gives {

inline py::object nothing(const Request&, const covey_result*) {
  return py::none();
}

inline py::object path(const Request&, const covey_result* result) {
  return to_str(covey_result_path(result));
}

inline py::object node(const Request&, const covey_result* result) {
  std::size_t size = 0;
  const char* data = covey_result_data(result, &size);
  return to_node(data, size, covey_result_stat(result));
}

inline py::object names(const Request&, const covey_result* result) {
  py::list all;
  for (std::size_t index = 0; index < covey_result_name_count(result); ++index) {
    all.append(to_str(covey_result_name(result, index)));
  }
  return all;
}

inline py::object count(const Request&, const covey_result* result) {
  return py::int_(covey_result_count(result));
}

inline py::object parts(const Request& request, const covey_result* result) {
  py::list all;
  for (std::size_t index = 0; index < covey_result_part_count(result); ++index) {
    const covey_result* part = covey_result_part(result, index);
    all.append(py::make_tuple(to_error(covey_result_status(part), covey_result_message(part)),
                              path(request, part), node(request, part), count(request, part)));
  }
  return all;
}

}  // namespace gives

// These tags are negative, which leaves the positive ones to the Python code.
std::int64_t next_tag();

// Calls `function(arguments..., queue, tag, &request)`.
std::unique_ptr<Request> start_with_tag(covey_queue* queue, std::int64_t tag,
                                        Request::Convert convert, auto function,
                                        const auto&... arguments) {
  auto request =
      std::make_unique<Request>(make<covey_request>(function, arguments..., queue, tag), queue);
  request->tag = tag;
  request->convert = convert;
  return request;
}

// Starts a request whose completion goes to the queue of `source`.
std::unique_ptr<Request> start(Request::Convert convert, auto function, const auto& source,
                               const auto&... arguments) {
  return start_with_tag(source.completions, next_tag(), convert, function, source, arguments...);
}

// Binds a function that starts a request. `Parameters` are its own, without the last three.
template <Request::Convert Convert, auto Function, typename... Parameters>
auto request_method(covey_status tolerated = COVEY_OK) {
  return [tolerated](const Parameters&... arguments) {
    auto request = start(Convert, Function, arguments...);
    request->tolerated = tolerated;
    return request;
  };
}

// Binds a client's request whose first parameter is a path.
template <Request::Convert Convert, auto Function, typename... Parameters>
auto path_method(covey_status tolerated = COVEY_OK) {
  return request_method<Convert, Function, Client, Text, Parameters...>(tolerated);
}

// Python passes a bool for these flags, since each is the only flag of its function.
static_assert(COVEY_RECURSIVE == 1 && COVEY_LOCK_SHARED == 1);

void bind_recipes(py::module_& module, py::class_<Client>& client);

}  // namespace covey::python
