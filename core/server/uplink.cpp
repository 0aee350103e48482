#include "core/server/uplink.hpp"

#include <utility>

#include "core/wire/codec.hpp"

namespace covey::server {
namespace {

constexpr Milliseconds kMaxRenewalDelay{100};

}  // namespace

Uplink::Uplink(Context& context, Forward forward, Confirm confirm)
    : context_(context), forward_(std::move(forward)), confirm_(std::move(confirm)) {}

void Uplink::submit(const Request& request) {
  if (requests_.size() >= context_.options.batch_bytes) {
    full_messages_.push_back(std::exchange(requests_, {}));
  }
  wire::Writer(requests_).write(request);
}

void Uplink::renew(SessionId session) {
  if (renewal_.sessions.empty()) {
    renewal_due_ =
        context_.now + std::min(kMaxRenewalDelay, context_.options.min_session_timeout / 10);
  }
  renewal_.sessions.push_back(session);
}

std::uint64_t Uplink::ask_confirmation() {
  if (!std::exchange(asking_, true)) {
    ++asked_;
  }
  return asked_;
}

void Uplink::flush() {
  if (!renewal_.sessions.empty() && (asking_ || context_.now >= renewal_due_)) {
    submit(std::exchange(renewal_, {}));
    renewal_due_ = kNever;
    ++renewal_round_;
  }
  for (const Bytes& message : std::exchange(full_messages_, {})) {
    forward_(message);
  }
  if (!requests_.empty()) {
    forward_(requests_);
    requests_.clear();
  }
  if (std::exchange(asking_, false)) {
    confirm_(asked_);
  }
}

void Uplink::restart() {
  full_messages_.clear();
  requests_.clear();
  asking_ = confirmed_ < asked_;
}

}  // namespace covey::server
