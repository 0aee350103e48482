#include "core/server/replication/leader_forwarder.hpp"

#include "core/base/codec.hpp"

namespace covey::server {
namespace {

constexpr Milliseconds kMaxRenewalDelay{100};

}  // namespace

void LeaderForwarder::submit(const ForwardedRequest& request) {
  if (requests_.size() >= context_.options.batch_bytes) {
    full_messages_.push_back(std::exchange(requests_, {}));
  }
  Writer(requests_).write(request);
}

void LeaderForwarder::renew(SessionId session) {
  if (renewal_.sessions.empty()) {
    renewal_due_ =
        context_.now + std::min(kMaxRenewalDelay, context_.options.min_session_timeout / 10);
  }
  renewal_.sessions.push_back(session);
}

std::uint64_t LeaderForwarder::request_read_index() {
  if (!std::exchange(read_index_pending_, true)) {
    ++requested_;
  }
  return requested_;
}

void LeaderForwarder::flush() {
  if (!renewal_.sessions.empty() && (read_index_pending_ || context_.now >= renewal_due_)) {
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
  if (std::exchange(read_index_pending_, false)) {
    zab_.request_read_index(requested_);
  }
}

void LeaderForwarder::restart() {
  full_messages_.clear();
  requests_.clear();
  read_index_pending_ = confirmed_ < requested_;
}

}  // namespace covey::server
