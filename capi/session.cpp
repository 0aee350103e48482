#include "capi/session.hpp"

#include <utility>

#include "core/base/text.hpp"

namespace covey::capi {
namespace {

using Kind = Request::Kind;

bool is_call(const Request& request) {
  return request.kind == Kind::read || request.kind == Kind::write;
}

covey_event state_event(client::State state, const Outcome& reason) {
  return {.kind = COVEY_EVENT_STATE, .code = raw(state), .text = reason.detail};
}

}  // namespace

RequestTarget::RequestTarget(covey_queue* queue, std::int64_t tag, covey_request** out_request)
    : out(out_request) {
  if (out != nullptr) {
    *out = nullptr;
  }
  if (queue != nullptr) {
    destination = {use(queue), tag};
  }
}

Session::Session() : driver_([this](const Outcome& reason) { stopped(reason); }) {}

void Session::open(client::Options options, std::shared_ptr<const net::CertificateTls> tls,
                   Logger logger, Milliseconds close_timeout) {
  for (const Endpoint& address : options.servers) {
    addresses_.push_back(to_string(address));
  }
  close_timeout_ = close_timeout;
  driver_.start(std::move(options), std::move(tls), std::move(logger));
}

void Session::refuse(Outcome reason) {
  ending_ = std::move(reason);
}

// The turn itself writes whatever has been held back.
void Session::cork(bool corked) {
  with_core([&](Core* /*core*/) { corked_ = corked; });
}

void Session::wait(const Request& request, Duration timeout) {
  driver_.wait(request.done, runtime::deadline_after(timeout));
}

std::shared_ptr<Request> Session::shut_down(const RequestTarget& ticket) {
  return start_even_if_stopped(Kind::end, ticket, [this](Core* core, Request& request) {
    if (core == nullptr) {
      finish(request, {});
      return;
    }
    enlist(request, awaiting_stop_);
    shutting_down_ = true;
    tell(awaiting_shutdown_, {Status::lock_lost, "the hold was lost: the client is closed"});
    core->client.close(close_timeout_);
  });
}

void Session::close() {
  wait(*shut_down({nullptr, 0, nullptr}), Duration::max());
  driver_.join();
}

void Session::finish(Request& request, client::Reply&& reply) {
  const auto found = pending_.find(&request);
  if (found == pending_.end()) {
    return;
  }
  const std::shared_ptr<Request> owner = std::move(found->second);
  pending_.erase(found);
  pending_calls_ -= is_call(request) ? 1 : 0;

  request.reply = std::move(reply);
  request.cancel = {};
  request.done = true;
  deliver(std::exchange(request.destination, {}), {.kind = COVEY_EVENT_COMPLETION,
                                                   .code = raw(request.reply.status),
                                                   .result = {owner, &request.reply}});
}

client::Completion Session::finisher(Request& request) {
  return [owner = pending_.at(&request)](client::Reply&& reply) {
    owner->session->finish(*owner, std::move(reply));
  };
}

void Session::enlist(Request& request, Waiters& audience) {
  // Forgetting cancelled requests only when the list must grow keeps this cheap.
  if (audience.size() == audience.capacity()) {
    std::erase_if(audience, [](const auto& member) { return member.expired(); });
  }
  audience.push_back(pending_.at(&request));
}

void Session::tell(Waiters& audience, const Outcome& outcome) {
  for (const auto& member : std::exchange(audience, {})) {
    if (const auto request = member.lock()) {
      finish(*request, {outcome});
    }
  }
}

void Session::cancel(Core* core, Request& request) {
  if (request.done || core == nullptr) {
    return;
  }
  if (request.cancel) {
    request.cancel(*core);
  } else {
    finish(request, {{Status::cancelled, std::string(meaning_of(Status::cancelled))}});
  }
}

void Session::deliver(const EventTarget& destination, covey_event event) {
  event.tag = destination.tag;
  if (destination.queue && destination.queue->push(std::move(event))) {
    driver_.after_unlock([queue = destination.queue] { queue->announce(); });
  }
}

// `closed` is left to stopped(), so that it is the client's last event and comes on every path.
client::SessionListenerId Session::add_state_watcher(client::Client& client,
                                                     const EventTarget& destination) {
  const auto id = client.add_session_listener([this, destination](const client::Session& now) {
    if (now.state != client::State::closed) {
      deliver(destination, state_event(now.state, now.reason));
    }
  });
  state_watchers_[id] = destination;
  return id;
}

void Session::remove_state_watcher(client::Client& client, client::SessionListenerId watcher) {
  client.remove_session_listener(watcher);
  state_watchers_.erase(watcher);
}

std::shared_ptr<Request> Session::make_request(Kind kind, const RequestTarget& ticket) {
  auto request = std::make_shared<Request>(shared_from_this(), kind, ticket.destination);
  if (ticket.out != nullptr) {
    *ticket.out = publish<covey_request>(request);
  }
  return request;
}

// A lone call is written at once. One made while others are in flight is likely one of many.
runtime::Driver::TurnOptions Session::enroll(const std::shared_ptr<Request>& request) {
  pending_.emplace(request.get(), request);
  const bool unattended = request->destination.queue != nullptr;
  const bool joins_others = is_call(*request) && pending_calls_++ > 0;
  const bool corked = corked_ && unattended && is_call(*request);
  return {.batched = joins_others || corked, .unattended = unattended, .corked = corked};
}

// The core answers its calls before it closes, so a write is left over only if the core broke.
void Session::stopped(const Outcome& reason) {
  ending_ = reason;
  tell(awaiting_shutdown_, {Status::lock_lost, text("the hold was lost: {}", reason.detail)});
  tell(awaiting_stop_, {});
  const Outcome unknown{Status::outcome_unknown,
                        text("a write may or may not have been applied: {}", reason.detail)};
  for (const auto& [address, request] : decltype(pending_)(pending_)) {
    finish(*request, {request->kind == Kind::write ? unknown : reason});
  }
  for (const auto& [id, destination] : std::exchange(state_watchers_, {})) {
    deliver(destination, state_event(client::State::closed, reason));
  }
}

}  // namespace covey::capi
