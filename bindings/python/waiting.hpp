#pragma once

#include <algorithm>
#include <chrono>

#include "gil.h"
#include "values.hpp"

namespace covey::python {

// Runs `call`, which must not throw, with the GIL released.
template <typename Call>
auto without_gil(Call call) {
  struct GilReleased {
    PyThreadState* thread = PyEval_SaveThread();
    ~GilReleased() { covey_python_take_gil(thread); }
  } const released;
  return call();
}

// Repeats `wait(ms)` while it returns `not_yet`. Each wait is short, so Ctrl-C is noticed promptly.
template <typename Wait>
covey_status wait_in_slices(Timeout timeout, covey_status not_yet, Wait wait) {
  using std::chrono::milliseconds;
  using Clock = std::chrono::steady_clock;
  constexpr std::int64_t kSliceMs = 100;

  const auto start = Clock::now();
  std::int64_t left = timeout.ms < 0 ? kSliceMs : timeout.ms;
  while (true) {
    const covey_status status = without_gil([&] { return wait(std::min(left, kSliceMs)); });
    if (status != not_yet) {
      return status;
    }
    if (PyErr_CheckSignals() != 0) {
      throw py::error_already_set();
    }
    if (timeout.ms >= 0) {
      left = timeout.ms - std::chrono::floor<milliseconds>(Clock::now() - start).count();
      if (left <= 0) {
        return status;
      }
    }
  }
}

}  // namespace covey::python
