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
  // The sender keeps a weak_ptr to this, which expires when the event is taken from the queue.
  std::shared_ptr<void> queued_marker;
};

namespace covey::capi {

// The events that the application has yet to poll. Any thread may call any function.
class Queue {
 public:
  // Returns true if wake_pollers() must follow. A sender can delay that call until it has pushed
  // all its events and holds no lock.
  [[nodiscard]] bool push(covey_event event);
  void wake_pollers();
  // While this is true, senders drop the events that may be dropped.
  [[nodiscard]] bool is_overloaded();

  covey_status poll(Duration timeout, covey_event*& out_event);
  int descriptor();
  void close_descriptor();
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable event_added_;
  std::deque<covey_event> events_;
  std::shared_ptr<const os::Wakeup> wakeup_;  // descriptor() creates it on first use.
  bool closed_ = false;
};

template <>
struct ObjectOf<covey_queue> : std::type_identity<Queue> {};

// The queue and tag that events are sent to. If the queue is null, they are discarded.
struct EventTarget {
  std::shared_ptr<Queue> queue;
  std::int64_t tag = 0;
};

}  // namespace covey::capi
