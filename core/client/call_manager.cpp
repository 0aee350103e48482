#include "core/client/call_manager.hpp"

#include <utility>

#include "core/base/text.hpp"
#include "core/client/decode.hpp"

namespace covey::client {

Outcome CallManager::admit(const Call& call) const {
  if (Outcome size = check_size(call); !size.ok()) {
    return {size.status, text("{}: {}", describe(call, options_.chroot), size.detail)};
  }
  if (queue_.bytes() > options_.max_queued_bytes) {
    return {Status::queue_full, text("{} calls are unanswered, and fill the limit of {} bytes",
                                     queue_.size(), options_.max_queued_bytes)};
  }
  return {};
}

Outcome CallManager::check_size(const Call& call) const {
  if (call.size() <= max_request_bytes_) {
    return {};
  }
  return {Status::too_large, text("the request has {} bytes, and the limit is {} (jute.maxbuffer)",
                                  call.size(), max_request_bytes_)};
}

CallId CallManager::enqueue(Call&& call) {
  call.id = last_id_ = successor(last_id_);
  watches_.expect(call);
  queue_.push(std::move(call));
  return last_id_;
}

void CallManager::set_max_request_bytes(std::size_t bytes) {
  max_request_bytes_ = bytes;
  for (Call& call : queue_.withdraw_if([bytes](const Call& one) { return one.size() > bytes; })) {
    const Outcome refusal = check_size(call);
    fail(std::move(call), refusal);
  }
}

void CallManager::complete_later(Completion done, Outcome outcome) {
  if (done) {
    timers_.defer([done = std::move(done), outcome = std::move(outcome)] { done({outcome}); });
  }
}

void CallManager::fail(Call&& call, const Outcome& cause) {
  watches_.settle(call, Status::cancelled);
  if (!call.done) {
    return;
  }
  Outcome outcome{cause.status, describe(call, options_.chroot)};
  if (call.may_have_applied()) {
    ++counts_.unknown_outcomes;
    outcome.status = Status::outcome_unknown;
    outcome.detail += " may or may not have been applied";
  }
  outcome.detail += ": " + cause.detail;
  complete_later(std::move(call.done), std::move(outcome));
}

void CallManager::fail_all(std::vector<Call> calls, const Outcome& cause) {
  for (Call& call : calls) {
    fail(std::move(call), cause);
  }
}

void CallManager::fail_if(const Filter& chosen, const Outcome& cause) {
  fail_all(queue_.withdraw_if(chosen), cause);
}

void CallManager::fail_writes_in_doubt(const Filter& in_doubt, const Outcome& cause) {
  bool doubt = false;
  const auto is_affected = [&](const Call& call) {
    doubt = doubt || in_doubt(call);
    return doubt && call.is_write() &&
           (call.opcode != protocol::Opcode::close_session || call.times_sent > 0);
  };
  fail_if(is_affected, cause);
}

}  // namespace covey::client
