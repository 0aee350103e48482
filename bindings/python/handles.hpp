#pragma once

#include <set>

#include "values.hpp"
#include "waiting.hpp"

namespace covey::python {

// One of the C ABI's checked handles. It stays safe to use after release(), from any thread.
template <typename Object, auto Release>
class Handle {
 public:
  using Type = Object;

  explicit Handle(Object* handle) : handle_(handle) {}
  ~Handle() { release(); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  [[nodiscard]] Object* get() const { return handle_; }
  void release() const { Release(handle_); }

 private:
  Object* handle_;
};

// Returns the clients, clusters or servers that are still open. The GIL guards the set. They are
// closed only after the interpreter has exited, so that a daemon thread cannot go on working after
// its lock has been released.
template <typename Object>
std::set<Object*>& still_open() {
  static auto* const handles = new std::set<Object*>;
  return *handles;
}

template <typename Object, auto Close>
void close_without_gil(Object* handle) {
  without_gil([handle] { Close(handle); });
  still_open<Object>().erase(handle);
}

using Queue = Handle<covey_queue, covey_queue_release>;
using Watcher = Handle<covey_watcher, covey_watcher_release>;

// A plain object of the C ABI that starts empty, and that Python's calls fill.
template <typename Object, auto Create, auto Release>
struct Builder : Handle<Object, Release> {
  Builder() : Handle<Object, Release>(make<Object>(Create)) {}
};

using Options = Builder<covey_options, covey_options_create, covey_options_release>;

void bind_requests(py::module_& module);
void bind_client(py::module_& module);
void bind_servers(py::module_& module);

}  // namespace covey::python
