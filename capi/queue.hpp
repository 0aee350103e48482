#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "capi/handles.hpp"
#include "core/client/operation.hpp"
#include "core/os/wakeup.hpp"

struct covey_event {
  std::int32_t kind = 0;
  std::int64_t tag = 0;
  std::int32_t code = 0;
  std::string text;
  std::shared_ptr<const covey::client::Reply> result;
  std::shared_ptr<void>
      queued_marker;  // Tells its sender, by expiring, that the event has been taken.
};

namespace covey::capi {

// Events on their way to the host. Any thread may call any function.
class Queue {
 public:
  // True if announce() must follow. A sender can put that off until it holds no lock, and has
  // pushed all that it has.
  [[nodiscard]] bool push(covey_event event);
  void wake_pollers();
  // Senders then drop what they can.
  [[nodiscard]] bool is_overloaded();

  covey_status poll(Duration timeout, covey_event*& out_event);
  int descriptor();
  void close_descriptor();
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable event_added_;
  std::deque<covey_event> events_;
  std::shared_ptr<const os::Wakeup> wakeup_;  // Made when it is first asked for.
  bool closed_ = false;
};

template <>
struct HandleTraits<covey_queue> {
  using Type = Queue;
};

// Where an event goes. A null queue is nowhere.
struct EventTarget {
  std::shared_ptr<Queue> queue;
  std::int64_t tag = 0;
};

}  // namespace covey::capi
