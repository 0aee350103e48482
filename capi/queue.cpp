#include "capi/queue.hpp"

#include <utility>

#include "capi/objects.hpp"
#include "core/runtime/client/driver.hpp"

namespace covey::capi {
namespace {

constexpr std::size_t kOverloadEvents = 65'536;

}  // namespace

bool Queue::push(covey_event event) {
  const std::scoped_lock lock(mutex_);
  if (closed_) {
    return false;
  }
  events_.push_back(std::move(event));
  return events_.size() == 1;
}

void Queue::wake_pollers() {
  std::unique_lock lock(mutex_);
  const auto wakeup = wakeup_;
  lock.unlock();
  if (wakeup != nullptr) {
    wakeup->notify();
  }
  event_added_.notify_all();
}

bool Queue::is_overloaded() {
  const std::scoped_lock lock(mutex_);
  return events_.size() >= kOverloadEvents;
}

covey_status Queue::poll(Duration timeout, covey_event*& out_event) {
  std::unique_lock lock(mutex_);
  if (events_.empty() && timeout > Duration::zero()) {
    event_added_.wait_until(lock, runtime::deadline_after(timeout),
                            [this] { return closed_ || !events_.empty(); });
  }
  if (closed_) {
    return COVEY_CLOSED;
  }
  if (events_.empty()) {
    if (wakeup_) {
      wakeup_->clear();
    }
    return COVEY_TIMEOUT;
  }
  out_event = new covey_event(std::move(events_.front()));
  out_event->queued_marker.reset();
  events_.pop_front();
  return COVEY_OK;
}

int Queue::descriptor() {
  const std::scoped_lock lock(mutex_);
  if (closed_) {
    throw ApiError(COVEY_CLOSED, covey_status_meaning(COVEY_CLOSED));
  }
  if (!wakeup_) {
    wakeup_ = std::make_shared<os::Wakeup>();
    wakeup_->notify();  // Events may be waiting already.
  }
  return wakeup_->descriptor();
}

void Queue::close_descriptor() {
  const std::scoped_lock lock(mutex_);
  wakeup_.reset();
}

void Queue::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const auto discarded = std::exchange(events_, {});
  lock.unlock();
  wake_pollers();
  close_descriptor();  // Watchers and options may keep this object alive for much longer.
}

}  // namespace covey::capi

covey_status covey_queue_create(covey_queue** out_queue) {
  return capi::produce(out_queue,
                       [] { return capi::publish<covey_queue>(std::make_shared<capi::Queue>()); });
}

void covey_queue_release(covey_queue* queue) {
  capi::release(queue, &capi::Queue::close);
}

covey_status covey_queue_poll(covey_queue* queue, int64_t timeout_ms, covey_event** out_event) {
  return capi::guarded([&] {
    auto& out = capi::cleared(out_event);
    return capi::use(queue)->poll(capi::timeout_of(timeout_ms), out);
  });
}

covey_status covey_queue_descriptor(covey_queue* queue, int32_t* out_descriptor) {
  return capi::guarded([&] {
    auto& out = capi::required(out_descriptor) = -1;
    out = capi::use(queue)->descriptor();
  });
}

void covey_queue_close_descriptor(covey_queue* queue) {
  capi::guarded([&] { capi::use(queue)->close_descriptor(); });
}

int32_t covey_event_kind(const covey_event* event) {
  return event != nullptr ? event->kind : 0;
}

int64_t covey_event_tag(const covey_event* event) {
  return event != nullptr ? event->tag : 0;
}

int32_t covey_event_code(const covey_event* event) {
  return event != nullptr ? event->code : 0;
}

const char* covey_event_text(const covey_event* event) {
  const covey_result* result = covey_event_result(event);
  return result != nullptr ? covey_result_message(result)
                           : capi::c_string(capi::field(event, &covey_event::text));
}

const covey_result* covey_event_result(const covey_event* event) {
  return event != nullptr ? capi::wrap<covey_result>(event->result.get()) : nullptr;
}

void covey_event_release(covey_event* event) {
  delete event;
}
