#include "core/server/leadership.hpp"

#include "core/wire/codec.hpp"

namespace covey::server {
namespace {

// Of expiries, and of spent nodes, so that a turn stays short.
constexpr int kMaxRemovalsPerTurn = 1000;

}  // namespace

Leadership::Leadership(Context& context, zab::Node& node, Epoch epoch, WallTime wall_time)
    : context_(context),
      node_(node),
      sequencer_(*context.state, epoch, context.options.ttl_nodes),
      next_reaping_(context.now + context.options.reap_interval) {
  set_time(wall_time);
  for (const auto& [id, session] : context.state->sessions()) {
    grant(id, Milliseconds{session.terms.timeout_ms});
  }
}

void Leadership::set_time(WallTime wall_time) {
  wall_time_ = wall_time;
  sequencer_.set_time(wall_time);
}

void Leadership::decide(BytesView requests) {
  for (wire::Reader reader(requests); !reader.at_end();) {
    const auto request = reader.read<Request>();
    if (!reader.ok()) {
      context_.logger().error("dropped a malformed request that a peer forwarded");
      return;
    }
    std::visit([this](const auto& one) { handle(one); }, request);
    propose_if_full();
  }
}

void Leadership::handle(const tree::WriteRequest& request) {
  sequencer_.submit(request);
}

void Leadership::handle(const tree::SessionRequest& request) {
  if (const auto timeout = sequencer_.submit(request)) {
    grant(request.admission.session, *timeout);
  }
}

void Leadership::handle(const Renewal& renewal) {
  for (const SessionId session : renewal.sessions) {
    if (const auto lease = leases_.find(session); lease != leases_.end()) {
      lease->second.deadline = context_.now + lease->second.timeout;
    }
  }
}

void Leadership::handle(const ExpiryRequest& request) {
  sequencer_.expire(request.session);
}

void Leadership::grant(SessionId session, Milliseconds timeout) {
  const Lease lease{timeout, context_.now + timeout};
  if (leases_.insert_or_assign(session, lease).second) {
    checks_.emplace(lease.deadline, session);
  }
}

void Leadership::keep_house() {
  expire_sessions();
  reap_nodes();
}

void Leadership::expire_sessions() {
  for (int left = kMaxRemovalsPerTurn;
       left > 0 && !checks_.empty() && checks_.top().first <= context_.now; --left) {
    const SessionId session = checks_.top().second;
    checks_.pop();
    const Lease lease = leases_.at(session);
    if (lease.deadline > context_.now) {
      checks_.emplace(lease.deadline, session);
      continue;
    }
    leases_.erase(session);
    if (sequencer_.is_live(session)) {
      context_.logger().info("expiring session {:#x}: nothing heard for {} ms", raw(session),
                             lease.timeout.count());
      sequencer_.expire(session);
      propose_if_full();
    }
  }
}

void Leadership::reap_nodes() {
  if (spent_.empty() && context_.now >= next_reaping_) {
    spent_ = context_.state->tree().spent_nodes(wall_time_);
    next_reaping_ = context_.now + context_.options.reap_interval;
  }
  for (int left = kMaxRemovalsPerTurn; left > 0 && !spent_.empty(); --left, spent_.pop_back()) {
    sequencer_.reap(spent_.back());
    propose_if_full();
  }
}

void Leadership::propose_if_full() {
  if (sequencer_.batch_bytes() >= context_.options.batch_bytes) {
    propose();
  }
}

void Leadership::propose() {
  const std::size_t size = sequencer_.batch_bytes();
  if (size == 0) {
    return;
  }
  sizes_ = {size, sizes_.min == 0 ? size : std::min(sizes_.min, size), std::max(sizes_.max, size)};
  sequencer_.take_batch(
      [this](BytesView transactions, std::uint32_t count) { node_.propose(transactions, count); });
}

Instant Leadership::next_deadline() const {
  if (!spent_.empty()) {
    return context_.now;
  }
  return std::min(next_reaping_, checks_.empty() ? kNever : checks_.top().first);
}

}  // namespace covey::server
