#include "core/server/clients/outbox.hpp"

#include <algorithm>

namespace covey::server {
namespace {

EventNumber next_of(PendingEvents* pending) {
  return pending != nullptr ? pending->next() : kNoEvent;
}

}  // namespace

Bytes& Outbox::hold() {
  const EventNumber before = std::min(end_, watches_.end());
  if (held_.empty() || held_.back().before != before) {
    held_.push_back({before, released_bytes_ + socket_.held.size()});
  }
  return socket_.held.back();
}

Outbox::Delivery Outbox::deliver(std::size_t window, Work allowance) {
  using Awaits = Delivery::Awaits;
  const Work deadline = context_.work() + allowance;
  if (!held_.empty() && watches_.announced_to(socket_.id) < held_.back().before) {
    watches_.fan_out_to(socket_.id);  // A reply should not wait for other connections' events.
  }
  const EventNumber announced = watches_.announced_to(socket_.id);
  PendingEvents* const pending = watches_.pending(socket_.id);
  std::size_t events = 0;
  for (bool is_first_step = true;; is_first_step = false) {
    const EventNumber next = next_of(pending);
    const EventNumber end = held_.empty() ? end_ : held_.front().before;
    const bool has_event = next < std::min(end, announced);
    if (!has_event && announced < end && (next < end || end != kNoEvent)) {
      return {Awaits::fan_out, next < end ? next + 1 : end, events};
    }
    if (!has_event && held_.empty()) {
      return {.events = events};
    }
    if (has_event && socket_.output.size() >= window) {
      return {.awaits = Awaits::room, .events = events};
    }
    if (!is_first_step && context_.work() >= deadline) {
      return {.awaits = Awaits::time, .events = events};
    }
    if (has_event) {
      events += write_events(*pending, std::min(end, announced), window, deadline);
    } else {
      release_replies();
    }
  }
}

std::size_t Outbox::write_events(PendingEvents& pending, EventNumber end, std::size_t window,
                                 Work deadline) {
  std::erase_if(former_identities_,
                [&](const FormerIdentities& former) { return former.end <= pending.next(); });
  tree::Identities identities = credentials_.identities();
  if (!former_identities_.empty()) {
    identities = {former_identities_.front().encoded};
    end = std::min(end, former_identities_.front().end);
  }

  Bytes& output = sockets_.output(socket_);
  const Work allowance = deadline - context_.work();
  Work work{};
  std::size_t written = 0;
  std::shared_ptr<const tree::SharedAcl> judged;  // Successive events mostly have the same ACL.
  bool is_permitted = false;
  pending.take(end, [&](const Event& event) {
    if (event.acl && event.acl != judged) {
      judged = event.acl;
      is_permitted = judged->view().permits(protocol::permission::kRead, identities);
      work += tree::cost_of_acl_check(judged->view().encoded.size() + identities.encoded.size());
    }
    if (!event.acl || is_permitted) {
      output.append(event.frame);
      ++written;
    }
    work += cost::kVisit + cost::of_bytes(event.frame.size());
    return socket_.output.size() < window && work < allowance;
  });
  context_.charge(work);
  return written;
}

void Outbox::release_replies() {
  held_.pop_front();
  const std::size_t bytes =
      held_.empty() ? socket_.held.size() : held_.front().offset - released_bytes_;
  sockets_.output(socket_).append(socket_.held.unread().substr(0, bytes));
  socket_.held.consume(bytes);
  released_bytes_ += bytes;
  context_.charge(cost::kVisit + cost::of_bytes(bytes));
}

void Outbox::identities_changed(Bytes former) {
  if (!watches_.is_caught_up(socket_.id)) {
    former_identities_.push_back({watches_.end(), std::move(former)});
  }
}

bool Outbox::is_drained() const {
  const PendingEvents* pending = watches_.pending(socket_.id);
  return held_.empty() && watches_.announced_to(socket_.id) >= end_ &&
         (pending == nullptr || pending->next() >= end_);
}

void Outbox::discard() {
  finish();
  watches_.remove_all(socket_.id);
  held_.clear();
  socket_.held.consume(socket_.held.size());
}

}  // namespace covey::server
