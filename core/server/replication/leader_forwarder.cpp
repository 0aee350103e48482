#include "core/server/replication/leader_forwarder.hpp"

#include "core/base/codec.hpp"
#include "core/server/replication/peer_links.hpp"

namespace covey::server {
namespace {

constexpr Milliseconds kMaxRenewalDelay{100};

}  // namespace

void LeaderForwarder::submit(const ForwardedRequest& request) {
  const auto* write = std::get_if<tree::WriteRequest>(&request);
  if (write == nullptr) {
    if (control_messages_.empty() ||
        control_messages_.back().size() >= context_.options.batch_bytes) {
      control_messages_.emplace_back();
    }
    Writer(control_messages_.back()).write(request);
  } else if (backlog_.empty() && fits_in_message(write->body.size())) {
    Writer(writes_).write(request);
  } else {
    context_.charge(cost::kLookup);
    backlog_.push(write->session, encode(request));
  }
}

bool LeaderForwarder::pause_writes() {
  if (has_remote_leader() && context_.state->cluster().feature_level <= kFirstFeatureLevel) {
    return false;
  }
  submit(PauseWritesRequest{});
  return true;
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

bool LeaderForwarder::has_urgent() const {
  return !control_messages_.empty() || read_index_pending_ || can_send_writes();
}

void LeaderForwarder::flush() {
  if (!renewal_.sessions.empty() && (read_index_pending_ || context_.now >= renewal_due_)) {
    submit(std::exchange(renewal_, {}));
    renewal_due_ = kNever;
    ++renewal_round_;
  }
  for (const Bytes& message : std::exchange(control_messages_, {})) {
    forward_(message);
  }
  if (std::exchange(read_index_pending_, false)) {
    zab_.request_read_index(requested_);
  }
  while (can_send_writes()) {
    send_writes();
  }
}

void LeaderForwarder::restart() {
  control_messages_.clear();
  writes_.clear();
  backlog_ = {};
  read_index_pending_ = confirmed_ < requested_;
}

// A message takes effect only when all of it has arrived, so a large write travels alone.
bool LeaderForwarder::fits_in_message(std::size_t bytes) const {
  return writes_.empty() || writes_.size() + bytes <= context_.options.batch_bytes;
}

bool LeaderForwarder::has_remote_leader() const {
  return zab_.serving_period() && zab_.serving_period()->leader != context_.options.id;
}

bool LeaderForwarder::can_send_writes() const {
  return queued_bytes() > 0 &&
         (!has_remote_leader() || links_.has_room(zab_.serving_period()->leader));
}

void LeaderForwarder::send_writes() {
  if (writes_.empty()) {
    writes_ = backlog_.pop();
    while (!backlog_.empty() && fits_in_message(backlog_.front().size())) {
      writes_ += backlog_.pop();
    }
  }
  if (has_remote_leader()) {
    links_.forward_writes(*zab_.serving_period(), writes_);
  } else {
    forward_(writes_);
  }
  writes_.clear();
}

}  // namespace covey::server
